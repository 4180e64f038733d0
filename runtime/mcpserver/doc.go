// Package mcpserver serves the Model Context Protocol to clients of every
// revision with one set of handlers.
//
// Make a [Server] with [New], register handlers, and give it to a transport:
// package stdio or package mcphttp. [AddTool], [Server.AddPrompt] and
// [Server.AddResource] are conveniences over [Handle], which serves any method
// of a generated method table. Capabilities follow from what is registered.
// A registration that is wrong panics.
//
// # Asking the client
//
// [Call.Elicit], [Call.CreateMessage] and [Call.ListRoots] block until the client
// answers, in every revision. Where the answer comes with a new request, the
// handler waits in this process's memory. A handler that can safely run again
// need not wait: see [Call.DeclareRepeatable].
//
// # Extensions and transports
//
// An [Extension] adds capabilities, methods and middleware with one option. A
// transport passes messages to a [Conn], or to an [Endpoint] if it has many clients.
//
// The package does not import net/http.
package mcpserver
