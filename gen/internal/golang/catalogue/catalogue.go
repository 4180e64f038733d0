package catalogue

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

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
	Bindings Bindings
	Coverage Coverage
	Warnings []Warning
	// Formats lists the values of "format" in the tools' schemas, if Options.GoTypes has any entry.
	Formats []string

	renames *model.Renames
}

// Options says how to type a list of tools.
type Options struct {
	// Previous holds the names to keep.
	Previous Record
	// Declared lists the names in the package's hand-written files.
	Declared []string
	// Literal is [shape.Options.Literal].
	Literal bool
	// Only, if not empty, names the tools to take.
	Only []string
	// GoTypes is [model.Input.GoTypes], and Rename the rules for [model.NewRenames].
	GoTypes map[string]model.GoType
	Rename  map[string]string
	Demands Demands
}

// Tool is one tool and its Go declarations.
type Tool struct {
	Name, Description string
	// Definition is the tool as compact JSON.
	Definition string
	// Variable names the descriptor.
	Variable string
	// Method names its method in the client and the server.
	Method string
	// Arguments is nil when they stay raw, and Result when the tool has no typed one.
	Arguments, Result *model.Type
	// Validated says that a schema has no Go type, and is left to the checker as a whole.
	Validated bool

	pointer       string
	raw           wire.Raw
	prefix        string // starts each of the tool's Go names
	input, output side
	warnings      []Warning
	formats       []string
}

// A side is a tool's arguments or its result.
type side struct {
	label  string      // "arguments" or "result"
	node   *shape.Node // nil when there is no usable schema
	title  string
	goName string
	// shownName is goName after renaming.
	shownName string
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

func (t *Tool) warn(pointer, format string, args ...any) {
	t.warnings = append(t.warnings, Warning{pointer, fmt.Sprintf(format, args...)})
}

// Build makes the model of a list of tools.
func Build(list *List, opts Options) (*Catalogue, error) {
	c := new(Catalogue)
	var err error
	if c.Tools, err = list.entries(c); err != nil {
		return nil, err
	}
	if err := c.keepOnly(opts.Only); err != nil {
		return nil, err
	}
	reading := shape.Options{Foreign: true, Literal: opts.Literal, Formats: slices.Collect(maps.Keys(opts.GoTypes))}
	c.skipUnnamed()
	for _, t := range c.Tools {
		if t.Definition, err = t.definition(opts.Demands); err != nil {
			return nil, fmt.Errorf("%s: %w", t.pointer, err)
		}
	}
	c.readSchemas(reading)
	slices.SortFunc(c.Tools, func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	definitions := share(c.Tools)
	c.Coverage = measure(c.Tools)

	if err := c.name(definitions, opts); err != nil {
		return nil, err
	}
	// Only now is it known which of the previous names have lost their owners.
	if inUse := opts.Previous.within(c.Names); len(inUse) < len(opts.Previous) {
		opts.Previous = inUse
		err = c.name(definitions, opts)
	}
	for _, t := range c.Tools {
		t.input.node, t.output.node = nil, nil // The model has taken their place.
	}
	return c, err
}

// readSchemas reads the tools side by side, since none depends on another.
func (c *Catalogue) readSchemas(opts shape.Options) {
	var readers sync.WaitGroup
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		readers.Go(func() {
			for i := next.Add(1); i <= int64(len(c.Tools)); i = next.Add(1) {
				c.Tools[i-1].readSchemas(opts)
			}
		})
	}
	readers.Wait()
	for _, t := range c.Tools {
		c.Warnings, c.Formats = append(c.Warnings, t.warnings...), append(c.Formats, t.formats...)
		t.raw = wire.Raw{} // It would keep the whole file in memory.
	}
}

// keepOnly drops the tools that are not named, unless none is.
func (c *Catalogue) keepOnly(names []string) error {
	if len(names) == 0 {
		return nil
	}
	c.Tools = slices.DeleteFunc(c.Tools, func(t *Tool) bool { return !slices.Contains(names, t.Name) })
	for _, name := range names {
		if !slices.ContainsFunc(c.Tools, func(t *Tool) bool { return t.Name == name }) {
			return fmt.Errorf("there is no tool %q to generate", name)
		}
	}
	return nil
}

// name names the tools and the definitions, and has the model name the rest.
func (c *Catalogue) name(definitions []*definition, opts Options) (err error) {
	c.renames = model.NewRenames(opts.Rename)
	c.Names = newNames(opts.Previous)
	c.claimBindings(opts.Declared)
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
	c.Model, err = model.Build(model.Input{
		Revisions: []model.Revision{{Schema: schema}}, Foreign: true, Claim: c.Names.claimForModel, GoTypes: opts.GoTypes, Renames: c.renames,
	})
	if err != nil {
		return err
	}
	for _, t := range c.Tools {
		t.Variable = c.renames.Name(t.Variable)
	}
	if err := c.renameBindings(); err != nil {
		return err
	}
	c.keepFormerNames(opts.Previous)
	c.document()
	return c.renames.Err()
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
			s.shownName = c.renames.Given(s.goName)
			if doc := docs[s.shownName]; doc != nil {
				_, rest, _ := strings.Cut(*doc, "\n")
				*doc = fmt.Sprintf("%s is the %s of [%s].\n%s", s.shownName, s.label, t.Variable, rest)
			}
		}
	}
}

// ArgumentsName is the name that the tool has for the type of its arguments.
// It is an alias when the schema is only a reference to a definition.
func (t *Tool) ArgumentsName() string { return t.input.shownName }

// ResultName is the same for its result.
func (t *Tool) ResultName() string { return t.output.shownName }
