package jsonvalue

import (
	"cmp"
	"strings"
)

// CompareNumbers returns -1, 0 or +1 as the literal a is less than, equal to or
// more than the literal b. It is exact unless both have exponents of over 18 digits.
func CompareNumbers(a, b string) int {
	if a == b {
		return 0
	}
	x, y := parseDecimal(a), parseDecimal(b)
	if x.sign() != y.sign() {
		return cmp.Compare(x.sign(), y.sign())
	}
	xDigits, yDigits := x.head+x.tail, y.head+y.tail
	return x.sign() * cmp.Or(
		cmp.Compare(x.exponent+int64(len(xDigits)), y.exponent+int64(len(yDigits))),
		strings.Compare(xDigits, yDigits),
	)
}

func (d decimal) sign() int {
	switch {
	case d.head == "" && d.tail == "":
		return 0
	case d.negative:
		return -1
	default:
		return 1
	}
}
