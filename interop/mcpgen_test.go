package interop

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var ourServer = server{
	stdio: func() error { return stdio.Serve(context.Background(), newOurServer()) },
	handler: func(t *testing.T, over transport, _ mcp.Revision) http.Handler {
		h := mcphttp.NewHandler(newOurServer())
		t.Cleanup(func() { assert.NoError(t, h.Shutdown(deadline(t))) })
		if over == overSSE {
			return h.SSE()
		}
		return h
	},
}

func newOurServer() *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "mcpgen", Version: "1"}, mcpserver.WithPageSize(pageSize))
	plain := func(name string, h func(context.Context, *mcpserver.Call) (string, error)) {
		mcpserver.AddTool(s, tool.For[struct{}, *mcp.CallToolResult](name, name),
			func(ctx context.Context, call *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
				text, err := h(ctx, call)
				return mcpserver.Text(text), err
			})
	}
	released := newLatch()
	mcpserver.AddTool(s, tool.For[addends, sum]("add", "add"), func(_ context.Context, _ *mcpserver.Call, in addends) (sum, error) {
		return sum{in.A + in.B}, nil
	})
	plain("count", func(ctx context.Context, call *mcpserver.Call) (string, error) {
		for i := range countTo {
			if err := call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: float64(i + 1)}); err != nil {
				return "", err
			}
		}
		return "counted", released.wait(ctx)
	})
	mcpserver.AddTool(s, tool.For[message, *mcp.CallToolResult]("echo", "echo"),
		func(_ context.Context, _ *mcpserver.Call, in message) (*mcp.CallToolResult, error) {
			return mcpserver.Text(in.Text), nil
		})
	plain("fail", func(context.Context, *mcpserver.Call) (string, error) { return "", errPaper })
	plain("greet", func(ctx context.Context, call *mcpserver.Call) (string, error) {
		form := &mcp.ElicitRequestFormParams{Message: "Who?"}
		if err := wire.MustRaw(nameSchema).Decode(&form.RequestedSchema); err != nil {
			return "", err
		}
		got, err := call.Elicit(ctx, "who", form)
		if err != nil {
			return "", err
		}
		name, _ := got.Content["name"].(mcp.FormValueString)
		return "Hello, " + string(name), nil
	})
	plain("release", func(context.Context, *mcpserver.Call) (string, error) {
		released.release()
		return "released", nil
	})
	s.AddResource(mcp.Resource{Name: "logo", URI: "note://logo"},
		func(_ context.Context, _ *mcpserver.Call, uri string) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{&mcp.BlobResourceContents{URI: uri, Blob: "AP/+"}}}, nil
		})
	s.AddResourceTemplate(mcp.ResourceTemplate{Name: "day", URITemplate: "note://day/{day}"},
		func(_ context.Context, _ *mcpserver.Call, uri string, _ map[string]string) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{&mcp.TextResourceContents{URI: uri, Text: "notes at " + uri}}}, nil
		})
	s.AddPrompt(mcp.Prompt{Name: "review", Arguments: []mcp.PromptArgument{{Name: "topic", Required: new(true)}}},
		func(_ context.Context, _ *mcpserver.Call, arguments map[string]string) (*mcp.GetPromptResult, error) {
			text := &mcp.TextContent{Text: "Review " + arguments["topic"]}
			return &mcp.GetPromptResult{Messages: []mcp.PromptMessage{{Role: mcp.RoleUser, Content: text}}}, nil
		})
	return s
}

// connect is never told which HTTP transport is at the URL.
func connect(ctx context.Context, t *testing.T, at endpoint, revision mcp.Revision, opts ...mcpclient.Option) *mcpclient.Client {
	var over mcpclient.Transport = mcphttp.NewTransport(at.URL)
	if at.Transport == overStdio {
		over = stdio.Command(at.Command[0], at.Command[1:]...)
	}
	opts = append(opts, mcpclient.WithRevision(revision),
		mcpclient.OnElicit(func(_ context.Context, form *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
			if _, ok := form.RequestedSchema.Properties.Get("name"); !ok {
				return nil, fmt.Errorf("the form %q asks for no name", form.Message)
			}
			return &mcp.ElicitResult{Action: mcp.ElicitActionAccept, Content: map[string]mcp.FormValue{"name": mcp.FormValueString("Ada")}}, nil
		}))
	c, err := mcpclient.Connect(ctx, over, mcp.Implementation{Name: "mcpgen", Version: "1"}, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

func ourClient(ctx context.Context, t *testing.T, at endpoint, revision mcp.Revision, steps []step) outcome {
	c := connect(ctx, t, at, revision)
	var p player
	progress := mcpclient.OnProgress(func(_ context.Context, n *mcp.ProgressNotificationParams) { p.counted(ctx, n.Progress) })
	p.callers = map[string]caller{
		"tools/list":               listed("tools", c.Tools(ctx)),
		"prompts/list":             listed("prompts", c.Prompts(ctx)),
		"resources/list":           listed("resources", c.Resources(ctx)),
		"resources/templates/list": listed("resourceTemplates", c.ResourceTemplates(ctx)),
		"tools/call":               ourCaller(c.CallTool, progress),
		"prompts/get":              ourCaller(c.GetPrompt),
		"resources/read":           ourCaller(c.ReadResource),
	}
	return p.play(ctx, t, string(c.Revision()), steps)
}

func ourCaller[P, R any](call func(context.Context, *P, ...mcpclient.CallOption) (R, error), opts ...mcpclient.CallOption) caller {
	return typed(func(ctx context.Context, params *P) (R, error) { return call(ctx, params, opts...) })
}
