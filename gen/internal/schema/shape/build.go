package shape

import (
	"errors"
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
	// Literal follows the standard for a schema that has no "type" and yet
	// describes members or items: it takes values of every other type too.
	Literal bool
	// Arguments says that the root is only ever given objects, whatever it says.
	Arguments bool
	// Formats lists the values of "format" that nodes keep.
	Formats []string
}

// part is one demand on a value: a schema's own keywords, or its anyOf or oneOf.
// Every shape is built from a list of parts that all apply.
type part struct {
	schema *jsondoc.Value
	choice string // "anyOf", "oneOf", or "" for the other keywords
}

type builder struct {
	doc     *load.Document
	opts    Options
	ids     map[part]int
	parts   map[*jsondoc.Value][]part
	names   map[string]*jsondoc.Value // by key, the definition that a list of parts is
	nodes   map[string]*Node
	origins map[*Node][]part
	// nestsOneOf holds the unions that have a oneOf in them.
	nestsOneOf map[*Node]bool
	all        []*Node
	later      []func() // members and items wait here, which is what lets shapes recurse
	final      []func() // decisions that need finished shapes
	// budget is the parts that may still be handled, since allOf and anyOf can multiply.
	budget int
	// combinations bounds the variants that several anyOf and oneOf on one value multiply into.
	combinations int

	fragments map[fragmentKey]*Fragment
	patterns  map[string]*pattern
	nullable  map[*jsondoc.Value]bool
	rootName  string
	err       error
}

// Build reduces a document to shapes.
func Build(doc *load.Document, opts Options) (*Schema, error) {
	// If there are too many shapes, ever more unions are left to the checker.
	for _, combinations := range []int{256, 16, 1, 0} {
		b := &builder{
			doc: doc, opts: opts, budget: 100_000, combinations: combinations,
			ids: map[part]int{}, parts: map[*jsondoc.Value][]part{}, names: map[string]*jsondoc.Value{},
			nodes: map[string]*Node{}, origins: map[*Node][]part{}, nestsOneOf: map[*Node]bool{},
			fragments: map[fragmentKey]*Fragment{}, patterns: map[string]*pattern{}, nullable: map[*jsondoc.Value]bool{},
		}
		if schema := b.build(); b.err != nil {
			return nil, b.err
		} else if schema != nil {
			return schema, nil
		}
	}
	return nil, errors.New("its allOf, anyOf, oneOf and patternProperties multiply into too many shapes; simplify them")
}

// build returns nil if it runs out of budget.
func (b *builder) build() *Schema {
	doc, opts, out := b.doc, b.opts, new(Schema)
	var defs []*jsondoc.Value
	load.Walk(doc.Root, func(s *jsondoc.Value) {
		b.budget += 50
		defs = append(defs, load.Definitions(s)...)
	})
	roots := load.Definitions(doc.Root)
	if opts.Foreign {
		roots = nil
	}
	for b.rootName = opts.RootName; slices.ContainsFunc(roots, func(def *jsondoc.Value) bool { return def.Key() == b.rootName }); {
		b.rootName += " root"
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
		n := b.node(def)
		if opts.Arguments && opts.Literal && def.Get("type") == nil && n.Kinds != wire.KindObject && !n.IsAny() {
			n = b.shape(b.expand(def), objectType)
		}
		out.Defs = append(out.Defs, Def{Name: b.name(def), Description: def.Get("description").Text(), Node: n})
	}
	for i := 0; i < len(b.later); i++ {
		b.later[i]()
	}
	if b.budget < 0 {
		return nil
	}
	b.simplify()
	for _, decide := range b.final {
		decide()
	}
	b.boundRereads()
	// Two definitions that are spelled out alike are still two types.
	for i, def := range out.Defs {
		if def.Node.Name != def.Name && !b.isAlias(roots[i], b.expand(roots[i])) {
			own := *def.Node
			own.Name, own.Source, own.Description = def.Name, roots[i], def.Description
			out.Defs[i].Node = &own
		}
	}
	return out
}

func (b *builder) name(def *jsondoc.Value) string {
	switch {
	case def == b.doc.Root:
		return b.rootName
	case def.Parent() == b.doc.Root.Get("definitions") && b.doc.Root.Get("$defs").Get(def.Key()) != nil:
		return def.Key() + " definition"
	default:
		return def.Key()
	}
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
	parts = b.expand(b.doc.Targets[s])
	for _, inner := range s.Get("allOf").Items() {
		parts = b.join(parts, b.expand(inner))
	}
	if s.IsBool(false) || slices.ContainsFunc(s.Members(), b.counts) {
		parts = b.join(parts, []part{{schema: s}})
	}
	for _, choice := range []string{"anyOf", "oneOf"} {
		if len(s.Get(choice).Items()) > 0 {
			parts = b.join(parts, []part{{s, choice}})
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
		parts = b.dropRedundant(parts)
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
	for _, made := range []*Node{n, n.Elem} { // Elem is set only for a Nullable yet
		if made != nil && b.origins[made] == nil {
			b.origins[made] = parts
		}
	}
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

// fail notes the first fault in the schema.
func (b *builder) fail(at *jsondoc.Value, err error) {
	if b.err == nil {
		b.err = fmt.Errorf("%s: %w", at.Pointer(), err)
	}
}

// extension returns one of our own keywords, which errata add.
func (b *builder) extension(s *jsondoc.Value, name string) *jsondoc.Value {
	if b.opts.Foreign {
		return nil
	}
	return s.Get("x-mcpgen-" + name)
}
