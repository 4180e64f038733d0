package shape

import (
	"slices"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// mayDistribute reports whether a choice and the other parts make few enough variants.
func (b *builder) mayDistribute(parts []part, choice part) bool {
	if b.combinations == 0 {
		return len(parts) == 1 // then each variant is just its branch
	}
	combinations := len(choice.schema.Get(choice.choice).Items())
	for _, p := range parts {
		if p.choice == "" || p == choice {
			continue
		}
		if combinations *= len(p.schema.Get(p.choice).Items()); combinations > b.combinations {
			return false
		}
	}
	return true
}

// distribute builds a union: each branch of choice, with all the other parts.
func (b *builder) distribute(parts []part, choice part, only typeSet) *Node {
	rest := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p == choice })
	branches := choice.schema.Get(choice.choice).Items()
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
	return b.union([]part{choice}, rest, variants, choice.choice == "oneOf")
}

// union combines branches into the simplest node that says the same. They
// come from parts, and each has had the parts in context merged into it.
func (b *builder) union(parts, context []part, branches []*Node, exclusive bool) *Node {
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
	case nulls > 0 && exclusive && inner.Kinds&wire.KindNull != 0: // whether null fits twice is up to a raw variant
		return b.untyped(slices.Concat(context, parts), inner.Kinds)
	case nulls == 0 || nulls > 1 && exclusive:
		return inner
	case inner.Kind == Never:
		return b.newNode(Raw, wire.KindNull, parts)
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
	nestsOneOf := slices.ContainsFunc(branches, func(m *Node) bool { return b.nestsOneOf[m] })
	switch {
	case len(variants) == 1 && !nestsOneOf:
		return n
	case len(variants) == 1 && n.Kind < Array:
		// It has swallowed the variants of a oneOf. Only this use of it gets the check for that.
		n = new(*n)
		n.Name, b.all = "", append(b.all, n)
		n.addCheck(b.whole(parts))
		return n
	default:
		n = b.newNode(Union, 0, parts)
		n.Variants, n.Exclusive = variants, exclusive
		for _, v := range variants {
			n.Kinds |= v.Kinds
		}
	}
	b.nestsOneOf[n] = nestsOneOf || exclusive
	b.final = append(b.final, func() {
		same, onlyOne := flatRule(branches, exclusive)
		n.Exclusive = onlyOne && overlap(n.Variants)
		if !same {
			n.addCheck(b.whole(parts))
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
		if m.Kind == Union && m.Check != nil {
			return false, false
		}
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
		if v.Kind >= Bool && v.Kind <= String && v.Plain() && v.Format == "" && widest[v.Kind] == nil {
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
	isEnum := func(v *Node) bool { return len(v.Values) > 0 && !v.HasRules() && v.Kind != Raw }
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
