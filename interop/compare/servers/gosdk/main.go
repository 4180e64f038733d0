// Gosdk serves the echo tool with the official SDK. Over HTTP it answers with
// plain JSON, as the others do, and not with its default of an event stream.
package main

import (
	"context"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

type arguments struct {
	Text string `json:"text"`
}

func main() {
	s := sdk.NewServer(&sdk.Implementation{Name: "echo", Version: "1.0.0"}, nil)
	sdk.AddTool(s, &sdk.Tool{Name: "echo"}, func(_ context.Context, _ *sdk.CallToolRequest, in arguments) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: in.Text}}}, nil, nil
	})
	host.Main(
		func() error { return s.Run(context.Background(), &sdk.StdioTransport{}) },
		func(stateless bool) http.Handler {
			return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s },
				&sdk.StreamableHTTPOptions{Stateless: stateless, JSONResponse: true})
		})
}
