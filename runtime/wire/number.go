package wire

import (
	"strconv"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// Number is the literal of a JSON number, with all of its digits.
type Number string

// IntNumber returns the literal of v.
func IntNumber(v int64) Number { return Number(strconv.FormatInt(v, 10)) }

// FloatNumber returns the shortest literal that reads back as v. NaN and the
// infinities give a Number that cannot be encoded.
func FloatNumber(v float64) Number { return Number(jsonvalue.AppendFloat(make([]byte, 0, 32), v)) }

// Int64 returns the value of n, which may be spelled as 1.0 or 1e2. It fails
// rather than round.
func (n Number) Int64() (int64, error) { return convert(n, jsonvalue.Int) }

// Float64 returns the float64 nearest to n. It fails if n is too large.
func (n Number) Float64() (float64, error) { return convert(n, jsonvalue.Float) }

func convert[T any](n Number, to func(string) (T, string)) (v T, err error) {
	if !jsonvalue.IsNumber(string(n)) {
		return v, &Error{Expected: "the literal of a number", Found: phrase.Quote(string(n))}
	}
	v, expected := to(string(n))
	if expected != "" {
		return v, &Error{Expected: expected, Found: jsonvalue.Describe(string(n))}
	}
	return v, nil
}
