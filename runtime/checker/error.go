package checker

import (
	"errors"

	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/internal/phrase"
)

var (
	// ErrSyntax matches an [Error] about text that is not JSON in UTF-8.
	ErrSyntax = errors.New("malformed JSON")

	// ErrLimit matches an [Error] about input that was neither accepted nor
	// found wrong, because checking it would cost too much.
	ErrLimit = errors.New("past a limit of the checker")

	// ErrNeedsBacktracking matches the [Error] about a schema with a pattern
	// that only a program with package backtrack can enforce.
	ErrNeedsBacktracking = errors.New("a pattern needs a backtracking engine")
)

// Error says where a value or a schema is wrong, and how.
type Error struct {
	Pointer  string // JSON pointer to the place; empty for the outermost value
	Expected string // such as "a string"
	Found    string // such as "the number 5"; long values are cut short
	Offset   int    // in a checked text, of the value or of the object that lacks a member

	cause string // if not empty, a better wording than Expected and Found give
	kind  error
}

// Error returns a line such as "/items/1/name: expected a string, found the number 5".
func (e *Error) Error() string {
	if e.Pointer == "" {
		return e.Cause()
	}
	return printable(e.Pointer, 200) + ": " + e.Cause()
}

// Cause returns the text of the error without its pointer.
func (e *Error) Cause() string {
	if e.cause != "" {
		return printable(e.cause, 1000)
	}
	return "expected " + e.Expected + ", found " + e.Found
}

// Fault returns the parts of the error, and whether it matches [ErrLimit].
// Generated code reads it so, through an interface.
func (e *Error) Fault() (pointer, expected, found string, limit bool) {
	return e.Pointer, e.Expected, e.Found, errors.Is(e.kind, ErrLimit)
}

// Unwrap returns [ErrSyntax], [ErrLimit], [ErrNeedsBacktracking] or nil.
func (e *Error) Unwrap() error { return e.kind }

const longestValue = 64

// printable cuts outside text short, and escapes what could break a line or
// drive a terminal. The result shares no memory with s.
func printable(s string, longest int) string { return phrase.Printable(phrase.Clip(s, longest)) }

// describe names the well-formed value with which text starts.
func describe(text string) string {
	k := kindOf[text[0]]
	if k == kindObject || k == kindArray {
		return kindNames[k]
	}
	text = printable(text[:jsontext.End(text, 0)], longestValue)
	switch k {
	case kindString:
		return "the string " + text
	case kindNumber:
		return "the number " + text
	default:
		return text
	}
}

// either lists the distinct choices, as in "a, b or c".
func either(all []string) string {
	var choices keyList
	for _, choice := range all {
		choices.add(printable(choice, longestValue))
	}
	return phrase.Either(choices.keys)
}
