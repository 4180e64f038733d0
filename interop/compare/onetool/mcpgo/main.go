// Mcpgo serves one tool on stdio with mcp-go, for the comparison of sizes.
package main

import (
	"context"
	"log"

	gomcp "github.com/mark3labs/mcp-go/mcp"
	goserver "github.com/mark3labs/mcp-go/server"
)

func main() {
	s := goserver.NewMCPServer("echo", "1.0.0")
	s.AddTool(gomcp.NewTool("echo", gomcp.WithDescription("Sends its text back."), gomcp.WithString("text", gomcp.Required())),
		func(_ context.Context, r gomcp.CallToolRequest) (*gomcp.CallToolResult, error) {
			text, err := r.RequireString("text")
			return gomcp.NewToolResultText(text), err
		})
	if err := goserver.ServeStdio(s); err != nil {
		log.Fatal(err)
	}
}
