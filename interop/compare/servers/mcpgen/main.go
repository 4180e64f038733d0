// Mcpgen is the server of examples/echo, under measurement.
package main

import (
	"context"
	"net/http"

	"github.com/mcpgen/mcpgen/examples/echo/tools"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/interop/compare/host"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

func main() {
	s := mcpserver.New(mcp.Implementation{Name: "echo", Version: "1.0.0"})
	mcpserver.AddTool(s, tools.EchoTool, func(_ context.Context, _ *mcpserver.Call, in *tools.EchoArgs) (*mcp.CallToolResult, error) {
		return mcpserver.Text(in.Text), nil
	})
	host.Main(
		func() error { return stdio.Serve(context.Background(), s) },
		func(bool) http.Handler { return mcphttp.NewHandler(s) })
}
