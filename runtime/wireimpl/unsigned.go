package wireimpl

import (
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// Uint reads a whole number that is not negative, however it is spelled. It never rounds.
func (d *Decoder) Uint() uint64 {
	n := d.number("an integer")
	if n == "" {
		return 0
	}
	v, ok := parseUint(n)
	if !ok {
		d.Fail("an integer that fits a uint64", jsonvalue.Describe(n))
	}
	return v
}

func parseUint(n string) (uint64, bool) {
	if v, fault := jsonvalue.Int(n); fault == "" {
		return uint64(v), v >= 0
	}
	if near, _ := jsonvalue.Float(n); near < 9e18 || near > 1.9e19 || !jsonvalue.IsWhole(n) {
		return 0, false
	}
	// It has 19 digits if the first is a 9, and else 20, wherever the point and the exponent put them.
	mantissa, _, _ := strings.Cut(strings.ToLower(n), "e")
	digits := strings.Trim(strings.Replace(mantissa, ".", "", 1), "0") + strings.Repeat("0", 20)
	length := 20
	if digits[0] != '1' {
		length = 19
	}
	v, err := strconv.ParseUint(digits[:length], 10, 64)
	return v, err == nil
}

// UintPtr returns a pointer to a copy of v.
func (d *Decoder) UintPtr(v uint64) *uint64 { return &v }

// Uint writes an integer.
func (e *Encoder) Uint(v uint64) { e.extend(strconv.AppendUint(e.buf, v, 10)) }

// MinUint checks that v is at least limit.
func (s *state) MinUint(v, limit uint64) {
	if v < limit {
		s.failUint("at least ", limit, v)
	}
}

// MaxUint checks that v is at most limit.
func (s *state) MaxUint(v, limit uint64) {
	if v > limit {
		s.failUint("at most ", limit, v)
	}
}

func (s *state) failUint(rule string, limit, v uint64) {
	if s.Broken() {
		s.Fail(rule+strconv.FormatUint(limit, 10), "the number "+strconv.FormatUint(v, 10))
	}
}
