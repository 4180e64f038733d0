// Package scan holds the loops that look at JSON text byte by byte. It imports
// only the standard library. Where the processor has AVX2 the hot loops use it,
// unless the build has the tag purego; the results are the same either way.
//
// A scanner takes a text and an offset, and returns the offset after a token.
// One that validates also returns a string, which is empty on success. After a
// fault it says what was expected, and the offset is that of the fault.
package scan

import (
	"math/bits"
	"strings"
)

// block is the number of bytes that a vector loop takes at once, and so the least that it needs.
const block = 32

// ones times a byte repeats it across a word.
const ones = 0x0101010101010101

// lanes never changes. As constants, these would each cost an instruction more
// in every turn of a loop.
var lanes = struct{ flip, control, backslash, one, high uint64 }{0x02 * ones, 0x21 * ones, '\\' * ones, ones, 0x80 * ones}

// word returns the eight bytes of s from i on; the compiler makes it one load.
func word(s string, i int) uint64 {
	return uint64(s[i]) | uint64(s[i+1])<<8 | uint64(s[i+2])<<16 | uint64(s[i+3])<<24 |
		uint64(s[i+4])<<32 | uint64(s[i+5])<<40 | uint64(s[i+6])<<48 | uint64(s[i+7])<<56
}

func putWord(b []byte, i int, w uint64) {
	b[i], b[i+1], b[i+2], b[i+3] = byte(w), byte(w>>8), byte(w>>16), byte(w>>24)
	b[i+4], b[i+5], b[i+6], b[i+7] = byte(w>>32), byte(w>>40), byte(w>>48), byte(w>>56)
}

// specials has the high bit set in the first byte of w that is a quote, a
// backslash or a control character, and no bit set before it. Flipping bit 1
// turns the quote into 0x20, next to the control characters.
func specials(w uint64) uint64 {
	return (((w ^ lanes.flip) - lanes.control) | ((w ^ lanes.backslash) - lanes.one)) &^ w & lanes.high
}

// firstByte returns the index of the first byte of m that is not zero.
func firstByte(m uint64) int { return bits.TrailingZeros64(m) >> 3 }

func isSpecial(c byte) bool { return c^2 < 0x21 || c == '\\' }

// PlainEnd finds the next quote, backslash or control character.
func PlainEnd(s string, i int) int {
	if vectors && len(s) >= block && i >= 0 {
		return plainEndAVX2(s, i)
	}
	return NameEnd(s, i)
}

// QuickPlainEnd is [PlainEnd] in a form that is inlined. Without vectors it returns i.
func QuickPlainEnd(s string, i int) int {
	if vectors && len(s) >= block && i >= 0 {
		return plainEndAVX2(s, i)
	}
	return i
}

// NameEnd is [PlainEnd] where that is likely to be near, as in a member's name.
func NameEnd(s string, i int) int {
	if i < 0 { // never so, but it spares the loops their checks of bounds
		return i
	}
	for ; i < len(s)-7; i += 8 {
		if m := specials(word(s, i)); m != 0 {
			return i + firstByte(m)
		}
	}
	for i < len(s) && !isSpecial(s[i]) {
		i++
	}
	return i
}

// Next skips white space, and returns the byte after it, or 0 at the end.
func Next(s string, i int) (byte, int) {
	const spaces uint64 = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\r'
	for ; uint(i) < uint(len(s)); i++ {
		if c := s[i]; c > ' ' || spaces>>c&1 == 0 {
			return c, i
		}
	}
	return 0, i
}

// At returns the byte at i, or 0 if i is outside of s.
func At(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// PairAt reports whether two given bytes are at i.
func PairAt(s string, i int, first, second byte) bool {
	return i >= 0 && i < len(s)-1 && uint16(s[i])|uint16(s[i+1])<<8 == uint16(first)|uint16(second)<<8
}

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// DigitsEnd finds the end of the decimal digits that start at i.
func DigitsEnd(s string, i int) int {
	for i < len(s) && IsDigit(s[i]) {
		i++
	}
	return i
}

// String validates the string whose opening quote is at i.
func String(s string, i int) (end int, expected string) {
	if vectors && len(s) >= block && i >= 0 {
		if end := stringEndAVX2(s, i+1); end >= 0 {
			return end, ""
		}
	}
	for i++; ; {
		i = NameEnd(s, i)
		switch c := At(s, i); {
		case c == '"':
			return i + 1, ""
		case i == len(s):
			return i, "a closing quote"
		case c != '\\':
			return i, "an escape in place of a control character"
		case unescapes[At(s, i+1)] != 0:
			i += 2
		case At(s, i+1) != 'u':
			return i + 1, "a valid escape"
		default:
			i += 2
			for range 4 {
				if hexValue(At(s, i)) < 0 {
					return i, "a hexadecimal digit"
				}
				i++
			}
		}
	}
}

// Number validates the number at i.
func Number(s string, i int) (end int, expected string) {
	if At(s, i) == '-' {
		i++
	}
	if end = DigitsEnd(s, i); end == i {
		return i, "a digit"
	} else if s[i] == '0' && end > i+1 {
		return i + 1, "no digit after a leading zero"
	}
	if At(s, end) == '.' {
		i = end + 1
		if end = DigitsEnd(s, i); end == i {
			return i, "a digit"
		}
	}
	if At(s, end)|0x20 == 'e' {
		i = end + 1
		if c := At(s, i); c == '+' || c == '-' {
			i++
		}
		if end = DigitsEnd(s, i); end == i {
			return i, "a digit"
		}
	}
	return end, ""
}

func scanWord(s string, i int, want string) (end int, expected string) {
	for j := range len(want) {
		if At(s, i+j) != want[j] {
			return i + j, want
		}
	}
	return i + len(want), ""
}

// Scalar validates the value at i, which is not an array or an object.
func Scalar(s string, i int) (end int, expected string) {
	switch c := At(s, i); {
	case c == '"':
		return String(s, i)
	case c == 't':
		return scanWord(s, i, "true")
	case c == 'f':
		return scanWord(s, i, "false")
	case c == 'n':
		return scanWord(s, i, "null")
	case c == '-' || IsDigit(c):
		return Number(s, i)
	}
	return i, "a value"
}

// QuickContainer validates the array or object at i, which may nest so many levels
// deep, and reports whether it has a line break. The end is negative if it cannot
// vouch for the value, which the caller must then read in its own way.
func QuickContainer(s string, i, levels int) (end int, lineBreak bool) {
	const mostLevels = 63
	if c := At(s, i); vectors && len(s) >= block && (c == '{' || c == '[') {
		return containerEndAVX2(s, i, min(levels, mostLevels))
	}
	return -1, false
}

// ValueEnd finds the end of the value at i, in text that is known to be valid.
func ValueEnd(s string, i int) int {
	if c := s[i]; c != '{' && c != '[' {
		end, _ := Scalar(s, i)
		return end
	}
	if end, _ := QuickContainer(s, i, len(s)); end >= 0 {
		return end
	}
	for depth := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			i, _ = String(s, i)
			i--
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return i
}

// OneLine returns valid JSON as it is if it has no line break, and otherwise
// without its white space.
func OneLine(s string) string {
	if c := At(s, 0); c != '{' && c != '[' || strings.IndexByte(s, '\n') < 0 && strings.IndexByte(s, '\r') < 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for c, i := Next(s, 0); i < len(s); c, i = Next(s, i) {
		end := i + 1
		if c == '"' {
			end, _ = String(s, i)
		}
		b.WriteString(s[i:end])
		i = end
	}
	if b.Len() < len(s)/2 {
		return strings.Clone(b.String()) // so as not to hold the room of the white space
	}
	return b.String()
}

// Name validates a member's name and the colon after it.
func Name(s string, i int) (end int, expected string) {
	c, i := Next(s, i)
	if c != '"' {
		return i, "a member's name"
	}
	if i, expected = String(s, i); expected != "" {
		return i, expected
	}
	if c, i = Next(s, i); c != ':' {
		return i, "':'"
	}
	return i + 1, ""
}
