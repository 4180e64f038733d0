package shape

import (
	"slices"
	"strconv"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// reduce builds the node for a list of parts, among the types in only.
func (b *builder) reduce(parts []part, only typeSet) *Node {
	types := only
	var own, choices []part
	for _, p := range parts {
		if p.choice == "" {
			own = append(own, p)
			types &= declaredTypes(p.schema)
		} else {
			choices = append(choices, p)
		}
	}
	if i := slices.IndexFunc(choices, func(p part) bool { return types != objectType || !onlyRequires(p) }); i >= 0 && types != 0 {
		return b.distribute(parts, choices[i], only)
	}
	values, isEnum := enumerated(own)
	if isEnum {
		values = slices.DeleteFunc(values, func(v string) bool { return typeOf(v)&types == 0 })
		types = 0
		for _, v := range values {
			types |= typeOf(v)
		}
	} else if types == anyType {
		types = impliedTypes(own)
	}
	var spanned []typeSet
	for _, g := range groups {
		if types&g.types != 0 {
			spanned = append(spanned, types&g.types)
		}
	}
	if len(spanned) > 1 && (types != anyType || isEnum) {
		var variants []*Node
		for _, t := range spanned {
			variants = append(variants, b.shape(parts, t))
		}
		return b.union(parts, variants, false)
	}
	n := b.newNode(kindOf(types), types.kinds(), own)
	if n.Kind == Never || types == nullType {
		return n
	}
	b.fill(n, own, choices, values)
	b.addRules(n, own, types)
	return n
}

func kindOf(types typeSet) Kind {
	switch types {
	case 0:
		return Never
	case stringType:
		return String
	case integerType:
		return Integer
	case fractionType, numberType:
		return Number
	case boolType:
		return Bool
	case arrayType:
		return Array
	case objectType:
		return Object
	default:
		return Raw
	}
}

// fill gives a node of one type its values and its structure.
func (b *builder) fill(n *Node, own, choices []part, values []string) {
	n.Values = values
	raw := false
	for _, p := range own {
		n.Const = n.Const || p.schema.Get("const") != nil
		n.Ordered = n.Ordered || b.extension(p.schema, "ordered").IsBool(true)
		n.Base64 = n.Base64 || n.Kind == String && !b.opts.Foreign && p.schema.Get("format").Text() == "byte"
		raw = raw || b.extension(p.schema, "raw").IsBool(true)
	}
	switch {
	case n.Kind == Bool && len(values) == 2:
		n.Values = nil
	case n.Kind == Number && slices.ContainsFunc(values, losesDigits):
		n.Kind = Raw
	case n.Kind != Object && n.Kind != Array:
	case len(values) > 0:
		b.warnBesideValues(n, own, choices)
		n.Kind = Raw
	case raw:
		n.Kind = Raw
		n.Rules = constantMembers(own)
	case n.Kind == Array:
		b.later = append(b.later, func() { n.Elem = b.items(own) })
	default:
		b.later = append(b.later, func() { b.fillObject(n, own, choices) })
	}
}

// warnBesideValues reports the keywords that would narrow a list of whole
// objects or arrays, since such a value is only compared with the list.
func (b *builder) warnBesideValues(n *Node, own, choices []part) {
	const message = `%q is not enforced beside "const" or "enum"`
	for _, p := range own {
		for _, m := range p.schema.Members() {
			if structureKeywords[m.Key()].kinds()&n.Kinds != 0 {
				b.warn(m, false, message, m.Key())
			}
		}
	}
	for _, p := range choices {
		b.warn(p.schema.Get(p.choice), false, message, p.choice)
	}
}

// losesDigits reports whether a number would come out of a float64 as another.
func losesDigits(literal string) bool {
	f, err := wire.Number(literal).Float64()
	return err != nil || !wire.MustRaw(literal).Equal(wire.MustRaw(strconv.FormatFloat(f, 'g', -1, 64)))
}

// constantMembers returns the only check that a raw object gets.
func constantMembers(own []part) []Rule {
	members := jsondoc.Object()
	for _, p := range own {
		for _, name := range p.schema.Get("required").Items() {
			if c := p.schema.Get("properties").Get(name.Text()).Get("const"); c != nil {
				members.Set(name.Text(), c.Clone())
			}
		}
	}
	if len(members.Members()) == 0 {
		return nil
	}
	return []Rule{{MemberRule, members.JSON()}}
}

func (b *builder) items(own []part) *Node {
	var schemas []*jsondoc.Value
	for _, p := range own {
		items := p.schema.Get("items")
		if items.Is(wire.KindArray) || p.schema.Get("prefixItems") != nil {
			b.warn(p.schema, true, "the items of a tuple are left as raw JSON, unchecked")
			continue
		}
		schemas = append(schemas, items)
	}
	return b.node(schemas...)
}
