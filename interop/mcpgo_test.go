package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"

	goclient "github.com/mark3labs/mcp-go/client"
	gotransport "github.com/mark3labs/mcp-go/client/transport"
	gomcp "github.com/mark3labs/mcp-go/mcp"
	goserver "github.com/mark3labs/mcp-go/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
)

func TestOurClientWithMCPGoServer(t *testing.T) {
	for _, p := range pairings(mcp.Revision20260728, mcp.Revision20251125) {
		p.run(t, ourClient, "mcp-go", mcpGoScript(p))
	}
}

func TestMCPGoClientWithOurServer(t *testing.T) {
	for _, p := range pairings(mcp.Revision20260728, mcp.Revision20260728) {
		p.run(t, mcpGoClient, "mcpgen", mcpGoScript(p))
	}
}

// mcpGoScript leaves out what mcp-go cannot do: neither side of its legacy SSE
// transport carries a request from the server.
func mcpGoScript(p pairing) []step {
	return slices.DeleteFunc(slices.Clone(script), func(s step) bool {
		return s.name == "elicitation" && p.over == overSSE && p.agreed < mcp.Revision20260728
	})
}

var mcpGoServer = server{
	stdio: func() error { return goserver.ServeStdio(newMCPGoServer()) },
	handler: func(_ *testing.T, over transport, _ mcp.Revision) http.Handler {
		if over == overSSE {
			return goserver.NewSSEServer(newMCPGoServer())
		}
		return goserver.NewStreamableHTTPServer(newMCPGoServer())
	},
}

func newMCPGoServer() *goserver.MCPServer {
	s := goserver.NewMCPServer("mcp-go", "1", goserver.WithElicitation(), goserver.WithPaginationLimit(pageSize))
	released := newLatch()
	s.AddTool(gomcp.NewTool("add", gomcp.WithInputSchema[addends](), gomcp.WithOutputSchema[sum]()),
		gomcp.NewStructuredToolHandler(func(_ context.Context, _ gomcp.CallToolRequest, in addends) (sum, error) {
			return sum{in.A + in.B}, nil
		}))
	s.AddTool(gomcp.NewTool("count"), func(ctx context.Context, r gomcp.CallToolRequest) (*gomcp.CallToolResult, error) {
		for i := range countTo {
			progress := map[string]any{"progressToken": r.Params.Meta.ProgressToken, "progress": i + 1}
			if err := s.SendNotificationToClient(ctx, "notifications/progress", progress); err != nil {
				return nil, err
			}
		}
		return gomcp.NewToolResultText("counted"), released.wait(ctx)
	})
	s.AddTool(gomcp.NewTool("echo", gomcp.WithString("text")), func(_ context.Context, r gomcp.CallToolRequest) (*gomcp.CallToolResult, error) {
		return gomcp.NewToolResultText(r.GetString("text", "")), nil
	})
	s.AddTool(gomcp.NewTool("fail"), func(context.Context, gomcp.CallToolRequest) (*gomcp.CallToolResult, error) {
		return gomcp.NewToolResultError(errPaper.Error()), nil
	})
	s.AddTool(gomcp.NewTool("greet"), func(_ context.Context, r gomcp.CallToolRequest) (*gomcp.CallToolResult, error) {
		if got := goserver.ElicitationResponse(r.Params.InputResponses, "who"); got != nil {
			content, _ := got.Content.(map[string]any)
			return gomcp.NewToolResultText(fmt.Sprint("Hello, ", content["name"])), nil
		}
		form := gomcp.ElicitationParams{Message: "Who?", RequestedSchema: json.RawMessage(nameSchema)}
		return goserver.NewInputRequestBuilder("asked").Elicit("who", form).ToolResult(), nil
	})
	s.AddTool(gomcp.NewTool("release"), func(context.Context, gomcp.CallToolRequest) (*gomcp.CallToolResult, error) {
		released.release()
		return gomcp.NewToolResultText("released"), nil
	})
	s.AddResource(gomcp.NewResource("note://logo", "logo"),
		func(_ context.Context, r gomcp.ReadResourceRequest) ([]gomcp.ResourceContents, error) {
			return []gomcp.ResourceContents{gomcp.BlobResourceContents{URI: r.Params.URI, Blob: "AP/+"}}, nil
		})
	s.AddResourceTemplate(gomcp.NewResourceTemplate("note://day/{day}", "day"),
		func(_ context.Context, r gomcp.ReadResourceRequest) ([]gomcp.ResourceContents, error) {
			return []gomcp.ResourceContents{gomcp.TextResourceContents{URI: r.Params.URI, Text: "notes at " + r.Params.URI}}, nil
		})
	s.AddPrompt(gomcp.NewPrompt("review", gomcp.WithArgument("topic", gomcp.RequiredArgument())),
		func(_ context.Context, r gomcp.GetPromptRequest) (*gomcp.GetPromptResult, error) {
			text := gomcp.NewTextContent("Review " + r.Params.Arguments["topic"])
			return &gomcp.GetPromptResult{Messages: []gomcp.PromptMessage{{Role: gomcp.RoleUser, Content: text}}}, nil
		})
	return s
}

type mcpGoUser struct{}

func (mcpGoUser) Elicit(context.Context, gomcp.ElicitationRequest) (*gomcp.ElicitationResult, error) {
	return &gomcp.ElicitationResult{ElicitationResponse: gomcp.ElicitationResponse{
		Action: gomcp.ElicitationResponseActionAccept, Content: map[string]any{"name": "Ada"},
	}}, nil
}

func mcpGoClient(ctx context.Context, t *testing.T, at endpoint, revision mcp.Revision, steps []step) outcome {
	var over gotransport.Interface
	var err error
	switch at.Transport {
	case overStdio:
		over = gotransport.NewStdio(at.Command[0], nil, at.Command[1:]...)
	case overHTTP:
		over, err = gotransport.NewStreamableHTTP(at.URL)
	case overSSE:
		over, err = gotransport.NewSSE(at.URL)
	}
	require.NoError(t, err)
	opts := []goclient.ClientOption{goclient.WithElicitationHandler(mcpGoUser{})}
	if revision != "" {
		opts = append(opts, goclient.WithProtocolVersion(string(revision)))
	}
	c := goclient.NewClient(over, opts...)
	var p player
	p.callers = map[string]caller{
		"tools/list":               listed("tools", c.IterTools(ctx, gomcp.ListToolsRequest{})),
		"prompts/list":             listed("prompts", c.IterPrompts(ctx, gomcp.ListPromptsRequest{})),
		"resources/list":           listed("resources", c.IterResources(ctx, gomcp.ListResourcesRequest{})),
		"resources/templates/list": listed("resourceTemplates", c.IterResourceTemplates(ctx, gomcp.ListResourceTemplatesRequest{})),
		"tools/call": typed(func(ctx context.Context, params *gomcp.CallToolParams) (*gomcp.CallToolResult, error) {
			params.Meta = &gomcp.Meta{ProgressToken: params.Name}
			return c.CallTool(ctx, gomcp.CallToolRequest{Params: *params})
		}),
		"prompts/get": typed(func(ctx context.Context, params *gomcp.GetPromptParams) (*gomcp.GetPromptResult, error) {
			return c.GetPrompt(ctx, gomcp.GetPromptRequest{Params: *params})
		}),
		"resources/read": typed(func(ctx context.Context, params *gomcp.ReadResourceParams) (*gomcp.ReadResourceResult, error) {
			return c.ReadResource(ctx, gomcp.ReadResourceRequest{Params: *params})
		}),
	}
	c.OnNotification(func(n gomcp.JSONRPCNotification) {
		if value, ok := n.Params.AdditionalFields["progress"].(float64); ok {
			p.counted(ctx, value)
		}
	})
	require.NoError(t, c.Start(ctx))
	defer func() { assert.NoError(t, c.Close()) }()
	hello, err := c.Initialize(ctx, gomcp.InitializeRequest{Params: gomcp.InitializeParams{
		ClientInfo: gomcp.Implementation{Name: "mcp-go", Version: "1"},
	}})
	require.NoError(t, err)
	return p.play(ctx, t, hello.ProtocolVersion, steps)
}
