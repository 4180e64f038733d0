package tool_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type refund struct {
	Amount int               `json:"amount"`
	Note   string            `json:"note" format:"email" maxLength:"1"`
	Lines  []struct{ N int } `json:"lines"`
}

func TestAGivenSchemaIsTheOnlyJudge(t *testing.T) {
	x := tool.For[refund, string]("t", "", tool.WithInputSchema(wire.MustRaw(
		`{"type":"object","properties":{"amount":{"maximum":100},"note":{"type":["string","null"]}},"required":["amount"]}`)))
	for arguments, want := range map[string]refund{
		`{"amount":1}`: {Amount: 1},
		`{"amount":1,"Amount":5000,"host":{"id":1}}`: {Amount: 1},
		`{"amount":1,"note":null}`:                   {Amount: 1},
		`{"amount":1,"note":"no address"}`:           {Amount: 1, Note: "no address"},
		`{"amount":1,"lines":[{"more":1},null]}`:     {Amount: 1, Lines: make([]struct{ N int }, 2)},
	} {
		in, err := x.DecodeArguments(wire.MustRaw(arguments))
		require.NoError(t, err, arguments)
		assert.Equal(t, want, in)
	}
	for _, arguments := range []string{`{"amount":101}`, `{}`, `{"amount":"5000"}`, `{"amount":5000,"amount":1}`} {
		_, err := x.DecodeArguments(wire.MustRaw(arguments))
		assert.ErrorContains(t, err, "/amount: ", arguments)
	}
	_, err := x.EncodeArguments(refund{Amount: 101})
	assert.ErrorContains(t, err, "/amount: ")
}

func TestAGivenSchemaThatCannotBeEnforcedIsRefused(t *testing.T) {
	for schema, cause := range map[string]string{
		`{"properties":{"note":{"pattern":"^(?!a)"}}}`: "toolschema.Enforce",
		`{"properties":{"note":{"$ref":"note.json"}}}`: "input schema: /properties/note",
	} {
		assert.ErrorContains(t, tool.For[refund, string]("t", "", tool.WithInputSchema(wire.MustRaw(schema))).Err(), cause)
	}
}

func TestWithChecksEnforcesBothSchemas(t *testing.T) {
	schema := wire.MustRaw(`{"type":"object","required":["a"]}`)
	x := tool.Unchecked(mcp.Tool{Name: "t", InputSchema: schema, OutputSchema: schema}, tool.WithChecks())
	_, err := x.DecodeArguments(wire.Raw{})
	assert.ErrorContains(t, err, "/a: ")
	_, err = x.EncodeResult(&mcp.CallToolResult{StructuredContent: wire.MustRaw(`{}`)})
	assert.ErrorContains(t, err, "structured content: /a: ")
	_, err = x.EncodeResult(textResult("a"))
	assert.ErrorContains(t, err, "no structured content")
}
