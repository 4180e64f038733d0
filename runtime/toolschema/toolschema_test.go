package toolschema_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/toolschema"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestBothSchemasAreEnforced(t *testing.T) {
	x := toolschema.New(mcp.Tool{
		Name:         "t",
		InputSchema:  wire.MustRaw(`{"type":"object","required":["a"]}`),
		OutputSchema: wire.MustRaw(`{"type":"object","properties":{"n":{"type":"integer"}}}`),
	})
	_, err := x.DecodeArguments(wire.Raw{})
	var fault *toolschema.Error
	require.ErrorAs(t, err, &fault)
	assert.Equal(t, "/a", fault.Pointer)
	_, err = x.EncodeArguments(wire.Raw{})
	assert.ErrorAs(t, err, &fault)

	_, err = x.EncodeResult(&mcp.CallToolResult{StructuredContent: wire.MustRaw(`{"n":1.0}`)})
	assert.NoError(t, err)
	_, err = x.EncodeResult(&mcp.CallToolResult{IsError: new(true)})
	assert.NoError(t, err)
	_, err = x.EncodeResult(&mcp.CallToolResult{StructuredContent: wire.MustRaw(`{"n":1.5}`)})
	assert.EqualError(t, err, "structured content: /n: expected an integer, found the number 1.5")
	_, err = x.EncodeResult(new(mcp.CallToolResult))
	assert.ErrorContains(t, err, "no structured content")
}

func TestABadSchemaIsReported(t *testing.T) {
	x := toolschema.New(mcp.Tool{Name: "t", InputSchema: wire.MustRaw(`{"type":"object","required":"a"}`)})
	assert.EqualError(t, x.Err(), `tool "t": input schema: /required: expected an array, found the string "a"`)
	_, err := x.DecodeArguments(wire.Raw{})
	assert.Equal(t, x.Err(), err)
}
