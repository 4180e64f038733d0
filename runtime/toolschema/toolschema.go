// Package toolschema checks a tool's arguments and results against its JSON
// Schemas with santhosh-tekuri/jsonschema/v5. It is apart from package tool so
// that only a program that needs the validator links it.
//
// References are followed only within a schema. Formats are not asserted, and
// a pattern that Go cannot compile, such as one with lookahead, is skipped.
package toolschema

import (
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/schemacheck"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Error is a value's or a schema's fault. Its field Pointer is the JSON pointer
// of the place, and Cause says what is wrong there.
type Error = schemacheck.Error

// New returns a tool that enforces a hand-written definition. Its arguments
// stay raw JSON. A schema that is not valid is reported by [tool.Tool.Err].
func New(definition mcp.Tool) tool.Tool[wire.Raw, *mcp.CallToolResult] {
	return tool.Unchecked(definition, Enforce())
}

// Enforce makes a tool check its arguments, and the results that it sends,
// against the schemas in its definition.
func Enforce() tool.Option {
	return tool.WithValidator(func(schema wire.Raw) (func(wire.Raw) error, error) {
		compiled, err := schemacheck.Compile(schema.Bytes(), "")
		if err != nil {
			return nil, err
		}
		return func(value wire.Raw) error { return compiled.ValidateSmall(value.Bytes()) }, nil
	})
}
