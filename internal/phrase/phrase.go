// Package phrase builds the parts of a message for people. What it quotes may
// come from anyone, so it keeps that short and harmless.
package phrase

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	longestQuote = 64
	longestList  = 32
)

// Clip returns s if it has at most n bytes, and otherwise the whole characters
// that fit in n bytes, followed by an ellipsis.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// Printable escapes what could break a line or drive a terminal.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Quote returns the first 64 bytes of s in quotes, escaped as in Go.
func Quote(s string) string { return strconv.Quote(Clip(s, longestQuote)) }

// Either joins alternatives, as in "a, b or c". It shortens a long list.
func Either(names []string) string {
	switch n := len(names); {
	case n == 0:
		return "nothing"
	case n == 1:
		return names[0]
	case n > longestList:
		return strings.Join(names[:longestList-1], ", ") + " or one of " + strconv.Itoa(n-longestList+1) + " more"
	default:
		return strings.Join(names[:n-1], ", ") + " or " + names[n-1]
	}
}

// Count gives a number with its noun, as in "1 item" and "2 items".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
