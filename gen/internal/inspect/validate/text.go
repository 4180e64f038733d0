package validate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/capture"
	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/checker"
)

// checkText reports whether a message is well-formed.
func (v *Validator) checkText(item capture.Item) bool {
	bad, ok := errors.AsType[*checker.Error](capture.AnyJSON.CheckBytes(item.Data))
	if !ok {
		if item.Malformed {
			v.fail(subject{}, "", "the wire log says that this was not JSON when it was sent, as with invalid UTF-8")
		}
		return !item.Malformed
	}
	before := item.Data[:bad.Offset]
	f := Finding{Line: item.Line, Pointer: bad.Pointer, Cause: "expected " + bad.Expected + ", found " + bad.Found}
	if !item.Quoted {
		f.Line += bytes.Count(before, newline)
	}
	switch {
	case errors.Is(bad, checker.ErrLimit):
		f.Pointer, f.Cause = "", "not checked: "+f.Cause
	case !errors.Is(bad, checker.ErrSyntax):
	case len(before) == len(item.Data):
		f.Cause = "the message is cut short: " + f.Cause
	case item.Quoted:
		f.Cause = fmt.Sprintf("not JSON at byte %d of the message: %s", bad.Offset+1, f.Cause)
	default:
		column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		if f.Line == item.Line {
			column += item.Column
		}
		f.Cause = fmt.Sprintf("not JSON at column %d: %s", column, f.Cause)
	}
	v.findings = append(v.findings, f)
	return false
}

var newline = []byte("\n")

// placeOnLines moves each finding in a message of several lines to the line of
// its value or, for a missing member, of the object that lacks it.
func placeOnLines(message raw, findings []Finding) {
	for i, f := range findings {
		value, offset := string(message), 0
		for _, token := range jsontext.Tokens(f.Pointer) {
			inner, ok := jsontext.Child(value, token)
			if !ok {
				break
			}
			value, offset = inner.Text, offset+inner.Start
		}
		findings[i].Line += strings.Count(string(message[:offset]), "\n")
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Line - b.Line })
}

func parent(pointer string) string { return pointer[:max(strings.LastIndexByte(pointer, '/'), 0)] }

// brief returns a copy of outside text that is short enough to quote and to keep.
func brief(text string) string { return strings.Clone(phrase.Clip(text, 80)) }

// and lists names, as in "a, b and c".
func and(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// suggest returns a question about the name that is closest to a wrong one, or "" if none is close.
func suggest(wrong string, names []string) string {
	best, least := "", 3
	for _, name := range names {
		if len(wrong) > len(name)+least {
			continue
		}
		d := phrase.EditDistance(strings.ToLower(wrong), strings.ToLower(name))
		if strings.HasSuffix(name, "/"+wrong) {
			d = 0
		}
		if d < least {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
