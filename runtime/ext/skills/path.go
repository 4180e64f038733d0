package skills

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isPlainName reports whether a name can only mean one entry of a folder. Windows
// reads a backslash as a separator and a letter with a colon as a drive, and drops
// dots and spaces from the end of a name.
func isPlainName(name string) bool {
	return strings.Trim(name, ". ") != "" && utf8.ValidString(name) && filepath.IsLocal(name) &&
		!strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl) &&
		strings.IndexByte(name, ':') != 1
}

// isPlainPath reports whether a path stays beneath the folder that it starts from.
func isPlainPath(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if !isPlainName(name) {
			return false
		}
	}
	return true
}

// escapePath spells a path for a URI. It escapes all punctuation that it may,
// because a skill's first folder stands where a host's name would.
func escapePath(path string) string {
	return pathSpelling.Replace(url.QueryEscape(path))
}

var pathSpelling = strings.NewReplacer("+", "%20", "%2F", "/")

// unescapePath returns the path that the end of a URI spells, if it is a plain one.
func unescapePath(escaped string) (path string, ok bool) {
	path, err := url.PathUnescape(escaped)
	return path, err == nil && isPlainPath(path) && !strings.ContainsAny(escaped, "?#") &&
		strings.Count(path, "/") == strings.Count(escaped, "/")
}

// pathWithin returns the path of uri in the folder at root, if it lies there.
func pathWithin(root, uri string) (path string, ok bool) {
	escaped, ok := strings.CutPrefix(uri, root+"/")
	if !ok {
		return "", false
	}
	return unescapePath(escaped)
}
