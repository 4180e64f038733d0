// Package mcpclient calls an MCP server of any revision.
//
// [Connect] finds out which revision the server speaks, and the same calls and
// handlers then work for all of them. The client starts a new session when the
// server has forgotten the old one, and reconnects when the connection drops.
// Every call ends: with its own answer, an error that says why not, or a timeout.
//
// [Middleware] wraps calls, and an [Extension] bundles it with capabilities and handlers.
//
// Transports are in the stdio and mcphttp packages. This one does not import
// net/http.
package mcpclient
