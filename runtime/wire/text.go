package wire

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	escapes   = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
)

func hexValue(c byte) rune {
	switch {
	case isDigit(c):
		return rune(c - '0')
	case (c|0x20)-'a' < 6:
		return rune((c|0x20)-'a') + 10
	}
	return -1
}

// codeUnit reads the escape \uXXXX at i. It is negative if there is none.
func codeUnit(s string, i int) rune {
	if i+6 > len(s) || s[i] != '\\' || s[i+1] != 'u' {
		return -1
	}
	return hexValue(s[i+2])<<12 | hexValue(s[i+3])<<8 | hexValue(s[i+4])<<4 | hexValue(s[i+5])
}

// escapeAt reads the escape at i, or the two that are a surrogate pair. The rune
// is negative for a malformed escape, and a surrogate for one that is alone.
func escapeAt(s string, i int) (r rune, end int) {
	if c := unescapes[at(s, i+1)]; c != 0 {
		return rune(c), i + 2
	}
	r = codeUnit(s, i)
	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, codeUnit(s, i+6)); pair != utf8.RuneError {
			return pair, i + 12
		}
	}
	return r, i + 6
}

// appendUnescaped appends the characters of a string from i on. It stops at the
// closing quote or at a fault, which a lone surrogate is unless repair is set.
//
// It copies a word before it looks at it, and takes back what follows a special
// byte. Between escapes that is quicker than finding a run and then copying it.
func appendUnescaped(b []byte, s string, i int, repair bool) (_ []byte, stop int) {
	for {
		if i+8 <= len(s) {
			w := word(s[i : i+8])
			b = binary.LittleEndian.AppendUint64(b, w)
			m := specials(w)
			if m == 0 {
				i += 8
				continue
			}
			b, i = b[:len(b)-8+firstByte(m)], i+firstByte(m)
		}
		if c := at(s, i); c != '\\' {
			if isSpecial(c) {
				return b, i
			}
			b, i = append(b, c), i+1
		} else if c := unescapes[at(s, i+1)]; c != 0 {
			b, i = append(b, c), i+2
		} else if r, end := escapeAt(s, i); r >= 0 && (repair || !utf16.IsSurrogate(r)) {
			b, i = utf8.AppendRune(b, r), end
		} else {
			return b, i
		}
	}
}

// unquote returns the value of a valid JSON string.
func unquote(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	b, _ := appendUnescaped(make([]byte, 0, len(text)), text, 1, true)
	return string(b)
}

// appendQuoted appends s as a JSON string, with U+FFFD for each invalid byte.
// It copies words as appendUnescaped does, and never writes past its result.
func appendQuoted(b []byte, s string) []byte {
	b = append(slices.Grow(b, len(s)+2), '"')
	start, seen := len(b), uint64(0)
	for i := 0; i < len(s); i++ {
		for ; i+8 <= len(s); i += 8 {
			w := word(s[i : i+8])
			b, seen = binary.LittleEndian.AppendUint64(b, w), seen|w
			if m := specials(w); m != 0 {
				b, i = b[:len(b)-8+firstByte(m)], i+firstByte(m)
				break
			}
		}
		if last := len(s) - 8; i > last && last >= 0 {
			// The last word overlaps what has been copied. If it is plain, that
			// part was copied as it is and can be written again.
			if w := word(s[last:]); specials(w) == 0 {
				b, seen = binary.LittleEndian.AppendUint64(b[:len(b)-(i-last)], w), seen|w
				break
			}
		}
		if c := s[i]; escapes[c] != 0 {
			b = append(b, '\\', escapes[c])
		} else if c < ' ' {
			b = appendCharacter(b, rune(c))
		} else {
			b, seen = append(b, c), seen|uint64(c)
		}
	}
	if seen&highs != 0 && !utf8.ValidString(s) {
		b = b[:start]
		for _, r := range s {
			b = appendCharacter(b, r)
		}
	}
	return append(b, '"')
}

// appendCharacter appends r, escaped only if a JSON string needs that.
func appendCharacter(b []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch {
	case r < utf8.RuneSelf && escapes[r] != 0:
		return append(b, '\\', escapes[r])
	case r < ' ' || utf16.IsSurrogate(r):
		return append(b, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
	}
	return utf8.AppendRune(b, r)
}

// repairUTF8 puts U+FFFD for each invalid byte, as encoding/json does.
func repairUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s) + 2)
	for _, r := range s {
		b.WriteRune(r)
	}
	return b.String()
}

func firstInvalid(s string) int {
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD") {
			return i
		}
	}
	return len(s)
}

// offsetBeforeRepair turns an offset in repairUTF8(s) into one in s.
func offsetBeforeRepair(s string, offset int) int {
	for i, r := range s {
		if offset <= 0 {
			return i
		}
		offset -= utf8.RuneLen(r)
	}
	return len(s)
}
