package generatedtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	a "github.com/mcpgen/mcpgen/generated/mcp20241105"
	b "github.com/mcpgen/mcpgen/generated/mcp20250326"
	c "github.com/mcpgen/mcpgen/generated/mcp20250618"
	d "github.com/mcpgen/mcpgen/generated/mcp20251125"
	e "github.com/mcpgen/mcpgen/generated/mcp20260728"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Outcomes that are not a pointer or a JSON text.
const (
	accepted = "accepted"
	refused  = "refused"
	kept     = ""
)

// modeCase is one input to the exact and the merged form of a type.
type modeCase struct {
	name          string
	revision      mcp.Revision
	exact, merged reader
	input         string
	// strict is accepted, or the pointer of the error.
	strict string
	// lenient is refused, kept, or what lenient encoding writes for the value.
	lenient string
}

func (m modeCase) run(t *testing.T) {
	peer := wire.ForRevision(m.revision)
	for _, read := range []reader{m.exact, m.merged} {
		v, err := read([]byte(m.input), peer)
		if m.strict == accepted {
			require.NoError(t, err)
			assertEncodes(t, cmp.Or(m.lenient, m.input), v, peer)
		} else {
			assertErrorAt(t, m.strict, err)
		}
		v, err = read([]byte(m.input), peer, wire.Lenient())
		if m.lenient == refused {
			assertErrorAt(t, m.strict, err)
			continue
		}
		require.NoError(t, err)
		assertEncodes(t, cmp.Or(m.lenient, m.input), v, peer, wire.Lenient())
		if m.strict != accepted && m.lenient == kept {
			assert.Error(t, wire.Validate(v, peer), "only lenient encoding passes on what is invalid")
		}
	}
}

func TestStrictAndLenient(t *testing.T) {
	tools, mergedTools := structOf[e.ListToolsResult], structOf[mcp.ListToolsResult]
	result, mergedResult := structOf[d.CallToolResult], structOf[mcp.CallToolResult]
	notes, mergedNotes := structOf[d.Annotations], structOf[mcp.Annotations]
	resource, mergedResource := structOf[d.Resource], structOf[mcp.Resource]
	for _, m := range []modeCase{
		{"unknown member", rev20251125, result, mergedResult, `{"z":[1e400],"content":[{"type":"text","text":"","a":null}]}`, accepted, kept},
		{"null for an optional member", rev20251125, result, mergedResult, `{"content":[],"isError":null}`, "/isError", `{"content":[]}`},
		{"null for an optional member of a variant", rev20251125, result, mergedResult,
			`{"content":[{"annotations":null,"text":"","type":"text"}]}`, "/content/0/annotations", `{"content":[{"type":"text","text":""}]}`},
		{"null for a required list", rev20251125, result, mergedResult, `{"content":null}`, "/content", `{"content":[]}`},
		{"null for a required string", rev20251125, resource, mergedResource, `{"name":null,"uri":""}`, "/name", refused},
		{"unknown enum value", rev20251125, notes, mergedNotes, `{"audience":["user","robot"]}`, "/audience/1", kept},
		{"item that fits no variant", rev20251125, result, mergedResult, `{"content":[{"type":"video","n":1.0},7]}`, "/content/0", kept},
		{"bad base64", rev20251125, result, mergedResult, `{"content":[{"type":"image","mimeType":"","data":"!"}]}`, "/content/0/data", kept},
		{"out of range", rev20251125, notes, mergedNotes, `{"priority":1.5}`, "/priority", kept},
		{"bad root type of a tool schema", rev20251125, structOf[d.Tool], structOf[mcp.Tool], `{"name":"t","inputSchema":{"type":"array"}}`, "/inputSchema/type", kept},
		{"negative ttlMs", rev20260728, tools, mergedTools, `{"tools":[],"ttlMs":-5}`, "/ttlMs", `{"tools":[],"ttlMs":0,"cacheScope":"private","resultType":"complete"}`},
		{"invalid UTF-8", rev20251125, resource, mergedResource, "{\"name\":\"a\xffb\",\"uri\":\"\"}", "/name", `{"name":"a\ufffdb","uri":""}`},
		{"wrong type", rev20251125, result, mergedResult, `{"content":[],"isError":"yes"}`, "/isError", refused},
		{"missing member", rev20251125, resource, mergedResource, `{"name":""}`, "/uri", refused},
		{"duplicate member", rev20251125, resource, mergedResource, `{"name":"a","uri":"","n\u0061me":"b"}`, "/name", refused},
		{"duplicate unknown member", rev20251125, notes, mergedNotes, `{"x":1,"x":1}`, "/x", refused},
		{"duplicate member of a variant", rev20251125, result, mergedResult, `{"content":[{"type":"text","text":"","type":"image"}]}`, "/content/0/type", refused},
		{"integer with an exponent", rev20251125, resource, mergedResource, `{"name":"","uri":"","size":1.5e1}`, accepted, `{"name":"","uri":"","size":15}`},
		{"largest integer", rev20251125, resource, mergedResource, `{"name":"","uri":"","size":9223372036854775807}`, accepted, kept},
		{"integer past int64", rev20251125, resource, mergedResource, `{"name":"","uri":"","size":9223372036854775808}`, "/size", `{"name":"","uri":""}`},
		{"number past float64", rev20251125, notes, mergedNotes, `{"priority":1e400}`, "/priority", `{}`},
		{"number in a union of scalars", rev20251125, structOf[d.ElicitResult], structOf[mcp.ElicitResult],
			`{"action":"accept","content":{"n":18446744073709551617.5}}`, accepted, kept},
	} {
		t.Run(m.name, m.run)
	}
}

// Each of these inputs has tripped another implementation of the protocol.
func TestFaultsSeenInTheField(t *testing.T) {
	for _, m := range []modeCase{
		{"null cursor in a result", rev20250618, structOf[c.ListToolsResult], structOf[mcp.ListToolsResult], `{"tools":[],"nextCursor":null}`, "/nextCursor", `{"tools":[]}`},
		{"null params", rev20251125, structOf[d.ListToolsRequest], structOf[mcp.ListToolsRequest],
			`{"jsonrpc":"2.0","id":4,"method":"tools/list","params":null}`, "/params", `{"jsonrpc":"2.0","id":4,"method":"tools/list"}`},
		{"null cursor in params", rev20251125, structOf[d.ListToolsRequest], structOf[mcp.ListToolsRequest],
			`{"jsonrpc":"2.0","id":5,"method":"tools/list","params":{"cursor":null}}`, "/params/cursor", `{"jsonrpc":"2.0","id":5,"method":"tools/list","params":{}}`},
		{"null capability beside an empty one", rev20241105, structOf[a.InitializeResult], structOf[mcp.InitializeResult],
			`{"protocolVersion":"2024-11-05","capabilities":{"experimental":null,"tools":{}},"serverInfo":{"name":"s","version":"1"}}`, "/capabilities/experimental",
			`{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`},
		{"null structured content", rev20250618, structOf[c.CallToolResult], structOf[mcp.CallToolResult],
			`{"content":[],"structuredContent":null}`, "/structuredContent", `{"content":[]}`},
		{"null structured content where it is a value", rev20260728, structOf[e.CallToolResult], structOf[mcp.CallToolResult],
			`{"content":[],"structuredContent":null,"resultType":"complete"}`, accepted, kept},
		{"null inside a tool schema", rev20250618, structOf[c.Tool], structOf[mcp.Tool],
			`{"name":"list_docs","inputSchema":{"type":"object","properties":{},"required":null}}`, accepted, kept},
		{"null content", rev20250618, structOf[c.CallToolResult], structOf[mcp.CallToolResult], `{"content":null}`, "/content", `{"content":[]}`},
		{"null tools", rev20250618, structOf[c.ListToolsResult], structOf[mcp.ListToolsResult], `{"tools":null}`, "/tools", `{"tools":[]}`},
		{"text block without text", rev20250618, structOf[c.TextContent], structOf[mcp.TextContent], `{"type":"text"}`, "/text", refused},
		{"text block without text, in a result", rev20250618, structOf[c.CallToolResult], structOf[mcp.CallToolResult],
			`{"content":[{"type":"text"},{"type":"text","text":"a"}]}`, "/content/0/text", kept},
		{"resource with neither text nor blob", rev20251125, structOf[d.ReadResourceResult], structOf[mcp.ReadResourceResult],
			`{"contents":[{"uri":"file:///empty.txt"}]}`, "/contents/0/text", kept},
		{"digits as a string id", rev20250326, structOf[b.JSONRPCRequest], structOf[mcp.JSONRPCRequest], `{"jsonrpc":"2.0","id":"17","method":"ping"}`, accepted, kept},
		{"id with a fraction of zero", rev20250618, structOf[c.JSONRPCResponse], structOf[mcp.JSONRPCResultResponse], `{"jsonrpc":"2.0","id":3.0,"result":{}}`, accepted, kept},
		{"argument past 2^53", rev20251125, structOf[d.CallToolRequest], structOf[mcp.CallToolRequest],
			`{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"get","arguments":{"key":9007199254740995}}}`, accepted, kept},
		{"block of a later revision", rev20250326, structOf[b.CallToolResult], structOf[mcp.CallToolResult],
			`{"content":[{"type":"text","text":"see link"},{"type":"resource_link","uri":"file:///r.pdf","name":"r.pdf"}]}`, "/content/1", kept},
		{"capability of a later revision", rev20250618, structOf[c.ClientCapabilities], structOf[mcp.ClientCapabilities], `{"elicitation":{"form":{},"url":{}}}`, accepted, kept},
		{"URL-safe base64", rev20241105, structOf[a.BlobResourceContents], structOf[mcp.BlobResourceContents], `{"uri":"file:///b.bin","blob":"-_-_"}`, "/blob", kept},
		{"data URL for base64", rev20250618, structOf[c.ImageContent], structOf[mcp.ImageContent],
			`{"type":"image","mimeType":"image/png","data":"data:image/png;base64,AAEC"}`, "/data", kept},
		{"relative URI", rev20250618, structOf[c.Resource], structOf[mcp.Resource], `{"name":"today","uri":"notes/today"}`, accepted, kept},
		{"batch", rev20250326, structOf[b.JSONRPCBatchRequest], structOf[mcp.JSONRPCBatchRequest],
			`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/roots/list_changed"},{"jsonrpc":"2.0","id":"b","method":"ping"}]`, accepted, kept},
		{"batch after its removal", rev20250618, unionOf(c.JSONRPCMessageCodec), unionOf(mcp.JSONRPCMessageCodec), `[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, "", kept},
	} {
		t.Run(m.name, m.run)
	}
}

func TestLenientDecodingDeliversTheOtherBlocks(t *testing.T) {
	const link = `{"type":"resource_link", "uri":"a:b","name":"b"}`
	data := `{"content":[` + link + `,{"type":"text","text":"hi"},{"type":"image","mimeType":"","data":"-_-_"},{"type":"image","mimeType":"","data":"data:,"}]}`
	var result mcp.CallToolResult
	require.NoError(t, mcp.Unmarshal(rev20250326, []byte(data), &result, wire.Lenient()))
	assert.Equal(t, link, result.Content[0].(*mcp.UnknownContentBlock).Raw.String())
	assert.Equal(t, "hi", result.Content[1].(*mcp.TextContent).Text)
	image, err := result.Content[2].(*mcp.ImageContent).Data.Bytes()
	require.NoError(t, err)
	assert.Equal(t, wire.Base64("+/+/"), wire.Base64Of(image))
	_, err = result.Content[3].(*mcp.ImageContent).Data.Bytes()
	assert.Error(t, err)
}

func TestZeroValuesAreWrittenOrRefused(t *testing.T) {
	assertEncodes(t, `{"content":[]}`, c.CallToolResult{})
	assertEncodes(t, `{"type":"text","text":""}`, c.TextContent{})
	assertEncodes(t, `{"tools":[],"nextCursor":""}`, c.ListToolsResult{NextCursor: new("")})
	assertEncodes(t, `{"contents":[{"uri":"","text":""},{"uri":"","blob":""}]}`,
		d.ReadResourceResult{Contents: []d.ResourceData{&d.TextResourceContents{}, &d.BlobResourceContents{}}})
	assertErrorAt(t, "/inputSchema", c.Tool{}.Validate())
	assertErrorAt(t, "/id", d.PingRequest{}.Validate())
	assertErrorAt(t, "/content/0", c.CallToolResult{Content: []c.ContentBlock{nil}}.Validate())
	assertErrorAt(t, "/content/0", c.CallToolResult{Content: []c.ContentBlock{(*c.TextContent)(nil)}}.Validate())
}

func TestEncodingJSONCannotBypassTheChecks(t *testing.T) {
	_, err := json.Marshal(map[string]mcp.Tool{"by value": {}})
	_, typed := errors.AsType[*wire.Error](err)
	assert.True(t, typed, "%v", err)
	assertErrorAt(t, "/inputSchema", json.Unmarshal([]byte(`[{"name":"t"}]`), new([]mcp.Tool)))
}

func TestDecodedValuesOutliveTheBuffer(t *testing.T) {
	const text = `{"name":"t","inputSchema":{"type":"object"},"other":"x"}`
	data, tool := []byte(text), mcp.Tool{Title: new("stale")}
	require.NoError(t, tool.UnmarshalJSON(data))
	clear(data)
	assertEncodes(t, text, tool)
}

func TestAnExtensionsSettingsAreNotUnknown(t *testing.T) {
	data := []byte(`{"extensions":{"com.example/x":{"depth":2}}}`)
	var capabilities mcp.ServerCapabilities
	require.NoError(t, mcp.Unmarshal(mcp.Revision20260728, data, &capabilities, wire.RejectUnknown()))
	assert.Equal(t, "2", capabilities.Extensions["com.example/x"].Extra.Get("depth").String())
}

func TestRejectUnknownLooksAtAnyDepth(t *testing.T) {
	data := []byte(`{"content":[{"type":"text","text":"","annotations":{"lastModified":""}}]}`)
	require.NoError(t, mcp.Unmarshal(rev20250618, data, new(mcp.CallToolResult), wire.RejectUnknown()))
	assertErrorAt(t, "/content/0/annotations/lastModified", mcp.Unmarshal(rev20250326, data, new(mcp.CallToolResult), wire.RejectUnknown()))
	assertErrorAt(t, "/content/0/annotations/lastModified", wire.Unmarshal(data, new(b.CallToolResult), wire.RejectUnknown()))
}

// A round trip cannot tell these apart, since any variant keeps the others' members in Extra.
func TestTheVariantThatWasMeantIsChosen(t *testing.T) {
	field, answer := unionOf(mcp.PrimitiveSchemaDefinitionCodec), unionOf(mcp.InputResponseCodec)
	for _, v := range []struct {
		read  reader
		input string
		want  wire.Encodable
	}{
		{field, `{"type":"string"}`, &mcp.StringSchema{}},
		{field, `{"type":"integer"}`, &mcp.NumberSchema{}},
		{field, `{"type":"string","enum":["a"]}`, &mcp.UntitledSingleSelectEnumSchema{}},
		{field, `{"type":"string","enum":["a"],"enumNames":["A"]}`, &mcp.LegacyTitledEnumSchema{}},
		{field, `{"type":"string","oneOf":[{"const":"a","title":"A"}]}`, &mcp.TitledSingleSelectEnumSchema{}},
		{field, `{"type":"array","items":{"type":"string","enum":["a"]}}`, &mcp.UntitledMultiSelectEnumSchema{}},
		{field, `{"type":"array","items":{"anyOf":[]}}`, &mcp.TitledMultiSelectEnumSchema{}},
		{answer, `{"action":"cancel"}`, &mcp.ElicitResult{}},
		{answer, `{"roots":[]}`, &mcp.ListRootsResult{}},
		{unionOf(mcp.ResourceDataCodec), `{"uri":"","blob":""}`, &mcp.BlobResourceContents{}},
		{unionOf(mcp.ElicitRequestParamsCodec), `{"message":"","requestedSchema":{"type":"object","properties":{}}}`, &mcp.ElicitRequestFormParams{}},
		{unionOf(mcp.JSONRPCMessageCodec), `{"jsonrpc":"2.0","method":"m","id":0}`, &mcp.JSONRPCRequest{}},
		{unionOf(e.ServerResultCodec), `{"tools":[]}`, &e.ListToolsResult{}},
		{unionOf(e.ServerResultCodec), `{"resultType":"input_required","requestState":""}`, &e.InputRequiredResult{}},
	} {
		for _, opts := range [][]wire.Option{{wire.ForRevision(rev20260728)}, {wire.ForRevision(rev20260728), wire.Lenient()}, nil} {
			got, err := v.read([]byte(v.input), opts...)
			require.NoError(t, err)
			assert.IsType(t, v.want, got, v.input)
		}
	}
}
