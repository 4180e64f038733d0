package tool_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type folder struct {
	Name     string   `json:"name" minLength:"1"`
	Mode     int      `json:"mode,omitempty" default:"7"`
	Children []folder `json:"children,omitempty"`
}

type link[T any] struct {
	Value T        `json:"value"`
	Next  *link[T] `json:"next"`
}

func TestARecursiveRootRefersToItself(t *testing.T) {
	x := plain[*folder]()
	assert.JSONEq(t, `{"type":"array","items":{"$ref":"#"}}`, x.Definition().InputSchema.Get("properties").Get("children").String())
	in, err := x.DecodeArguments(wire.MustRaw(`{"name":"a","mode":1,"children":[{"name":"b"}]}`))
	require.NoError(t, err)
	assert.Equal(t, &folder{Name: "a", Mode: 1, Children: []folder{{Name: "b", Mode: 7}}}, in)
	_, err = x.DecodeArguments(wire.MustRaw(`{"name":"a","children":[{"name":"b","children":[{"name":""}]}]}`))
	assert.ErrorContains(t, err, "/children/0/children/0/name: ")
}

func TestRecursiveTypesOfOneNameGetADefinitionEach(t *testing.T) {
	type lists struct {
		Numbers link[int]
		Words   *link[string]
		More    []link[int]
	}
	x := tool.For[lists, lists]("t", "")
	value := lists{Numbers: link[int]{1, &link[int]{Value: 2}}, Words: &link[string]{Value: "a"}, More: []link[int]{{Value: 3}}}

	arguments, err := x.EncodeArguments(value)
	require.NoError(t, err)
	assert.NoError(t, validate(t, x.Definition().InputSchema, arguments.String()))
	assert.Error(t, validate(t, x.Definition().InputSchema, strings.Replace(arguments.String(), "2", `"2"`, 1)))

	result, err := x.EncodeResult(value)
	require.NoError(t, err)
	assert.NoError(t, validate(t, x.Definition().OutputSchema, result.StructuredContent.String()))
	back, err := x.DecodeResult(result)
	require.NoError(t, err)
	assert.Equal(t, value, back)
}

func TestACycleOfValuesIsAnError(t *testing.T) {
	type fork struct{ Left, Right *fork }
	loop := new(fork)
	loop.Left, loop.Right = loop, loop
	_, err := tool.For[struct{}, *fork]("t", "").EncodeResult(loop)
	assert.ErrorIs(t, err, wire.ErrLimit)
}
