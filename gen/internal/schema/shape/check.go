package shape

import (
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/schemadoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A Fragment is a 2020-12 schema that holds only assertions. Fragments form a
// graph, which may have cycles.
type Fragment struct {
	// Text is JSON in which each [Hole] stands for the next of Inner.
	Text  string
	Inner []*Fragment
	// Backtracks says that Text has a pattern which Go's regexp cannot run.
	Backtracks bool

	joined bool // it is only an allOf of Inner
}

// Hole marks the place of a subschema in a Fragment. JSON text cannot contain it.
const Hole = "\x00"

// String returns the start of the schema, for a message.
func (f *Fragment) String() string {
	const limit = 200
	var text strings.Builder
	var spell func(f *Fragment)
	spell = func(f *Fragment) {
		for i, piece := range strings.Split(f.Text, Hole) {
			if text.WriteString(piece); i < len(f.Inner) && text.Len() <= limit {
				spell(f.Inner[i])
			}
		}
	}
	spell(f)
	return phrase.Clip(text.String(), limit)
}

// allOf returns the fragment that all of some others must be met for.
func allOf(all ...*Fragment) *Fragment {
	if len(all) == 1 {
		return all[0]
	}
	return &Fragment{Text: `{"allOf":` + holes(len(all)) + "}", Inner: all, joined: true}
}

func holes(n int) string { return "[" + strings.Join(slices.Repeat([]string{Hole}, n), ",") + "]" }

type fragmentKey struct {
	schema   *jsondoc.Value
	keywords string
}

// leave has the checker enforce some keywords of s on the values of n, or all
// of s if none is given.
func (b *builder) leave(n *Node, s *jsondoc.Value, keywords ...string) {
	n.addCheck(b.fragment(s, keywords...))
}

func (n *Node) addCheck(f *Fragment) {
	switch {
	case n.Check == nil:
		n.Check = f
	case n.Check.joined:
		n.Check = allOf(append(slices.Clip(n.Check.Inner), f)...)
	default:
		n.Check = allOf(n.Check, f)
	}
}

// fragment returns some keywords of s, or all of them if none is given.
func (b *builder) fragment(s *jsondoc.Value, keywords ...string) *Fragment {
	key := fragmentKey{s, strings.Join(keywords, " ")}
	if f := b.fragments[key]; f != nil {
		return f
	}
	var members []*jsondoc.Value
	for _, m := range s.Members() {
		if load.Asserts(m.Key()) && (keywords == nil || slices.Contains(keywords, m.Key())) {
			members = append(members, m)
		}
	}
	target := b.doc.Targets[s]
	if keywords == nil && target != nil && len(members) == 1 {
		return b.fragment(target)
	}
	f := &Fragment{Text: s.Text()}
	if b.fragments[key] = f; !s.Is(wire.KindObject) {
		return f
	}
	var texts []string
	var conjuncts []*jsondoc.Value
	for _, m := range members {
		switch m.Key() {
		case "$ref":
			conjuncts = append(conjuncts, target)
		case "allOf":
			conjuncts = append(conjuncts, m.Items()...)
		default:
			texts = append(texts, jsondoc.Quote(m.Key())+":"+b.argument(f, m))
		}
	}
	if len(conjuncts) > 0 {
		texts = append(texts, `"allOf":`+b.list(f, conjuncts))
	}
	if s.Get("patternProperties") != nil && slices.Contains(keywords, "additionalProperties") && !slices.Contains(keywords, "properties") {
		texts = append(texts, declaredNames(s))
	}
	f.Text = "{" + strings.Join(texts, ",") + "}"
	return f
}

// declaredNames returns "properties" with no demand on any, which is all that
// "additionalProperties" needs of it.
func declaredNames(s *jsondoc.Value) string {
	var names []string
	for _, m := range s.Get("properties").Members() {
		names = append(names, jsondoc.Quote(m.Key())+":true")
	}
	return `"properties":{` + strings.Join(names, ",") + "}"
}

// argument returns the text of a keyword's value, and adds the schemas in it to f.
func (b *builder) argument(f *Fragment, m *jsondoc.Value) string {
	switch holds := schemadoc.Holds(m.Key()); {
	case holds == schemadoc.NamedSchemas:
		var texts []string
		for _, s := range m.Members() {
			f.Backtracks = m.Key() == "patternProperties" && b.pattern(s, s.Key()).backtracks || f.Backtracks
			f.Inner, texts = append(f.Inner, b.fragment(s)), append(texts, jsondoc.Quote(s.Key())+":"+Hole)
		}
		return "{" + strings.Join(texts, ",") + "}"
	case holds == schemadoc.Nothing:
		f.Backtracks = m.Key() == "pattern" && b.pattern(m, m.Text()).backtracks || f.Backtracks
		return m.JSON()
	case m.Is(wire.KindArray):
		return b.list(f, m.Items())
	default:
		f.Inner = append(f.Inner, b.fragment(m))
		return Hole
	}
}

func (b *builder) list(f *Fragment, schemas []*jsondoc.Value) string {
	for _, s := range schemas {
		f.Inner = append(f.Inner, b.fragment(s))
	}
	return holes(len(schemas))
}

// whole returns the fragment for all that a list of parts demands.
func (b *builder) whole(parts []part) *Fragment {
	var all []*Fragment
	for _, p := range parts {
		if f := b.fragment(p.schema); !slices.Contains(all, f) {
			all = append(all, f)
		}
	}
	return allOf(all...)
}

// untyped returns a raw node that leaves all of its parts to the checker.
func (b *builder) untyped(parts []part, kinds wire.Kind) *Node {
	n := b.newNode(Raw, kinds, parts)
	n.Check = b.whole(parts)
	return n
}

// admitsNull reports whether null is valid under s. Few keywords have a say in that.
func (b *builder) admitsNull(s *jsondoc.Value) bool {
	if s == nil {
		return true
	}
	admits, known := b.nullable[s]
	if known {
		return admits
	}
	admitting := func(keyword string) (n int) {
		for _, branch := range s.Get(keyword).Items() {
			if b.admitsNull(branch) {
				n++
			}
		}
		return n
	}
	values, isEnum := enumerated([]part{{schema: s}})
	admits = declaredTypes(s)&nullType != 0 && (!isEnum || slices.Contains(values, "null")) &&
		b.admitsNull(b.doc.Targets[s]) && b.conditionsAdmitNull(s) && admitting("allOf") == len(s.Get("allOf").Items()) &&
		(s.Get("anyOf") == nil || admitting("anyOf") > 0) && (s.Get("oneOf") == nil || admitting("oneOf") == 1)
	b.nullable[s] = admits
	return admits
}

// conditionsAdmitNull is admitsNull for the "not" and the "if" of s alone.
func (b *builder) conditionsAdmitNull(s *jsondoc.Value) bool {
	switch {
	case s.Get("not") != nil && b.admitsNull(s.Get("not")):
		return false
	case s.Get("if") == nil:
		return true
	case b.admitsNull(s.Get("if")):
		return b.admitsNull(s.Get("then"))
	default:
		return b.admitsNull(s.Get("else"))
	}
}
