// Package toolschema enforces the JSON Schemas of a hand-written tool, with
// every pattern that they may have.
//
// Importing it links [github.com/mcpgen/mcpgen/runtime/checker/backtrack], which
// patterns with lookaround or backreferences need. It is apart from package tool
// so that other programs do without that engine.
package toolschema

import (
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/checker"
	_ "github.com/mcpgen/mcpgen/runtime/checker/backtrack" // as the package comment says
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Error is a value's or a schema's fault.
type Error = checker.Error

// New returns a tool that enforces a hand-written definition. Its arguments
// stay raw JSON. A schema that is not valid is reported by [tool.Tool.Err].
func New(definition mcp.Tool) tool.Tool[wire.Raw, *mcp.CallToolResult] {
	return tool.Unchecked(definition, Enforce())
}

// Enforce makes a tool check its arguments, and the results that it sends,
// against the schemas in its definition.
func Enforce() tool.Option { return tool.WithChecks() }
