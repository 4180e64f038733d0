// Package mcpserver serves the Model Context Protocol to clients of every
// revision with one set of handlers.
//
// Make a [Server] with [New], register handlers, and give it to a transport:
// package stdio or package mcphttp. [AddTool], [Server.AddPrompt] and
// [Server.AddResource] are conveniences over [Handle], which serves any method
// of a generated method table. Capabilities follow from what is registered.
// A registration that is wrong panics.
//
// # Handlers run again
//
// A handler asks the client for something with [Call.Elicit],
// [Call.CreateMessage] or [Call.ListRoots]. Until the answer is there, these
// return [ErrInputRequired], which the handler returns in turn. Once the client
// has answered, the handler runs again from its first line, in every revision
// and perhaps on another replica. Put side effects after the last question, or
// inside [Remember] or [Park].
//
// # Transports
//
// A transport reads a frame with [Server.Parse] and passes each request or
// notification to [Server.Serve] as an [Exchange]. The server keeps nothing for
// a connection: a [Session] is plain data that the transport stores.
//
// The package does not import net/http.
package mcpserver
