package shape

import (
	"slices"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxCombinations bounds the variants that several anyOf and oneOf on one value multiply into.
const maxCombinations = 256

// distribute builds a union: each branch of choice, with all the other parts.
func (b *builder) distribute(parts []part, choice part, only typeSet) *Node {
	rest := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p == choice })
	branches := choice.schema.Get(choice.choice).Items()
	combinations := len(branches)
	for _, p := range rest {
		if p.choice == "" {
			continue
		}
		if combinations *= len(p.schema.Get(p.choice).Items()); combinations > maxCombinations {
			b.warn(choice.schema, true, "left as raw JSON, unchecked: its anyOf and oneOf combine in more than %d ways", maxCombinations)
			return b.newNode(Raw, only.kinds(), parts)
		}
	}
	var variants []*Node
	for _, branch := range branches {
		n := b.shape(b.join(rest, b.expand(branch)), only)
		if target := b.doc.Targets[branch]; n.Hint == "" && target != nil && target.Parent() != nil {
			n.Hint = target.Key()
		} else if n.Hint == "" {
			n.Hint = branch.Get("title").Text()
		}
		variants = append(variants, n)
	}
	return b.union([]part{choice}, variants, choice.choice == "oneOf")
}

// union combines branches into the simplest node that says the same.
func (b *builder) union(parts []part, branches []*Node, exclusive bool) *Node {
	nulls := 0
	var rest []*Node
	for _, n := range branches {
		if n.IsAny() && !exclusive {
			return b.newNode(Raw, wire.KindAny, parts)
		}
		switch {
		case n.Kind == Nullable:
			nulls++
			rest = append(rest, n.Elem)
		case n.Kinds == wire.KindNull:
			nulls++
		case n.Kind != Never:
			rest = append(rest, n)
		}
	}
	inner := b.flatten(parts, rest, exclusive)
	switch {
	case nulls == 0 || nulls > 1 && exclusive:
		return inner
	case inner.Kind == Never:
		return b.newNode(Raw, wire.KindNull, parts)
	case exclusive && inner.Kinds&wire.KindNull != 0:
		b.warn(parts[0].schema, false, `"oneOf" is not enforced for null, which fits two of its branches`)
	}
	n := b.newNode(Nullable, inner.Kinds|wire.KindNull, parts)
	n.Elem = inner
	return n
}

// flatten makes one union of branches that are not null.
func (b *builder) flatten(parts []part, branches []*Node, exclusive bool) *Node {
	switch len(branches) {
	case 0:
		return b.newNode(Never, 0, parts)
	case 1:
		return branches[0]
	}
	var variants []*Node
	for _, branch := range branches {
		variants = append(variants, branch.Alternatives()...)
	}
	b.budget -= len(variants)
	if !exclusive {
		variants = absorb(variants)
	}
	variants = b.mergeEnums(parts, variants, exclusive)
	n := variants[0]
	if len(variants) > 1 {
		n = b.newNode(Union, 0, parts)
		n.Variants, n.Exclusive = variants, exclusive
		for _, v := range variants {
			n.Kinds |= v.Kinds
		}
	}
	b.final = append(b.final, func() {
		same, onlyOne := flatRule(branches, exclusive)
		n.Exclusive = onlyOne && overlap(n.Variants)
		if !same {
			b.warn(parts[0].schema, false, `a "oneOf" nested with another union is checked as "anyOf": a value may fit more than one branch`)
		}
	})
	return n
}

// flatRule reports whether one list of the branches' variants can say what the
// branches do, and whether a value must then fit only one. A list cannot say
// "exactly one of these groups", or the reverse.
func flatRule(branches []*Node, exclusive bool) (same, onlyOne bool) {
	var innerAnyOf, innerOneOf bool // nested unions whose own variants overlap
	for _, m := range branches {
		innerOneOf = innerOneOf || m.Exclusive
		innerAnyOf = innerAnyOf || exclusive && !m.Exclusive && overlap(m.Variants)
	}
	switch {
	case !innerAnyOf && !innerOneOf:
		return true, exclusive
	case !exclusive || innerAnyOf && innerOneOf || branchesOverlap(branches):
		return false, false
	default:
		return true, innerOneOf
	}
}

// branchesOverlap reports whether one value might fit variants of two branches.
func branchesOverlap(branches []*Node) bool {
	var earlier []*Node
	for _, branch := range branches {
		for _, v := range branch.Alternatives() {
			if slices.ContainsFunc(earlier, func(w *Node) bool { return !disjoint(v, w) }) {
				return true
			}
		}
		earlier = append(earlier, branch.Alternatives()...)
	}
	return false
}

// absorb drops the variants of an anyOf that repeat another, or that a plain
// scalar among them covers.
func absorb(variants []*Node) []*Node {
	widest := map[Kind]*Node{}
	for _, v := range variants {
		if v.Kind >= Bool && v.Kind <= String && v.Plain() && widest[v.Kind] == nil {
			widest[v.Kind] = v
		}
	}
	if widest[Number] != nil {
		widest[Integer] = widest[Number]
	}
	seen := map[*Node]bool{}
	return slices.DeleteFunc(variants, func(v *Node) bool {
		drop := seen[v] || widest[v.Kind] != nil && widest[v.Kind] != v
		seen[v] = true
		return drop
	})
}

// mergeEnums turns variants that are constants of one type into one enum.
func (b *builder) mergeEnums(parts []part, variants []*Node, exclusive bool) []*Node {
	isEnum := func(v *Node) bool { return len(v.Values) > 0 && len(v.Rules) == 0 && v.Kind != Raw }
	enums := map[Kind]int{}
	uses := map[string]int{}
	for _, v := range variants {
		if isEnum(v) {
			enums[v.Kind]++
			for _, value := range v.Values {
				uses[value]++
			}
		}
	}
	merged := map[Kind]*Node{}
	var out []*Node
	for _, v := range variants {
		shared := exclusive && slices.ContainsFunc(v.Values, func(value string) bool { return uses[value] > 1 })
		if !isEnum(v) || enums[v.Kind] == 1 || shared {
			out = append(out, v)
			continue
		}
		if merged[v.Kind] == nil {
			merged[v.Kind] = b.newNode(v.Kind, v.Kinds, parts)
			out = append(out, merged[v.Kind])
		}
		for _, value := range v.Values {
			if uses[value] > 0 {
				uses[value] = 0
				merged[v.Kind].Values = append(merged[v.Kind].Values, value)
			}
		}
	}
	return out
}
