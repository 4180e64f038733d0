// Package stdio carries MCP as one JSON message a line, over standard input and
// output or any other pair of streams.
//
// A server calls [Serve]. A client starts its server with [Command], or reaches
// a running one with [Streams].
//
// The package does not import net/http.
package stdio
