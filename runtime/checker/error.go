package checker

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/internal/jsontext"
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

// Unwrap returns [ErrSyntax], [ErrLimit], [ErrNeedsBacktracking] or nil.
func (e *Error) Unwrap() error { return e.kind }

const longestValue = 64

// printable cuts outside text short, and escapes what could break a line or
// drive a terminal. The result shares no memory with s.
func printable(s string, longest int) string {
	var b strings.Builder
	for i, r := range s {
		switch {
		case i >= longest:
			return b.String() + "…"
		case unicode.IsPrint(r) && r != utf8.RuneError:
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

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
	const most = 24
	var choices []string
	seen := map[string]bool{}
	for _, choice := range all {
		if seen[choice] {
			continue
		}
		if seen[choice] = true; len(choices) == most {
			choices = append(choices, "others")
			break
		}
		choices = append(choices, printable(choice, longestValue))
	}
	switch last := len(choices) - 1; last {
	case -1:
		return "nothing"
	case 0:
		return choices[0]
	default:
		return strings.Join(choices[:last], ", ") + " or " + choices[last]
	}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
