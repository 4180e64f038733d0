package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"

	gomcp "github.com/mark3labs/mcp-go/mcp"
	goserver "github.com/mark3labs/mcp-go/server"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgen/mcpgen/examples/echo/tools"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

// echoServer is one contender's server with the tool of examples/echo.
type echoServer struct {
	handler func() http.Handler
	stdio   func() error
}

var servers = [...]func(stateless bool) echoServer{
	bare: bareServer, ours: ourServer, official: officialServer, mcpGo: mcpGoServer,
}

// bareServer reads each request and looks at none.
func bareServer(bool) echoServer {
	reply := []byte(`{"jsonrpc":"2.0","id":1000000000,"result":{"content":[{"type":"text","text":"` + echoText + `"}]}}` + "\n")
	contentType := []string{"application/json"}
	return echoServer{
		handler: func() http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				w.Header()["Content-Type"] = contentType
				_, _ = w.Write(reply)
			})
		},
		stdio: func() error {
			in, out := bufio.NewReader(os.Stdin), bufio.NewWriter(os.Stdout)
			for {
				if _, err := in.ReadSlice('\n'); errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				_, _ = out.Write(reply) // Flush reports a failure.
				if in.Buffered() > 0 {
					continue
				}
				if err := out.Flush(); err != nil {
					return err
				}
			}
		},
	}
}

func ourServer(bool) echoServer {
	s := mcpserver.New(mcp.Implementation{Name: "echo", Version: "1.0.0"})
	mcpserver.AddTool(s, tools.EchoTool, func(_ context.Context, _ *mcpserver.Call, in *tools.EchoArgs) (*mcp.CallToolResult, error) {
		return mcpserver.Text(in.Text), nil
	})
	return echoServer{
		handler: func() http.Handler { return mcphttp.NewHandler(s) },
		stdio:   func() error { return stdio.Serve(context.Background(), s) },
	}
}

type echoArguments struct {
	Text string `json:"text"`
}

// officialServer answers with plain JSON, as the others do. Its default, an
// event stream, is slower.
func officialServer(stateless bool) echoServer {
	s := sdk.NewServer(&sdk.Implementation{Name: "echo", Version: "1.0.0"}, nil)
	sdk.AddTool(s, &sdk.Tool{Name: "echo"}, func(_ context.Context, _ *sdk.CallToolRequest, in echoArguments) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: in.Text}}}, nil, nil
	})
	return echoServer{
		handler: func() http.Handler {
			return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s },
				&sdk.StreamableHTTPOptions{Stateless: stateless, JSONResponse: true})
		},
		stdio: func() error { return s.Run(context.Background(), &sdk.StdioTransport{}) },
	}
}

// mcpGoServer keeps its default of not checking arguments against the schema.
func mcpGoServer(bool) echoServer {
	s := goserver.NewMCPServer("echo", "1.0.0")
	s.AddTool(gomcp.NewTool("echo", gomcp.WithString("text", gomcp.Required())),
		func(_ context.Context, r gomcp.CallToolRequest) (*gomcp.CallToolResult, error) {
			text, err := r.RequireString("text")
			return gomcp.NewToolResultText(text), err
		})
	return echoServer{
		handler: func() http.Handler { return goserver.NewStreamableHTTPServer(s) },
		stdio:   func() error { return goserver.ServeStdio(s) },
	}
}
