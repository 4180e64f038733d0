package wire

import (
	"errors"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/internal/jsonptr"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
)

var (
	// ErrSyntax matches an [Error] about text that is not JSON, which includes
	// invalid UTF-8 when decoding is strict.
	ErrSyntax = errors.New("malformed JSON")

	// ErrLimit matches an [Error] about nesting that is too deep, or that makes
	// unions and rules read the same text too many times.
	ErrLimit = errors.New("limit exceeded")
)

// Error says where a value is wrong, and how.
type Error struct {
	Pointer  string // JSON pointer to the value; empty for the outermost
	Expected string // such as "a string"
	Found    string // such as "the number 5"; long values are cut short
	Offset   int    // bytes that had been read or written when the fault was seen

	class  class
	member string // pointer from the value at Offset to the one at fault
}

// class sorts errors. Only an invalid value lets a union try another variant.
type class uint8

const (
	classInvalid class = iota
	classDuplicate
	classSyntax
	classLimit
)

// Error returns a line such as "/content/1/text: expected a string, found the
// number 5".
func (e *Error) Error() string {
	text := place(e.Pointer)
	if e.class == classSyntax {
		text += "malformed JSON at offset " + strconv.Itoa(e.Offset) + ": "
	}
	return text + "expected " + e.Expected + ", found " + e.Found
}

// Unwrap returns [ErrSyntax], [ErrLimit] or nil.
func (e *Error) Unwrap() error {
	switch e.class {
	case classSyntax:
		return ErrSyntax
	case classLimit:
		return ErrLimit
	}
	return nil
}

// RevisionError refuses a value that the peer's revision cannot carry, though
// another revision could.
type RevisionError struct {
	Pointer  string   // JSON pointer to the value; empty for the outermost
	What     string   // such as "member tools" or "variant AudioContent"
	Revision Revision // empty when no revision was given
	Kind     RefusalKind

	rule *Error
}

// RefusalKind says what sort of thing a [RevisionError] is about.
type RefusalKind uint8

// The kinds of refusal.
const (
	RefusedMethod  RefusalKind = iota // the revision lacks the method
	RefusedType                       // it lacks the type of the whole value
	RefusedVariant                    // it lacks this variant of a union
	RefusedMember                     // it lacks a member that cannot be left out
	RefusedValue                      // it has the member, but not with this value
	MissingMember                     // it requires a member that is not set
)

// Error returns a line such as "/content/0: revision 2024-11-05 does not allow
// variant AudioContent".
func (e *RevisionError) Error() string {
	text := place(e.Pointer) + "revision " + string(e.Revision)
	if e.Revision == "" {
		text = place(e.Pointer) + "the protocol"
	}
	switch {
	case e.Kind == MissingMember:
		return text + " requires " + e.What + ", which is not set"
	case e.rule != nil:
		return text + " expects " + e.rule.Expected + ", found " + e.rule.Found
	}
	return text + " does not allow " + e.What
}

// Unwrap returns the [Error] of the revision's own rule that was broken, if any.
func (e *RevisionError) Unwrap() error {
	if e.rule == nil {
		return nil
	}
	return e.rule
}

// Messages quote outside text, so they bound it.
const (
	longestValue   = 64
	longestPointer = 200
)

func place(pointer string) string {
	if pointer == "" {
		return ""
	}
	return phrase.Printable(phrase.Clip(pointer, longestPointer)) + ": "
}

func describeString(s string) string { return "the string " + phrase.Quote(s) }

func describeInt(n int64) string { return "the number " + strconv.FormatInt(n, 10) }

// describe names the value with which text starts.
func describe(text string) string {
	if text == "" {
		return "nothing"
	}
	kind := kinds[text[0]]
	if kind == KindArray || kind == KindObject {
		return kind.String()
	}
	text = text[:min(len(text), 2*longestValue)]
	text = phrase.Printable(phrase.Clip(text[:scan.ValueEnd(text, 0)], longestValue))
	switch kind {
	case KindString:
		return "the string " + text
	case KindNumber:
		return "the number " + text
	}
	return text
}

// pointerAt returns the JSON pointer of the value that starts or ends where
// prefix, the beginning of a JSON text, stops. Working it out only after a
// failure saves generated code from keeping a path.
func pointerAt(prefix string) string {
	type level struct {
		object bool
		key    string // with its quotes; empty between members
		index  int
	}
	var path []level
	for i := 0; i < len(prefix); i++ {
		top := len(path) - 1
		switch c := prefix[i]; c {
		case '{', '[':
			path = append(path, level{object: c == '{'})
		case '}', ']':
			path = path[:max(top, 0)]
		case ',':
			if top >= 0 {
				path[top].key = ""
				path[top].index++
			}
		case '"':
			end, fault := scan.String(prefix, i)
			if fault != "" {
				end = len(prefix)
			} else if top >= 0 && path[top].key == "" {
				path[top].key = prefix[i:end]
			}
			i = end - 1
		}
	}
	var b strings.Builder
	for _, l := range path {
		if !l.object {
			b.WriteString("/" + strconv.Itoa(l.index))
		} else if l.key != "" {
			b.WriteString(jsonptr.Append("", scan.Unquote(l.key)))
		}
	}
	return b.String()
}
