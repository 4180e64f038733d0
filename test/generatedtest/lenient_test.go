package generatedtest

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	exact "github.com/mcpgen/mcpgen/generated/mcp20251125"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestSloppyPeers(t *testing.T) {
	const rev = rev20251125
	result, mergedResult := structOf[exact.CallToolResult], structOf[mcp.CallToolResult]
	call, mergedCall := structOf[exact.CallToolRequestParams], structOf[mcp.CallToolRequestParams]
	block := func(members string) string { return `{"content":[{"type":"text","text":"a"` + members + `}]}` }
	for _, m := range []modeCase{
		{"[] for a struct and a map", rev, structOf[exact.ServerCapabilities], structOf[mcp.ServerCapabilities],
			`{"tools":[ ],"experimental":[]}`, "/tools", `{"tools":{},"experimental":{}}`},
		{"[] for a whole result", rev, result, mergedResult, `[]`, "", `{"content":[]}`},
		{"[] for arguments", rev, call, mergedCall, `{"name":"t","arguments":[]}`, "/arguments", `{"name":"t","arguments":{}}`},
		{"a list for arguments", rev, call, mergedCall, `{"name":"t","arguments":[1]}`, "/arguments", refused},
		{"[] and null inside arguments", rev, call, mergedCall, `{"name":"t","arguments":{"a":[],"b":null}}`, accepted, kept},
		{"[] for params", rev, structOf[exact.JSONRPCRequest], structOf[mcp.JSONRPCRequest],
			`{"jsonrpc":"2.0","id":1,"method":"m","params":[]}`, "/params", `{"jsonrpc":"2.0","id":1,"method":"m","params":{}}`},
		{"empty list left out", rev, structOf[exact.ListToolsResult], structOf[mcp.ListToolsResult], `{}`, "/tools", `{"tools":[]}`},
		{"empty map left out", rev, structOf[exact.FormSchema], structOf[mcp.FormSchema], `{"type":"object"}`, "/properties", `{"type":"object","properties":{}}`},
		{"empty list left out of a variant", rev, unionOf(exact.SamplingMessageContentBlockCodec), unionOf(mcp.SamplingMessageContentBlockCodec),
			`{"toolUseId":"u","type":"tool_result"}`, "/content", `{"type":"tool_result","toolUseId":"u","content":[]}`},
		{"one bad annotation", rev, result, mergedResult, block(`,"annotations":{"audience":"user","priority":1}`),
			"/content/0/annotations/audience", block(`,"annotations":{"priority":1}`)},
		{"bad _meta of a block", rev, result, mergedResult, block(`,"_meta":[{"a":1}],"x":1`), "/content/0/_meta", block(`,"x":1`)},
		{"a duplicate in a descriptive member", rev, result, mergedResult, block(`,"_meta":{"a":1,"a":1}`), "/content/0/_meta/a", refused},
		{"bad text", rev, result, mergedResult, `{"content":[{"text":{"rows":1},"type":"text"}]}`, "/content/0/text", refused},
		{"null text", rev, result, mergedResult, `{"content":[{"type":"text","text":null}]}`, "/content/0/text", kept},
		{"bad optional member that has a meaning", rev, unionOf(exact.SamplingMessageContentBlockCodec), unionOf(mcp.SamplingMessageContentBlockCodec),
			`{"type":"tool_result","toolUseId":"u","content":[],"isError":"yes"}`, "/isError", refused},
		{"bad member of a variant without a tag", rev, unionOf(exact.ResourceDataCodec), unionOf(mcp.ResourceDataCodec),
			`{"uri":"u","text":"a","mimeType":5}`, "/mimeType", `{"uri":"u","text":"a"}`},
	} {
		t.Run(m.name, m.run)
	}
}

func TestAMalformedDescriptiveMemberIsKeptInExtra(t *testing.T) {
	block, err := mcp.ContentBlockCodec.Unmarshal([]byte(`{"annotations":"high","text":"a","type":"text"}`), wire.Lenient())
	require.NoError(t, err)
	require.IsType(t, &mcp.TextContent{}, block)
	text := block.(*mcp.TextContent)
	assert.Nil(t, text.Annotations)
	assert.Equal(t, `"high"`, text.Extra.Get("annotations").String())
}

func TestAMissingListDoesNotChooseAVariant(t *testing.T) {
	answer, err := mcp.InputResponseCodec.Unmarshal([]byte(`{"other":1}`), wire.Lenient())
	require.NoError(t, err)
	assert.IsType(t, &mcp.UnknownInputResponse{}, answer)
}

func TestEncodingJSONWritesWhatLenientDecodingKept(t *testing.T) {
	for _, block := range []string{
		`{"type":"video","n":1.0}`,
		`{"type":"image","data":"-_-_","mimeType":""}`,
		`{"type":"text","text":"","annotations":{"audience":["robot"],"x":1}}`,
		`{"type":"text","text":"","annotations":{"priority":5}}`,
	} {
		text := `{"content":[` + block + `]}`
		var received mcp.CallToolResult
		require.NoError(t, wire.Unmarshal([]byte(text), &received, wire.Lenient()))
		assert.Zero(t, received.Extra.Len())
		for _, v := range []any{received, &mcp.CallToolResult{Content: received.Content}} {
			data, err := json.Marshal(v)
			require.NoError(t, err)
			assert.Equal(t, text, string(data))
		}
		assert.Error(t, received.Validate())
	}
	_, err := json.Marshal(mcp.Annotations{Priority: new(5.0)})
	assertErrorAt(t, "/priority", err)
}

func TestWithMetaLeavesItsReceiverAlone(t *testing.T) {
	meta, params := &mcp.RequestMetaObject{}, &mcp.CallToolRequestParams{Name: "t"}
	assert.Equal(t, &mcp.CallToolRequestParams{Name: "t", Meta: meta}, params.WithMeta(meta))
	assert.Nil(t, params.Meta)
	assert.Same(t, meta, (*mcp.ListToolsRequestParams)(nil).WithMeta(meta).Meta)
}
