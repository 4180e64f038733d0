package wireimpl

import (
	"strconv"

	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// Uint reads a whole number that is not negative, however it is spelled. It never rounds.
func (d *Decoder) Uint() uint64 {
	n := d.number("an integer")
	if n == "" {
		return 0
	}
	v, ok := jsonvalue.Uint(n)
	if !ok {
		d.Fail("an integer that fits a uint64", jsonvalue.Describe(n))
	}
	return v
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
