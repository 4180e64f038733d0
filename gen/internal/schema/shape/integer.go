package shape

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Width is what it takes to hold every integer that a node's bounds allow. A
// number is Wide if its bounds allow no float64.
type Width int

// The widths. An integer that states no bound beyond them counts as Signed.
const (
	Signed   Width = iota // 64 bits with a sign
	Unsigned              // 64 bits without
	Wide                  // more
)

// widthOf returns the width that the bounds among the parts call for.
func widthOf(own []part) Width {
	var least, most *big.Int
	for _, p := range own {
		for _, keyword := range boundKeywords {
			m := p.schema.Get(keyword)
			if !m.Is(wire.KindNumber) {
				continue
			}
			if n, lower := wholeBound(keyword, m.Text()); lower && (least == nil || n.Cmp(least) > 0) {
				least = n
			} else if !lower && (most == nil || n.Cmp(most) < 0) {
				most = n
			}
		}
	}
	switch {
	case (least == nil || least.IsInt64()) && (most == nil || most.IsInt64()):
		return Signed
	case least != nil && least.IsUint64() && most != nil && most.IsUint64():
		return Unsigned
	default:
		return Wide
	}
}

// wholeBound restates a bound as an inclusive whole number. One that is far
// beyond 64 bits is brought nearer.
func wholeBound(keyword, literal string) (n *big.Int, lower bool) {
	const far = 1e20
	lower = strings.HasSuffix(keyword, "inimum")
	// Parsing a float first keeps huge exponents away from big.Rat, which would expand them.
	f, _ := strconv.ParseFloat(literal, 64)
	exact := new(big.Rat).SetFloat64(max(-far, min(f, far)))
	switch {
	case f == 0 && !isWhole(literal): // too small for a float
		exact.SetFloat64(math.Copysign(0.5, f))
	case f != 0 && math.Abs(f) < far && len(literal) < 1000:
		exact.SetString(literal)
	}
	n = new(big.Int).Div(exact.Num(), exact.Denom()) // rounds down
	exclusive := strings.HasPrefix(keyword, "exclusive")
	switch {
	case lower && (exclusive || !exact.IsInt()):
		n.Add(n, big.NewInt(1))
	case !lower && exclusive && exact.IsInt():
		n.Sub(n, big.NewInt(1))
	}
	return n, lower
}

// integerRule converts a keyword about an integer of some width, as toRule does.
func integerRule(width Width, keyword, literal string) (Rule, bool) {
	if keyword == "multipleOf" {
		n, err := wire.Number(literal).Int64()
		return Rule{keyword, strconv.FormatInt(n, 10)}, width == Signed && err == nil && n > 0
	}
	n, lower := wholeBound(keyword, literal)
	switch {
	case width == Wide:
		return Rule{}, false
	case width == Signed && !n.IsInt64() || width == Unsigned && !n.IsUint64():
		return Rule{}, lower == (n.Sign() < 0)
	case lower:
		return Rule{"minimum", n.String()}, true
	default:
		return Rule{"maximum", n.String()}, true
	}
}

// isWhole reports whether a number has no fraction, whatever its size.
func isWhole(literal string) bool {
	mantissa, power, _ := strings.Cut(strings.ToLower(literal), "e")
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(mantissa, "-"), ".")
	digits := strings.TrimRight(whole+fraction, "0")
	exponent, _ := strconv.ParseInt(power, 10, 32) // the nearest that fits, and 0 for none
	return digits == "" || int64(len(digits)-len(whole)) <= exponent
}

func exceedsInt64(literal string) bool {
	_, err := wire.Number(literal).Int64()
	return err != nil
}
