package diff

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A prover holds what the comparison of two schemas of a tool knows. There only
// values count, whereas a protocol's variants are also types in programs.
type prover struct {
	roots    [2]*shape.Node
	verdicts map[[2]*shape.Node]role
	comparer shape.Comparer
}

func newToolDiffer(p *prover) *differ {
	d := newDiffer()
	d.prover = p
	return d
}

// broken returns whom the change from one shape to another would break, and reports nothing.
func (d *differ) broken(from, to *shape.Node) role {
	key := [2]*shape.Node{from, to}
	if verdict, ok := d.prover.verdicts[key]; ok {
		return verdict
	}
	if d.steps++; d.steps > maxSteps || from.Kinds&to.Kinds == 0 {
		return both
	}
	if d.prover.comparer.Equal(from, to) {
		return nobody
	}
	d.prover.verdicts[key] = both // A proof may not rest on itself.
	trial := newToolDiffer(d.prover)
	trial.steps = d.steps
	trial.visit(trial.root("", "", 0), from, to)
	trial.drain()
	verdict := nobody
	for _, f := range trial.findings {
		verdict |= f.rule.breaks
	}
	d.steps, d.prover.verdicts[key] = trial.steps, verdict
	return verdict
}

// stillTaken reports whether one of the new variants takes every value of an old one.
func (d *differ) stillTaken(old *shape.Node, current []*shape.Node) bool {
	return d.prover != nil && slices.ContainsFunc(current, func(v *shape.Node) bool { return d.broken(old, v)&senders == 0 })
}

// alreadyTaken reports whether one of the old variants took every value of a new one.
func (d *differ) alreadyTaken(old []*shape.Node, current *shape.Node) bool {
	return d.prover != nil && slices.ContainsFunc(old, func(v *shape.Node) bool { return d.broken(v, current)&receivers == 0 })
}

// sameVariants reports whether two lists of variants pair up, with the same values in each pair.
func (d *differ) sameVariants(from, to []*shape.Node) bool {
	left := slices.Clone(to)
	for _, old := range from {
		i := slices.IndexFunc(left, func(v *shape.Node) bool { return d.broken(old, v) == nobody })
		if i < 0 {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return len(left) == 0
}

// mergeEnums makes one variant of the enums of one type that package shape has
// kept apart because they have rules.
func (d *differ) mergeEnums(variants []*shape.Node) (merged []*shape.Node) {
	enums := map[shape.Kind]*shape.Node{}
	for _, v := range variants {
		if d.prover == nil || v.Kind == shape.Raw || v.Check != nil || v.Format != "" || len(v.Rules) == 0 || len(meeting(v.Values, v)) == 0 {
			merged = append(merged, v)
			continue
		}
		if enums[v.Kind] == nil {
			enums[v.Kind] = &shape.Node{Kind: v.Kind, Kinds: v.Kinds}
			merged = append(merged, enums[v.Kind])
		}
		enums[v.Kind].Values = append(enums[v.Kind].Values, meeting(v.Values, v)...)
	}
	return merged
}

// isFreeForm reports whether n is an inner object of a tool that declares no member.
// Any member may be sent there, whereas elsewhere only declared ones are.
func (d *differ) isFreeForm(n *shape.Node) bool {
	return d.prover != nil && !n.HasParts() && !n.Closed && !slices.Contains(d.prover.roots[:], n)
}

// undeclared returns the shape that an object gives a member which it does not
// declare, or nil if it does not provide for one.
func (d *differ) undeclared(object *shape.Node, name string) *shape.Node {
	for _, p := range object.Patterns {
		d.steps += 10
		if matched, _ := regexp.MatchString(p.InGo, name); matched { // package shape has compiled it
			return p.Node
		}
	}
	if object.Elem == nil && d.isFreeForm(object) {
		return anything
	}
	return object.Elem
}

// meeting returns the values of an enum that meet the rules of n.
func meeting(values []string, n *shape.Node) []string {
	if len(values) == 0 {
		return nil // and no pattern is compiled
	}
	values = slices.Clone(values)
	for _, r := range n.Rules {
		meets := valueTest(r)
		values = slices.DeleteFunc(values, func(value string) bool { return !meets(value) })
	}
	return values
}

// valueTest returns the test of a rule about strings or numbers, for a JSON text of that type.
func valueTest(r shape.Rule) func(value string) bool {
	switch r.Keyword {
	case "pattern":
		pattern := regexp.MustCompile(r.Arg)
		return func(value string) bool { return pattern.MatchString(jsondoc.Unquote(value)) }
	case "multipleOf":
		return func(value string) bool { return new(big.Rat).Quo(number(shape.Rule{Arg: value}), number(r)).IsInt() }
	}
	return func(value string) bool {
		if text, ok := wire.MustRaw(value).Text(); ok {
			value = strconv.Itoa(utf8.RuneCountInString(text))
		}
		return strictness(kindOf(r), shape.Rule{Arg: value}, r) >= 0
	}
}
