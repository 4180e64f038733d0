// Command echo is an MCP server with one tool. It speaks stdio, or with --http
// serves /mcp (Streamable HTTP) and /sse (legacy HTTP+SSE).
//
// The tool is generated from tools.json. Example forecast starts from Go structs instead.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/mcpgen/mcpgen/examples/echo/tools"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

//go:generate go run ../../cmd/mcpgen tools tools.json --out tools

func echo(_ context.Context, _ *mcpserver.Call, in *tools.EchoArgs) (*mcp.CallToolResult, error) {
	return mcpserver.Text(in.Text), nil
}

func newServer() *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "echo", Version: "1.0.0"})
	mcpserver.AddTool(s, tools.EchoTool, echo)
	return s
}

func main() {
	addr := flag.String("http", "", "serve HTTP on this `address`, such as 127.0.0.1:8080, instead of stdio")
	flag.Parse()
	if err := serve(newServer(), *addr); err != nil {
		log.Fatal(err)
	}
}

func serve(s *mcpserver.Server, addr string) error {
	if addr == "" {
		return stdio.Serve(context.Background(), s)
	}
	h := mcphttp.NewHandler(s)
	http.Handle("/mcp", h)
	http.Handle("/sse", h.SSE())
	return (&http.Server{Addr: addr, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
}
