package mcpserver

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The characters of RFC 3986. The hyphen is last, to suit a regular expression.
const (
	unreservedCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._~-"
	punctuation          = ":[]@!$&'()*+,;="
	reservedCharacters   = "/?#" + punctuation
)

const escapePattern = `%[0-9A-Fa-f]{2}`

// characterPattern matches one character of a normalized URI: an unreserved one, one
// of others, or an escape with the later bytes of its UTF-8.
func characterPattern(others string) string {
	return `(?:[` + regexp.QuoteMeta(others) + unreservedCharacters + `]|` + escapePattern + `(?:%[89AB][0-9A-F])*)`
}

func among(c byte, characters string) bool { return strings.IndexByte(characters, c) >= 0 }

func appendByte(text []byte, c byte, escaped bool) []byte {
	const digits = "0123456789ABCDEF"
	if escaped {
		return append(text, '%', digits[c>>4], digits[c&15])
	}
	return append(text, c)
}

// respell decides anew, for each byte that text stands for, whether it is escaped.
func respell(text string, escapes func(c byte, wasEscaped bool) bool) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, wasEscaped := text[i], false
		if c == '%' && i+2 < len(text) {
			var b [1]byte
			if _, err := hex.Decode(b[:], []byte(text[i+1:i+3])); err == nil {
				c, wasEscaped, i = b[0], true, i+2
			}
		}
		out = appendByte(out, c, escapes(c, wasEscaped))
	}
	return string(out)
}

// unescape decodes every escape, once.
func unescape(text string) string {
	return respell(text, func(byte, bool) bool { return false })
}

// tidyEscapes decodes needless escapes and puts the others in upper case, which by
// section 6.2.2 of RFC 3986 changes no URI's meaning.
func tidyEscapes(uri string) string {
	return respell(uri, func(c byte, wasEscaped bool) bool { return wasEscaped && !among(c, unreservedCharacters) })
}

// normalize is tidyEscapes that also escapes what a URI may not hold, such as "é".
func normalize(uri string) string {
	return respell(uri, func(c byte, wasEscaped bool) bool {
		return !among(c, unreservedCharacters) && (wasEscaped || !among(c, reservedCharacters))
	})
}

// meaning returns a text that is the same for URIs that differ only in what they
// escape, or in the order of their query's parameters.
func meaning(uri string) string {
	decodeExcept := func(text, delimiters string) string {
		return respell(text, func(c byte, wasEscaped bool) bool { return c == '%' || wasEscaped && among(c, delimiters) })
	}
	path, query, hasQuery := strings.Cut(uri, "?")
	if path = decodeExcept(path, "/?#"); !hasQuery {
		return path
	}
	name := func(pair string) string { name, _, _ := strings.Cut(pair, "="); return name }
	pairs := strings.Split(decodeExcept(query, "&#"), "&")
	slices.SortStableFunc(pairs, func(a, b string) int { return strings.Compare(name(a), name(b)) })
	return path + "?" + strings.Join(pairs, "&")
}

// A spelling is one way to write a variable's value into a URI.
type spelling int

const (
	spellCanonical   spelling = iota // as RFC 6570 expands it, except that "%" is always escaped
	spellEscaped                     // with all punctuation escaped, even in {+name}
	spellPunctuation                 // with no punctuation escaped, even in {name}
	spellReadable                    // likewise, nor spaces or what is outside ASCII
)

// escape percent-encodes the value of a variable that has this operator.
func (op operator) escape(value string, how spelling) string {
	kept := ""
	switch {
	case op.reserved && how == spellEscaped:
		kept = "/"
	case op.reserved:
		kept = reservedCharacters
	case how >= spellPunctuation:
		kept = op.plainPunctuation()
	}
	out := make([]byte, 0, len(value))
	for _, c := range []byte(value) {
		readable := how == spellReadable && (c == ' ' || c >= utf8.RuneSelf)
		out = appendByte(out, c, !readable && !among(c, unreservedCharacters) && !among(c, kept))
	}
	return string(out)
}

// plainPunctuation returns what expansion escapes, but has a plain meaning in a value
// if a client does not. In a query, "+" may stand for itself or for a space.
func (op operator) plainPunctuation() string {
	switch op.separator {
	case "&":
		return ":[]@!$'()*;="
	case ";":
		return ":[]@!$&'()*+="
	}
	return ":[]@!$&'()*+;="
}
