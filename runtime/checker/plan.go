package checker

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpgen/mcpgen/internal/schemadoc"
)

// maxChain bounds how deeply subschemas for one and the same value may nest.
// With maxDepth it bounds the stack.
const maxChain = 200

// A plan is what the compiler knows of a node beyond what a check needs.
type plan struct {
	source  *schemadoc.Node
	routing bool
	chain   int // how deeply its subschemas for the same value nest; zero until it is routed
	tags    map[string][]string
}

// sameValue returns the subschemas that apply to the value to which n applies.
func (n *node) sameValue() []*node {
	all := slices.Clone(n.allOf)
	for _, u := range n.unions {
		all = append(all, u.variants...)
	}
	if c := n.condition; c != nil {
		all = append(all, c.test, c.then, c.otherwise)
	}
	if n.object != nil {
		for _, d := range n.object.dependents {
			all = append(all, d.schema)
		}
	}
	return append(all, n.not)
}

// route fills n.as, after doing so for the subschemas on which that depends. It
// returns the length of the longest chain of those.
func (c *compiler) route(n *node, depth int) int {
	p := c.plans[n]
	switch {
	case p == nil || c.err != nil:
		return 0
	case p.routing:
		c.fail(p.source, &Error{
			Expected: "references that lead into a member or an item", Found: "a loop",
			cause: "the references here form a loop that reads no member or item, so a check would never end",
		})
		return 0
	case depth+p.chain > maxChain:
		c.fail(p.source, &Error{Expected: fmt.Sprintf("at most %d nested subschemas for one value", maxChain), Found: "more", kind: ErrLimit})
		return 0
	case p.chain > 0:
		return p.chain
	}
	p.routing = true
	longest := 0
	for _, part := range n.sameValue() {
		longest = max(longest, c.route(part, depth+1))
	}
	p.routing, p.chain = false, longest+1
	for k := kindObject; k < kindCount; k++ {
		n.as[k] = n.routeKind(k)
	}
	return p.chain
}

func (n *node) routeKind(k kind) *node {
	if !n.types.has(k) || slices.ContainsFunc(n.values, func(set *valueSet) bool { return !set.kinds.has(k) }) {
		return nil
	}
	// parts are the subschemas that a value must meet, and open says that more is left to decide.
	var parts []*node
	open := n.condition != nil || n.not != nil && n.not.as[k] != nil
	for _, part := range n.allOf {
		parts = append(parts, part.as[k])
	}
	for _, u := range n.unions {
		u.candidates[k] = slices.DeleteFunc(slices.Clone(u.variants), func(variant *node) bool { return variant.as[k] == nil })
		switch candidates := u.candidates[k]; len(candidates) {
		case 0:
			return nil
		case 1:
			parts = append(parts, candidates[0].as[k])
		default:
			open = true
		}
	}
	if slices.Contains(parts, nil) {
		return nil
	}
	parts = slices.DeleteFunc(parts, func(part *node) bool { return part == anything })
	if k <= kindArray {
		open = open || len(n.values) > 0 || n.unevaluated[k] != nil || k == kindObject && n.object != nil && len(n.object.dependents) > 0
	}
	switch {
	case open || len(parts) > 1 || len(parts) == 1 && n.hasRules(k):
		n.combined |= 1 << k
		return n
	case n.hasRules(k):
		return n
	case len(parts) == 1:
		return parts[0]
	}
	return anything
}

// hasRules reports whether n itself has any rule for a kind, apart from its type.
func (n *node) hasRules(k kind) bool {
	return len(n.values) > 0 && k != kindNull ||
		k == kindObject && n.object != nil || k == kindArray && n.array != nil ||
		k == kindString && n.text != nil || k == kindNumber && n.number != nil
}

// discriminate lets the unions of n find their variant by a string.
func (c *compiler) discriminate(n *node) {
	for _, u := range n.unions {
		u.byString = newDispatch(u.candidates[kindString], listedStrings)
		if len(u.candidates[kindObject]) > 1 {
			u.tag = c.bestTag(u.candidates[kindObject])
			u.byTag = newDispatch(u.candidates[kindObject], func(variant *node) []string { return c.tags(variant)[u.tag] })
		}
	}
	if n.isBareUnion() && n.unions[0].byTag != nil && len(n.unions[0].byTag.open) == 0 {
		n.onlyUnion = n.unions[0]
	}
}

// isBareUnion reports whether n is nothing but one union, apart from its type.
func (n *node) isBareUnion() bool {
	return len(n.unions) == 1 && len(n.allOf)+len(n.values) == 0 && n.not == nil && n.condition == nil &&
		n.object == nil && n.array == nil && n.text == nil && n.number == nil && n.unevaluated == [len(n.unevaluated)]*node{}
}

// listedStrings returns the only strings that n may take, or nil if it has no list.
func listedStrings(n *node) []string {
	if n = n.as[kindString]; n == nil || len(n.values) == 0 {
		return nil
	}
	return n.values[0].strings.keys
}

// newDispatch returns nil unless two variants have a list. It leaves out long
// lists, which many unions may share, so that its size follows the schema's.
func newDispatch(variants []*node, listOf func(*node) []string) *dispatch {
	d := new(dispatch)
	var keys keyList
	for _, variant := range variants {
		list := listOf(variant)
		if list == nil || len(list) > maxTagValues {
			d.open = append(d.open, variant)
			continue
		}
		for _, s := range list {
			position, added := keys.add(s)
			if added {
				d.listing = append(d.listing, nil)
			}
			d.listing[position] = append(d.listing[position], variant)
		}
	}
	if len(variants)-len(d.open) < 2 {
		return nil
	}
	d.strings = newTable(keys.keys)
	return d
}

const (
	maxTags      = 8
	maxTagValues = 64
)

// bestTag returns the member that tells the most variants apart.
func (c *compiler) bestTag(variants []*node) (best string) {
	scores := map[string]int{}
	seen := map[[2]string]bool{}
	for _, variant := range variants {
		for name, values := range c.tags(variant) {
			if scores[name]++; !seen[[2]string{name, values[0]}] {
				seen[[2]string{name, values[0]}] = true
				scores[name]++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(scores)) {
		if scores[name] > scores[best] {
			best = name
		}
	}
	return best
}

// tags returns some members for which n lists the strings that they may be.
func (c *compiler) tags(n *node) map[string][]string {
	p := c.plans[n]
	if p == nil {
		return nil
	}
	if p.tags != nil {
		return p.tags
	}
	p.tags = map[string][]string{}
	add := func(name string, values []string) {
		known := p.tags[name]
		if len(values) > 0 && len(values) <= maxTagValues && (known == nil && len(p.tags) < maxTags || len(values) < len(known)) {
			p.tags[name] = values
		}
	}
	if n.object != nil {
		for position, rule := range n.object.members {
			if rule.schema != nil {
				add(n.object.names.keys[position], listedStrings(rule.schema))
			}
		}
	}
	for _, part := range n.allOf {
		for _, name := range slices.Sorted(maps.Keys(c.tags(part))) {
			add(name, c.tags(part)[name])
		}
	}
	for _, u := range n.unions {
		if variants := u.candidates[kindObject]; len(variants) > 0 {
			for _, name := range slices.Sorted(maps.Keys(c.tags(variants[0]))) {
				add(name, c.sharedTag(variants, name))
			}
		}
	}
	return p.tags
}

// sharedTag returns the values of a tag in all variants, or nil if one lacks it.
func (c *compiler) sharedTag(variants []*node, name string) []string {
	var all keyList
	for _, variant := range variants {
		values := c.tags(variant)[name]
		if values == nil || len(all.keys) > maxTagValues {
			return nil
		}
		for _, v := range values {
			all.add(v)
		}
	}
	return all.keys
}
