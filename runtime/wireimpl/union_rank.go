package wireimpl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/internal/variant"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// candidate is how well an object fits one variant.
type candidate struct {
	variant int

	matched       int // constant and enum members that agree
	contradicted  int // tags that do not
	unlisted      int // other enum members that do not, which leniency allows
	wrong         int // required members that are absent, forbidden ones that are present
	required      int
	requiredNulls int // required members that are null, and so have no content
	present       int // declared members
}

// The grades of a candidate, best first.
const (
	fits = iota
	fitsLeniently
	misshapen
	mistagged
)

func (c *candidate) grade() int {
	switch {
	case c.contradicted > 0:
		return mistagged
	case c.wrong > 0:
		return misshapen
	case c.unlisted > 0:
		return fitsLeniently
	}
	return fits
}

// better orders candidates. Among those that cannot fit, it puts first the one
// that was most likely meant, whose error will be reported.
func better(a, b candidate) int {
	grade := a.grade()
	if order := grade - b.grade(); order != 0 {
		return order
	}
	if grade < misshapen {
		return cmp.Or(b.required-a.required, b.present-a.present)
	}
	return variant.Compare(a.fit(), b.fit())
}

// fit counts a forbidden member as no worse than a missing one, so that a response
// with both a result and an error is not reported as a request without a method.
func (c *candidate) fit() variant.Fit {
	return variant.Fit{Contradicted: c.contradicted, Matched: c.matched, Missing: c.wrong, Present: c.present}
}

func (s *state) has(only Set) bool { return only == 0 || s.In(only) }

func (d *Decoder) admits(v *Variant, kind Kind) bool { return v.Kinds&kind != 0 && d.has(v.Only) }

// rank appends the variants worth trying for the next value, best first. When
// there are none it fails.
func (d *Decoder) rank(u *Union, kind Kind, ranked []candidate) []candidate {
	if kind == KindObject {
		if ranked = d.rankObject(u, ranked); d.err != nil {
			return nil
		}
	} else {
		for i := range u.Variants {
			if d.admits(&u.Variants[i], kind) {
				ranked = append(ranked, candidate{variant: i})
			}
		}
	}
	if len(ranked) == 0 {
		d.mismatch(d.kindsOf(u).String())
	}
	return ranked
}

// kindsOf returns the kinds of value that u takes in the current revisions.
func (d *Decoder) kindsOf(u *Union) (all Kind) {
	for _, v := range u.Variants {
		if d.has(v.Only) {
			all |= v.Kinds
		}
	}
	return all
}

func (d *Decoder) rankObject(u *Union, ranked []candidate) []candidate {
	x := u.indexed()
	if d.lookAhead(x); d.err != nil {
		return nil
	}
	meant := candidate{variant: -1}
	for i := range u.Variants {
		if !d.admits(&u.Variants[i], KindObject) {
			continue
		}
		c := candidate{variant: i}
		d.score(&c, x.rules[i])
		if grade := c.grade(); grade == fits || grade == fitsLeniently && d.opts.Lenient {
			ranked = append(ranked, c)
		} else if meant.variant < 0 || better(c, meant) < 0 {
			meant = c
		}
	}
	if len(ranked) > 1 {
		slices.SortStableFunc(ranked, better)
	}
	if len(ranked) > 0 || meant.variant < 0 {
		return ranked
	}
	if meant.grade() == mistagged {
		d.unknownTag(u, x)
	}
	if d.opts.Lenient && meant.matched == 0 {
		// Leniency supplies a missing list, and with no tag that would be a guess.
		d.Fail("a variant of "+u.Name, "an object that fits none")
	}
	return append(ranked, meant)
}

// evident returns the only variant that the next value can be, if it is an object and
// that shows without looking past its first member. Otherwise it returns -1.
func (d *Decoder) evident(u *Union, kind Kind) int {
	if kind != KindObject {
		return -1
	}
	x := u.indexed()
	var possible []int
	if len(x.tags) == 0 {
		possible = x.all
	}
	_, i := scan.Next(d.src, d.pos+1)
	rest, openings := d.src[i:], x.openings
	for j := range openings {
		if o := &openings[j]; scan.At(rest, len(o.text)-2) == o.telling && strings.HasPrefix(rest, o.text) {
			possible = o.variants
			break
		}
	}
	only := -1
	for _, v := range possible {
		if d.admits(&u.Variants[v], KindObject) {
			if only >= 0 {
				return -1
			}
			only = v
		}
	}
	return only
}

// tagRule returns the rule that makes s a tag of one variant, if there is one.
func (d *Decoder) tagRule(rules []rule, s *slot) *rule {
	for i := range rules {
		if r := &rules[i]; r.slot == s && r.isTag() && d.has(r.Only) {
			return r
		}
	}
	return nil
}

func (d *Decoder) score(c *candidate, rules []rule) {
	for i := range rules {
		r := &rules[i]
		if !d.has(r.Only) {
			continue
		}
		value := d.foundAt(r.slot)
		required := r.Required != 0 && d.Within(r.Required)
		if required {
			c.required++
		}
		switch {
		case value == "":
			if required {
				c.wrong++
			}
			continue
		case r.Forbidden:
			c.wrong++
			continue
		case !required && d.opts.Lenient && KindOf(value) == KindNull:
			continue
		case r.Values == nil:
		case r.allows(value):
			c.matched++
		case r.isTag():
			c.contradicted++
		default:
			c.unlisted++
		}
		c.present++
		if required && KindOf(value) == KindNull {
			c.requiredNulls++
		}
		if KindOf(value) == KindObject {
			d.score(c, r.inner)
		}
	}
}

// unknownTag fails if a single member rules out every variant.
func (d *Decoder) unknownTag(u *Union, x *unionIndex) {
	for _, tag := range x.tags {
		value := d.foundAt(tag)
		if known := d.knownValues(u, x, tag); known != nil && value != "" && !jsonvalue.Among(value, known) {
			d.Fail("the member "+phrase.Quote(tag.name)+" of "+u.Name+" to be "+phrase.Either(known), jsonvalue.Describe(value))
			return
		}
	}
}

// knownValues lists a tag's values, or is nil if some variant takes any value.
func (d *Decoder) knownValues(u *Union, x *unionIndex, tag *slot) (known []string) {
	for i := range u.Variants {
		if !d.admits(&u.Variants[i], KindObject) {
			continue
		}
		r := d.tagRule(x.rules[i], tag)
		if r == nil {
			return nil
		}
		for _, value := range r.Values {
			if !slices.Contains(known, value) {
				known = append(known, value)
			}
		}
	}
	return known
}
