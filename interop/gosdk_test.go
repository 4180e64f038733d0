package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

func TestOurClientWithOfficialGoServer(t *testing.T) {
	for _, p := range pairings(mcp.Revision20260728, mcp.Revision20251125) {
		p.run(t, ourClient, "go-sdk", script)
	}
	// A handler that keeps sessions serves no stateless revision.
	pairing{overHTTP, "", mcp.Revision20251125}.run(t, ourClient, "go-sdk", script)
}

func TestOfficialGoClientWithOurServer(t *testing.T) {
	for _, p := range pairings(mcp.Revision20260728, mcp.Revision20260728) {
		p.run(t, officialClient, "mcpgen", script)
	}
}

var officialServer = server{
	stdio: func() error { return newOfficialServer().Run(context.Background(), &sdk.StdioTransport{}) },
	handler: func(_ *testing.T, over transport, revision mcp.Revision) http.Handler {
		s := newOfficialServer()
		get := func(*http.Request) *sdk.Server { return s }
		if over == overSSE {
			return sdk.NewSSEHandler(get, nil)
		}
		return sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{Stateless: mcpserver.Stateless(revision)})
	},
}

func officialText(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

func newOfficialServer() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "go-sdk", Version: "1"}, &sdk.ServerOptions{PageSize: pageSize})
	plain := func(name string, h sdk.ToolHandler) {
		sdk.AddTool(s, &sdk.Tool{Name: name}, func(ctx context.Context, r *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
			result, err := h(ctx, r)
			return result, nil, err
		})
	}
	released := newLatch()
	sdk.AddTool(s, &sdk.Tool{Name: "add"}, func(_ context.Context, _ *sdk.CallToolRequest, in addends) (*sdk.CallToolResult, sum, error) {
		return nil, sum{in.A + in.B}, nil
	})
	plain("count", func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		for i := range countTo {
			progress := &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: float64(i + 1)}
			if err := r.Session.NotifyProgress(ctx, progress); err != nil {
				return nil, err
			}
		}
		return officialText("counted"), released.wait(ctx)
	})
	sdk.AddTool(s, &sdk.Tool{Name: "echo"}, func(_ context.Context, _ *sdk.CallToolRequest, in message) (*sdk.CallToolResult, any, error) {
		return officialText(in.Text), nil, nil
	})
	plain("fail", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return nil, errPaper })
	plain("greet", func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if got, ok := r.Params.InputResponses["who"].(*sdk.ElicitResult); ok {
			return officialText(fmt.Sprint("Hello, ", got.Content["name"])), nil
		}
		form := &sdk.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(nameSchema)}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"who": form}}, nil
	})
	plain("release", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		released.release()
		return officialText("released"), nil
	})
	s.AddResource(&sdk.Resource{Name: "logo", URI: "note://logo"},
		func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: r.Params.URI, Blob: []byte{0, 255, 254}}}}, nil
		})
	s.AddResourceTemplate(&sdk.ResourceTemplate{Name: "day", URITemplate: "note://day/{day}"},
		func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: r.Params.URI, Text: "notes at " + r.Params.URI}}}, nil
		})
	s.AddPrompt(&sdk.Prompt{Name: "review", Arguments: []*sdk.PromptArgument{{Name: "topic", Required: true}}},
		func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			text := &sdk.TextContent{Text: "Review " + r.Params.Arguments["topic"]}
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: text}}}, nil
		})
	return s
}

func officialClient(ctx context.Context, t *testing.T, at endpoint, revision mcp.Revision, steps []step) outcome {
	var over sdk.Transport
	switch at.Transport {
	case overStdio:
		over = &sdk.CommandTransport{Command: exec.CommandContext(ctx, at.Command[0], at.Command[1:]...)}
	case overHTTP:
		over = &sdk.StreamableClientTransport{Endpoint: at.URL}
	case overSSE:
		over = &sdk.SSEClientTransport{Endpoint: at.URL}
	}
	var p player
	c, err := sdk.NewClient(&sdk.Implementation{Name: "go-sdk", Version: "1"}, &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			p.counted(ctx, r.Params.Progress)
		},
	}).Connect(ctx, over, &sdk.ClientSessionOptions{ProtocolVersion: string(revision)})
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Close()) }()
	p.callers = map[string]caller{
		"tools/list":               listed("tools", c.Tools(ctx, nil)),
		"prompts/list":             listed("prompts", c.Prompts(ctx, nil)),
		"resources/list":           listed("resources", c.Resources(ctx, nil)),
		"resources/templates/list": listed("resourceTemplates", c.ResourceTemplates(ctx, nil)),
		"tools/call": typed(func(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
			params.SetProgressToken(params.Name)
			return c.CallTool(ctx, params)
		}),
		"prompts/get":    typed(c.GetPrompt),
		"resources/read": typed(c.ReadResource),
	}
	return p.play(ctx, t, c.InitializeResult().ProtocolVersion, steps)
}
