package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// site is a place that holds a type.
type site struct {
	position string
	// derived is the name for a type that needs one and is given none.
	derived string
	// prop is set for a member, and union for a variant.
	prop  *shape.Prop
	union *Type
	// item says that prop is an item of a tuple.
	item bool
	// nullable is the Go name of the definition that is this site's value or null.
	nullable string
	// behind is set for what the JSON of a Custom is checked against.
	behind bool
}

// place merges a node into the type at a site, and chooses that type if this
// is the first revision to have the site.
func (b *builder) place(slot **Type, s site, n *shape.Node) {
	if *slot == nil {
		*slot = b.choose(s, n)
	}
	b.add(*slot, s, n)
}

func (b *builder) choose(s site, n *shape.Node) *Type {
	kind := b.kindOf(s, n)
	if t := b.foreignType(s, n, kind); t != nil {
		b.all = append(b.all, t)
		return t
	}
	name := b.nameOf(s, n, kind)
	if kind == Struct && name == "" && n.IsOpen() && s.union == nil {
		kind = Raw
	}
	t := &Type{Kind: kind, site: s, Tuple: kind == Struct && n.IsTuple(), Whole: kind == Number && n.Kind == shape.Integer}
	switch {
	case kind == Const:
		t.Literal = n.Values[0]
	case kind == ID:
		t.Wire = b.Policy.Wire[n.Name]
	case s.union != nil && name == "" && n.Plain() && (kind == Int || kind == Float):
		t.Kind, t.Whole = Number, kind == Int
	}
	if name != "" || s.union != nil || needsName(kind, n) {
		if old := b.reusable(s, n, name, kind); old != nil {
			return old
		}
		b.declare(t, name, n)
	}
	b.all = append(b.all, t)
	return t
}

// foreignType returns the type for a site, if the user's code or the core declares it.
func (b *builder) foreignType(s site, n *shape.Node, kind Kind) *Type {
	if kind == Const || kind == Never {
		return nil
	}
	if t := b.customType(s, n); t != nil {
		return t
	}
	return b.coreType(s, n)
}

// reusable returns the existing type that a site can share, if there is one.
func (b *builder) reusable(s site, n *shape.Node, name string, kind Kind) *Type {
	// A definition stays the type that it already is, even under another revision's
	// name. An inline shape goes by the name that this site asks for.
	candidates := []*Type{b.byNode[n], b.named[name]}
	if b.overriding(s) != "" || n.Name == "" && name != "" {
		if b.named[name] == nil {
			return nil
		}
		slices.Reverse(candidates)
	}
	for _, t := range candidates {
		if t == nil || t.Kind != kind || t.Import != "" || s.union != nil && slices.Contains(t.Unions, s.union) {
			continue
		}
		if form := t.form(b.bit); form == nil || shape.Equal(form, n) {
			return t
		}
	}
	return nil
}

// declare names a new type.
func (b *builder) declare(t *Type, name string, n *shape.Node) {
	key := name
	if name == "" || b.named[name] != nil && name != GoName(n.Name) {
		if key = t.site.position; t.site.union != nil {
			key = t.site.union.Name + "|" + strings.TrimPrefix(key, t.site.union.Name)
		}
		// A definition keeps its own name, so a derived one steps aside.
		for name = t.site.derived; b.defNames[name]; {
			name += "Value"
		}
	}
	t.Name = b.claim(key, name)
	if t.key = t.Name; b.Claim != nil {
		name = t.Name // the one that was asked for may be a definition's, yet to come
	}
	if b.named[name] == nil {
		b.named[name] = t
	}
	b.pkg.Types = append(b.pkg.Types, t)
}

func (b *builder) kindOf(s site, n *shape.Node) Kind {
	merge := b.Policy.Merge
	switch {
	case listed(merge.Raw, s.position):
		return Raw
	case listed(merge.Unions, s.position):
		return Union
	case s.prop != nil && listed(b.Policy.Lists, s.position) && (b.Merged || arrayVariant(n) != nil) && isList(n):
		return List
	case b.Policy.Wire[n.Name] != "" && isID(n):
		return ID
	case s.prop != nil && isConst(n) && (s.prop.Required || n.Const && !s.item && b.writesUnasked(s.prop)):
		return Const
	case n.Kind == shape.Never && s.prop != nil && !s.prop.Required:
		return Never
	case n.IsMap() && len(n.Choices) == 0 && listed(b.Policy.Ordered, s.position):
		return Ordered
	case n.IsMap() && len(n.Choices) == 0:
		return Map
	case n.Base64 && len(n.Values) == 0:
		return Base64
	default:
		return plainKind(n)
	}
}

// plainKind returns the kind that a node has where nothing else decides.
func plainKind(n *shape.Node) Kind {
	switch {
	case n.IsTuple():
		return Struct
	case n.Width == shape.Unsigned:
		return Uint
	case n.Width == shape.Wide:
		return Number
	default:
		return plainKinds[n.Kind]
	}
}

var plainKinds = map[shape.Kind]Kind{
	shape.Never: Raw, shape.Raw: Raw, shape.Bool: Bool, shape.Integer: Int, shape.Number: Float, shape.String: String,
	shape.Array: Slice, shape.Object: Struct, shape.Union: Union, shape.Nullable: Nullable,
}

// overriding returns the name that a merged package imposes on a position.
func (b *builder) overriding(s site) string {
	if !b.Merged {
		return ""
	}
	return cmp.Or(b.Policy.Names[s.position], b.given[s.position])
}

// nameOf returns the name that the policy or the schema gives a type, or "".
func (b *builder) nameOf(s site, n *shape.Node, kind Kind) string {
	if kind == Never || kind == Const || kind == Nullable || kind == List || kind == Raw && s.union == nil || s.behind {
		return ""
	}
	if name := b.overriding(s); name != "" {
		return name
	}
	if n.Name != "" && (s.union == nil || GoName(n.Name) != s.union.Name) {
		return GoName(n.Name)
	}
	if name, ok := lookup(b.Policy.Names, s.position); ok && needsName(kind, n) {
		return name
	}
	// An extension's schema is an export that spells out its own definitions too, however small.
	exported := b.Core != nil && (n.Kind == shape.Union || len(n.Props) > 0 || len(n.Values) > 1)
	if exported || s.union != nil && (n.Kind >= shape.Array || len(n.Values) > 0) || len(n.Props) > 2 || len(n.Values) > 2 {
		for _, twin := range b.twins[outline(n)] {
			if twin != n && shape.Equal(twin, n) {
				return GoName(twin.Name)
			}
		}
	}
	return ""
}

// outline is a cheap key that equal nodes share.
func outline(n *shape.Node) string {
	names := make([]string, len(n.Props))
	for i, p := range n.Props {
		names[i] = p.Name + p.Tag()
	}
	slices.Sort(names)
	return fmt.Sprint(n.Kind, n.Values, strings.Join(names, ","))
}

func needsName(kind Kind, n *shape.Node) bool {
	switch kind {
	case Struct, Union:
		return true
	case String, Int:
		return len(n.Values) > 0
	case Slice, Map, Ordered:
		// Go cannot spell out a slice or map that contains itself.
		seen := map[*shape.Node]bool{}
		for m := n.Elem; m != nil && !seen[m] && !m.HasParts(); m = m.Elem {
			seen[m] = true
		}
		return seen[n]
	default:
		return false
	}
}

func isConst(n *shape.Node) bool {
	return len(n.Values) == 1 && !n.HasRules() && n.Kind != shape.Raw
}

func isID(n *shape.Node) bool {
	return len(n.Variants) == 2 && n.Plain() && n.Kinds == wire.KindString|wire.KindNumber &&
		!slices.ContainsFunc(n.Variants, func(v *shape.Node) bool { return !v.Plain() || v.Kind == shape.Integer })
}

func arrayVariant(n *shape.Node) *shape.Node {
	if i := slices.IndexFunc(n.Variants, func(v *shape.Node) bool { return v.Kind == shape.Array }); i >= 0 {
		return n.Variants[i]
	}
	return nil
}

// isList reports whether n is some values, and perhaps an array of just those.
func isList(n *shape.Node) bool {
	array := arrayVariant(n)
	if array == nil {
		return n.Kinds == wire.KindObject
	}
	single := slices.DeleteFunc(slices.Clone(n.Variants), func(v *shape.Node) bool { return v == array })
	return n.Plain() && array.Plain() && !array.IsTuple() && array.Elem.Kinds == wire.KindObject && slices.EqualFunc(single, array.Elem.Alternatives(), shape.Equal)
}
