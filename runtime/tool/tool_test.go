package tool_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.ContentBlock{&mcp.TextContent{Text: text}}}
}

func TestStructuredResults(t *testing.T) {
	x := tool.For[struct{}, holder[float64]]("t", "")
	result, err := x.EncodeResult(holder[float64]{1.5})
	require.NoError(t, err)
	assert.Equal(t, `{"v":1.5}`, result.StructuredContent.String())
	_, err = x.EncodeResult(holder[float64]{math.NaN()})
	assert.ErrorContains(t, err, "structured content: /v: ")

	for name, result := range map[string]*mcp.CallToolResult{
		"as it was sent":         result,
		"from a newer server":    {StructuredContent: wire.MustRaw(`{"v":1.5,"added":true}`)},
		"from an older revision": textResult(`{"v":1.5}`),
	} {
		out, err := x.DecodeResult(result)
		require.NoError(t, err, name)
		assert.Equal(t, 1.5, out.V, name)
	}
	_, err = x.DecodeResult(textResult("sunny"))
	assert.ErrorContains(t, err, "no structured content")
	_, err = x.DecodeResult(&mcp.CallToolResult{StructuredContent: wire.MustRaw(`{"v":"1"}`)})
	assert.ErrorContains(t, err, `tool "t": structured content: /v: `)
}

func TestAFailedResultIsAnError(t *testing.T) {
	failed := textResult("no such city")
	failed.IsError = new(true)

	_, err := tool.For[struct{}, int]("t", "").DecodeResult(failed)
	var failure *tool.ResultError
	require.ErrorAs(t, err, &failure)
	assert.Same(t, failed, failure.Result)

	result, err := plain[struct{}]().DecodeResult(failed)
	assert.EqualError(t, err, `tool "t" failed: no such city`)
	assert.Same(t, failed, result)
}

func TestAPlainResultHasNoSchema(t *testing.T) {
	x := plain[struct{}]()
	assert.True(t, x.Definition().OutputSchema.IsZero())
	sent := textResult("hi")
	result, err := x.EncodeResult(sent)
	require.NoError(t, err)
	assert.Same(t, sent, result)
	result, err = x.EncodeResult(nil)
	require.NoError(t, err)
	assert.Equal(t, new(mcp.CallToolResult), result)
}

func TestAStringIsPlainText(t *testing.T) {
	x := tool.For[struct{}, string]("t", "")
	assert.True(t, x.Definition().OutputSchema.IsZero())
	result, err := x.EncodeResult(`say "hi"`)
	require.NoError(t, err)
	assert.Equal(t, textResult(`say "hi"`), result)
	out, err := x.DecodeResult(result)
	require.NoError(t, err)
	assert.Equal(t, `say "hi"`, out)

	for text, empty := range map[string]bool{
		`{}`: true, `{"content":[]}`: true,
		`{"error":"failed"}`: false, `{"content":[{"text":"hi"}]}`: false, `{"content":[],"structuredContent":{"a":1}}`: false,
	} {
		var result mcp.CallToolResult
		require.NoError(t, wire.Unmarshal([]byte(text), &result, wire.Lenient()))
		_, err := x.DecodeResult(&result)
		assert.Equal(t, empty, err == nil, text)
	}
}

func TestUncheckedTakesAnyObject(t *testing.T) {
	x := tool.Unchecked(mcp.Tool{Name: "t", InputSchema: wire.MustRaw(`{"type":"object","required":["a"]}`)})
	in, err := x.DecodeArguments(wire.Raw{})
	require.NoError(t, err)
	assert.Equal(t, "{}", in.String())
	_, err = x.DecodeArguments(wire.MustRaw("[]"))
	assert.ErrorContains(t, err, "expected an object")
	_, err = x.EncodeArguments(wire.MustRaw("1"))
	assert.ErrorContains(t, err, "expected an object")
}

func TestFromCodecKeepsTheDefinition(t *testing.T) {
	const schema = `{"properties":{"z":true,"a":{"maximum":1.0}},"type":"object"}`
	x := tool.FromCodec(`{"name":"t","title":null,"icons":[{"src":1}],"inputSchema":`+schema+`,"safety":"high"}`, tool.ObjectCodec,
		tool.WithTitle("T"), tool.WithAnnotations(mcp.ToolAnnotations{ReadOnlyHint: new(true)}))
	require.NoError(t, x.Err())
	definition := x.Definition()
	assert.Equal(t, schema, definition.InputSchema.String())
	assert.Equal(t, `"high"`, definition.Extra.Get("safety").String())
	assert.Nil(t, definition.Icons)
	assert.Equal(t, "T", definition.GetTitle())
	assert.True(t, definition.Annotations.GetReadOnlyHint())

	assert.ErrorContains(t, tool.FromCodec(`{"name":1}`, tool.ObjectCodec).Err(), "definition: /name: ")
}

func TestTheZeroToolFailsWithoutPanic(t *testing.T) {
	var x tool.Tool[int, int]
	_, err := x.DecodeArguments(wire.Raw{})
	assert.ErrorContains(t, err, "zero Tool")
}

func TestANilResultIsAnError(t *testing.T) {
	_, err := tool.For[struct{}, *holder[int]]("t", "").EncodeResult(nil)
	assert.ErrorContains(t, err, "returned a nil *tool_test.holder[int] and no error")
	_, err = tool.FromCodecs(`{"name":"t","inputSchema":{"type":"object"}}`, tool.ObjectCodec, wire.CodecFor[mcp.Annotations]()).EncodeResult(nil)
	assert.ErrorContains(t, err, "returned a nil *mcp.Annotations and no error")
}
