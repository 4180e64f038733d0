// Mcpgen serves one tool on stdio, for the comparison of sizes. Its schema is
// inferred from a struct, which links more than a generated tool does.
package main

import (
	"context"
	"log"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

type arguments struct {
	Text string `json:"text"`
}

func main() {
	s := mcpserver.New(mcp.Implementation{Name: "echo", Version: "1.0.0"})
	mcpserver.AddTool(s, tool.For[arguments, *mcp.CallToolResult]("echo", "Sends its text back."),
		func(_ context.Context, _ *mcpserver.Call, in arguments) (*mcp.CallToolResult, error) {
			return mcpserver.Text(in.Text), nil
		})
	if err := stdio.Serve(context.Background(), s); err != nil {
		log.Fatal(err)
	}
}
