// Package httpname has the rule for the name of an HTTP header, for code that does not link net/http.
package httpname

import "strings"

// IsToken reports whether text can be a header's name.
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
