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
	var left []part // the choices that would multiply into too many variants
	if i := slices.IndexFunc(choices, func(p part) bool { return types != objectType || !onlyRequires(p) }); i >= 0 && types != 0 {
		if b.mayDistribute(parts, choices[i]) {
			return b.distribute(parts, choices[i], only)
		}
		left, choices = choices, nil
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
		if b.opts.Literal && types != anyType {
			return b.withOtherTypes(parts, own, left, types)
		}
	}
	if spanned := types.split(); len(spanned) > 1 && (types != anyType || isEnum) {
		return b.union(parts, nil, b.shapes(parts, spanned), false)
	}
	if types == nullType && !b.partsAdmitNull(own, left) {
		types = 0
	}
	n := b.newNode(kindOf(types), types.kinds(), own)
	if n.Kind == Never || types == nullType {
		return n
	}
	b.addRules(n, own, types, b.fill(n, own, choices, values))
	b.leaveChoices(n, left)
	return n
}

// shapes returns a node for each of several sets of types.
func (b *builder) shapes(parts []part, sets []typeSet) (nodes []*Node) {
	for _, types := range sets {
		nodes = append(nodes, b.shape(parts, types))
	}
	return nodes
}

// withOtherTypes returns a union of the types that the parts describe, and of
// raw JSON for all those that they let through.
func (b *builder) withOtherTypes(parts, own, left []part, described typeSet) *Node {
	others := anyType &^ described
	raw := b.newNode(Raw, others.kinds(), own)
	b.addRules(raw, own, others, false)
	b.leaveChoices(raw, left)
	return b.union(parts, nil, append(b.shapes(parts, described.split()), raw), false)
}

func (b *builder) leaveChoices(n *Node, choices []part) {
	for _, p := range choices {
		b.leave(n, p.schema, p.choice)
	}
}

func (b *builder) partsAdmitNull(own, choices []part) bool {
	return !slices.ContainsFunc(own, func(p part) bool { return !b.conditionsAdmitNull(p.schema) }) &&
		!slices.ContainsFunc(choices, func(p part) bool { return !b.admitsNull(p.schema) })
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

// fill gives a node its values and its structure. It reports whether that sees
// to the keywords about members and items.
func (b *builder) fill(n *Node, own, choices []part, values []string) (structured bool) {
	n.Values = values
	raw := false
	for _, p := range own {
		n.Const = n.Const || p.schema.Get("const") != nil
		n.Ordered = n.Ordered || b.extension(p.schema, "ordered").IsBool(true)
		n.Base64 = n.Base64 || n.Kind == String && !b.opts.Foreign && p.schema.Get("format").Text() == "byte"
		if format := p.schema.Get("format").Text(); slices.Contains(b.opts.Formats, format) {
			n.Format = format
		}
		raw = raw || b.extension(p.schema, "raw").IsBool(true)
	}
	switch {
	case n.Kind == Bool && len(values) == 2:
		n.Values = nil
	case n.Kind == Number && slices.ContainsFunc(values, losesDigits), n.Kind == Integer && slices.ContainsFunc(values, exceedsInt64):
		n.Kind = Raw
	case n.Kind == Integer && len(values) == 0:
		n.Width = widthOf(own)
	case n.Kind == Number && len(values) == 0:
		n.Width = floatWidthOf(own)
	case n.Kind != Object && n.Kind != Array:
	case len(values) > 0:
		b.leaveChoices(n, choices)
		n.Kind = Raw
	case raw:
		n.Kind = Raw
		n.Rules = constantMembers(own)
		return true
	case n.Kind == Array:
		b.later = append(b.later, func() { b.fillArray(n, own) })
	default:
		b.later = append(b.later, func() { b.fillObject(n, own, choices) })
	}
	return n.Kind != Raw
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
