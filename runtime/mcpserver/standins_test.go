package mcpserver_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestNewerContentBecomesText(t *testing.T) {
	blocks := []mcp.ContentBlock{&mcp.AudioContent{Data: "AAAA", MIMEType: "audio/wav"}, &mcp.ResourceLink{Name: "notes", URI: "a:b"}}
	shared := &mcp.CallToolResult{Content: blocks}
	before, err := json.Marshal(shared)
	require.NoError(t, err)
	s := withTool(t, returning(shared))
	s.AddPrompt(mcp.Prompt{Name: "t"}, func(context.Context, call, map[string]string) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []mcp.PromptMessage{{Role: mcp.RoleUser, Content: blocks[0]}, {Role: mcp.RoleUser, Content: blocks[1]}}}, nil
	})
	for rev, want := range map[mcp.Revision]string{mcp.Revision20241105: "text text", mcp.Revision20250326: "audio text", mcp.Revision20250618: "audio resource_link", mcp.Revision20260728: "audio resource_link"} {
		p := linepeer.Open(t, s, rev)
		got := p.Result("tools/call", callT)
		assert.Equal(t, want, text(got, "content/0/type")+" "+text(got, "content/1/type"))
		assert.Contains(t, text(got, "content/0"), "audio/wav")
		assert.Contains(t, text(got, "content/1"), "a:b")
		got = p.Result("prompts/get", callT)
		assert.Equal(t, want, text(got, "messages/0/content/type")+" "+text(got, "messages/1/content/type"))
	}
	after, err := json.Marshal(shared)
	require.NoError(t, err)
	assert.Equal(t, string(before), string(after), "the handler's value is not changed")
}

func TestStructuredContentIsNeverLost(t *testing.T) {
	for _, test := range []struct {
		rev                    mcp.Revision
		structured, own        string
		wantStructured, blocks string
	}{
		{mcp.Revision20250326, `{"a":1}`, "", "", `{"a":1}`},
		{mcp.Revision20250326, `{"a":1}`, "One.", "", `One.|{"a":1}`},
		{mcp.Revision20250326, `{"a":1}`, `{ "a": 1 }`, "", `{ "a": 1 }`},
		{mcp.Revision20250618, `{"a":1}`, "One.", `{"a":1}`, "One."},
		{mcp.Revision20251125, `[1]`, "One.", "", "One.|[1]"},
		{mcp.Revision20260728, `[1]`, "", "[1]", "[1]"},
	} {
		r := &mcp.CallToolResult{}
		if test.own != "" {
			r = mcpserver.Text(test.own)
		}
		r.StructuredContent = wire.MustRaw(test.structured)
		got := linepeer.Open(t, withTool(t, returning(r)), test.rev).Result("tools/call", callT)
		var blocks []string
		for block := range got.Get("content").Items() {
			blocks = append(blocks, text(block, "text"))
		}
		assert.Equal(t, test.blocks, strings.Join(blocks, "|"), "%+v", test)
		assert.Equal(t, test.wantStructured, text(got, "structuredContent"), "%+v", test)
	}
}

func TestSchemasForOlderRevisions(t *testing.T) {
	const input = `{"type":"object","properties":{"z":true,"m":{"default":true},"a":false},"additionalProperties":false}`
	s := newServer(t)
	mcpserver.AddTool(s, tool.Unchecked(mcp.Tool{Name: "t", InputSchema: wire.MustRaw(input), OutputSchema: wire.MustRaw(`{"type":"array"}`)}),
		func(context.Context, call, wire.Raw) (result, error) { return nil, nil })
	old := at(linepeer.Open(t, s, mcp.Revision20251125).Result("tools/list", "{}"), "tools/0")
	assert.Equal(t, `{"type":"object","properties":{"z":{},"m":{"default":true},"a":{"not":{}}},"additionalProperties":false}`, text(old, "inputSchema"))
	assert.Empty(t, text(old, "outputSchema"))
	modern := at(linepeer.Open(t, s, mcp.Revision20260728).Result("tools/list", "{}"), "tools/0")
	assert.Equal(t, input+`{"type":"array"}`, text(modern, "inputSchema")+text(modern, "outputSchema"))
}

func TestErrorCodesFollowTheRevision(t *testing.T) {
	for _, test := range []struct {
		rev        mcp.Revision
		code, want int
	}{
		{mcp.Revision20251125, -32002, -32002}, {mcp.Revision20260728, -32002, -32602}, {mcp.Revision20251125, -32602, -32002},
		{mcp.Revision20251125, -32042, -32042}, {mcp.Revision20250618, -32042, -32603}, {mcp.Revision20260728, -32042, -32603},
		{mcp.Revision20260728, -32021, -32021}, {mcp.Revision20251125, -32021, -32603}, {mcp.Revision20241105, 0, -32603}, {mcp.Revision20260728, 42, 42},
	} {
		s := newServer(t)
		s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, func(context.Context, call, string) (*mcp.ReadResourceResult, error) {
			return nil, &jsonrpc.Error{Code: int64(test.code), Message: "why", Data: wire.MustRaw(`{"uri":"a:b"}`)}
		})
		failed(t, linepeer.Open(t, s, test.rev).Call("resources/read", `{"uri":"a:b"}`), test.want, "why")
	}
}

func TestCompletionsAreCutAtAHundred(t *testing.T) {
	s := newServer(t)
	mcpserver.Handle(s, mcp.MethodComplete, func(context.Context, call, *mcp.CompleteRequestParams) (*mcp.CompleteResult, error) {
		r := &mcp.CompleteResult{}
		r.Completion.Values = make([]string, 150)
		return r, nil
	})
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		got := linepeer.Open(t, s, rev).Result("completion/complete", `{"ref":{"type":"ref/prompt","name":"p"},"argument":{"name":"a","value":""}}`)
		assert.Len(t, slices.Collect(at(got, "completion/values").Items()), 100)
		assert.Equal(t, "150 true", text(got, "completion/total")+" "+text(got, "completion/hasMore"))
	})
}

func TestQuestionsForOlderRevisions(t *testing.T) {
	asked := func(rev mcp.Revision, params mcp.ElicitRequestParams) linepeer.Transcript {
		return linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			_, err := c.Elicit(ctx, "k", params)
			return nil, err
		}), rev).Converse("tools/call", callT, func(wire.Raw) string { return `{"action":"decline"}` })
	}
	got := asked(mcp.Revision20250618, form(`{"type":"object","properties":{"a":{"type":"string","enum":["x"]},"b":{"type":"string","oneOf":[{"const":"y","title":"Y"}]}}}`))
	assert.JSONEq(t, `{"a":{"type":"string","enum":["x"]},"b":{"type":"string","enum":["y"],"enumNames":["Y"]}}`, text(got.Questions[0], "params/requestedSchema/properties"))

	got = asked(mcp.Revision20250618, form(`{"type":"object","properties":{"a":{"type":"array","items":{"type":"string","enum":["x"]}}}}`))
	assert.Empty(t, got.Questions)
	assert.Contains(t, text(got.Response, "result/content/0/text"), "2025-06-18")

	visit := &mcp.ElicitRequestURLParams{Message: "Log in.", URL: "https://example.com"}
	assert.NotEmpty(t, text(asked(mcp.Revision20251125, visit).Questions[0], "params/elicitationId"))
	assert.Empty(t, text(asked(mcp.Revision20260728, visit).Questions[0], "params/elicitationId"))
	failed(t, asked(mcp.Revision20250618, visit).Response, -32603, "elicitation by URL")

	got = linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		sound := []mcp.SamplingMessageContentBlock{&mcp.AudioContent{Data: "AAAA", MIMEType: "audio/wav"}}
		_, err := c.CreateMessage(ctx, "k", &mcp.CreateMessageRequestParams{MaxTokens: 1, Messages: []mcp.SamplingMessage{{Role: mcp.RoleUser, Content: sound}}})
		return nil, err
	}), mcp.Revision20241105).Converse("tools/call", callT, answerAnything)
	assert.Equal(t, "text", text(got.Questions[0], "params/messages/0/content/type"))
}

func TestABlockOfNoRevisionBecomesText(t *testing.T) {
	video := &mcp.UnknownContentBlock{Raw: wire.MustRaw(`{"type":"video","mimeType":"video/mp4"}`)}
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, withTool(t, returning(&mcp.CallToolResult{Content: []mcp.ContentBlock{video}})), rev)
		assert.Equal(t, "[Content that this client cannot receive: video, video/mp4]", text(p.Result("tools/call", callT), "content/0/text"))
	})
}
