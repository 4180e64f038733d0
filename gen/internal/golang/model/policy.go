package model

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Policy is the decisions that a schema cannot make: the content of
// schemas/policy.json, which docs/spec-bump.md describes.
//
// A position is Type.member, with the Go name of the type and the JSON name of
// the member; [] steps into an array's items and {} into a map's values. In a
// pattern, * stands for any text, and the longest pattern that matches wins.
type Policy struct {
	Format   int            `json:"format"`
	Protocol shape.Protocol `json:"protocol"`
	// Wire maps a definition that is a string or a number to its type in package wire.
	Wire map[string]string `json:"wire"`
	// Names names the type at a position where the schema gives it none. In a
	// merged package, an entry without a * also overrides the schema.
	Names map[string]string `json:"names"`
	// Ordered lists the maps that keep their order.
	Ordered []string `json:"ordered"`
	// FreeForm lists the structs whose members are all the sender's own, so that none is unknown.
	FreeForm []string `json:"freeForm"`
	// Lists lists the members that are one value or an array of them.
	Lists []string `json:"lists"`
	// Descriptive lists the optional members that only describe a value, so that lenient decoding may set a malformed one aside.
	Descriptive []string `json:"descriptive"`
	// Setters lists the members that get a method which returns a copy with that member set.
	Setters []string `json:"setters"`
	Merge   Merge    `json:"merge"`
}

// Merge is the part of a Policy that only merged packages follow.
type Merge struct {
	// Omit lists the definitions to leave out, unless a message uses them.
	Omit []string `json:"omit"`
	// Raw and Unions list the positions that take that kind whatever a revision says.
	Raw    []string `json:"raw"`
	Unions []string `json:"unions"`
	// Refuse lists the members that must not be dropped for a revision that lacks them.
	Refuse []string `json:"refuse"`
	// Everywhere lists the optional members that are read and written in the revisions that lack them too.
	Everywhere []string `json:"everywhere"`
	// Demand lists the members that only some revisions require, and that have no default.
	Demand []string `json:"demand"`
	// Defaults gives the value written for such a member when it is unset.
	Defaults map[string]wire.Raw `json:"defaults"`
	// Values lists the fields that stay plain values though some revision does not require them.
	Values []string `json:"values"`
	// Splits gives a member a second field from some revision on.
	Splits map[string]Split `json:"splits"`
}

// Split is a second field for a member whose type changed.
type Split struct {
	From string `json:"from"`
	Name string `json:"name"`
}

// Inherit adds the entries of base that p does not have.
func (p *Policy) Inherit(base Policy) {
	if reflect.ValueOf(p.Protocol).IsZero() {
		p.Protocol = base.Protocol
	}
	if p.Protocol.SharedResults == nil {
		p.Protocol.SharedResults = base.Protocol.SharedResults
	}
	p.Wire, p.Names = over(p.Wire, base.Wire), over(p.Names, base.Names)
	p.Ordered = append(p.Ordered, base.Ordered...)
	p.FreeForm = append(p.FreeForm, base.FreeForm...)
	p.Lists = append(p.Lists, base.Lists...)
	p.Descriptive, p.Setters = append(p.Descriptive, base.Descriptive...), append(p.Setters, base.Setters...)
	m, b := &p.Merge, base.Merge
	m.Everywhere = append(m.Everywhere, b.Everywhere...)
	m.Omit, m.Raw, m.Unions = append(m.Omit, b.Omit...), append(m.Raw, b.Raw...), append(m.Unions, b.Unions...)
	m.Refuse, m.Demand, m.Values = append(m.Refuse, b.Refuse...), append(m.Demand, b.Demand...), append(m.Values, b.Values...)
	m.Defaults, m.Splits = over(m.Defaults, b.Defaults), over(m.Splits, b.Splits)
}

func over[V any](own, base map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	maps.Copy(all, own)
	return all
}

// Decision is a pattern in one of the lists of a Merge.
type Decision struct{ List, Pattern string }

// Unmatched returns the decisions that name no member of the package.
func (m Merge) Unmatched(p *Package) (found []Decision) {
	var positions []string
	for _, t := range p.Types {
		for _, f := range t.Fields {
			positions = append(positions, f.position, t.Name+"."+f.Member)
		}
	}
	for list, patterns := range map[string][]string{
		"refuse": m.Refuse, "demand": m.Demand, "values": m.Values, "everywhere": m.Everywhere,
		"defaults": slices.Collect(maps.Keys(m.Defaults)), "splits": slices.Collect(maps.Keys(m.Splits)),
	} {
		for _, pattern := range patterns {
			if !slices.ContainsFunc(positions, func(position string) bool { return matches(pattern, position) }) {
				found = append(found, Decision{list, pattern})
			}
		}
	}
	slices.SortFunc(found, func(a, b Decision) int { return strings.Compare(a.List+a.Pattern, b.List+b.Pattern) })
	return slices.Compact(found)
}

// matches reports whether text fits a pattern in which * stands for any text.
func matches(pattern, text string) bool {
	head, tail, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	rest, ok := strings.CutPrefix(text, head)
	if !strings.Contains(tail, "*") {
		return ok && strings.HasSuffix(rest, tail)
	}
	for i := 0; ok && i <= len(rest); i++ {
		if matches(tail, rest[i:]) {
			return true
		}
	}
	return false
}

func listed(patterns []string, text string) bool {
	for _, pattern := range patterns {
		if matches(pattern, text) {
			return true
		}
	}
	return false
}

// lookup returns the value under the longest pattern that text fits.
func lookup[V any](table map[string]V, text string) (value V, found bool) {
	if value, found = table[text]; found {
		return value, true
	}
	best := ""
	for pattern, v := range table {
		if (len(pattern) > len(best) || len(pattern) == len(best) && pattern < best) && matches(pattern, text) {
			best, value, found = pattern, v, true
		}
	}
	return value, found
}
