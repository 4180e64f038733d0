package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func (t *Type) form(bit wireimpl.Set) *shape.Node {
	if i := slices.IndexFunc(t.forms, func(f form) bool { return f.in == bit }); i >= 0 {
		return t.forms[i].node
	}
	return nil
}

// add makes n the current revision's form of t, and merges what is inside it.
func (b *builder) add(t *Type, s site, n *shape.Node) {
	if t.Name != "" && t.Import == "" && b.byNode[n] == nil {
		b.byNode[n] = t
	}
	split := fmt.Sprintf(`under merge.splits in policy.json, write %q: {"from": %q, "name": "NewField"} to give the new form a field of its own`, s.position, b.revision)
	if old := t.form(b.bit); old != nil {
		if !shape.Equal(old, n) {
			b.problem(s.position, fmt.Sprintf("shares the type %s with other positions, but in %s its shape differs from theirs", t.Name, b.revision),
				split+"; or, if the package is unreleased, give it a type of its own under names")
		}
		return
	}
	if !b.fits(t, s, n) {
		b.problem(s.position, fmt.Sprintf("is %s in %s, but %s in %s", t.Kind, b.pkg.Span(t.In), describe(n), b.revision),
			split+"; or, if the package is unreleased, list the position under merge.unions or merge.raw")
		return
	}
	t.In |= b.bit
	t.forms = append(t.forms, form{b.bit, n})
	if t.Name != "" && t.Import != "" {
		return
	}
	inner := site{position: t.site.position, derived: t.site.derived}
	if t.Name != "" {
		inner = site{position: t.Name, derived: t.Name}
	}
	switch t.Kind {
	case Custom:
		inner.derived, inner.behind = inner.derived+"JSON", true
		b.place(&t.Elem, inner, n)
	case Slice:
		b.place(&t.Elem, inner.below("[]", "Item"), n.Elem)
	case List:
		if array := arrayVariant(n); array != nil {
			t.ArrayIn |= b.bit
			n = array.Elem
		}
		b.place(&t.Elem, inner.below("[]", "Item"), n)
	case Map, Ordered:
		b.place(&t.Elem, inner.below("{}", "Value"), n.Elem)
	case Nullable:
		if n.Name != "" {
			inner.derived, inner.nullable = GoName(n.Name)+"Value", GoName(n.Name)
		}
		b.place(&t.Elem, inner, n.Elem)
	case Struct:
		b.addFields(t, n)
	case Union:
		b.addVariants(t, n)
	}
}

func (s site) below(step, suffix string) site {
	return site{position: s.position + step, derived: s.derived + suffix}
}

func describe(n *shape.Node) string {
	if isConst(n) {
		return "the constant " + n.Values[0]
	}
	return n.Kind.String()
}

// fits reports whether the Go type of t can hold, and check, the values of n.
func (b *builder) fits(t *Type, s site, n *shape.Node) bool {
	if t.Import != "" || t.Kind == Custom {
		return true
	}
	switch t.Kind {
	case Never:
		return n.Kind == shape.Never
	case Const:
		return isConst(n) && n.Values[0] == t.Literal
	case Raw:
		return n.Kind == shape.Raw || n.Kind == shape.Never || n.IsOpen() || listed(b.Policy.Merge.Raw, s.position)
	case Number:
		return (n.Width == shape.Wide || n.Plain()) && (n.Kind == shape.Integer && t.Whole || n.Kind == shape.Number && !t.Whole)
	case String, Base64:
		return n.Kind == shape.String && (t.Kind == Base64) == (n.Base64 && len(n.Values) == 0)
	case ID:
		return isID(n)
	case List:
		return isList(n)
	case Map, Ordered:
		return n.IsMap() && len(n.Choices) == 0
	case Struct:
		if isLike := plainKind(n) == Struct && n.IsTuple() == t.Tuple; !isLike || len(t.forms) == 0 {
			return isLike
		}
		first := t.forms[0].node
		return (first.Elem == nil) == (n.Elem == nil) && slices.EqualFunc(first.Choices, n.Choices, shape.Choice.Equal) &&
			slices.EqualFunc(first.Patterns, n.Patterns, func(p, q *shape.Pattern) bool { return p.Source == q.Source && shape.Equal(p.Node, q.Node) }) &&
			(!t.Tuple || shape.Equal(first, n))
	case Union:
		return n.Kind != shape.Never && n.Kind != shape.Nullable
	default:
		return plainKind(n) == t.Kind
	}
}

func (b *builder) addFields(t *Type, n *shape.Node) {
	if t.fields == nil {
		t.fields = map[string]*Field{}
	}
	t.Choices = n.Choices
	if n.Closed {
		t.Closed |= b.bit
	}
	for _, p := range n.Props {
		position, name := t.Name+"."+p.Name, memberName(p.Name)
		if t.Tuple {
			name = itemName(p)
		}
		if split, ok := b.Policy.Merge.Splits[position]; ok && b.revision >= split.From {
			position, name = position+"@"+split.From, GoName(split.Name)
		}
		f := t.fields[position]
		if f == nil {
			f = &Field{Name: name, Member: p.Name, position: position}
			t.fields[position] = f
			t.Fields = append(t.Fields, f)
		}
		f.In |= b.bit
		if p.Required {
			f.Required |= b.bit
		}
		if p.Written {
			f.Written |= b.bit
		}
		f.Doc = cmp.Or(f.Doc, p.Description)
		f.Default = cmp.Or(f.Default, p.Default)
		f.NullIsAbsent = f.NullIsAbsent || p.NullIsAbsent
		b.place(&f.Type, site{position: position, derived: t.Name + name, prop: p, item: t.Tuple}, p.Node)
	}
	b.addPatterns(t, n)
	switch {
	case t.Tuple && n.Elem.Kind != shape.Never:
		b.place(&t.Elem, site{position: t.Name + "[]", derived: t.Name + "Item"}, n.Elem)
	case !t.Tuple && n.Elem != nil:
		b.place(&t.Elem, site{position: t.Name + "{}", derived: t.Name + "Value"}, n.Elem)
	}
}

// itemName names the field for an item of a tuple.
func itemName(p *shape.Prop) string {
	const maxTitle = 40 // a longer one is a sentence, not a name
	if p.Title != "" && len(p.Title) <= maxTitle {
		return GoName(p.Title)
	}
	return "Item" + p.Name
}

func (b *builder) addPatterns(t *Type, n *shape.Node) {
	for i, p := range n.Patterns {
		if i == len(t.Patterns) {
			t.Patterns = append(t.Patterns, &Pattern{InGo: p.InGo, Forbidden: p.Node.Kind == shape.Never, source: p.Source})
		}
		if !t.Patterns[i].Forbidden && !p.Node.IsAny() {
			b.place(&t.Patterns[i].Elem, site{position: t.Name + "{" + p.Source + "}", derived: t.Name + "Match"}, p.Node)
		}
	}
}

func (b *builder) addVariants(t *Type, n *shape.Node) {
	t.Exclusive = t.Exclusive || n.Exclusive
	var known []*shape.Node
	for _, v := range t.Variants {
		known = append(known, v.node)
	}
	nodes := n.Alternatives()
	for i, j := range shape.Match(nodes, known) {
		s := site{derived: t.Name + variantName(nodes, i), union: t}
		v := &Variant{}
		if j >= 0 {
			v = t.Variants[j]
			s.position = v.Type.Name
		} else {
			s.position = s.derived
			v.Type = b.choose(s, nodes[i])
			v.Type.Unions = append(v.Type.Unions, t)
			if v.Type.Import != "" {
				v.Members = membersOf(nodes[i])
			}
			t.Variants = append(t.Variants, v)
		}
		v.In, v.Kinds, v.node = v.In|b.bit, v.Kinds|nodes[i].Kinds, nodes[i]
		b.add(v.Type, s, nodes[i])
	}
}

// variantName says what sets a variant apart from the others of its union.
func variantName(all []*shape.Node, i int) string {
	n, other := all[i], all[(i+1)%len(all)]
	if n.Kind != shape.Object {
		return map[shape.Kind]string{
			shape.Raw: "Other", shape.Bool: "Bool", shape.Integer: "Integer", shape.Number: "Number", shape.String: "String", shape.Array: "List",
		}[n.Kind]
	}
	for _, p := range n.Props {
		if q := other.Prop(p.Name); p.Tag() != "" && (q == nil || q.Tag() != p.Tag()) {
			return GoName(jsondoc.Unquote(p.Tag()))
		}
	}
	if n.Hint != "" {
		return GoName(n.Hint)
	}
	if !slices.ContainsFunc(all, func(m *shape.Node) bool { return m != n && m.Kind == shape.Object && (n.IsMap() || !m.IsMap()) }) {
		return "Object"
	}
	if n.IsMap() {
		return "Map"
	}
	for _, p := range n.Props {
		if q := other.Prop(p.Name); p.Required && (q == nil || !q.Required) {
			return "With" + memberName(p.Name)
		}
	}
	return "Option" + strconv.Itoa(i+1)
}
