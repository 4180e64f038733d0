package wire

import (
	"errors"
	"strconv"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

var (
	// ErrSyntax matches an [Error] about text that is not JSON, which includes
	// invalid UTF-8 when decoding is strict.
	ErrSyntax = errors.New("malformed JSON")

	// ErrLimit matches an [Error] about nesting that is too deep, or that makes
	// unions and rules read the same text too many times, or about a number that
	// would take too long to convert.
	ErrLimit = errors.New("limit exceeded")
)

// Error says where a value is wrong, and how.
type Error struct {
	Pointer  string // JSON pointer to the value; empty for the outermost
	Expected string // such as "a string"
	Found    string // such as "the number 5"; long values are cut short
	Offset   int    // bytes that had been read or written when the fault was seen

	class wireimpl.Class
}

// Error returns a line such as "/content/1/text: expected a string, found the
// number 5".
func (e *Error) Error() string {
	text := place(e.Pointer)
	if e.class == wireimpl.ClassSyntax {
		text += "malformed JSON at offset " + strconv.Itoa(e.Offset) + ": "
	}
	return text + "expected " + e.Expected + ", found " + e.Found
}

// Unwrap returns [ErrSyntax], [ErrLimit] or nil.
func (e *Error) Unwrap() error {
	switch e.class {
	case wireimpl.ClassSyntax:
		return ErrSyntax
	case wireimpl.ClassLimit:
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

// longestPointer bounds what a message shows of a pointer, whose names are outside text.
const longestPointer = 200

func place(pointer string) string {
	if pointer == "" {
		return ""
	}
	return phrase.Printable(phrase.Clip(pointer, longestPointer)) + ": "
}

// errorOf gives a failure the type that users know. It is nil if f is.
func errorOf(f *wireimpl.Failure) error {
	if f == nil {
		return nil
	}
	return newError(f) // apart, so that the test above is inlined
}

func newError(f *wireimpl.Failure) error {
	err := &Error{Pointer: f.Pointer, Expected: f.Expected, Found: f.Found, Offset: f.Offset, class: f.Class}
	if f.Refusal == wireimpl.NotRefused {
		return err
	}
	refusal := &RevisionError{Pointer: f.Pointer, What: f.Found, Revision: Revision(f.Revision), Kind: refusalKinds[f.Refusal]}
	if f.Expected != "" {
		refusal.rule = err
	}
	return refusal
}

var refusalKinds = [...]RefusalKind{
	wireimpl.RefusedType:    RefusedType,
	wireimpl.RefusedVariant: RefusedVariant,
	wireimpl.RefusedMember:  RefusedMember,
	wireimpl.RefusedValue:   RefusedValue,
	wireimpl.MissingMember:  MissingMember,
}
