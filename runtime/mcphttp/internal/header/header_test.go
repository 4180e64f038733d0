package header

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestHeaderValuesSurviveHTTP(t *testing.T) {
	assert.Equal(t, "us west", EncodeValue("us west"))
	for _, text := range []string{"", "a", " a", "a\t", "a\r\nb: c", "世界", "\x7f", "=?base64?YQ==?=", "=?base64?", "=?base64?="} {
		value := EncodeValue(text)
		assert.True(t, printable(value) && strings.TrimSpace(value) == value, "%q", value)
		back, err := DecodeValue(value)
		require.NoError(t, err)
		assert.Equal(t, text, back)
	}
}

func TestHeaderAnnotations(t *testing.T) {
	const good = `{"type":"string","x-mcp-header":"A"}`
	params, err := Params(wire.MustRaw(`{"properties":{"x-mcp-header":{"default":` + good + `},"p":{"properties":{"a":` + good +
		`,"b":{"type":["boolean","null"],"\u0078-mcp-header":"B"}}}}}`))
	require.NoError(t, err)
	assert.Equal(t, []Param{{"Mcp-Param-A", []string{"p", "a"}}, {"Mcp-Param-B", []string{"p", "b"}}}, params)

	for schema, fault := range map[string]string{
		good: "alone leads to",
		`{"properties":{"a":{"items":` + good + `}}}`:                                "alone leads to",
		`{"anyOf":[{"properties":{"a":` + good + `}}]}`:                              "alone leads to",
		`{"$defs":{"a":` + good + `}}`:                                               "alone leads to",
		`{"properties":{"a":{"type":"string","x-mcp-header":"a b"}}}`:                "not a valid header name",
		`{"properties":{"a":{"type":"string","x-mcp-header":5}}}`:                    "not a valid header name",
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`:                  "not a string",
		`{"properties":{"a":{"type":"string","x-mcp-header":"a"},"b":` + good + `}}`: "used twice",
	} {
		_, err := Params(wire.MustRaw(schema))
		assert.ErrorContains(t, err, fault, schema)
	}
}
