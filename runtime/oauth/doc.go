// Package oauth is MCP's authorization for HTTP, as parts for net/http.
//
// A server wraps its handler with [ResourceServer.Protect], which checks each
// request's token and puts the caller into the request's context.
//
// A client sends its requests through a [Transport], which answers a server's
// challenge by finding the authorization server, registering, logging in and
// sending the request again. [Loopback] receives the browser's redirect for a
// command-line program, and [FileStore] keeps tokens between runs. A client can
// also log in with its own credentials, a workload's token, or a company's single
// sign-on. Both halves can bind tokens to a key with DPoP.
//
// The package is not an authorization server: it issues no tokens.
package oauth
