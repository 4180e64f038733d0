package wireimpl

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// The checks in this file are about the value that was just read or written.
// In lenient mode only RawKind can fail.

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
	if s.Broken() {
		s.Fail(rule+strconv.FormatInt(limit, 10), describeInt(v))
	}
}

// IntIn checks that v is one of allowed.
func (s *state) IntIn(v int64, allowed ...int64) {
	if slices.Contains(allowed, v) || !s.Broken() {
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
	if s.Broken() {
		s.Fail(rule+floatText(limit), "the number "+floatText(v))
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
	if size < n && s.Broken() {
		s.Fail("at least "+phrase.Count(n, noun), strconv.Itoa(size))
	}
}

func (s *state) atMost(size, n int, noun string) {
	if size > n && s.Broken() {
		s.Fail("at most "+phrase.Count(n, noun), strconv.Itoa(size))
	}
}

// Pattern checks that re matches v as it is on the wire.
func (s *state) Pattern(v string, re interface {
	MatchString(string) bool
	String() string
},
) {
	if !re.MatchString(scan.RepairUTF8(v)) && s.Broken() {
		s.Fail("a string that matches "+phrase.Printable(re.String()), describeString(v))
	}
}

// StringIn checks that v is one of allowed.
func (s *state) StringIn(v string, allowed ...string) {
	if slices.Contains(allowed, v) || !s.Broken() {
		return
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = phrase.Quote(name)
	}
	s.Fail(phrase.Either(names), describeString(v))
}

func (s *state) checkBase64(v string) {
	if !scan.IsBase64(v) && s.Broken() {
		s.Fail("padded standard base64", describeString(v))
	}
}

// RawIn checks that a JSON text has the value of one of those in allowed.
func (s *state) RawIn(text string, allowed ...string) {
	if !jsonvalue.Among(text, allowed) && s.Broken() {
		s.Fail(phrase.Either(allowed), jsonvalue.Describe(text))
	}
}

// RawMember checks that a JSON text has the named member, with the value of another.
func (s *state) RawMember(text, name, value string) {
	if startsWithMember(text, name, value) {
		return
	}
	for key, found := range jsonvalue.Members(text) {
		if scan.Unquote(key.In(text)) == name {
			if !jsonvalue.Equal(found.In(text), value) && s.Broken() {
				s.failMember(name, value, jsonvalue.Describe(found.In(text)))
			}
			return
		}
	}
	if s.Broken() {
		s.RawKind(text, KindObject)
		s.missing(name)
	}
}

// startsWithMember reports whether an object opens with the given member, written
// compactly, as nearly every tool's schema opens with its type.
func startsWithMember(text, name, value string) bool {
	colon := len(`{"`) + len(name)
	return scan.PairAt(text, 0, '{', '"') && scan.NameEnd(text, 2) == colon && scan.PairAt(text, colon, '"', ':') &&
		text[2:colon] == name && KindOf(value) == KindString && strings.HasPrefix(text[colon+2:], value)
}

func (s *state) missing(name string) {
	if s.err == nil {
		s.failMember(name, "the required member "+phrase.Quote(name), "it missing")
	}
}

// UniqueItems checks that no two items of a JSON text have the same value.
func (s *state) UniqueItems(text string) {
	seen := map[string]int{}
	for extent := range jsonvalue.Items(text) {
		item := jsonvalue.Canonical(extent.In(text))
		if first, ok := seen[item]; ok {
			if s.Broken() {
				s.Fail("unique items", "items "+strconv.Itoa(first)+" and "+strconv.Itoa(len(seen))+" equal")
			}
			return
		}
		seen[item] = len(seen)
	}
}

// RawKind checks that a JSON text is of one of the kinds in k, in both modes.
func (s *state) RawKind(text string, k Kind) {
	if KindOf(text)&k == 0 && s.err == nil {
		s.Fail(k.String(), jsonvalue.Describe(text))
	}
}
