package diff

import (
	"cmp"
	"math/big"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var anyName = &shape.Node{Kind: shape.String, Kinds: wire.KindString}

func (d *differ) compareConstraints(at place, from, to *shape.Node) {
	d.compareFlag(at, `"base64"`, from.Base64, to.Base64)
	d.compareFlag(at, `"no other members"`, from.Closed, to.Closed)
	if from.Keys != nil || to.Keys != nil {
		d.visit(at.step("{name}"), cmp.Or(from.Keys, anyName), cmp.Or(to.Keys, anyName))
	}
	d.compareChecks(at, from.Check, to.Check)
	d.comparePatterns(at, from.Patterns, to.Patterns)
	unharmed := d.compareEnums(at, from, to)
	old, current := constraints(from), constraints(to)
	for _, kind := range unionOfKeys(old, current) {
		was, is := old[kind], current[kind]
		broken := judge(kind, was, is)
		if kind != "format" && kind != "choice" {
			broken &^= unharmed
		}
		switch rule := map[role]*Rule{senders: constraintTightened, receivers: constraintLoosened, both: constraintChanged}[broken]; {
		case rule == nil:
		case was == nil:
			d.report(rule, at, "constraint added: %s", spell(is))
		case is == nil:
			d.report(rule, at, "constraint removed: %s", spell(was))
		default:
			d.report(rule, at, "constraint was %s, is now %s", spell(was), spell(is))
		}
	}
}

// compareEnums compares the values that two shapes list. It returns those whom a
// change of the shapes' rules cannot harm, because the lists settle it.
func (d *differ) compareEnums(at place, from, to *shape.Node) (unharmed role) {
	var old, current []string
	if from.Kind != shape.Raw && to.Kind != shape.Raw {
		old, current = meeting(from.Values, from), meeting(to.Values, to)
	}
	if len(old) > 0 && len(current) > 0 {
		d.compareValues(at, old, current)
		return both
	}
	d.compareValues(at, from.Values, to.Values)
	if len(old) > 0 && len(meeting(old, to)) == len(old) {
		unharmed |= senders
	}
	if len(current) > 0 && len(meeting(current, from)) == len(current) {
		unharmed |= receivers
	}
	return unharmed
}

// compareChecks compares the rules that no shape expresses, by how they are written.
func (d *differ) compareChecks(at place, from, to *shape.Fragment) {
	switch {
	case new(shape.Comparer).EqualChecks(from, to):
	case from == nil:
		d.report(constraintTightened, at, "constraint added: %s", to)
	case to == nil:
		d.report(constraintLoosened, at, "constraint removed: %s", from)
	default:
		d.report(constraintChanged, at, "constraint was %s, is now %s", from, to)
	}
}

func (d *differ) comparePatterns(at place, from, to []*shape.Pattern) {
	find := func(patterns []*shape.Pattern, p *shape.Pattern) int {
		return slices.IndexFunc(patterns, func(q *shape.Pattern) bool { return q.Source == p.Source })
	}
	for _, p := range from {
		if i := find(to, p); i >= 0 {
			d.visit(at.step("{"+p.Source+"}"), p.Node, to[i].Node)
		} else {
			d.report(constraintChanged, at, "members that match %q are no longer set apart", p.Source)
		}
	}
	for _, p := range to {
		if find(from, p) < 0 {
			d.report(constraintChanged, at, "members that match %q are now set apart", p.Source)
		}
	}
}

func (d *differ) compareFlag(at place, name string, from, to bool) {
	if to && !from {
		d.report(constraintTightened, at, "constraint added: %s", name)
	} else if from && !to {
		d.report(constraintLoosened, at, "constraint removed: %s", name)
	}
}

// The kinds of constraint that bound a number or a count.
const (
	lowerBound = "min"
	upperBound = "max"
)

// kindOf returns the side that a rule bounds, or else its keyword.
func kindOf(r shape.Rule) string {
	if side := strings.ToLower(strings.TrimPrefix(r.Keyword, "exclusive"))[:3]; side == lowerBound || side == upperBound {
		return side
	}
	return r.Keyword
}

// constraints groups a shape's rules by what they limit. Of several bounds on
// one side only the strictest counts.
func constraints(n *shape.Node) map[string][]shape.Rule {
	groups := map[string][]shape.Rule{}
	for _, r := range n.Rules {
		kind := kindOf(r)
		if kind == lowerBound || kind == upperBound {
			if groups[kind] == nil || strictness(kind, r, groups[kind][0]) > 0 {
				groups[kind] = []shape.Rule{r}
			}
			continue
		}
		if kind == shape.MemberRule {
			r.Keyword = "must have"
		}
		groups[kind] = append(groups[kind], r)
	}
	if n.Format != "" {
		groups["format"] = []shape.Rule{{Keyword: "format", Arg: n.Format}}
	}
	for _, c := range n.Choices {
		r := shape.Rule{Keyword: "at least one of"}
		if c.Exclusive {
			r.Keyword = "exactly one of"
		}
		var sets []string
		for _, set := range c.Sets {
			sets = append(sets, strings.Join(slices.Sorted(slices.Values(set)), "+"))
		}
		slices.Sort(sets)
		r.Arg = strings.Join(sets, ", ")
		groups["choice"] = append(groups["choice"], r)
	}
	return groups
}

// strictness is positive if bound a lets fewer values through than b.
func strictness(side string, a, b shape.Rule) int {
	order := number(a).Cmp(number(b))
	if side == upperBound {
		order = -order
	}
	exclusive := func(r shape.Rule) int { return strings.Count(r.Keyword, "exclusive") }
	return cmp.Or(order, exclusive(a)-exclusive(b))
}

// number reads a rule's argument, which package shape has kept short.
func number(r shape.Rule) *big.Rat {
	n := new(big.Rat)
	n.SetString(r.Arg)
	return n
}

// judge returns whom a change between constraints of one kind may break.
func judge(kind string, from, to []shape.Rule) (broken role) {
	implies := func(a, b shape.Rule) bool {
		switch kind {
		case lowerBound, upperBound:
			return strictness(kind, a, b) >= 0
		case "multipleOf":
			return new(big.Rat).Quo(number(a), number(b)).IsInt()
		case "pattern":
			return a == b || simplified(a.Arg) == simplified(b.Arg)
		}
		return a == b
	}
	covers := func(these, those []shape.Rule) bool {
		return !slices.ContainsFunc(those, func(b shape.Rule) bool {
			return !slices.ContainsFunc(these, func(a shape.Rule) bool { return implies(a, b) })
		})
	}
	if !covers(from, to) {
		broken |= senders
	}
	if !covers(to, from) {
		broken |= receivers
	}
	return broken
}

// simplified returns one spelling for patterns such as `\d{1,}` and `[0-9]+`.
func simplified(pattern string) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return pattern
	}
	return parsed.Simplify().String()
}

func spell(rules []shape.Rule) string {
	var texts []string
	for _, r := range rules {
		texts = append(texts, strings.TrimSpace(r.Keyword+" "+r.Arg))
	}
	return strings.Join(texts, " and ")
}
