package jsonvalue

import (
	"math"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// IsNumber reports whether text is exactly the literal of a number.
func IsNumber(text string) bool {
	end, fault := scan.Number(text, 0)
	return fault == "" && end == len(text)
}

// IsWhole reports whether a number's literal has no fraction, as 1.0 and 1e99 have not.
func IsWhole(n string) bool { return parseDecimal(n).whole() }

// Float returns the float64 nearest to a literal or, if it is too large, what was expected.
func Float(n string) (v float64, expected string) {
	text := n
	if len(text) > 100 {
		// ParseFloat caps exponents, and miscounts the digits of a long
		// integer part; it is exact for a fraction without leading zeros.
		d := parseDecimal(n)
		text = "0." + d.head + d.tail + "0e" + strconv.FormatInt(d.exponent+int64(len(d.head)+len(d.tail)), 10)
		if d.negative {
			text = "-" + text
		}
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, "a number that fits a float64"
	}
	return v, ""
}

// safeDigits is how many digits always fit an int64.
const safeDigits = 18

func accumulate(v uint64, digits string) uint64 {
	for i := range len(digits) {
		v = v*10 + uint64(digits[i]-'0')
	}
	return v
}

// ShortInt reads the number at i if it is a few plain digits, and otherwise
// returns i as its end.
func ShortInt(s string, i int) (v int64, end int) {
	for end = i; uint(end) < uint(len(s)) && s[end]-'0' <= 9; end++ {
		v = v*10 + int64(s[end]-'0')
	}
	if c := scan.At(s, end); c == '.' || c|0x20 == 'e' || end-i > safeDigits || end-i > 1 && s[i] == '0' {
		return 0, i
	}
	return v, end
}

// Uint returns the exact value of a literal, and whether a uint64 has it.
func Uint(n string) (uint64, bool) {
	if v, expected := Int(n); expected == "" {
		return uint64(v), v >= 0
	}
	const mostDigits = 20
	d := parseDecimal(n)
	if d.negative || !d.whole() || int64(len(d.head)+len(d.tail))+d.exponent > mostDigits {
		return 0, false
	}
	v, err := strconv.ParseUint(d.head+d.tail+strings.Repeat("0", int(d.exponent)), 10, 64)
	return v, err == nil
}

// Int returns the exact value of a literal or, if no int64 has it, what was expected.
func Int(n string) (v int64, expected string) {
	if v, end := ShortInt(n, 0); end > 0 {
		return v, ""
	}
	d := parseDecimal(n)
	if !d.whole() {
		return 0, "an integer"
	}
	if int64(len(d.head)+len(d.tail))+d.exponent <= safeDigits+1 {
		size := accumulate(accumulate(0, d.head), d.tail)
		for range d.exponent {
			size *= 10
		}
		if d.negative && size <= -math.MinInt64 {
			return int64(-size), ""
		}
		if size <= math.MaxInt64 {
			return int64(size), ""
		}
	}
	return 0, "an integer that fits an int64"
}

// AppendFloat spells v as encoding/json does.
func AppendFloat(b []byte, v float64) []byte {
	if size := math.Abs(v); size == 0 || size >= 1e-6 && size < 1e21 {
		return strconv.AppendFloat(b, v, 'f', -1, 64)
	}
	b = strconv.AppendFloat(b, v, 'e', -1, 64)
	if n := len(b); string(b[n-3:n-1]) == "-0" {
		b = append(b[:n-2], b[n-1])
	}
	return b
}

// decimal is a number as significant digits times a power of ten. It refers to
// the literal and expands nothing, so 1e999999999 costs no more than its length.
type decimal struct {
	negative   bool
	head, tail string // the digits from before and after the point; none for zero
	exponent   int64  // about ±hugeExponent if huge is set

	huge  string // the digits of a written exponent that is too long for an int64
	shift int64  // what must be added to the written exponent
}

const hugeExponent = 2e18

func parseDecimal(n string) (d decimal) {
	s, negative := strings.CutPrefix(n, "-")
	d.negative = negative
	i := scan.DigitsEnd(s, 0)
	d.head, s = s[:i], s[i:]
	if scan.At(s, 0) == '.' {
		i = scan.DigitsEnd(s, 1)
		d.tail, s = strings.TrimRight(s[1:i], "0"), s[i:]
	}
	d.shift = -int64(len(d.tail))
	if d.tail == "" {
		trimmed := strings.TrimRight(d.head, "0")
		d.head, d.shift = trimmed, int64(len(d.head)-len(trimmed))
	} else if d.head == "0" {
		d.head, d.tail = "", strings.TrimLeft(d.tail, "0")
	}
	if d.head == "" && d.tail == "" {
		return decimal{negative: negative}
	}
	if s != "" {
		if digits := strings.TrimLeft(s[1:], "+-0"); len(digits) > safeDigits {
			d.huge, d.exponent = digits, hugeExponent
		} else {
			d.exponent = int64(accumulate(0, digits))
		}
		if s[1] == '-' {
			d.exponent = -d.exponent
		}
	}
	d.exponent += d.shift
	return d
}

func (d decimal) whole() bool { return d.exponent >= 0 }

// exponentText returns the exact exponent, by long addition if it is huge.
func (d decimal) exponentText() string {
	if d.huge == "" {
		return strconv.FormatInt(d.exponent, 10)
	}
	sign, carry := "", d.shift
	if d.exponent < 0 {
		sign, carry = "-", -carry
	}
	digits := []byte("0" + d.huge)
	for i := len(digits) - 1; carry != 0; i-- {
		sum := int64(digits[i]-'0') + carry
		digit := (sum%10 + 10) % 10
		digits[i], carry = byte(digit)+'0', (sum-digit)/10
	}
	return sign + strings.TrimLeft(string(digits), "0")
}
