package shape

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var boundKeywords = []string{"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"}

// FloatBound is a bound on numbers, as it bears on those that a float64 holds. A
// float64 counts as the shortest decimal that reads as it, since that is what is written.
type FloatBound struct {
	Lower bool
	// Nearest is the bound, rounded. Last is the last float64 that meets the
	// bound, which is Nearest or the next one inwards.
	Nearest, Last float64
}

// FloatBoundOf converts a keyword and its number. It reports false for another
// keyword, and for a number that is too large or too long.
func FloatBoundOf(keyword, literal string) (bound FloatBound, ok bool) {
	// The limits keep exact arithmetic quick. A tiny number is one that rounds to zero.
	const longest, longestTiny = 1000, len("-1e-9999")
	bound.Lower = strings.HasSuffix(keyword, "inimum")
	f, err := wire.Number(literal).Float64()
	if !slices.Contains(boundKeywords, keyword) || err != nil || len(literal) > longest || f == 0 && len(literal) > longestTiny && !isWhole(literal) {
		return bound, false
	}
	inwards := -1
	if bound.Lower {
		inwards = +1
	}
	bound.Nearest, bound.Last = f, f
	if order := compareRounded(f, literal); order == -inwards || order == 0 && strings.HasPrefix(keyword, "exclusive") {
		bound.Last = math.Nextafter(f, math.Inf(inwards))
	}
	return bound, !math.IsInf(bound.Last, 0)
}

// compareRounded compares f with the literal that it was rounded from.
func compareRounded(f float64, literal string) int {
	if !losesDigits(literal) {
		return 0
	}
	rounded, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
	exact, _ := new(big.Rat).SetString(literal)
	return rounded.Cmp(exact)
}

// floatRule converts a keyword about a float64, as toRule does. Equal bounds
// are spelled alike, as encoding/json would, unless that would lose digits.
func floatRule(m *jsondoc.Value) (Rule, bool) {
	bound, ok := FloatBoundOf(m.Key(), m.Text())
	if !ok || losesDigits(m.Text()) {
		return Rule{m.Key(), m.Text()}, ok
	}
	text, err := json.Marshal(bound.Nearest)
	return Rule{m.Key(), string(text)}, err == nil
}

// floatWidthOf returns Wide if the bounds among the parts are so close that they
// leave room for numbers, but not for a float64.
func floatWidthOf(own []part) Width {
	least, most := FloatBound{Nearest: math.Inf(-1), Last: math.Inf(-1)}, FloatBound{Nearest: math.Inf(1), Last: math.Inf(1)}
	for _, p := range own {
		for _, keyword := range boundKeywords {
			m := p.schema.Get(keyword)
			if !m.Is(wire.KindNumber) {
				continue
			}
			switch bound, ok := FloatBoundOf(keyword, m.Text()); {
			case ok && bound.Lower && bound.Last > least.Last:
				least = bound
			case ok && !bound.Lower && bound.Last < most.Last:
				most = bound
			}
		}
	}
	if least.Last > most.Last && least.Nearest <= most.Nearest {
		return Wide
	}
	return Signed
}
