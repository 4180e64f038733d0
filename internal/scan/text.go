package scan

import (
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
	case IsDigit(c):
		return rune(c - '0')
	case (c|0x20)-'a' < 6:
		return rune((c|0x20)-'a') + 10
	}
	return -1
}

// CodeUnit reads the escape \uXXXX at i. It is negative if there is none.
func CodeUnit(s string, i int) rune {
	if i+6 > len(s) || s[i] != '\\' || s[i+1] != 'u' {
		return -1
	}
	return hexValue(s[i+2])<<12 | hexValue(s[i+3])<<8 | hexValue(s[i+4])<<4 | hexValue(s[i+5])
}

// EscapeAt reads the escape at i, or the two that are a surrogate pair. The rune
// is negative for a malformed escape, and a surrogate for one that is alone.
func EscapeAt(s string, i int) (r rune, end int) {
	if c := unescapes[At(s, i+1)]; c != 0 {
		return rune(c), i + 2
	}
	r = CodeUnit(s, i)
	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, CodeUnit(s, i+6)); pair != utf8.RuneError {
			return pair, i + 12
		}
	}
	return r, i + 6
}

// AppendUnescaped appends the characters of a string from i on. It stops at the
// closing quote or at a fault, which a lone surrogate is unless repair is set.
func AppendUnescaped(b []byte, s string, i int, repair bool) (_ []byte, stop int) {
	for {
		if !PairAt(s, i, '\\', 'u') { // these come in runs, and the quick loops stop at each
			written, read := unescapeShort(b[len(b):cap(b)], s[i:])
			b, i = b[:len(b)+written], i+read
		}
		if c := At(s, i); !isSpecial(c) {
			b, i = append(b, c), i+1
		} else if c != '\\' {
			return b, i
		} else if r, end := EscapeAt(s, i); r >= 0 && (repair || !utf16.IsSurrogate(r)) {
			b, i = utf8.AppendRune(b, r), end
		} else {
			return b, i
		}
	}
}

// unescapeShort copies plain text and two-byte escapes from s to dst, and stops
// at anything else or near the end of either.
//
// It copies a word before it looks at it, and takes back what follows a special
// byte. Between escapes that is quicker than finding a run and then copying it.
func unescapeShort(dst []byte, s string) (written, read int) {
	if vectors && len(s) > block && len(dst) >= block {
		return unescapeAVX2(dst, s)
	}
	room, size := len(dst), len(s)
	for dst = dst[:room:room]; len(s) > 10 && len(dst) > 10; {
		w := word(s, 0)
		putWord(dst, 0, w)
		m := specials(w)
		if m == 0 {
			dst, s = dst[8:], s[8:]
			continue
		}
		n := firstByte(m) & 7 // the mask spares the checks of bounds
		dst, s = dst[n:], s[n:]
		if s[0] != '\\' || unescapes[s[1]] == 0 {
			break
		}
		for len(s) > 2 && len(dst) > 1 && s[0] == '\\' && unescapes[s[1]] != 0 {
			dst[0] = unescapes[s[1]]
			dst, s = dst[1:], s[2:]
		}
	}
	return room - len(dst), size - len(s)
}

// Unquote returns the value of a valid JSON string.
func Unquote(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	b, _ := AppendUnescaped(make([]byte, 0, len(text)), text, 1, true)
	return string(b)
}

// AppendQuoted appends s as a JSON string, with U+FFFD for each invalid byte.
// It never writes past its result.
func AppendQuoted(b []byte, s string) []byte {
	start, end := len(b), len(b)+len(s)+2
	if end > cap(b) {
		b = slices.Grow(b, end-start)
	}
	b = b[:end]
	b[start], b[end-1] = '"', '"'
	if n := copyPlain(b[start+1:], s, lanes.high); n < len(s) {
		return append(appendEscaped(b[:start+1+n], s[n:]), '"')
	}
	return b
}

// Copied is what [QuickCopy] found in a string.
type Copied int

// The outcomes of [QuickCopy].
const (
	OnlyASCII Copied = iota // it has nothing to escape, and is all ASCII
	NoEscapes               // it has nothing to escape, but may not be UTF-8
	NotCopied               // it has something to escape, or dst is too short, or there are no vectors
)

// QuickCopy copies a string that has nothing to escape. Whatever the outcome, it may write len(s) bytes.
func QuickCopy(dst []byte, s string) Copied {
	if vectors {
		return Copied(copyPlainAVX2(dst, s))
	}
	return NotCopied
}

func appendEscaped(b []byte, s string) []byte {
	if !ValidUTF8(s) {
		for _, r := range s {
			b = AppendCharacter(b, r)
		}
		return b
	}
	for i := 0; i < len(s); i++ {
		if vectors && len(s)-i >= block+8 {
			written, read := escapeAVX2(b[len(b):cap(b)], s[i:])
			b, i = b[:len(b)+written], i+read // it never reads the last byte
		}
		if c := s[i]; escapes[c] != 0 {
			b = append(b, '\\', escapes[c])
		} else if c < ' ' {
			b = AppendCharacter(b, rune(c))
		} else if n := copyPlain(b[len(b):cap(b)], s[i:], 0); n > 0 {
			b, i = b[:len(b)+n], i+n-1
		} else {
			b = append(b, c)
		}
	}
	return b
}

// copyPlain copies s to dst up to the first byte that is special, or has a bit
// of its lane in stop, and returns the length. It copies a word before it looks
// at it, so it may write past that length, though never past that of s.
func copyPlain(dst []byte, s string, stop uint64) (n int) {
	if len(s) > len(dst) {
		s = s[:len(dst)]
	}
	dst = dst[:len(s)]
	last := len(s) - 8
	if last < 0 {
		for ; n < len(s) && !isSpecial(s[n]) && s[n]&byte(stop) == 0; n++ {
			dst[n] = s[n]
		}
		return n
	}
	for ; n < len(s)-8; n += 8 {
		w := word(s, n)
		putWord(dst, n, w)
		if m := specials(w) | w&stop; m != 0 {
			return n + firstByte(m)
		}
	}
	w := word(s[last:], 0) // it overlaps the one before
	putWord(dst[last:], 0, w)
	if m := specials(w) | w&stop; m != 0 {
		return last + firstByte(m)
	}
	return len(s)
}

// AppendCharacter appends r, escaped only if a JSON string needs that.
func AppendCharacter(b []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch {
	case r < utf8.RuneSelf && escapes[r] != 0:
		return append(b, '\\', escapes[r])
	case r < ' ' || utf16.IsSurrogate(r):
		return append(b, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
	}
	return utf8.AppendRune(b, r)
}
