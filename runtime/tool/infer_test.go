package tool_test

import (
	"encoding/json"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type holder[T any] struct {
	V T `json:"v"`
}

func plain[In any]() tool.Tool[In, *mcp.CallToolResult] {
	return tool.For[In, *mcp.CallToolResult]("t", "")
}

// checkField checks the schema of a field of type T, and that a value comes back as it went.
func checkField[T any](t *testing.T, schema, value string) {
	t.Helper()
	x := plain[holder[T]]()
	require.NoError(t, x.Err())
	assert.JSONEq(t, schema, x.Definition().InputSchema.Get("properties").Get("v").String())
	arguments := wire.MustRaw(`{"v":` + value + `}`)
	in, err := x.DecodeArguments(arguments)
	require.NoError(t, err)
	back, err := x.EncodeArguments(in)
	require.NoError(t, err)
	assert.Equal(t, arguments.String(), back.String())
	assert.NoError(t, validate(t, x.Definition().InputSchema, arguments.String()))
}

// validate asks a validator that is not ours.
func validate(t *testing.T, schema wire.Raw, text string) error {
	t.Helper()
	compiled, err := jsonschema.CompileString("schema.json", schema.String())
	require.NoError(t, err)
	var value any
	require.NoError(t, wire.MustRaw(text).Decode(&value))
	return compiled.Validate(value)
}

func TestAPointerTakesANullThatTheInputSchemaDoesNotShow(t *testing.T) {
	type optional struct {
		A *bool  `json:"a"`
		B []*int `json:"b"`
		C *int   `json:"c,omitempty" jsonschema:"A count."`
	}
	x := tool.For[optional, optional]("t", "")
	assert.JSONEq(t, `{"a":{"type":"boolean"},"b":{"type":"array","items":{"type":"integer"}},"c":{"type":"integer","description":"A count."}}`,
		x.Definition().InputSchema.Get("properties").String())
	in, err := x.DecodeArguments(wire.MustRaw(`{"a":null,"b":[null],"c":null}`))
	require.NoError(t, err)
	assert.Equal(t, optional{B: []*int{nil}}, in)
	arguments, err := x.EncodeArguments(optional{})
	require.NoError(t, err)
	assert.Equal(t, `{"b":[]}`, arguments.String())

	assert.JSONEq(t, `{"a":{"anyOf":[{"type":"boolean"},{"type":"null"}]},"b":{"type":"array","items":{"anyOf":[{"type":"integer"},{"type":"null"}]}},
		"c":{"type":"integer","description":"A count."}}`, x.Definition().OutputSchema.Get("properties").String())
}

func TestAHugeNumberIsRefused(t *testing.T) {
	_, err := plain[holder[*big.Int]]().DecodeArguments(wire.MustRaw(`{"v":` + strings.Repeat("7", 100_000) + `}`))
	assert.ErrorContains(t, err, "/v: ")
}

func TestFieldsHaveTheirTrueSchemas(t *testing.T) {
	checkField[int64](t, `{"type":"integer"}`, `9007199254740993`)
	checkField[int8](t, `{"type":"integer","minimum":-128,"maximum":127}`, `-128`)
	checkField[uint64](t, `{"type":"integer","minimum":0}`, `18446744073709551615`)
	checkField[float32](t, `{"type":"number"}`, `0.1`)
	checkField[*bool](t, `{"type":"boolean"}`, `false`)
	checkField[[]byte](t, `{"type":"string","contentEncoding":"base64"}`, `"aGk="`)
	checkField[[2]string](t, `{"type":"array","items":{"type":"string"},"minItems":2,"maxItems":2}`, `["a","b"]`)
	checkField[map[int]bool](t, `{"type":"object","additionalProperties":{"type":"boolean"}}`, `{"1":true,"2":false}`)
	checkField[map[netip.Addr]any](t, `{"type":"object","additionalProperties":{}}`, `{"::1":12345678901234567890}`)
	checkField[json.RawMessage](t, `{}`, `{"b":1,"a":1.0}`)
	checkField[wire.Raw](t, `{}`, `[1e400]`)
	checkField[json.Number](t, `{"type":"number"}`, `1.50`)
	checkField[time.Time](t, `{"type":"string","format":"date-time"}`, `"2026-01-02T03:04:05Z"`)
	checkField[netip.Addr](t, `{"type":"string"}`, `"127.0.0.1"`)
	checkField[big.Int](t, `{"type":"integer"}`, `123456789012345678901234567890`)
	checkField[wire.RequestID](t, `{"anyOf":[{"type":"string"},{"type":"number"}]}`, `"1"`)
	checkField[mcp.Role](t, `{"type":"string"}`, `"user"`)
}

func TestGeneratedTypesAreDescribedAndCheckedByTheirCodecs(t *testing.T) {
	x := plain[holder[mcp.TextContent]]()
	schema := x.Definition().InputSchema.Get("properties").Get("v")
	assert.JSONEq(t, `{"const":"text"}`, schema.Get("properties").Get("type").String())
	assert.JSONEq(t, `{"type":"string"}`, schema.Get("properties").Get("text").String())
	assert.JSONEq(t, `["type","text"]`, schema.Get("required").String())
	assert.True(t, schema.Get("properties").Get("Extra").IsZero())

	in, err := x.DecodeArguments(wire.MustRaw(`{"v":{"type":"text","text":"hi"}}`))
	require.NoError(t, err)
	assert.Equal(t, "hi", in.V.Text)
	_, err = x.DecodeArguments(wire.MustRaw(`{"v":{"type":"text"}}`))
	assert.ErrorContains(t, err, "/v/text: ")
}

type Paging struct {
	Page int    `json:"page,omitempty"`
	Q    string `json:"q"` // hidden by search's
}

type search struct {
	Q string `json:"q" jsonschema:"What to find, <b>as is</b>."`
	Paging
	ID      int64 `json:"id,string,omitzero"`
	Tags    []string
	Small   *uint8 `json:"small,omitempty"`
	Skipped string `json:"-"`
}

func TestStructSchemaKeepsFieldOrder(t *testing.T) {
	assert.Equal(t, `{"type":"object","properties":{"q":{"type":"string","description":"What to find, <b>as is</b>."},`+
		`"page":{"type":"integer"},"id":{"type":"string"},"Tags":{"type":"array","items":{"type":"string"}},`+
		`"small":{"type":"integer","minimum":0,"maximum":255}},"required":["q","Tags"],"additionalProperties":false}`,
		plain[search]().Definition().InputSchema.String())
	assert.JSONEq(t, `{"type":"object","properties":{},"additionalProperties":false}`, plain[struct{}]().Definition().InputSchema.String())
}

func TestInvalidArgumentsNameThePointer(t *testing.T) {
	x := plain[*search]()
	in, err := x.DecodeArguments(wire.MustRaw(`{"q":"x","Tags":[],"page":1.0,"id":"9007199254740993","small":1e2}`))
	require.NoError(t, err)
	assert.Equal(t, &search{Q: "x", Paging: Paging{Page: 1}, ID: 9007199254740993, Tags: []string{}, Small: new(uint8(100))}, in)

	for arguments, pointer := range map[string]string{
		`[]`:                              "",
		`{"Tags":[]}`:                     "/q",
		`{"q":"x","Tags":[],"page":null}`: "/page",
		`{"q":"x","Tags":[],"page":1.5}`:  "/page",
		`{"q":"x","Tags":["a",2]}`:        "/Tags/1",
		`{"q":"x","Tags":null}`:           "/Tags",
		`{"q":"x","Tags":[],"small":256}`: "/small",
		`{"q":"x","Tags":[],"small":-1}`:  "/small",
		`{"q":"x","Tags":[],"id":"one"}`:  "/id",
		`{"q":"x","Tags":[],"Q":"y"}`:     "/Q",
		`{"q":"x","Tags":[],"q":"y"}`:     "/q",
	} {
		_, err := x.DecodeArguments(wire.MustRaw(arguments))
		var fault *wire.Error
		require.ErrorAs(t, err, &fault, arguments)
		assert.Equal(t, pointer, fault.Pointer, arguments)
	}
}

func TestNilIsWrittenEmpty(t *testing.T) {
	arguments, err := plain[*search]().EncodeArguments(nil)
	require.NoError(t, err)
	assert.Equal(t, `{"q":"","Tags":[]}`, arguments.String())
}

type endless *endless

type stamped struct {
	time.Time
	Name string
}

type ruled struct {
	Mode int `jsonschema:"0=off, 1=on"`
	N    int `jsonschema:"The count, minimum=1"`
}

func TestRefusedTypesNameTheField(t *testing.T) {
	for want, err := range map[string]error{
		".V: the pointer type tool_test.endless leads back":  plain[holder[endless]]().Err(),
		"stamped.Time: the embedded type's marshaling":       plain[stamped]().Err(),
		".V: the type chan int has no JSON form":             plain[holder[chan int]]().Err(),
		".V: the keys of map[bool]int":                       plain[holder[map[bool]int]]().Err(),
		".V: arguments cannot be decoded into the interface": plain[holder[mcp.ContentBlock]]().Err(),
		".V: only generated code can convert":                plain[holder[wire.Nullable[int]]]().Err(),
		"ruled.N: the jsonschema tag is a description":       plain[ruled]().Err(),
		"string: arguments must be a struct or a map":        plain[string]().Err(),
		`tool "t": func(): the type func() has no JSON form`: tool.For[struct{}, func()]("t", "").Err(),
	} {
		assert.ErrorContains(t, err, want)
	}
}

type Inner struct {
	A int16  `json:"a"`
	B string `json:"b,omitempty"`
}

type assorted struct {
	*Inner
	C []Inner           `json:"c,omitempty"`
	D map[string]uint32 `json:"d,omitempty"`
	E *float32          `json:"e"`
	F [2]bool           `json:"f,omitzero"`
	G []byte            `json:"g,omitempty"`
	H int               `json:",string"`
}

func TestValuesAreWrittenAsEncodingJSONWritesThem(t *testing.T) {
	x := tool.For[assorted, assorted]("t", "")
	values := rapid.Make[assorted]()
	for seed := range 200 {
		v := values.Example(seed)
		want, err := json.Marshal(v)
		require.NoError(t, err)
		result, err := x.EncodeResult(v)
		require.NoError(t, err)
		require.JSONEq(t, string(want), result.StructuredContent.String())
		require.NoError(t, validate(t, x.Definition().OutputSchema, string(want)))

		got, err := x.EncodeArguments(v)
		require.NoError(t, err)
		require.NoError(t, validate(t, x.Definition().InputSchema, got.String()))
		decoded, err := x.DecodeArguments(got)
		require.NoError(t, err)
		again, err := json.Marshal(decoded)
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(again))
	}
}
