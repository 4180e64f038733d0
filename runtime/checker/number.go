package checker

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"
)

// A decimal is the exact value of a JSON number: 0.digits × 10^point. The digits
// are the pieces of its text before and after the dot, so that it needs no
// memory of its own. They neither start nor end with 0, and zero has none.
type decimal struct {
	negative   bool
	head, tail string
	point      int64
}

// maxExponentDigits keeps every sum of exponents and lengths within an int64.
const maxExponentDigits = 18

// parseDecimal reads a well-formed number. It fails if the exponent is too long.
func parseDecimal(text string) (d decimal, ok bool) {
	text, d.negative = strings.CutPrefix(text, "-")
	exponent := ""
	for i := len(text) - 1; i > 0; i-- {
		if text[i]|0x20 == 'e' {
			text, exponent = text[:i], text[i+1:]
			break
		}
	}
	d.head, d.tail, _ = strings.Cut(text, ".")
	d.point = int64(len(d.head))
	if d.head == "0" {
		significant := strings.TrimLeft(d.tail, "0")
		d.point = int64(len(significant) - len(d.tail))
		d.head, d.tail = significant, ""
	}
	if d.tail = strings.TrimRight(d.tail, "0"); d.tail == "" {
		d.head = strings.TrimRight(d.head, "0")
	}
	if d.head == "" {
		return decimal{}, true
	}
	if exponent != "" {
		if len(strings.TrimLeft(exponent, "+-0")) > maxExponentDigits {
			return d, false
		}
		shift, _ := strconv.ParseInt(exponent, 10, 64) // it is well-formed and short
		d.point += shift
	}
	return d, true
}

func (d *decimal) length() int { return len(d.head) + len(d.tail) }

func (d *decimal) digit(i int) byte {
	if i < len(d.head) {
		return d.head[i] - '0'
	}
	return d.tail[i-len(d.head)] - '0'
}

// scale is the power of ten by which the digits, read as an integer, are multiplied.
func (d *decimal) scale() int64 { return d.point - int64(d.length()) }

func (d *decimal) sign() int {
	switch {
	case d.head == "":
		return 0
	case d.negative:
		return -1
	}
	return 1
}

func (d *decimal) compare(e *decimal) int {
	if d.sign() != e.sign() {
		return d.sign() - e.sign()
	}
	order := cmp.Compare(d.point, e.point)
	for i := 0; order == 0 && i < min(d.length(), e.length()); i++ {
		order = cmp.Compare(d.digit(i), e.digit(i))
	}
	return d.sign() * cmp.Or(order, cmp.Compare(d.length(), e.length()))
}

// smallDigits is how many digits an integer may have to be sure of fitting an int64.
const smallDigits = 18

// truncated returns the integer part of d, held within ±10¹⁸.
func (d *decimal) truncated() int64 {
	var n int64
	if d.point > smallDigits {
		return int64(d.sign()) * 1e18
	}
	for i := range int(max(d.point, 0)) {
		if n *= 10; i < d.length() {
			n += int64(d.digit(i))
		}
	}
	return int64(d.sign()) * n
}

// smallInteger returns the value of a number that is written as a short integer.
func smallInteger(text string) (n int64, ok bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if len(digits) > smallDigits {
		return 0, false
	}
	for _, c := range []byte(digits) {
		if c -= '0'; c > 9 {
			return 0, false
		}
		n = n*10 + int64(c)
	}
	if negative {
		n = -n
	}
	return n, true
}

// A bound is a minimum or a maximum.
type bound struct {
	limit     decimal
	side      int // 1 for a minimum, -1 for a maximum
	exclusive bool
	text      string
}

func (b *bound) allows(d *decimal) bool {
	order := d.compare(&b.limit) * b.side
	return order > 0 || order == 0 && !b.exclusive
}

// nearestInteger returns the allowed integer that is next to the bound.
func (b *bound) nearestInteger() int64 {
	n := b.limit.truncated()
	if d, _ := parseDecimal(strconv.FormatInt(n, 10)); !b.allows(&d) {
		n += int64(b.side)
	}
	return n
}

// A divisor is the value of "multipleOf".
type divisor struct {
	decimal
	text  string
	small uint64   // its digits as an integer, if they are few
	large *big.Int // otherwise
}

// maxDivisorDigits bounds the work for each digit of a value.
const maxDivisorDigits = 100

func newDivisor(d decimal, text string) *divisor {
	m := &divisor{decimal: d, text: text}
	if d.length() <= smallDigits {
		m.small, _ = strconv.ParseUint(d.head+d.tail, 10, 64) // they are few digits
	} else {
		m.large, _ = new(big.Int).SetString(d.head+d.tail, 10) // they are digits
	}
	return m
}

// divides works by long division of the digits of d, and of the zeros after them.
func (m *divisor) divides(d *decimal) bool {
	zeros := d.scale() - m.scale()
	if d.sign() == 0 || zeros < 0 {
		return d.sign() == 0
	}
	// A zero adds only the factors 2 and 5, of which m has fewer than four for each digit.
	count := d.length() + int(min(zeros, int64(4*m.length())))
	digit := func(i int) uint64 {
		if i < d.length() {
			return uint64(d.digit(i))
		}
		return 0
	}
	if m.large == nil {
		var rest uint64
		for i := range count {
			rest = (rest*10 + digit(i)) % m.small
		}
		return rest == 0
	}
	var rest, operand big.Int
	for i := range count {
		rest.Mul(&rest, operand.SetUint64(10))
		rest.Add(&rest, operand.SetUint64(digit(i)))
		rest.Rem(&rest, m.large)
	}
	return rest.Sign() == 0
}
