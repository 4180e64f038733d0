package catalogue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Catalogue is everything that a package of tools declares.
type Catalogue struct {
	// Tools is sorted by name, so that the server's order does not show.
	Tools    []*Tool
	Model    *model.Package
	Names    *Names
	Coverage Coverage
	Warnings []Warning
}

// Tool is one tool and its Go declarations.
type Tool struct {
	Name, Description string
	// Definition is the tool as compact JSON.
	Definition string
	// Variable names the descriptor.
	Variable string
	// Arguments is nil when they stay raw, and Result when the tool has no typed one.
	Arguments, Result *model.Type
	// Validated says that the schemas have rules which only a validator checks.
	Validated bool

	pointer       string
	raw           wire.Raw
	prefix        string // starts each of the tool's Go names
	input, output side
}

// A side is a tool's arguments or its result.
type side struct {
	label  string      // "arguments" or "result"
	node   *shape.Node // nil when there is no usable schema
	goName string
	// failure says why a schema that is there has no node.
	failure string
}

func (t *Tool) sides() []*side { return []*side{&t.input, &t.output} }

// Warning is a fault in a catalogue that generation worked around.
type Warning struct {
	Pointer, Message string
}

func (c *Catalogue) warn(pointer, format string, args ...any) {
	c.Warnings = append(c.Warnings, Warning{pointer, fmt.Sprintf(format, args...)})
}

// Build makes the model of a list of tools. What had a name in previous keeps it.
func Build(list *List, previous Record) (*Catalogue, error) {
	c := new(Catalogue)
	var err error
	if c.Tools, err = list.entries(c); err != nil {
		return nil, err
	}
	reasons := map[*shape.Node]string{}
	for _, t := range c.Tools {
		if t.Definition, err = t.definition(); err != nil {
			return nil, fmt.Errorf("%s: %w", t.pointer, err)
		}
		c.readSchemas(t, reasons)
	}
	slices.SortFunc(c.Tools, func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	definitions := share(c.Tools)
	c.Coverage = measure(c.Tools, reasons)

	if err := c.name(definitions, previous); err != nil {
		return nil, err
	}
	// Only now is it known which of the previous names have lost their owners.
	if inUse := previous.within(c.Names); len(inUse) < len(previous) {
		err = c.name(definitions, inUse)
	}
	return c, err
}

// name names the tools and the definitions, and has the model name the rest.
func (c *Catalogue) name(definitions []*definition, previous Record) (err error) {
	c.Names = newNames(previous)
	schema := new(shape.Schema)
	for _, t := range c.Tools {
		t.Variable = c.Names.claimTool(t.Name)
		t.prefix = strings.TrimSuffix(t.Variable, toolSuffix)
	}
	for _, t := range c.Tools {
		for i, s := range t.sides() {
			if s.node == nil {
				continue
			}
			s.goName = c.Names.grant([]string{t.Variable + " " + s.label}, t.prefix+[]string{"Args", "Result"}[i])
			s.node.Name = s.goName // a definition takes its own name back below
			schema.Defs = append(schema.Defs, shape.Def{Name: s.goName, Node: s.node})
		}
	}
	for _, d := range definitions {
		var keys []string
		for _, user := range d.users {
			keys = append(keys, user.tool.Variable+" "+user.side.label+" #"+d.name)
		}
		d.node.Name = c.Names.grant(keys, identifier(d.name), d.users[0].tool.prefix+identifier(d.name))
	}
	c.Model, err = model.Build(model.Input{Revisions: []model.Revision{{Schema: schema}}, Foreign: true, Claim: c.Names.claimForModel})
	if err != nil {
		return err
	}
	c.document()
	return nil
}

// document ties each tool to its types, and says so in their comments.
func (c *Catalogue) document() {
	docs := map[string]*string{}
	for _, t := range c.Model.Types {
		docs[t.Name] = &t.Doc
	}
	for _, a := range c.Model.Aliases {
		docs[a.Name] = &a.Doc
	}
	for _, t := range c.Tools {
		t.Arguments, t.Result = c.Model.Roots[t.input.goName], c.Model.Roots[t.output.goName]
		for _, s := range t.sides() {
			if doc := docs[s.goName]; doc != nil {
				_, rest, _ := strings.Cut(*doc, "\n")
				*doc = fmt.Sprintf("%s is the %s of [%s].\n%s", s.goName, s.label, t.Variable, rest)
			}
		}
	}
}

// ArgumentsName is the name that the tool has for the type of its arguments.
// It is an alias when the schema is only a reference to a definition.
func (t *Tool) ArgumentsName() string { return t.input.goName }

// ResultName is the same for its result.
func (t *Tool) ResultName() string { return t.output.goName }
