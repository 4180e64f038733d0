package wireimpl

import (
	"strings"

	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// The checks in this file are about the number that [Decoder.Float] has just read
// as v. Each takes a bound as the schema writes it, and the last float64 that
// meets it. Short of that float, v settles the matter; from there on the number's
// literal does. They return v or, if rounding alone took it past the bound, that float.

// Minimum checks that the number is at least bound.
func (d *Decoder) Minimum(v, least float64, bound string) float64 {
	if v > least {
		return v
	}
	return d.atBound(v, least, bound, "at least ", +1, 0)
}

// ExclusiveMinimum checks that the number is more than bound.
func (d *Decoder) ExclusiveMinimum(v, least float64, bound string) float64 {
	if v > least {
		return v
	}
	return d.atBound(v, least, bound, "more than ", +1, 1)
}

// Maximum checks that the number is at most bound.
func (d *Decoder) Maximum(v, most float64, bound string) float64 {
	if v < most {
		return v
	}
	return d.atBound(v, most, bound, "at most ", -1, 0)
}

// ExclusiveMaximum checks that the number is less than bound.
func (d *Decoder) ExclusiveMaximum(v, most float64, bound string) float64 {
	if v < most {
		return v
	}
	return d.atBound(v, most, bound, "less than ", -1, 1)
}

// atBound compares the literal with the bound. side is the sign of the comparison
// for a number well within it, and margin is 1 if the bound itself is refused.
func (d *Decoder) atBound(v, last float64, bound, rule string, side, margin int) float64 {
	if d.err != nil {
		return v
	}
	start := d.pos
	for start > 0 && strings.IndexByte("0123456789.eE+-", d.src[start-1]) >= 0 {
		start--
	}
	switch literal := d.src[start:d.pos]; {
	case side*jsonvalue.CompareNumbers(literal, bound) < margin:
		if d.Broken() {
			d.Fail(rule+bound, jsonvalue.Describe(literal))
		}
	case v != last: // which leaves -0 as it is
		return last
	}
	return v
}
