package wire

import (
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
func appendUnescaped(b []byte, s string, i int, repair bool) (_ []byte, stop int) {
	for {
		end := plainEnd(s, i)
		b = append(b, s[i:end]...)
		if at(s, end) != '\\' {
			return b, end
		}
		if c := unescapes[at(s, end+1)]; c != 0 {
			b, i = append(b, c), end+2
			continue
		}
		var r rune
		if r, i = escapeAt(s, end); r < 0 || utf16.IsSurrogate(r) && !repair {
			return b, end
		}
		b = utf8.AppendRune(b, r)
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
func appendQuoted(b []byte, s string) []byte {
	b = append(b, '"')
	start := 0
	for i := asciiEnd(s, 0); i < len(s); {
		if c := s[i]; c < utf8.RuneSelf {
			b = appendEscape(append(b, s[start:i]...), rune(c))
			i++
			start = i
		} else if _, size := utf8.DecodeRuneInString(s[i:]); size > 1 {
			i += size
		} else {
			b = append(append(b, s[start:i]...), "\uFFFD"...)
			i++
			start = i
		}
		if at(s, i) < utf8.RuneSelf {
			i = asciiEnd(s, i)
		}
	}
	return append(append(b, s[start:]...), '"')
}

func appendEscape(b []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	if r < utf8.RuneSelf && escapes[r] != 0 {
		return append(b, '\\', escapes[r])
	}
	return append(b, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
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
