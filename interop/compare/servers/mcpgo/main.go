// Mcpgo serves the echo tool with mcp-go, which by default does not check
// arguments against the schema.
package main

import (
	"context"
	"net/http"

	gomcp "github.com/mark3labs/mcp-go/mcp"
	goserver "github.com/mark3labs/mcp-go/server"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

func main() {
	s := goserver.NewMCPServer("echo", "1.0.0")
	s.AddTool(gomcp.NewTool("echo", gomcp.WithString("text", gomcp.Required())),
		func(_ context.Context, r gomcp.CallToolRequest) (*gomcp.CallToolResult, error) {
			text, err := r.RequireString("text")
			return gomcp.NewToolResultText(text), err
		})
	host.Main(
		func() error { return goserver.ServeStdio(s) },
		func(bool) http.Handler { return goserver.NewStreamableHTTPServer(s) })
}
