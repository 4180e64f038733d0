package ecma

import (
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"time"
)

// TimeLimit is how long one match may take, where its cost is not linear.
const TimeLimit = 500 * time.Millisecond

// ErrTimeLimit is the error of a match that took longer than [TimeLimit].
var ErrTimeLimit = errors.New("the match takes too long")

// MatchFunc reports whether an expression matches anywhere in a text.
type MatchFunc func(text string) (bool, error)

// Backtracker compiles an expression in the syntax of .NET. It is nil unless
// the program links package checker/backtrack, which sets it as it starts.
var Backtracker func(expression string) (MatchFunc, error)

// A Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	// Source is the pattern as the schema has it.
	Source string
	// Ranges counts the ranges of characters in it, on which its cost in memory depends.
	Ranges int

	translated string
	prepare    sync.Once
	automaton  *automaton
	match      MatchFunc
}

// Compile checks a pattern. Most of the work is left for the first match, since
// a large schema has many patterns that no value ever meets. The error is
// [ErrBacktracking] if the pattern needs the [Backtracker] and there is none.
func Compile(source string) (*Pattern, error) {
	e, parsed, err := parse(source)
	if err != nil {
		return nil, err
	}
	p := &Pattern{Source: source, Ranges: parsed.ranges}
	if p.translated, err = translateForGo(e); err != nil && Backtracker != nil {
		p.match, err = Backtracker(translateForBacktracking(e, parsed.references))
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Match reports whether the pattern matches anywhere in text. It adds the time
// that it took to *spent, unless it could take the path that is always fast.
func (p *Pattern) Match(text string, spent *time.Duration) (bool, error) {
	p.prepare.Do(func() {
		start := time.Now()
		p.build()
		*spent += time.Since(start)
	})
	if p.automaton != nil {
		if matched, decided := p.automaton.match(text); decided {
			return matched, nil
		}
	}
	start := time.Now()
	matched, err := p.match(text)
	*spent += time.Since(start)
	return matched, err
}

func (p *Pattern) build() {
	if p.match != nil {
		return
	}
	// Translate has parsed the expression, and the later steps cannot fail.
	parsed, _ := syntax.Parse(p.translated, syntax.Perl)
	program, _ := syntax.Compile(parsed.Simplify())
	p.automaton = newAutomaton(program)
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(p.translated) })
	// Go's regexp takes time in proportion to the text's length times the program's.
	alwaysQuick := 1 << 20 / len(program.Inst)
	p.match = func(text string) (bool, error) {
		if len(text) <= alwaysQuick {
			return compiled().MatchString(text), nil
		}
		in := &timedReader{text: strings.NewReader(text), deadline: time.Now().Add(TimeLimit + time.Duration(len(text))*time.Microsecond)}
		matched := compiled().MatchReader(in)
		if in.late {
			return false, ErrTimeLimit
		}
		return matched, nil
	}
}

// A timedReader ends its text early once a deadline has passed.
type timedReader struct {
	text     *strings.Reader
	deadline time.Time
	count    uint8
	late     bool
}

func (r *timedReader) ReadRune() (rune, int, error) {
	if r.count++; r.late || r.count == 0 && time.Now().After(r.deadline) {
		r.late = true
		return 0, 0, io.EOF
	}
	return r.text.ReadRune()
}
