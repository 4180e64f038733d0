package mcpserver_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

type query struct {
	Key  int64 `json:"key"`
	Page int   `json:"page,omitempty"`
}

func TestTypedTools(t *testing.T) {
	s := newServer(t)
	mcpserver.AddTool(s, tool.For[query, query]("get", "Gets."), func(_ context.Context, _ call, q query) (query, error) {
		switch q.Key {
		case 1:
			return q, errors.New("no such key")
		case 2:
			return q, fmt.Errorf("wrapped: %w", &jsonrpc.Error{Code: 7, Message: "mine", Data: wire.MustRaw(`[1e400]`)})
		}
		return q, nil
	})
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, s, rev)
		get := func(arguments string) wire.Raw {
			return p.Call("tools/call", `{"name":"get","arguments":`+arguments+`}`)
		}

		got := get(`{"key":9007199254740995}`)
		assert.Equal(t, `{"key":9007199254740995}`, text(got, "result/content/0/text"))
		assert.Equal(t, rev >= mcp.Revision20250618, text(got, "result/structuredContent/key") == "9007199254740995")

		for arguments, pointer := range map[string]string{`{"key":3,"page":null}`: "/page", `{"key":9223372036854775808}`: "/key", `{}`: "/key"} {
			if got = get(arguments); rev < mcp.Revision20251125 {
				failed(t, got, -32602, pointer)
			} else {
				assert.Equal(t, "true", text(got, "result/isError"))
				assert.Contains(t, text(got, "result/content/0/text"), pointer)
			}
		}

		got = get(`{"key":1}`)
		assert.Equal(t, "true no such key", text(got, "result/isError")+" "+text(got, "result/content/0/text"))
		got = get(`{"key":2}`)
		failed(t, got, 7, "mine")
		assert.Equal(t, "[1e400]", text(got, "error/data"))
		failed(t, get(`[1]`), -32602, "/arguments")
		failed(t, p.Call("tools/call", `{"name":"nope"}`), -32602, `"nope"`)
	})
	definition, ok := s.Tool(t.Context(), "get")
	assert.True(t, ok)
	assert.Equal(t, "Gets.", definition.GetDescription())
}

func TestAToolGetsItsArgumentsAsTheyWereSent(t *testing.T) {
	s := newServer(t)
	mcpserver.AddTool(s, tool.Unchecked(mcp.Tool{Name: "raw"}), func(_ context.Context, _ call, arguments wire.Raw) (result, error) {
		return mcpserver.Text(arguments.String()), nil
	})
	type note struct {
		Text string `json:"text"`
	}
	mcpserver.AddTool(s, tool.For[note, string]("typed", ""), func(_ context.Context, _ call, n note) (string, error) {
		t.Errorf("the handler got %q", n.Text)
		return "", nil
	})
	p := linepeer.Open(t, s, mcp.Revision20250618)
	const odd = `{"b":null,"a":[],"A":1.0,"c":{"d":[]}}`
	assert.Equal(t, odd, text(p.Result("tools/call", `{"name":"raw","arguments":`+odd+`}`), "content/0/text")) //nolint:testifylint // The spelling matters.
	for _, arguments := range []string{`{"text":"` + "\xff" + `"}`, `{"text":"\ud800"}`, `{"text":null}`, `{"Text":"a"}`, `{"text":"a","text":"b"}`} {
		failed(t, p.Call("tools/call", `{"name":"typed","arguments":`+arguments+`}`), -32602, "")
	}
}

func TestAddToolPanicsOnARefusedType(t *testing.T) {
	type bad struct{ C chan int }
	assert.Panics(t, func() {
		mcpserver.AddTool(newServer(t), tool.For[bad, result]("bad", ""), func(context.Context, call, bad) (result, error) { return nil, nil })
	})
}

func TestPagesAreStableWhileTheListChanges(t *testing.T) {
	s := newServer(t, mcpserver.WithPageSize(2))
	for _, name := range []string{"e", "b", "d", "f", "c"} {
		addTool(s, name, returning(nil))
	}
	s.AddPrompt(mcp.Prompt{Name: "p"}, promptHi)
	p := linepeer.Open(t, s, mcp.Revision20260728)
	first := p.Result("tools/list", `{"cursor":null}`)
	assert.Equal(t, "b c", text(first, "tools/0/name")+" "+text(first, "tools/1/name"))
	assert.True(t, s.RemoveTool("c"))
	assert.False(t, s.RemoveTool("c"))
	addTool(s, "a", returning(nil))
	second := p.Result("tools/list", `{"cursor":`+first.Get("nextCursor").String()+`}`)
	assert.Equal(t, "d e", text(second, "tools/0/name")+" "+text(second, "tools/1/name"))
	third := p.Result("tools/list", `{"cursor":`+second.Get("nextCursor").String()+`}`)
	assert.Equal(t, "f", text(third, "tools/0/name"))
	assert.True(t, third.Get("nextCursor").IsZero())

	failed(t, p.Call("tools/list", `{"cursor":"made up"}`), -32602, "/cursor")
	failed(t, p.Call("prompts/list", `{"cursor":`+first.Get("nextCursor").String()+`}`), -32602, "/cursor")
}

func TestPrompts(t *testing.T) {
	s := newServer(t)
	s.AddPrompt(mcp.Prompt{Name: "p", Arguments: []mcp.PromptArgument{{Name: "topic", Required: new(true)}, {Name: "tone"}}},
		func(_ context.Context, _ call, arguments map[string]string) (*mcp.GetPromptResult, error) {
			if arguments["topic"] == "" {
				return nil, errors.New("nothing to say")
			}
			return &mcp.GetPromptResult{Messages: []mcp.PromptMessage{{Role: mcp.RoleUser, Content: &mcp.TextContent{Text: arguments["topic"]}}}}, nil
		})
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, s, rev)
		assert.Equal(t, "tone", text(p.Result("prompts/list", "{}"), "prompts/0/arguments/1/name"))
		assert.Equal(t, "tea", text(p.Result("prompts/get", `{"name":"p","arguments":{"topic":"tea"}}`), "messages/0/content/text"))
		failed(t, p.Call("prompts/get", `{"name":"p"}`), -32602, `"topic"`)
		failed(t, p.Call("prompts/get", `{"name":"q"}`), -32602, `"q"`)
		failed(t, p.Call("prompts/get", `{"name":"p","arguments":{"topic":""}}`), -32603, "internal error")
	})
	assert.True(t, s.RemovePrompt("p"))
}

// refusalOfTemplate adds a template, and returns the value that this panics with, if any.
func refusalOfTemplate(s *mcpserver.Server, template string, read func()) (refusal any) {
	defer func() { refusal = recover() }()
	s.AddResourceTemplate(mcp.ResourceTemplate{URITemplate: template}, func(context.Context, call, string, map[string]string) (*mcp.ReadResourceResult, error) {
		read()
		return mcpserver.ResourceText("", "text"), nil
	})
	return nil
}

func TestResourcesAndTemplates(t *testing.T) {
	s := newServer(t)
	s.AddResource(mcp.Resource{URI: "notes/today", Name: "today"}, readText)
	for _, template := range []string{"notes/{+path}", "notes/{day}/title", "search{?q,n}"} {
		s.AddResourceTemplate(mcp.ResourceTemplate{URITemplate: template, Name: "n"},
			func(ctx context.Context, c call, _ string, variables map[string]string) (*mcp.ReadResourceResult, error) {
				return readText(ctx, c, fmt.Sprint(variables))
			})
	}
	assert.Contains(t, refusalOfTemplate(s, "a/{b", func() {}), `mcpserver: AddResourceTemplate("a/{b")`)
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, s, rev)
		assert.Equal(t, "notes/today", text(p.Result("resources/list", "{}"), "resources/0/uri"))
		assert.Equal(t, "search{?q,n}", text(p.Result("resources/templates/list", "{}"), "resourceTemplates/2/uriTemplate"))
		for uri, want := range map[string]string{
			"notes/today": "notes/today", "notes/1%20May/title": "map[day:1 May]", "notes/a/b": "map[path:a/b]",
			"notes/a,b/title": "map[day:a,b]", "search?q=tea&n=2": "map[n:2 q:tea]",
		} {
			assert.Equal(t, want, text(p.Result("resources/read", `{"uri":"`+uri+`"}`), "contents/0/uri"))
		}
		code := -32002
		if rev >= mcp.Revision20260728 {
			code = -32602
		}
		for _, uri := range []string{"other", "search?q=%", "search?q=%4", "search?q=%zz"} {
			response := p.Call("resources/read", `{"uri":"`+uri+`"}`)
			failed(t, response, code, "no resource")
			assert.Equal(t, uri, text(response, "error/data/uri"))
		}
		failed(t, p.Call("resources/read", `{"uri":"notes/`+strings.Repeat("a,", 40_000)+`"}`), -32602, "65536 bytes")
	})
	assert.True(t, s.RemoveResource("notes/today"))
	assert.True(t, s.RemoveResourceTemplate("search{?q,n}"))
}
