// Package variant decides which variant of a union an object was meant to be,
// when it is none of them. An error is then reported about that variant alone.
package variant

import "cmp"

// Fit counts how an object's members agree with one variant.
type Fit struct {
	Contradicted int // members whose constant or enum does not list the value
	Matched      int // members whose constant or enum lists it
	Forbidden    int // members that are present and must not be
	Missing      int // required members that are absent
	Required     int // members that the variant requires
	Present      int // declared members that are present
}

// Compare is negative if a is more likely to have been meant than b, and
// positive if b is. Tags weigh most, because a sender chooses them on purpose.
func Compare(a, b Fit) int {
	return cmp.Or(
		a.Contradicted-b.Contradicted,
		b.Matched-a.Matched,
		a.Forbidden-b.Forbidden,
		b.completeness()-a.completeness(),
		b.Present-a.Present,
		a.Missing-b.Missing,
	)
}

// completeness is zero if a required member is missing, and otherwise grows
// with the number of requirements that were met.
func (f Fit) completeness() int {
	if f.Missing > 0 {
		return 0
	}
	return 1 + f.Required
}
