package matrix

import (
	"context"
	"errors"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type pair struct {
	A int `json:"a"`
	B int `json:"b"`
}

// callFeatures are those in which a request has a response and nothing more.
var callFeatures = []feature{
	{"ping", func(c cell) []string {
		if c.stateless() {
			return exchange("server/discover")
		}
		return exchange("ping")
	}, func(r *run) {
		c := r.connect()
		require.NoError(r, c.Ping(r.ctx))
		assert.Equal(r, "Be brief.", c.Server().Instructions)
		r.since(mcp.Revision20250618, c.Server().Info.Title != nil, "the server's title")
		r.since(mcp.Revision20251125, c.Server().Info.Icons != nil, "the server's icons")
	}},

	{"tool pages", everywhere(exchange("tools/list", "tools/list")...), func(r *run) {
		for _, name := range []string{"a", "b", "c"} {
			r.addTool(name, nothing)
		}
		last := collect(r, r.connect().Tools(r.ctx), 3)[2]
		assert.Equal(r, "c", last.Name)
		r.since(mcp.Revision20250326, last.Annotations != nil, "annotations")
		r.since(mcp.Revision20250618, last.Title != nil, "title")
		r.since(mcp.Revision20251125, last.Icons != nil, "icons")
	}},

	{"content", everywhere(exchange("tools/call")...), func(r *run) {
		mcpserver.AddTool(r.server, tool.Unchecked(definition("a")), func(context.Context, *mcpserver.Call, wire.Raw) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: blocks, IsError: new(false)}, nil
		})
		result, err := r.connect().CallTool(r.ctx, &mcp.CallToolRequestParams{Name: "a", Arguments: wire.MustRaw(`{"any":[1]}`)})
		require.NoError(r, err)
		require.Len(r, result.Content, len(blocks))
		r.since(mcp.Revision20250326, is[*mcp.AudioContent](result.Content[2]), "audio")
		r.since(mcp.Revision20250618, is[*mcp.ResourceLink](result.Content[3]), "a resource link")
	}},

	{"structured content", everywhere(exchange("tools/list", "tools/call", "tools/call")...), func(r *run) {
		object, list := tool.For[pair, pair]("object", "Swaps."), tool.For[pair, []int]("plain list", "Lists.")
		mcpserver.AddTool(r.server, object, func(_ context.Context, _ *mcpserver.Call, in pair) (pair, error) { return pair{in.B, in.A}, nil })
		mcpserver.AddTool(r.server, list, func(_ context.Context, _ *mcpserver.Call, in pair) ([]int, error) { return []int{in.A, in.B}, nil })
		c := r.connect()
		tools := collect(r, c.Tools(r.ctx), 2)
		r.since(mcp.Revision20250618, !tools[0].OutputSchema.IsZero(), "an output schema")
		r.since(mcp.Revision20260728, !tools[1].OutputSchema.IsZero(), "an output schema of an array")
		swapped, err := mcpclient.CallTool(r.ctx, c, object, pair{1, 2})
		require.NoError(r, err)
		assert.Equal(r, pair{2, 1}, swapped)
		items, err := mcpclient.CallTool(r.ctx, c, list, pair{1, 2})
		require.NoError(r, err)
		assert.Equal(r, []int{1, 2}, items)
	}},

	{"tool errors", func(c cell) []string {
		badArguments := "< tools/call error -32602"
		if c.revision >= mcp.Revision20251125 {
			badArguments = "< tools/call result"
		}
		return append(slices.Repeat([]string{"> tools/call"}, 4),
			"< tools/call result", badArguments, "< tools/call error -32603", "< tools/call error -32602")
	}, func(r *run) {
		r.addTool("fails", func(context.Context, *mcpserver.Call) error { return errors.New("out of paper") })
		r.addTool("panics", func(context.Context, *mcpserver.Call) error { panic("on purpose") })
		mcpserver.AddTool(r.server, tool.For[pair, pair]("typed", "Repeats."), func(_ context.Context, _ *mcpserver.Call, in pair) (pair, error) { return in, nil })
		c := r.connect()
		for _, name := range []string{"fails", "typed", "panics", "absent"} {
			result, err := c.CallTool(r.ctx, &mcp.CallToolRequestParams{Name: name})
			assert.True(r, err != nil || result.GetIsError(), name)
		}
	}},

	{"prompts", everywhere(exchange("prompts/list", "prompts/list", "prompts/get")...), func(r *run) {
		for _, name := range []string{"a", "b", "c"} {
			r.addPrompt(name)
		}
		c := r.connect()
		r.since(mcp.Revision20250618, collect(r, c.Prompts(r.ctx), 3)[0].Arguments[0].Title != nil, "an argument's title")
		result, err := c.GetPrompt(r.ctx, &mcp.GetPromptRequestParams{Name: "a", Arguments: map[string]string{"topic": "tides"}})
		require.NoError(r, err)
		assert.Equal(r, "tides", result.GetDescription())
		assert.Len(r, result.Messages, len(blocks))
	}},

	{"resources", func(c cell) []string {
		notFound := "< resources/read error -32002"
		if c.stateless() {
			notFound = "< resources/read error -32602"
		}
		return append(exchange("resources/list", "resources/list", "resources/read"), "> resources/read", notFound)
	}, func(r *run) {
		for _, name := range []string{"a", "b", "c"} {
			r.addResource(name)
		}
		c := r.connect()
		r.since(mcp.Revision20250618, collect(r, c.Resources(r.ctx), 3)[0].Annotations.LastModified != nil, "lastModified")
		result, err := c.ReadResource(r.ctx, &mcp.ReadResourceRequestParams{URI: "note://a"})
		require.NoError(r, err)
		assert.Len(r, result.Contents, len(contents))
		r.since(mcp.Revision20260728, result.GetTTLMs() == 1000, "ttlMs")
		_, err = c.ReadResource(r.ctx, &mcp.ReadResourceRequestParams{URI: "note://absent"})
		assert.Error(r, err)
	}},

	{"templates", everywhere(exchange("resources/templates/list", "resources/read")...), func(r *run) {
		template := mcp.ResourceTemplate{
			Name: "day", URITemplate: "note://day/{day}", Title: title, Description: description, MIMEType: new("text/plain"),
			Icons: icons, Annotations: annotations, Meta: meta,
		}
		r.server.AddResourceTemplate(template,
			func(_ context.Context, _ *mcpserver.Call, _ string, variables map[string]string) (*mcp.ReadResourceResult, error) {
				assert.Equal(r, "lörd", variables["day"])
				return readResult(), nil
			})
		c := r.connect()
		r.since(mcp.Revision20251125, collect(r, c.ResourceTemplates(r.ctx), 1)[0].Icons != nil, "icons")
		_, err := c.ReadResource(r.ctx, &mcp.ReadResourceRequestParams{URI: "note://day/l%C3%B6rd"})
		assert.NoError(r, err)
	}},

	{"completion", everywhere(exchange("completion/complete", "completion/complete")...), func(r *run) {
		mcpserver.Handle(r.server, mcp.MethodComplete, func(_ context.Context, _ *mcpserver.Call, p *mcp.CompleteRequestParams) (*mcp.CompleteResult, error) {
			r.since(mcp.Revision20250618, p.Context != nil, "context")
			return &mcp.CompleteResult{Completion: mcp.Completion{Values: []string{p.Argument.Value + "des"}, Total: new(int64(1)), HasMore: new(false)}}, nil
		})
		c := r.connect()
		for _, ref := range []mcp.CompletionReference{&mcp.PromptReference{Name: "a", Title: title}, &mcp.ResourceTemplateReference{URI: "note://{topic}"}} {
			result, err := c.Complete(r.ctx, &mcp.CompleteRequestParams{
				Ref: ref, Argument: mcp.CompletionArgument{Name: "topic", Value: "ti"},
				Context: &mcp.CompletionContext{Arguments: map[string]string{"sea": "north"}},
			})
			require.NoError(r, err)
			assert.Equal(r, []string{"tides"}, result.Completion.Values)
		}
	}},

	{"batch", between(mcp.Revision20250326, mcp.Revision20250326, everywhere(append(exchange("tools/call"), "> batch", "< batch", "> notifications/roots/list_changed")...)), func(r *run) {
		r.addTool("a", nothing)
		r.wrap = func(t mcpclient.Transport) mcpclient.Transport { return batcher{t} }
		r.callTool(r.connect(), "a")
	}},
}

// batcher sends each tool call in a batch, which our client never does.
type batcher struct{ mcpclient.Transport }

func (b batcher) Open(ctx context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	conn, err := b.Transport.Open(ctx, in)
	send := conn.Send
	conn.Send = func(ctx context.Context, m *mcpclient.Message) error {
		if m.Method == mcp.MethodCallTool.Name {
			m = new(*m)
			m.Data = []byte(`[` + string(m.Data) + `,{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}]`)
		}
		return send(ctx, m)
	}
	return conn, err
}
