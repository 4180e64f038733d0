// Package jsontext reads JSON where it lies in a string, by offsets, and builds
// no values. The functions in token.go check what they read. Those in walk.go
// trust it: on malformed text their answer is of no use, but they never panic.
package jsontext

import (
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// word returns the eight bytes at i. The compiler makes one load of it.
func word(s string, i int) uint64 {
	s = s[i : i+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// Space returns the offset of the first byte from i on that is not white space.
func Space(s string, i int) int {
	for i < len(s) {
		switch s[i] {
		case ' ':
			if i+8 <= len(s) {
				i += bits.TrailingZeros64(word(s, i)^(ones*' ')) / 8
				continue
			}
		case '\n', '\t', '\r':
		default:
			return i
		}
		i++
	}
	return i
}

// StringEnd reads the string whose opening quote is at i, and returns the offset
// after it. If it is malformed or not UTF-8, end is negative: ^end is the place.
func StringEnd(s string, i int) (end int, escaped bool) {
	start := i
	var all uint64 // every byte so far, to show whether any is outside ASCII
	for i++; ; {
		for i+8 <= len(s) {
			w := word(s, i)
			stops := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & highs
			if stops != 0 {
				all |= w & (stops - 1) &^ stops
				i += bits.TrailingZeros64(stops) / 8
				break
			}
			all |= w
			i += 8
		}
		if i >= len(s) {
			return ^len(s), false
		}
		switch c := s[i]; {
		case c == '"':
			if all&highs != 0 && !utf8.ValidString(s[start:i]) {
				return ^start, false
			}
			return i + 1, escaped
		case c == '\\':
			size := escapeSize(s[i:])
			if size == 0 {
				return ^i, false
			}
			i, escaped = i+size, true
		case c < ' ':
			return ^i, false
		default:
			all |= uint64(c)
			i++
		}
	}
}

// escapeSize returns the length of the escape that s starts with, or zero.
func escapeSize(s string) int {
	if len(s) < 2 {
		return 0
	}
	switch s[1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2
	}
	if codeUnit(s) >= 0 {
		return 6
	}
	return 0
}

// codeUnit returns the value of the \uXXXX that s starts with, or -1.
func codeUnit(s string) (unit rune) {
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return -1
	}
	for _, c := range []byte(s[2:6]) {
		switch lower := c | 0x20; {
		case isDigit(c):
			unit = unit<<4 | rune(c-'0')
		case 'a' <= lower && lower <= 'f':
			unit = unit<<4 | rune(lower-'a'+10)
		default:
			return -1
		}
	}
	return unit
}

func isDigit(c byte) bool { return c-'0' < 10 }

func digitsEnd(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

// NumberEnd reads the number at i, and returns the offset after it. If it is
// malformed, end is negative: ^end is the place.
func NumberEnd(s string, i int) (end int) {
	if s[i] == '-' {
		i++
	}
	if end = digitsEnd(s, i); end == i {
		return ^i
	} else if s[i] == '0' {
		end = i + 1
	}
	if end < len(s) && s[end] == '.' {
		i = end + 1
		if end = digitsEnd(s, i); end == i {
			return ^i
		}
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		if i = end + 1; i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		if end = digitsEnd(s, i); end == i {
			return ^i
		}
	}
	return end
}

// Unquote returns the content of a JSON string, given with its quotes.
func Unquote(quoted string) string {
	if len(quoted) < 2 {
		return ""
	}
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	return string(AppendUnquoted(make([]byte, 0, len(quoted)), quoted))
}

// AppendUnquoted appends the content of a JSON string, given with its quotes.
// Half a surrogate pair becomes U+FFFD, as it does for every reader in Go.
func AppendUnquoted(to []byte, quoted string) []byte {
	for s := quoted[1 : len(quoted)-1]; ; {
		i := strings.IndexByte(s, '\\')
		if i < 0 || i == len(s)-1 {
			return append(to, s...)
		}
		to, s = append(to, s[:i]...), s[i:]
		r := codeUnit(s)
		if r < 0 {
			c := s[1]
			if letter := strings.IndexByte("bfnrt", c); letter >= 0 {
				c = "\b\f\n\r\t"[letter]
			}
			to, s = append(to, c), s[2:]
			continue
		}
		s = s[6:]
		if pair := utf16.DecodeRune(r, codeUnit(s)); pair != utf8.RuneError {
			r, s = pair, s[6:]
		}
		to = utf8.AppendRune(to, r)
	}
}
