// Package jsonvalue reads and compares JSON text that is known to be valid. It
// holds what packages wire and wireimpl both need, and deals in plain strings.
package jsonvalue

import (
	"iter"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
)

// element returns the extent of the name or value that follows the next bracket,
// comma or colon from i on. The extent is empty at the end of the container, or
// if text does not start with the given bracket.
func element(text string, bracket byte, i int) (start, end int) {
	closer := bracket + 2 // in ASCII, for both brackets
	c, i := scan.Next(text, i)
	if scan.At(text, 0) != bracket || c == closer {
		return i, i
	}
	if c, i = scan.Next(text, i+1); c == closer {
		return i, i
	}
	if c == '"' {
		if end := scan.QuickPlainEnd(text, i+1); scan.At(text, end) == '"' {
			return i, end + 1
		}
	}
	return i, scan.ValueEnd(text, i)
}

// Extent is the place of a name or a value in a text.
type Extent struct{ Start, End int }

// In returns the part of text that x covers.
func (x Extent) In(text string) string { return text[x.Start:x.End] }

// Members yields the quoted name and the value of each member of an object, and
// nothing for other kinds.
func Members(text string) iter.Seq2[Extent, Extent] {
	return func(yield func(name, value Extent) bool) {
		var name, value Extent
		for {
			if name.Start, name.End = element(text, '{', value.End); name.Start == name.End {
				return
			}
			if value.Start, value.End = element(text, '{', name.End); !yield(name, value) {
				return
			}
		}
	}
}

// MayHaveName is a quick test that can spare a walk. If it is false, no name in text holds
// the given ASCII, not even spelled with \u escapes.
func MayHaveName(text, name string) bool {
	return strings.Contains(text, name) || strings.Contains(text, `\u00`)
}

// Items yields the items of an array, and nothing for other kinds.
func Items(text string) iter.Seq[Extent] {
	return func(yield func(Extent) bool) {
		for start, end := element(text, '[', 0); start < end && yield(Extent{start, end}); {
			start, end = element(text, '[', end)
		}
	}
}

// Equal reports whether two texts are the same value, however they are spelled.
func Equal(a, b string) bool { return a == b || mayEqual(a, b) && Canonical(a) == Canonical(b) }

// mayEqual tells values apart by their first byte, where that is possible.
func mayEqual(a, b string) bool { return scan.At(a, 0) == scan.At(b, 0) || isNumber(a) && isNumber(b) }

func isNumber(text string) bool { return scan.At(text, 0) == '-' || scan.IsDigit(scan.At(text, 0)) }

// Among reports whether text has the value of one of some others.
func Among(text string, others []string) bool {
	if slices.Contains(others, text) {
		return true
	}
	canonical := ""
	for _, other := range others {
		if !mayEqual(text, other) {
			continue
		}
		if canonical == "" {
			canonical = Canonical(text)
		}
		if canonical == Canonical(other) {
			return true
		}
	}
	return false
}

// longestValue is how many bytes of a value a description shows.
const longestValue = 64

// Describe names the value with which text starts, for an error message.
func Describe(text string) string {
	switch {
	case text == "":
		return "nothing"
	case text[0] == '[':
		return "an array"
	case text[0] == '{':
		return "an object"
	}
	text = text[:min(len(text), 2*longestValue)]
	shown := phrase.Printable(phrase.Clip(text[:scan.ValueEnd(text, 0)], longestValue))
	switch {
	case text[0] == '"':
		return "the string " + shown
	case isNumber(text):
		return "the number " + shown
	}
	return shown
}
