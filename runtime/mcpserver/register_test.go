package mcpserver_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestABadToolIsRefusedAndCostsTheListNothing(t *testing.T) {
	object := wire.MustRaw(`{"type":"object"}`)
	for place, definition := range map[string]mcp.Tool{
		"no name":        {InputSchema: object},
		"/icons/0/theme": {Name: "bad", InputSchema: object, Icons: []mcp.Icon{{Src: "a:b", Theme: new(mcp.IconTheme("blue"))}}},
		"x-mcp-header":   {Name: "bad", InputSchema: wire.MustRaw(`{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"a b"}}}`)},
	} {
		s := withTool(t, returning(nil))
		assert.ErrorContains(t, s.CheckTool(definition), place)
		assert.Panics(t, func() {
			mcpserver.AddTool(s, tool.Unchecked(definition), func(context.Context, call, wire.Raw) (result, error) { return nil, nil })
		})
		assert.NotContains(t, linepeer.Open(t, s, mcp.Revision20260728).Result("tools/list", "{}").String(), "bad")
	}
}

func TestMistakesInRegistrationPanic(t *testing.T) {
	s := newServer(t)
	assert.PanicsWithValue(t, `mcpserver: AddPrompt("p"): the handler is nil`, func() { s.AddPrompt(mcp.Prompt{Name: "p"}, nil) })
	assert.PanicsWithValue(t, `mcpserver: AddResource(""): it has no URI`, func() { s.AddResource(mcp.Resource{Name: "r"}, readText) })
	assert.Panics(t, func() {
		mcpserver.Handle(s, mcp.MethodInitialize, func(context.Context, call, *mcp.InitializeRequestParams) (*mcp.InitializeResult, error) {
			return nil, nil
		})
	})
}

func TestPlainResults(t *testing.T) {
	s := newServer(t)
	s.AddResource(mcp.Resource{URI: "a:1", Name: "one"}, func(context.Context, call, string) (*mcp.ReadResourceResult, error) {
		return mcpserver.ResourceText("text/plain", "hi"), nil
	})
	s.AddPrompt(mcp.Prompt{Name: "p"}, promptHi)
	p := linepeer.Open(t, s, mcp.Revision20251125)
	assert.JSONEq(t, `{"contents":[{"uri":"a:1","mimeType":"text/plain","text":"hi"}]}`, p.Result("resources/read", `{"uri":"a:1"}`).String())
	assert.JSONEq(t, `{"messages":[{"role":"user","content":{"type":"text","text":"hi"}}]}`, p.Result("prompts/get", `{"name":"p"}`).String())
}

func promptHi(context.Context, call, map[string]string) (*mcp.GetPromptResult, error) {
	return mcpserver.PromptText("hi"), nil
}
