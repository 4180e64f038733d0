package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var (
	null     = &shape.Node{Kind: shape.Raw, Kinds: wire.KindNull}
	anything = &shape.Node{Kind: shape.Raw, Kinds: wire.KindAny}
)

// compare reports how two shapes differ, and visits what is inside them.
func (d *differ) compare(at place, from, to *shape.Node) {
	old, current := variants(from), variants(to)
	changed := func(rule *Rule) { d.report(rule, at, "was %s, is now %s", d.describeKind(from), d.describeKind(to)) }
	switch {
	case from.IsAny() && to.IsAny(), len(old)+len(current) == 0:
	case from.IsAny(), len(current) == 0:
		changed(typeNarrowed)
	case to.IsAny(), len(old) == 0:
		changed(typeWidened)
	case from.Kinds&to.Kinds == 0:
		changed(typeChanged)
	case len(old) > 1 || len(current) > 1:
		d.compareVariants(at, d.mergeEnums(old), d.mergeEnums(current))
		d.compareUnions(at, asUnion(from), asUnion(to))
	case from.Kinds != to.Kinds: // one is raw JSON of several types
		if from.Kinds&^to.Kinds != 0 || to.Kind != shape.Raw {
			changed(typeNarrowed)
		}
		if to.Kinds&^from.Kinds != 0 || from.Kind != shape.Raw {
			changed(typeWidened)
		}
		d.compareChecks(at, from.Check, to.Check)
	case d.prover != nil && (from.Kind == shape.Raw) != (to.Kind == shape.Raw):
		changed(constraintChanged)
	default:
		if from.Kind == shape.Integer && to.Kind == shape.Number {
			changed(typeWidened)
		} else if from.Kind == shape.Number && to.Kind == shape.Integer {
			changed(typeNarrowed)
		}
		d.compareConstraints(at, from, to)
		if from.Kinds == wire.KindObject {
			d.compareMembers(at, from, to)
		} else {
			d.compareItems(at, from, to)
		}
		if (from.Elem != nil || to.Elem != nil) && !from.Closed && !to.Closed {
			step := "{}"
			if from.Kinds == wire.KindArray {
				step = "[]"
			}
			d.visit(at.step(step), cmp.Or(from.Elem, anything), cmp.Or(to.Elem, anything))
		}
	}
}

// variants returns the shapes that a value may have, null among them.
func variants(n *shape.Node) []*shape.Node {
	switch n.Kind {
	case shape.Never:
		return nil
	case shape.Nullable:
		return append(slices.Clone(n.Elem.Alternatives()), null)
	}
	return n.Alternatives()
}

// asUnion returns the union that n is, apart from null, or else an empty node.
func asUnion(n *shape.Node) *shape.Node {
	if n.Kind == shape.Nullable {
		n = n.Elem
	}
	if n.Kind != shape.Union {
		return new(shape.Node)
	}
	return n
}

// compareUnions compares what two unions demand beyond their variants.
func (d *differ) compareUnions(at place, from, to *shape.Node) {
	d.compareChecks(at, from.Check, to.Check)
	d.compareFlag(at, `"only one variant may fit"`, from.Exclusive, to.Exclusive)
	// A wider variant can make a value fit twice, and a narrower one only once.
	if from.Exclusive && to.Exclusive && d.prover != nil && !d.sameVariants(from.Variants, to.Variants) {
		d.report(constraintChanged, at, "only one variant may fit, and variants that may overlap have changed")
	}
}

func (d *differ) compareVariants(at place, from, to []*shape.Node) {
	taken := make([]bool, len(to))
	for i, j := range d.match(from, to) {
		if j < 0 {
			if !d.stillTaken(from[i], to) {
				d.report(variantRemoved, at, "variant removed: %s", d.describeVariant(from[i]))
			}
			continue
		}
		taken[j] = true
		step := ""
		if to[j].Kind == shape.Object && len(to) > 1 {
			step = "(" + cmp.Or(to[j].Name, to[j].Hint, tags(to[j]), "object") + ")"
		}
		d.visit(at.step(step), from[i], to[j])
	}
	for j, v := range to {
		if !taken[j] && !d.alreadyTaken(from, v) {
			d.report(variantAdded, at, "variant added: %s", d.describeVariant(v))
		}
	}
}

// match gives, for each variant in from, its index in to, or -1.
func (d *differ) match(from, to []*shape.Node) []int {
	match := slices.Repeat([]int{-1}, len(from))
	taken := make([]bool, len(to))
	// Most variants are as they were, and need not be weighed against all the others.
	unchanged := map[string][]int{}
	for j, v := range to {
		key := v.Name + shape.Signature(v)
		unchanged[key] = append(unchanged[key], j)
	}
	for i, v := range from {
		for _, j := range unchanged[v.Name+shape.Signature(v)] {
			if d.steps++; d.steps <= maxSteps && !taken[j] && (v.Name != "" || shape.Equal(v, to[j])) {
				match[i], taken[j] = j, true
				break
			}
		}
	}
	for _, pairUp := range []func(from, to []*shape.Node) []int{shape.Match, matchSurvivors} {
		is, old := remaining(from, func(i int) bool { return match[i] < 0 })
		js, current := remaining(to, func(j int) bool { return !taken[j] })
		if d.steps += len(old) * len(current); d.steps > maxSteps {
			break
		}
		for i, j := range pairUp(old, current) {
			if j >= 0 {
				match[is[i]], taken[js[j]] = js[j], true
			}
		}
	}
	return match
}

func remaining(all []*shape.Node, keep func(int) bool) (indexes []int, nodes []*shape.Node) {
	for i, n := range all {
		if keep(i) {
			indexes, nodes = append(indexes, i), append(nodes, n)
		}
	}
	return indexes, nodes
}

// matchSurvivors pairs objects that changed in what they require, but kept
// their tags and some other member, or that are the only ones left.
func matchSurvivors(from, to []*shape.Node) []int {
	match := slices.Repeat([]int{-1}, len(from))
	taken := make([]bool, len(to))
	for i, a := range from {
		for j, b := range to {
			shared := slices.ContainsFunc(a.Props, func(p *shape.Prop) bool { return b.Prop(p.Name) != nil })
			if !taken[j] && shared && tags(a) == tags(b) && (tags(a) != "" || len(from) == 1 && len(to) == 1) {
				match[i], taken[j] = j, true
				break
			}
		}
	}
	return match
}

// compareItems compares the places of a tuple, if either shape is one.
func (d *differ) compareItems(at place, from, to *shape.Node) {
	item := func(n *shape.Node, i int) *shape.Node {
		if i < len(n.Props) {
			return n.Props[i].Node
		}
		return cmp.Or(n.Elem, anything)
	}
	for i := range max(len(from.Props), len(to.Props)) {
		d.visit(at.step("["+strconv.Itoa(i)+"]"), item(from, i), item(to, i))
	}
}

func (d *differ) compareMembers(at place, from, to *shape.Node) {
	d.steps += len(from.Props) + len(to.Props)
	old := map[string]*shape.Prop{}
	for _, p := range from.Props {
		old[p.Name] = p
	}
	for _, p := range to.Props {
		if q := old[p.Name]; q != nil {
			d.compareMember(at.step("."+p.Name), q, p)
		} else {
			d.addMember(at.step("."+p.Name), from, p)
		}
		delete(old, p.Name)
	}
	for _, p := range from.Props {
		if old[p.Name] != nil {
			d.removeMember(at.step("."+p.Name), p, to)
		}
	}
}

func (d *differ) removeMember(at place, p *shape.Prop, object *shape.Node) {
	now := d.undeclared(object, p.Name)
	switch {
	case p.Node.Kind == shape.Never && !p.Required:
		d.compareFlag(at, `"must be absent"`, true, object.Closed && now == nil)
		return
	case p.Required && (object.Closed || d.prover != nil):
		d.report(sentMemberRemoved, at, "required member removed")
	case p.Required:
		d.report(requiredMemberRemoved, at, "required member removed")
	default:
		d.report(optionalMemberRemoved, at, "optional member removed")
	}
	if now != nil {
		d.visit(at, p.Node, now)
	}
}

func (d *differ) addMember(at place, object *shape.Node, p *shape.Prop) {
	before := d.undeclared(object, p.Name)
	closed := object.Closed && before == nil
	if p.Node.Kind == shape.Never && !p.Required {
		d.compareFlag(at, `"must be absent"`, closed, true)
		return
	}
	if closed {
		d.report(closedMemberAdded, at, "member added to a closed object: %s", d.describe(p.Node))
	} else if before != nil {
		d.visit(at, before, p.Node)
	}
	switch {
	case p.Required:
		d.report(requiredMemberAdded, at, "required member added: %s", d.describe(p.Node))
	case closed:
	case p.Written:
		d.report(optionalMemberAdded, at, "member added: %s, which is always sent, and read as %s when absent", d.describe(p.Node), p.Default)
	default:
		d.report(optionalMemberAdded, at, "optional member added: %s", d.describe(p.Node))
	}
}

func (d *differ) compareMember(at place, from, to *shape.Prop) {
	if to.Required && !from.Required {
		d.report(memberMadeRequired, at, "member is now required")
	} else if from.Required && !to.Required {
		d.report(memberMadeOptional, at, "member is now optional")
	}
	if from.Default != to.Default && d.prover == nil { // those of a tool are among its annotations
		d.report(defaultChanged, at, "default was %s, is now %s", cmp.Or(from.Default, "unset"), cmp.Or(to.Default, "unset"))
	}
	d.visit(at, from.Node, to.Node)
}

func (d *differ) compareValues(at place, from, to []string) {
	switch {
	case len(from) == 0 && len(to) > 0:
		d.report(typeNarrowed, at, "is now limited to %s", list(to))
	case len(from) > 0 && len(to) == 0:
		d.report(typeWidened, at, "is no longer limited to %s", list(from))
	default:
		for _, value := range subtract(to, from) {
			d.report(valueAdded, at, "value added: %s", value)
		}
		for _, value := range subtract(from, to) {
			d.report(valueRemoved, at, "value removed: %s", value)
		}
	}
}

func subtract(a, b []string) []string {
	inB := make(map[string]bool, len(b))
	for _, s := range b {
		inB[s] = true
	}
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return inB[s] })
}

// tags spells the constant members by which an object is recognised.
func tags(n *shape.Node) string {
	var all []string
	for _, p := range n.Props {
		if p.Tag() != "" {
			all = append(all, p.Name+"="+p.Tag())
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}
