package tool

import (
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// An Option adjusts a tool as it is made.
type Option struct {
	set func(*settings)
}

type settings struct {
	title       *string
	annotations *mcp.ToolAnnotations
	inputSchema wire.Raw
	checks      bool
}

// WithTitle sets the name that people see.
func WithTitle(title string) Option {
	return Option{func(s *settings) { s.title = &title }}
}

// WithAnnotations sets hints about how the tool behaves, such as that it only reads.
func WithAnnotations(annotations mcp.ToolAnnotations) Option {
	return Option{func(s *settings) { s.annotations = &annotations }}
}

// WithInputSchema replaces the input schema, and enforces the new one. With
// [For], that schema alone decides which members are required, null or unknown:
// the Go type takes those that it has fields for, and must be able to hold them.
//
// A pattern with lookaround or a backreference also needs toolschema.Enforce.
func WithInputSchema(schema wire.Raw) Option {
	return Option{func(s *settings) { s.inputSchema = schema }}
}

// WithChecks makes a tool check its arguments, and the results that it sends,
// against the schemas in its definition. Only a tool from [Unchecked] needs it.
// toolschema.Enforce is the same, with support for every pattern.
func WithChecks() Option {
	return Option{func(s *settings) { s.checks = true }}
}

func settingsOf(opts []Option) (s settings) {
	for _, opt := range opts {
		if opt.set != nil {
			opt.set(&s)
		}
	}
	return s
}

func (p *parts[In, Out]) apply(s settings) (err error) {
	if s.title != nil {
		p.definition.Title = s.title
	}
	if s.annotations != nil {
		p.definition.Annotations = s.annotations
	}
	if !s.inputSchema.IsZero() {
		p.definition.InputSchema = s.inputSchema
	}
	if !s.inputSchema.IsZero() || s.checks && !p.inferred {
		if p.inputRules, err = checker.Compile(p.definition.InputSchema.String(), checker.Options{}); err != nil {
			return fmt.Errorf("input schema: %w", err)
		}
	}
	if schema := p.definition.OutputSchema; !schema.IsZero() && s.checks && !p.inferred {
		if p.outputRules, err = checker.Compile(schema.String(), checker.Options{}); err != nil {
			return fmt.Errorf("output schema: %w", err)
		}
	}
	return nil
}
