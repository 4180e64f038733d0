// Package redact takes what may be a secret out of text for an error or a log.
package redact

import (
	"regexp"
	"strings"
	"sync"
)

// Each part has a pass of its own, since the match for one URL can reach into the next.
var parts = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(://)[^/\s"@]*[?#][^/\s"]*@[^\s"]*`), // a password with a ?, or a query with an @, and all around it
		regexp.MustCompile(`(://)[^/\s"?#]*@`),                   // user info
		regexp.MustCompile(`(://[^\s"?#]*)[?#][^\s"]*`),          // a URL's query and fragment
		regexp.MustCompile(`(/[^/\s"?]*)\?[^\s"]+`),              // a path's query
	}
})

// URLs drops the user info, query and fragment of each URL in text, and the query of each path.
func URLs(text string) string {
	if !strings.ContainsAny(text, "@?#") {
		return text // Each part needs one of them.
	}
	for _, part := range parts() {
		text = part.ReplaceAllString(text, "$1")
	}
	return text
}
