package shape

import (
	"fmt"
	"slices"
	"strings"
)

// Equal reports whether two nodes describe the same values in the same way,
// whatever their names and descriptions.
func Equal(a, b *Node) bool { return new(Comparer).Equal(a, b) }

// A Comparer is [Equal] with a memory, for comparing many parts of the same graphs.
type Comparer struct {
	known   map[[2]any]bool // by pair of nodes or of fragments
	assumed [][2]any        // the pairs that count as equal while a comparison is under way, so that cycles end
}

// Equal is like the function [Equal].
func (c *Comparer) Equal(a, b *Node) bool { return c.decide(func() bool { return c.equal(a, b) }) }

// EqualChecks reports whether two fragments, either of which may be nil, are written alike.
func (c *Comparer) EqualChecks(a, b *Fragment) bool {
	return c.decide(func() bool { return c.equalChecks(a, b) })
}

// decide runs a comparison, and forgets what it assumed if it fails.
func (c *Comparer) decide(equal func() bool) bool {
	if c.known == nil {
		c.known = map[[2]any]bool{}
	}
	c.assumed = c.assumed[:0]
	if equal() {
		return true
	}
	for _, pair := range c.assumed {
		if c.known[pair] {
			delete(c.known, pair)
		}
	}
	return false
}

func (c *Comparer) equal(a, b *Node) bool { return remember(c, a, b, c.alike) }

func (c *Comparer) equalChecks(a, b *Fragment) bool {
	return remember(c, a, b, func(a, b *Fragment) bool {
		return a.Text == b.Text && slices.EqualFunc(a.Inner, b.Inner, c.equalChecks)
	})
}

func remember[T Node | Fragment](c *Comparer, a, b *T, alike func(a, b *T) bool) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	pair := [2]any{a, b}
	if _, ok := c.known[pair]; !ok {
		c.known[pair], c.assumed = true, append(c.assumed, pair)
		c.known[pair] = alike(a, b)
	}
	return c.known[pair]
}

func (c *Comparer) alike(a, b *Node) bool {
	return a.Kind == b.Kind && a.Kinds == b.Kinds && a.Base64 == b.Base64 && a.Closed == b.Closed && a.Exclusive == b.Exclusive &&
		slices.Equal(a.Values, b.Values) && slices.Equal(a.Rules, b.Rules) &&
		a.Width == b.Width && a.Format == b.Format && c.equalChecks(a.Check, b.Check) &&
		slices.EqualFunc(a.Patterns, b.Patterns, func(p, q *Pattern) bool { return p.Source == q.Source && c.equal(p.Node, q.Node) }) &&
		slices.EqualFunc(a.Choices, b.Choices, Choice.Equal) &&
		c.equal(a.Elem, b.Elem) && c.equal(a.Keys, b.Keys) &&
		slices.EqualFunc(a.Variants, b.Variants, c.equal) &&
		slices.EqualFunc(sortedProps(a), sortedProps(b), func(p, q *Prop) bool {
			return p.Name == q.Name && p.Required == q.Required && p.Default == q.Default && p.Written == q.Written &&
				p.NullIsAbsent == q.NullIsAbsent && c.equal(p.Node, q.Node)
		})
}

// Equal reports whether two choices are the same.
func (c Choice) Equal(other Choice) bool {
	return c.Exclusive == other.Exclusive && slices.EqualFunc(c.Sets, other.Sets, slices.Equal)
}

func sortedProps(n *Node) []*Prop {
	return slices.SortedFunc(slices.Values(n.Props), func(p, q *Prop) int { return strings.Compare(p.Name, q.Name) })
}

// Tag returns the one value that a required member must have, or "".
func (p *Prop) Tag() string {
	if p.Required && len(p.Node.Values) == 1 {
		return p.Node.Values[0]
	}
	return ""
}

// Signature says how a variant is recognised on the wire: its JSON kind, its
// constant members and its other required ones.
func Signature(n *Node) string {
	switch n.Kind {
	case Object:
		var parts []string
		for _, p := range sortedProps(n) {
			if p.Required {
				parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%q=%s", p.Name, p.Tag()), "="))
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	case Array:
		return "[]"
	default:
		return n.Kinds.String()
	}
}

// likeness scores how surely two variants, from different revisions of one
// union, are the same thing on the wire. It is 0 if they cannot be.
func likeness(a, b *Node) int {
	if a.Kinds != b.Kinds {
		return 0
	}
	var tags, shared int
	for _, p := range a.Props {
		q := b.Prop(p.Name)
		if q == nil {
			continue
		}
		shared++
		if len(p.Node.Values) == 1 && len(q.Node.Values) == 1 {
			if p.Node.Values[0] != q.Node.Values[0] {
				return 0
			}
			tags++
		}
	}
	score := 0
	for _, evidence := range []bool{a.Name != "" && a.Name == b.Name, Signature(a) == Signature(b), tags > 0 && requiresSubset(a, b)} {
		score *= 2
		if evidence {
			score++
		}
	}
	if score == 0 {
		return 0
	}
	return score<<20 + shared
}

// requiresSubset reports whether one object requires all that the other does.
func requiresSubset(a, b *Node) bool {
	covers := func(a, b *Node) bool {
		return !slices.ContainsFunc(b.Props, func(p *Prop) bool {
			q := a.Prop(p.Name)
			return p.Required && (q == nil || !q.Required)
		})
	}
	return covers(a, b) || covers(b, a)
}

// Match pairs the variants of one revision with those of another, surest pair
// first. The result gives, for each of from, its index in to, or -1.
func Match(from, to []*Node) []int {
	type pair struct{ i, j, score int }
	var pairs []pair
	for i, a := range from {
		for j, b := range to {
			if score := likeness(a, b); score > 0 {
				pairs = append(pairs, pair{i, j, score})
			}
		}
	}
	slices.SortStableFunc(pairs, func(p, q pair) int { return q.score - p.score })
	match := slices.Repeat([]int{-1}, len(from))
	taken := make([]bool, len(to))
	for _, p := range pairs {
		if match[p.i] < 0 && !taken[p.j] {
			match[p.i], taken[p.j] = p.j, true
		}
	}
	return match
}

// overlap reports whether one value might fit two of the variants.
func overlap(variants []*Node) bool {
	if len(variants) == 0 || slices.ContainsFunc(variants[0].Props, func(p *Prop) bool { return tagsDiffer(variants, p.Name) }) {
		return false
	}
	for i, a := range variants {
		if slices.ContainsFunc(variants[:i], func(b *Node) bool { return !disjoint(a, b) }) {
			return true
		}
	}
	return false
}

// tagsDiffer reports whether one member tells all the variants apart, which
// spares comparing each pair.
func tagsDiffer(variants []*Node, member string) bool {
	seen := map[string]bool{"": true}
	for _, v := range variants {
		p := v.Prop(member)
		if p == nil || seen[p.Tag()] {
			return false
		}
		seen[p.Tag()] = true
	}
	return true
}

func disjoint(a, b *Node) bool {
	excludes := func(a, b *Node) bool {
		return slices.ContainsFunc(a.Props, func(p *Prop) bool {
			q := b.Prop(p.Name)
			if q == nil {
				return p.Required && b.Closed && len(b.Patterns) == 0
			}
			return p.Required && distinctValues(p.Node, q.Node)
		})
	}
	return distinctValues(a, b) || a.Kind == Object && b.Kind == Object && (excludes(a, b) || excludes(b, a))
}

func distinctValues(a, b *Node) bool {
	return a.Kinds&b.Kinds == 0 || len(a.Values) > 0 && len(b.Values) > 0 && len(intersect(a.Values, b.Values)) == 0
}

// intersect returns the values of a that are in b, in order.
func intersect(a, b []string) []string {
	inB := make(map[string]bool, len(b))
	for _, v := range b {
		inB[v] = true
	}
	return slices.DeleteFunc(slices.Clone(a), func(v string) bool { return !inB[v] })
}
