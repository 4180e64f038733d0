package model

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// Core is a merged package on which an extension builds.
type Core struct {
	Import  string
	Package *Package
}

// coreMatcher finds the types of a Core that an extension's schema repeats.
type coreMatcher struct {
	*Core
	// base is the revision that the extension builds on: the latest of those with
	// which it has the most definitions in common.
	base     wireimpl.Set
	comparer shape.Comparer
	found    map[*shape.Node]*Type // with nil for a node that repeats nothing
	assumed  map[resemblance]bool
}

type resemblance struct {
	t *Type
	n *shape.Node
}

func newCoreMatcher(core *Core, schema *shape.Schema) *coreMatcher {
	m := &coreMatcher{Core: core, found: map[*shape.Node]*Type{}}
	common := map[wireimpl.Set]int{}
	for _, def := range schema.Defs {
		for _, d := range core.Package.definitions[def.Name] {
			if m.comparer.Equal(d.node, def.Node) {
				common[d.in]++
			}
		}
	}
	for i := range core.Package.Revisions {
		if common[1<<i] >= common[m.base] {
			m.base = 1 << i
		}
	}
	return m
}

// repeats reports whether a definition is the core's, under the core's name. It is false for a nil matcher.
func (m *coreMatcher) repeats(def shape.Def) bool {
	if m == nil {
		return false
	}
	return m.byName(def.Name, def.Node) != nil || slices.ContainsFunc(m.Package.definitions[def.Name], func(d definition) bool {
		return d.in == m.base && m.comparer.Equal(d.node, def.Node)
	})
}

// match returns the core's type for a node, or nil.
func (m *coreMatcher) match(n *shape.Node) *Type {
	t, known := m.found[n]
	if !known {
		if t = m.byName(n.Name, n); t == nil {
			t = m.byShape(n)
		}
		m.found[n] = t
	}
	return t
}

func (m *coreMatcher) byName(name string, n *shape.Node) *Type {
	for _, d := range m.Package.definitions[name] {
		if d.goType != nil && m.usable(d.goType) && (m.comparer.Equal(d.node, n) || m.isCopy(d.goType, n)) {
			return d.goType
		}
	}
	return nil
}

// byShape finds the type that an inline shape spells out, if the shape is
// particular enough that the likeness is no accident.
func (m *coreMatcher) byShape(n *shape.Node) (best *Type) {
	tagged := slices.ContainsFunc(n.Props, func(p *shape.Prop) bool { return p.Tag() != "" })
	isEnum := len(n.Values) > 1 && n.Name == ""
	ofObjects := n.Kind == shape.Union && n.Kinds == wire.KindObject
	if !isEnum && !ofObjects && len(n.Props) < 3 && (!tagged || len(n.Props) < 2) {
		return nil
	}
	for _, t := range m.Package.Types {
		if m.usable(t) && (!isEnum || m.Package.definitions[t.Name] != nil) && m.isCopy(t, n) && (best == nil || len(t.Fields) < len(best.Fields)) {
			best = t
		}
	}
	return best
}

// usable reports whether a type has its meaning in the extension's revision. An enum has it anywhere.
func (m *coreMatcher) usable(t *Type) bool { return t.In&m.base != 0 || len(t.Constants) > 0 }

// isCopy reports whether n resembles t, and has all the members that t has in some revision.
func (m *coreMatcher) isCopy(t *Type, n *shape.Node) bool {
	m.assumed = map[resemblance]bool{}
	return slices.ContainsFunc(t.forms, func(f form) bool {
		return !slices.ContainsFunc(f.node.Props, func(p *shape.Prop) bool { return n.Prop(p.Name) == nil })
	}) && m.resembles(t, n)
}

// resembles reports whether n says what t does in some revision, but for what
// depends on the tool that exported a schema: closed objects, base64, formats
// spelled out as patterns, and how numbers are bounded or told from integers.
func (m *coreMatcher) resembles(t *Type, n *shape.Node) bool {
	pair := resemblance{t, n}
	if _, known := m.assumed[pair]; !known {
		m.assumed[pair] = true // so that cycles end
		m.assumed[pair] = slices.ContainsFunc(t.forms, func(f form) bool { return m.resemblesForm(t, f.node, n) })
	}
	return m.assumed[pair]
}

func (m *coreMatcher) resemblesForm(t *Type, form, n *shape.Node) bool {
	switch {
	case m.comparer.Equal(form, n):
		return true
	case form.Kinds != n.Kinds || n.IsTuple() || len(n.Patterns)+len(n.Choices) > 0 || n.Keys != nil:
		return false
	case t.Kind == Raw || t.Kind == ID:
		return true
	case !sameConstraints(form, n):
		return false
	}
	switch t.Kind {
	case Struct:
		return n.Kind == shape.Object && m.resemblesStruct(t, form, n)
	case Union:
		return len(n.Variants) == len(form.Variants) && m.resemblesUnion(t, n)
	case Slice, Map, Ordered, Nullable:
		return n.Kind == form.Kind && !n.HasParts() && (n.Elem == nil && t.Elem.Kind == Raw || n.Elem != nil && m.resembles(t.Elem, n.Elem))
	case List:
		array := arrayVariant(n)
		return array == nil && m.resembles(t.Elem, n) || array != nil && isList(n) && m.resembles(t.Elem, array.Elem)
	default:
		return n.Kind <= shape.String
	}
}

func (m *coreMatcher) resemblesStruct(t *Type, form, n *shape.Node) bool {
	for _, p := range form.Props {
		if q := n.Prop(p.Name); p.Required && (q == nil || !q.Required) {
			return false
		}
	}
	for _, p := range n.Props {
		f, own := t.fields[t.Name+"."+p.Name], form.Prop(p.Name)
		if f == nil || p.Required && (own == nil || !own.Required) || !m.resembles(f.Type, p.Node) {
			return false
		}
	}
	return n.Elem == nil
}

func (m *coreMatcher) resemblesUnion(t *Type, n *shape.Node) bool {
	left := slices.Clone(t.Variants)
	for _, alternative := range n.Alternatives() {
		i := slices.IndexFunc(left, func(v *Variant) bool { return m.resembles(v.Type, alternative) })
		if i < 0 {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return true
}

// sameConstraints compares the values and rules of two nodes.
func sameConstraints(form, n *shape.Node) bool {
	const safeInteger = "9007199254740991" // the most that JavaScript holds
	hasFormat := n.Kind == shape.String && n.Source.Get("format") != nil
	rules := slices.DeleteFunc(slices.Clone(n.Rules), func(r shape.Rule) bool {
		return r.Arg == safeInteger || r.Arg == "-"+safeInteger || r.Keyword == "pattern" && hasFormat
	})
	return (n.Check == nil || hasFormat) && slices.Equal(form.Rules, rules) &&
		slices.Equal(slices.Sorted(slices.Values(form.Values)), slices.Sorted(slices.Values(n.Values)))
}

// coreType returns the core's type for a site, if the node there repeats one.
func (b *builder) coreType(s site, n *shape.Node) *Type {
	if b.core == nil || s.behind {
		return nil
	}
	shared := b.core.match(n)
	if shared == nil || s.union != nil && (shared.Kind == Union || shared.Kind == ID ||
		slices.ContainsFunc(s.union.Variants, func(v *Variant) bool { return v.Type.Import != "" && v.Type.Name == shared.Name })) {
		return nil
	}
	t := &Type{Kind: shared.Kind, Name: shared.Name, Import: b.Core.Import, Wire: shared.Wire, Codec: shared.Codec, site: s}
	for i, r := range b.Core.Package.Revisions {
		if shared.In != b.Core.Package.All && shared.In>>i&1 != 0 {
			t.Only = append(t.Only, r)
		}
	}
	return t
}

// membersOf returns what tells an object from the other variants of a union.
func membersOf(n *shape.Node) (members []Member) {
	for _, p := range n.Props {
		member := Member{Name: p.Name, Required: p.Required}
		if p.Required || len(p.Node.Values) == 1 {
			member.Values = p.Node.Values
		}
		members = append(members, member)
	}
	return members
}
