package wire

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
)

// The checks in this file are about the value that was just read or written.
// All but RawKind do nothing in lenient mode.

// MinInt checks that v is at least limit.
func (s *state) MinInt(v, limit int64) {
	if v < limit {
		s.failInt("at least ", limit, v)
	}
}

// MaxInt checks that v is at most limit.
func (s *state) MaxInt(v, limit int64) {
	if v > limit {
		s.failInt("at most ", limit, v)
	}
}

// MultipleOf checks that v is a multiple of n.
func (s *state) MultipleOf(v, n int64) {
	if v != 0 && (n == 0 || v%n != 0) {
		s.failInt("a multiple of ", n, v)
	}
}

func (s *state) failInt(rule string, limit, v int64) {
	if s.checking() {
		s.Fail(rule+strconv.FormatInt(limit, 10), describeInt(v))
	}
}

// IntIn checks that v is one of allowed.
func (s *state) IntIn(v int64, allowed ...int64) {
	if !s.checking() || slices.Contains(allowed, v) {
		return
	}
	names := make([]string, len(allowed))
	for i, n := range allowed {
		names[i] = strconv.FormatInt(n, 10)
	}
	s.Fail(phrase.Either(names), describeInt(v))
}

// MinFloat checks that v is at least limit or, if exclusive, above it.
func (s *state) MinFloat(v, limit float64, exclusive bool) {
	if exclusive && v <= limit {
		s.failFloat("more than ", limit, v)
	} else if v < limit {
		s.failFloat("at least ", limit, v)
	}
}

// MaxFloat checks that v is at most limit or, if exclusive, below it.
func (s *state) MaxFloat(v, limit float64, exclusive bool) {
	if exclusive && v >= limit {
		s.failFloat("less than ", limit, v)
	} else if v > limit {
		s.failFloat("at most ", limit, v)
	}
}

func (s *state) failFloat(rule string, limit, v float64) {
	if s.checking() {
		s.Fail(rule+string(FloatNumber(limit)), "the number "+string(FloatNumber(v)))
	}
}

// MinLength checks that v has at least n code points.
func (s *state) MinLength(v string, n int) {
	if len(v)/utf8.UTFMax < n {
		s.atLeast(utf8.RuneCountInString(v), n, "character")
	}
}

// MaxLength checks that v has at most n code points.
func (s *state) MaxLength(v string, n int) {
	if len(v) > n {
		s.atMost(utf8.RuneCountInString(v), n, "character")
	}
}

// MinItems checks that an array's length is at least n.
func (s *state) MinItems(length, n int) { s.atLeast(length, n, "item") }

// MaxItems checks that an array's length is at most n.
func (s *state) MaxItems(length, n int) { s.atMost(length, n, "item") }

// MinMembers checks that an object's size is at least n.
func (s *state) MinMembers(size, n int) { s.atLeast(size, n, "member") }

// MaxMembers checks that an object's size is at most n.
func (s *state) MaxMembers(size, n int) { s.atMost(size, n, "member") }

func (s *state) atLeast(size, n int, noun string) {
	if size < n && s.checking() {
		s.Fail("at least "+phrase.Count(n, noun), strconv.Itoa(size))
	}
}

func (s *state) atMost(size, n int, noun string) {
	if size > n && s.checking() {
		s.Fail("at most "+phrase.Count(n, noun), strconv.Itoa(size))
	}
}

// Pattern checks that re matches v as it is on the wire.
func (s *state) Pattern(v string, re interface {
	MatchString(string) bool
	String() string
},
) {
	if s.checking() && !re.MatchString(scan.RepairUTF8(v)) {
		s.Fail("a string that matches "+phrase.Printable(re.String()), describeString(v))
	}
}

// StringIn checks that v is one of allowed.
func (s *state) StringIn(v string, allowed ...string) {
	if !s.checking() || slices.Contains(allowed, v) {
		return
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = phrase.Quote(name)
	}
	s.Fail(phrase.Either(names), describeString(v))
}

func (s *state) checkBase64(v string) {
	if s.checking() && !scan.IsBase64(v) {
		s.Fail("padded standard base64", describeString(v))
	}
}

// RawIn checks that r has the value of one of the JSON texts in allowed.
func (s *state) RawIn(r Raw, allowed ...string) {
	if s.checking() && !r.among(allowed) {
		s.Fail(phrase.Either(allowed), describe(r.text))
	}
}

// RawMember checks that r has the named member, with the value of a JSON text.
func (s *state) RawMember(r Raw, name, value string) {
	if !s.checking() {
		return
	}
	if r.Kind() != KindObject {
		s.Fail("an object", describe(r.text))
		return
	}
	for key, v := range r.Members() {
		if key == name {
			if !v.Equal(Raw{value}) {
				s.failMember(name, value, describe(v.text))
			}
			return
		}
	}
	s.missing(name)
}

func (s *state) missing(name string) {
	if s.err == nil {
		s.failMember(name, "the required member "+phrase.Quote(name), "it missing")
	}
}

// UniqueItems checks that no two items of r have the same value.
func (s *state) UniqueItems(r Raw) {
	if !s.checking() {
		return
	}
	seen := map[Raw]int{}
	for item := range r.Items() {
		item = item.Canonical()
		if first, ok := seen[item]; ok {
			s.Fail("unique items", "items "+strconv.Itoa(first)+" and "+strconv.Itoa(len(seen))+" equal")
			return
		}
		seen[item] = len(seen)
	}
}

// RawKind checks that r is of one of the kinds in k, in both modes.
func (s *state) RawKind(r Raw, k Kind) {
	if r.Kind()&k == 0 && s.err == nil {
		s.Fail(k.String(), describe(r.text))
	}
}
