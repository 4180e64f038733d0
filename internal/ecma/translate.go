// Package ecma gives the regular expressions of JSON Schema the meaning that
// ECMA-262 gives them with the "u" flag. It parses a pattern and writes it out
// for another engine with every class spelled as ranges, so that the engine's
// own idea of \s, \w, the dot or $ plays no part.
//
// Some spellings that the "u" flag forbids are common in real schemas, and are
// read as their authors meant them: a needless escape such as \_, a lone brace,
// [\w-.], (?i), (?P<name>…), \A and \z.
package ecma

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"
)

// ErrBacktracking marks a valid pattern that Go's regexp cannot run exactly.
var ErrBacktracking = errors.New("the pattern needs a backtracking engine")

// Translate returns the same expression in the syntax of package regexp. The
// error is [ErrBacktracking], or says why pattern is no regular expression.
func Translate(pattern string) (string, error) {
	e, _, err := parse(pattern)
	if err != nil {
		return "", err
	}
	return translateForGo(e)
}

// maxProgram bounds the instructions of Go's program, in which repeats are spelled out.
const maxProgram = 50_000

// programSize estimates that number, and stops counting soon after the bound.
func programSize(e *expr) (size int) {
	for _, part := range e.parts {
		size = min(size+programSize(part), maxProgram+1)
	}
	if e.op == opRepeat {
		return min((size+1)*min(max(e.min, e.max, 1), longestRepeat), maxProgram+1)
	}
	return size + 1
}

func translateForGo(e *expr) (string, error) {
	if programSize(e) > maxProgram {
		return "", ErrBacktracking
	}
	var w writer
	w.write(e)
	if w.inexact {
		return "", ErrBacktracking
	}
	// The syntax is right by now, so only the size of the repeats can be refused.
	if _, err := syntax.Parse(w.String(), syntax.Perl); err != nil {
		return "", ErrBacktracking
	}
	return w.String(), nil
}

// translateForBacktracking returns the same expression in the syntax of .NET.
func translateForBacktracking(e *expr, references []*expr) string {
	w := writer{dotNet: true, referred: map[int]bool{}}
	for _, ref := range references {
		w.referred[ref.group] = true
	}
	w.write(e)
	return w.String()
}

type writer struct {
	strings.Builder
	dotNet    bool
	referred  map[int]bool // the groups to which a backreference refers
	backwards bool         // within a lookbehind, which matches from right to left
	inexact   bool         // something was written that Go's regexp lacks
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

func (w *writer) write(e *expr) {
	const wordChar = `[0-9A-Z_a-z]`
	switch e.op {
	case opClass:
		w.class(e.class)
	case opSequence:
		for _, part := range e.parts {
			if part.op == opChoice {
				w.enclose("(?:", part)
			} else {
				w.write(part)
			}
		}
	case opChoice:
		for i, part := range e.parts {
			if i > 0 {
				w.WriteByte('|')
			}
			w.write(part)
		}
	case opRepeat:
		w.repeat(e)
	case opCapture:
		if w.referred[e.group] {
			w.enclose(fmt.Sprintf("(?<g%d>", e.group), e.parts[0])
		} else {
			w.enclose("(?:", e.parts[0])
		}
	case opLook:
		outer := w.backwards
		w.inexact, w.backwards = true, strings.Contains(e.text, "<")
		w.enclose(e.text, e.parts[0])
		w.backwards = outer
	case opStart:
		w.WriteString("^")
	case opEnd:
		w.either("$", `\z`)
	case opBoundary:
		w.either(`\b`, fmt.Sprintf(`(?:(?<=%s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))`, wordChar))
	case opNoBoundary:
		w.either(`\B`, fmt.Sprintf(`(?:(?<=%s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s))`, wordChar))
	case opBackreference:
		// A reference to a group that has not matched is empty in ECMA-262, and fails in .NET.
		w.inexact = true
		if e.caseless {
			w.printf(`(?(g%d)(?i:\k<g%[1]d>)|)`, e.group)
		} else {
			w.printf(`(?(g%d)\k<g%[1]d>|)`, e.group)
		}
	}
}

func (w *writer) either(forGo, forDotNet string) {
	if w.dotNet {
		w.WriteString(forDotNet)
	} else {
		w.WriteString(forGo)
	}
}

func (w *writer) enclose(opening string, e *expr) {
	w.WriteString(opening)
	w.write(e)
	w.WriteByte(')')
}

const (
	// goRepeat is the greatest count that Go's regexp takes.
	goRepeat = 1000
	// longestRepeat is the greatest count of a class that is spelled out in parts.
	longestRepeat = 10_000
)

func (w *writer) repeat(e *expr) {
	atom := e.parts[0]
	if most := max(e.min, e.max); !w.dotNet && atom.op == opClass && most > goRepeat && most <= longestRepeat {
		w.longRepeat(atom.class, e.min, e.max)
		return
	}
	switch {
	case atom.op == opClass || atom.op == opCapture && !w.dotNet:
		w.write(atom)
	case w.backwards:
		w.WriteString("(?:")
		w.write(atom)
		w.forget(atom)
		w.WriteByte(')')
	default:
		w.WriteString("(?:")
		w.forget(atom)
		w.write(atom)
		w.WriteByte(')')
	}
	w.counts(e.min, e.max)
	if e.lazy {
		w.WriteByte('?')
	}
}

// forget drops what the groups in e have captured, as ECMA-262 does at the
// start of each round of a repeat.
func (w *writer) forget(e *expr) {
	if e.op == opCapture && w.referred[e.group] {
		w.printf(`(?(g%d)(?<-g%[1]d>)|)`, e.group)
	}
	for _, part := range e.parts {
		w.forget(part)
	}
}

func (w *writer) counts(least, most int) {
	switch {
	case least == 0 && most < 0:
		w.WriteByte('*')
	case least == 1 && most < 0:
		w.WriteByte('+')
	case least == 0 && most == 1:
		w.WriteByte('?')
	case most < 0:
		w.printf("{%d,}", least)
	case least == most:
		w.printf("{%d}", least)
	default:
		w.printf("{%d,%d}", least, most)
	}
}

// longRepeat writes a repeat in parts that Go takes. A text of some length fits
// the parts in only one way, which keeps the matching fast.
func (w *writer) longRepeat(c class, least, most int) {
	part := func(least, most int) {
		w.class(c)
		w.counts(least, most)
	}
	switch {
	case least > goRepeat || least > 0 && most > goRepeat:
		first := min(least, goRepeat)
		part(first, first)
		w.longRepeat(c, least-first, max(most-first, -1))
	case most > goRepeat:
		w.WriteString("(?:")
		part(0, goRepeat-1)
		w.WriteByte('|')
		w.longRepeat(c, goRepeat, most)
		w.WriteByte(')')
	default:
		part(least, most)
	}
}

func (w *writer) class(c class) {
	// Go's strings hold no surrogates, and .NET's syntax cannot spell an empty class.
	if c = append(c.negated(), span{0xd800, 0xdfff}).negated(); len(c) == 0 {
		w.either(`[^\x00-\x{10ffff}]`, `(?!)`)
		return
	}
	if len(c) == 1 && c[0].low == c[0].high {
		w.character(c[0].low, `\.+*?()|[]{}^$#`)
		return
	}
	w.WriteByte('[')
	if rest := (append(c, span{0xd800, 0xdfff})).negated(); !w.dotNet && len(rest) > 0 && c[len(c)-1].high == everything[0].high {
		w.WriteByte('^')
		c = rest
	}
	for _, s := range c {
		w.character(s.low, `\[]^-`)
		if s.high > s.low {
			w.WriteByte('-')
			w.character(s.high, `\[]^-`)
		}
	}
	w.WriteByte(']')
}

func (w *writer) character(r rune, special string) {
	switch isSpecial := strings.ContainsRune(special, r); {
	case isSpecial && !w.dotNet:
		w.printf(`\%c`, r)
	case isSpecial || r < ' ' || r > '~':
		w.printf(`\x{%x}`, r)
	default:
		w.WriteRune(r)
	}
}
