// Package jsontext finds the members and items of JSON where it lies in a
// string, and builds no values. It does not check the text: on malformed JSON
// its answers are of no use, but it never panics.
package jsontext

import (
	"iter"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/internal/jsonptr"
	"github.com/mcpgen/mcpgen/internal/scan"
)

// Space returns the offset of the first byte from i on that is not white space.
func Space(s string, i int) int {
	_, i = scan.Next(s, i)
	return i
}

// Unquote returns the content of a JSON string, given with its quotes.
func Unquote(quoted string) string {
	if len(quoted) < 2 {
		return ""
	}
	return scan.Unquote(quoted)
}

// End returns the offset after the value at i, which is always past i.
func End(s string, i int) int {
	switch s[i] {
	case '"':
		return QuoteEnd(s, i)
	case '{', '[':
		for depth := 0; i < len(s); i++ {
			for !structural[s[i]] {
				if i++; i == len(s) {
					return i
				}
			}
			switch s[i] {
			case '"':
				i = QuoteEnd(s, i) - 1
			case '{', '[':
				depth++
			default:
				if depth--; depth == 0 {
					return i + 1
				}
			}
		}
		return len(s)
	}
	for i++; i < len(s) && s[i] > ' ' && s[i] != ',' && !structural[s[i]]; {
		i++
	}
	return i
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

// QuoteEnd returns the offset after the string whose opening quote is at i.
func QuoteEnd(s string, i int) int {
	end := scan.QuickPlainEnd(s, i+1)
	if scan.At(s, end) == '"' {
		return end + 1
	}
	for i = end - 1; ; {
		next := strings.IndexByte(s[i+1:], '"')
		if next < 0 {
			return len(s)
		}
		i += 1 + next
		slashes := 0
		for s[i-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i + 1
		}
	}
}

// after returns the offset of what follows the comma or colon at or after i.
func after(s string, i int) int {
	if i = Space(s, i); i < len(s) && (s[i] == ',' || s[i] == ':') {
		return Space(s, i+1)
	}
	return i
}

// A Span is a value within a larger text.
type Span struct {
	Text  string
	Start int
}

// Members yields the name and the value of each member, if s is an object.
func Members(s string) iter.Seq2[string, Span] { return (*Index)(nil).Members(s) }

// Members is the function [Members], with the help of the index.
func (x *Index) Members(s string) iter.Seq2[string, Span] {
	return func(yield func(string, Span) bool) {
		if !strings.HasPrefix(s, "{") {
			return
		}
		for i := Space(s, 1); i < len(s) && s[i] == '"'; {
			nameEnd := scan.PlainEnd(s, i+1) + 1
			name := s[i+1 : nameEnd-1]
			if scan.At(s, nameEnd-1) != '"' {
				nameEnd = QuoteEnd(s, i)
				name = Unquote(s[i:nameEnd])
			}
			start := after(s, nameEnd)
			if start == len(s) {
				return
			}
			end := x.end(s, start)
			if !yield(name, Span{s[start:end], start}) {
				return
			}
			i = after(s, end)
		}
	}
}

// Member returns the value of an object's first member with a name, or "".
func Member(object, name string) string {
	for found, value := range Members(object) {
		if found == name {
			return value.Text
		}
	}
	return ""
}

// Items yields the index and the value of each item, if s is an array.
func Items(s string) iter.Seq2[int, Span] { return (*Index)(nil).Items(s) }

// Items is the function [Items], with the help of the index.
func (x *Index) Items(s string) iter.Seq2[int, Span] {
	return func(yield func(int, Span) bool) {
		if !strings.HasPrefix(s, "[") {
			return
		}
		for index, i := 0, Space(s, 1); i < len(s) && s[i] != ']'; index++ {
			end := x.end(s, i)
			if !yield(index, Span{s[i:end], i}) {
				return
			}
			i = after(s, end)
		}
	}
}

// Child returns the member or the item to which a token of a JSON pointer leads.
func Child(s, token string) (Span, bool) {
	for name, value := range Members(s) {
		if name == token {
			return value, true
		}
	}
	wanted, err := strconv.Atoi(token)
	for index, item := range Items(s) {
		if err == nil && index == wanted {
			return item, true
		}
	}
	return Span{}, false
}

// Segment returns the part of a JSON pointer that leads to a member, with its slash.
func Segment(name string) string { return "/" + jsonptr.Escape(name) }

// Tokens returns the names and indexes of which a JSON pointer consists.
func Tokens(pointer string) []string {
	tokens := strings.Split(pointer, "/")[1:]
	for i, token := range tokens {
		tokens[i] = jsonptr.Unescape(token)
	}
	return tokens
}

// PointerAt returns the JSON pointer of the value that starts at an offset, or
// of the member whose name starts there.
func PointerAt(s string, offset int) string {
	type level struct {
		object bool
		name   string // with its quotes; empty between members
		index  int
	}
	var path []level
	for i := 0; i < len(s) && (i < offset || i == offset && s[i] == '"'); i++ {
		top := len(path) - 1
		switch c := s[i]; {
		case c == '{' || c == '[':
			path = append(path, level{object: c == '{'})
		case top < 0:
			if c == '"' {
				return ""
			}
		case c == '}' || c == ']':
			path = path[:top]
		case c == ',':
			path[top].name = ""
			path[top].index++
		case c == '"':
			end := QuoteEnd(s, i)
			if path[top].name == "" {
				path[top].name = s[i:end]
			}
			i = end - 1
		}
	}
	var pointer strings.Builder
	for _, l := range path {
		if !l.object {
			pointer.WriteString("/" + strconv.Itoa(l.index))
		} else if l.name != "" {
			pointer.WriteString(Segment(Unquote(l.name)))
		}
	}
	return pointer.String()
}
