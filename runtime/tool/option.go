package tool

import (
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// An Option adjusts a tool as it is made.
type Option struct {
	edit    func(*mcp.Tool)
	compile func(schema wire.Raw) (func(wire.Raw) error, error)
}

// WithTitle sets the name that people see.
func WithTitle(title string) Option {
	return Option{edit: func(t *mcp.Tool) { t.Title = &title }}
}

// WithAnnotations sets hints about how the tool behaves, such as that it only reads.
func WithAnnotations(annotations mcp.ToolAnnotations) Option {
	return Option{edit: func(t *mcp.Tool) { t.Annotations = &annotations }}
}

// WithInputSchema replaces the input schema that clients see, to state what a
// Go type cannot, such as an enum or a range. Arguments must still fit the Go
// type. To have the schema checked as well, add toolschema.Enforce.
func WithInputSchema(schema wire.Raw) Option {
	return Option{edit: func(t *mcp.Tool) { t.InputSchema = schema }}
}

// WithValidator adds a JSON Schema validator to the checks of the tool's Go
// types. compile is called once for the input schema and once for any output
// schema, and the function that it returns must be safe for concurrent use.
// Package toolschema has one.
func WithValidator(compile func(schema wire.Raw) (validate func(value wire.Raw) error, err error)) Option {
	return Option{compile: compile}
}

func (p *parts[In, Out]) apply(opts []Option) (err error) {
	var compile func(wire.Raw) (func(wire.Raw) error, error)
	for _, opt := range opts {
		if opt.edit != nil {
			opt.edit(&p.definition)
		}
		if opt.compile != nil {
			compile = opt.compile
		}
	}
	if compile == nil {
		return nil
	}
	if p.checkInput, err = compile(p.definition.InputSchema); err != nil {
		return fmt.Errorf("input schema: %w", err)
	}
	if schema := p.definition.OutputSchema; !schema.IsZero() {
		if p.checkOutput, err = compile(schema); err != nil {
			return fmt.Errorf("output schema: %w", err)
		}
	}
	return nil
}
