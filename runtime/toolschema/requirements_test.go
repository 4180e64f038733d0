package toolschema_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/toolschema"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestTheDialectIsTheDeclaredOneOr202012(t *testing.T) {
	// Draft 7 does not know prefixItems, and so ignores it.
	check := func(dialect string) error {
		schema := wire.MustRaw(`{` + dialect + `"type":"object","properties":{"a":{"prefixItems":[{"type":"string"}]}}}`)
		_, err := toolschema.New(mcp.Tool{Name: "t", InputSchema: schema}).DecodeArguments(wire.MustRaw(`{"a":[1]}`))
		return err
	}
	assert.ErrorContains(t, check(""), "/a/0")
	assert.ErrorContains(t, check(`"$schema":"https://json-schema.org/draft/2020-12/schema",`), "/a/0")
	assert.NoError(t, check(`"$schema":"http://json-schema.org/draft-07/schema#",`))
	assert.ErrorContains(t, check(`"$schema":"urn:example:dialect",`), "dialect")
}
