package mcpserver

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// The characters of RFC 3986. The hyphen is last, to suit a regular expression.
const (
	unreservedCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._~-"
	reservedCharacters   = ":/?#[]@!$&'()*+,;="
)

// Regular expressions for one character of what escape writes.
const (
	escapePattern       = `%[0-9A-Fa-f]{2}`
	continuationPattern = `(?:%[89AB][0-9A-F])` // a later byte of UTF-8

	plainCharacterPattern = `(?:[` + unreservedCharacters + `]` +
		`|%(?:[01][0-9A-F]|2[0-9A-CF]|3[A-F]|[46]0|5[B-E]|7[B-DF])` + // the rest of ASCII
		`|%[CD][0-9A-F]` + continuationPattern + `|%E[0-9A-F]` + continuationPattern + `{2}|%F[0-4]` + continuationPattern + `{3})`
	reservedCharacterPattern = `(?:[][:/?#@!$&'()*+,;=` + unreservedCharacters + `]|` + escapePattern + continuationPattern + `*)`
)

var characterSyntax = regexp.MustCompile(reservedCharacterPattern)

// escape percent-encodes a value as a template's expansion does. A reserved
// expansion lets reserved characters and existing escapes pass.
func escape(value string, reserved bool) string {
	var b strings.Builder
	for i := range len(value) {
		if passes(value[i], value[i+1:], reserved) {
			b.WriteByte(value[i])
		} else {
			fmt.Fprintf(&b, "%%%02X", value[i])
		}
	}
	return b.String()
}

// passes reports whether escape leaves c as it is, when rest follows it.
func passes(c byte, rest string, reserved bool) bool {
	_, startsEscape := hexByte(rest)
	return strings.IndexByte(unreservedCharacters, c) >= 0 ||
		reserved && (strings.IndexByte(reservedCharacters, c) >= 0 || c == '%' && startsEscape)
}

// hexByte reads the two hexadecimal digits at the start of s.
func hexByte(s string) (byte, bool) {
	var b [1]byte
	n, _ := hex.Decode(b[:], []byte(s[:min(len(s), 2)])) // An error leaves n at 0.
	return b[0], n == 1
}

// unescape is the inverse of escape. It decodes only the escapes that escape would
// write, so that two different texts never give one value.
func unescape(text string, reserved bool) string {
	var b strings.Builder
	for text != "" {
		var decoded []byte
		for rest := text; strings.HasPrefix(rest, "%") && !utf8.FullRune(decoded); rest = rest[3:] {
			c, ok := hexByte(rest[1:])
			if !ok || rest[:3] != strings.ToUpper(rest[:3]) || passes(c, rest[3:], reserved) {
				break
			}
			decoded = append(decoded, c)
		}
		if len(decoded) > 0 && utf8.Valid(decoded) {
			b.Write(decoded)
			text = text[3*len(decoded):]
		} else {
			b.WriteByte(text[0])
			text = text[1:]
		}
	}
	return b.String()
}
