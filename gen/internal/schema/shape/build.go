package shape

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Options says how to read a schema.
type Options struct {
	// RootName names the schema's own shape, if it describes a value.
	RootName string
	// Foreign marks a schema that a peer supplied, such as a tool's. Only
	// standard assertions count in it (not "format": "byte", nor the x-mcpgen
	// keywords), and only the root becomes a Def.
	Foreign bool
}

// part is one demand on a value: a schema's own keywords, or its anyOf or oneOf.
// Every shape is built from a list of parts that all apply.
type part struct {
	schema *jsondoc.Value
	choice string // "anyOf", "oneOf", or "" for the other keywords
}

type builder struct {
	doc    *load.Document
	opts   Options
	draft7 bool
	ids    map[part]int
	parts  map[*jsondoc.Value][]part
	names  map[string]*jsondoc.Value // by key, the definition that a list of parts is
	nodes  map[string]*Node
	all    []*Node
	later  []func() // members and items wait here, which is what lets shapes recurse
	final  []func() // checks that need finished shapes
	budget int      // parts that may still be handled; allOf and anyOf can multiply
	warned map[Warning]bool
	out    *Schema
}

// Build reduces a document to shapes.
func Build(doc *load.Document, opts Options) (*Schema, error) {
	b := &builder{
		doc: doc, opts: opts, draft7: load.IsDraft7(doc.Root), budget: 100_000, out: &Schema{},
		ids: map[part]int{}, parts: map[*jsondoc.Value][]part{}, names: map[string]*jsondoc.Value{},
		nodes: map[string]*Node{}, warned: map[Warning]bool{},
	}
	var defs []*jsondoc.Value
	load.Walk(doc.Root, func(s *jsondoc.Value) {
		b.budget += 50
		defs = append(defs, load.Definitions(s)...)
	})
	roots := load.Definitions(doc.Root)
	if opts.Foreign {
		roots = nil
	}
	if opts.Foreign || load.DescribesValue(doc.Root) {
		roots = append(roots, doc.Root)
		defs = append(defs, doc.Root)
	}
	for _, def := range defs {
		parts := b.expand(def)
		if key := b.key(parts, anyType); b.names[key] == nil && !b.isAlias(def, parts) {
			b.names[key] = def
		}
	}
	for _, def := range roots {
		b.out.Defs = append(b.out.Defs, Def{Name: b.name(def), Description: def.Get("description").Text(), Node: b.node(def)})
	}
	for i := 0; i < len(b.later); i++ {
		b.later[i]()
	}
	if b.budget < 0 {
		return nil, fmt.Errorf("its allOf, anyOf and oneOf multiply into too many shapes (over %d); simplify them", len(b.all))
	}
	b.simplify()
	for _, check := range b.final {
		check()
	}
	// Two definitions that are spelled out alike are still two types.
	for i, def := range b.out.Defs {
		if def.Node.Name != def.Name && !b.isAlias(roots[i], b.expand(roots[i])) {
			own := *def.Node
			own.Name, own.Source, own.Description = def.Name, roots[i], def.Description
			b.out.Defs[i].Node = &own
		}
	}
	return b.out, nil
}

func (b *builder) name(def *jsondoc.Value) string {
	if def == b.doc.Root {
		return b.opts.RootName
	}
	return def.Key()
}

// isAlias reports whether a definition only refers to another.
func (b *builder) isAlias(def *jsondoc.Value, parts []part) bool {
	if len(parts) == 0 {
		return true
	}
	single := def
	if all := def.Get("allOf").Items(); len(all) == 1 {
		single = all[0]
	}
	target := b.doc.Targets[single]
	return target != nil && slices.Equal(b.expand(target), parts)
}

// expand lists the parts of a schema, through $ref and allOf.
func (b *builder) expand(s *jsondoc.Value) []part {
	parts, done := b.parts[s]
	if done || s == nil || b.budget < 0 {
		return parts
	}
	target := b.doc.Targets[s]
	if target != nil {
		parts = b.expand(target)
	}
	if target == nil || !b.draft7 {
		for _, inner := range s.Get("allOf").Items() {
			parts = b.join(parts, b.expand(inner))
		}
		if s.IsBool(false) || slices.ContainsFunc(s.Members(), isAssertion) {
			parts = b.join(parts, []part{{schema: s}})
		}
		for _, choice := range []string{"anyOf", "oneOf"} {
			if len(s.Get(choice).Items()) > 0 {
				parts = b.join(parts, []part{{s, choice}})
			}
		}
	}
	b.parts[s] = parts
	return parts
}

// join returns the parts of both lists, each once.
func (b *builder) join(first, second []part) []part {
	b.budget -= len(first) + len(second)
	if len(first) == 0 || b.budget < 0 {
		return second
	}
	have := make(map[part]bool, len(first))
	for _, p := range first {
		have[p] = true
	}
	return slices.Concat(first, slices.DeleteFunc(slices.Clone(second), func(p part) bool { return have[p] }))
}

// key identifies a list of parts, whatever their order.
func (b *builder) key(parts []part, only typeSet) string {
	ids := make([]string, len(parts))
	for i, p := range parts {
		if b.ids[p] == 0 {
			b.ids[p] = len(b.ids) + 1
		}
		ids[i] = strconv.Itoa(b.ids[p])
	}
	slices.Sort(ids)
	return fmt.Sprint(only, ":", strings.Join(ids, ","))
}

// node returns the shape of the values that fit all the schemas.
func (b *builder) node(schemas ...*jsondoc.Value) *Node {
	var parts []part
	for _, s := range schemas {
		parts = b.join(parts, b.expand(s))
	}
	return b.shape(parts, anyType)
}

// shape returns the node for a list of parts. Its kind and variants are final;
// its members and items are filled in later.
func (b *builder) shape(parts []part, only typeSet) *Node {
	b.budget -= len(parts)
	if b.budget < 0 {
		return &Node{Kind: Never}
	}
	def := b.names[b.key(parts, only)]
	if def == nil {
		parts = dropRedundant(parts)
	}
	key := b.key(parts, only)
	if n := b.nodes[key]; n != nil {
		return n
	}
	n := b.reduce(parts, only)
	if def == nil {
		def = b.names[key]
	}
	if def != nil && n.Name == "" {
		n.Name, n.Source, n.Description = b.name(def), def, def.Get("description").Text()
	}
	b.nodes[key] = n
	return n
}

func (b *builder) newNode(kind Kind, kinds wire.Kind, parts []part) *Node {
	n := &Node{Kind: kind, Kinds: kinds, Source: b.doc.Root}
	for _, p := range parts {
		n.Source = p.schema
		if text := p.schema.Get("description").Text(); text != "" {
			n.Description = text
		}
	}
	b.all = append(b.all, n)
	return n
}

func (b *builder) warn(at *jsondoc.Value, raw bool, format string, args ...any) {
	w := Warning{Pointer: at.Pointer(), Message: fmt.Sprintf(format, args...), Raw: raw}
	if !b.warned[w] {
		b.warned[w] = true
		b.out.Warnings = append(b.out.Warnings, w)
	}
}

// extension returns one of our own keywords, which errata add.
func (b *builder) extension(s *jsondoc.Value, name string) *jsondoc.Value {
	if b.opts.Foreign {
		return nil
	}
	return s.Get("x-mcpgen-" + name)
}
