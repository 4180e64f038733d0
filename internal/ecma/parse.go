package ecma

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

type operator uint8

const (
	opClass operator = iota
	opSequence
	opChoice
	opRepeat
	opCapture
	opLook
	opStart
	opEnd
	opBoundary
	opNoBoundary
	opBackreference
)

// An expr is a part of a parsed pattern.
type expr struct {
	op       operator
	class    class
	parts    []*expr
	min, max int    // of a repeat; max is negative if there is none
	lazy     bool   // of a repeat
	group    int    // the number of a capture, or of the one that is referred to
	text     string // how a lookaround opens, or the name that is referred to
	caseless bool   // of a backreference
}

type flags struct{ caseless, dotAll, multiline bool }

type parser struct {
	rest       string
	flags      flags
	depth      int
	ranges     int
	groups     int
	names      map[string]int
	references []*expr
	err        error
}

const (
	maxNesting = 200
	// maxRanges bounds the size of all classes together: \p{L} alone has 660 ranges.
	maxRanges = 100_000
)

func parse(pattern string) (*expr, *parser, error) {
	p := &parser{rest: pattern, names: map[string]int{}}
	e := p.choice()
	if p.rest != "" {
		p.fail("a ) has no (")
	}
	for _, ref := range p.references {
		if ref.text != "" {
			ref.group = p.names[ref.text]
		}
		if ref.group < 1 || ref.group > p.groups {
			p.fail("a backreference has no group")
		}
	}
	return e, p, p.err
}

// fail records the first fault, and ends the parsing by dropping the input.
func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest = ""
}

func (p *parser) eat(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// match consumes what an anchored expression matches, and returns its groups.
func (p *parser) match(form *regexp.Regexp) []string {
	groups := form.FindStringSubmatch(p.rest)
	if groups != nil {
		p.rest = p.rest[len(groups[0]):]
	}
	return groups
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	if size == 0 {
		p.fail("it ends too early")
	}
	p.rest = p.rest[size:]
	return r
}

func (p *parser) choice() *expr {
	e := &expr{op: opChoice}
	for more := true; more; more = p.eat("|") {
		sequence := &expr{op: opSequence}
		for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
			sequence.parts = append(sequence.parts, p.term())
		}
		e.parts = append(e.parts, sequence)
	}
	return e
}

func (p *parser) term() *expr {
	switch {
	case p.eat("^"):
		return p.lineEdge(opStart, "(?<!")
	case p.eat("$"):
		return p.lineEdge(opEnd, "(?!")
	case p.eat(`\A`):
		return &expr{op: opStart}
	case p.eat(`\z`), p.eat(`\Z`):
		return &expr{op: opEnd}
	case p.eat(`\b`):
		return &expr{op: opBoundary}
	case p.eat(`\B`):
		return &expr{op: opNoBoundary}
	case p.quantifier() != nil:
		p.fail("there is nothing to repeat")
	}
	atom := p.atom()
	repeat := p.quantifier()
	if repeat == nil {
		return atom
	}
	repeat.parts, repeat.lazy = []*expr{atom}, p.eat("?")
	return repeat
}

// lineEdge returns ^ or $, which hold at each line break in multiline mode.
func (p *parser) lineEdge(op operator, look string) *expr {
	if p.flags.multiline {
		return &expr{op: opLook, text: look, parts: []*expr{{class: lineBreaks.negated()}}}
	}
	return &expr{op: op}
}

func (p *parser) quantifier() *expr {
	switch {
	case p.eat("*"):
		return &expr{op: opRepeat, max: -1}
	case p.eat("+"):
		return &expr{op: opRepeat, min: 1, max: -1}
	case p.eat("?"):
		return &expr{op: opRepeat, max: 1}
	}
	counts := p.match(forms().counts)
	if counts == nil {
		return nil
	}
	e := &expr{op: opRepeat, min: number(counts[1], 10), max: -1}
	if counts[2] == "" {
		e.max = e.min
	} else if counts[3] != "" {
		if e.max = number(counts[3], 10); e.max < e.min {
			p.fail("the counts of %.30s are out of order", counts[0])
		}
	}
	return e
}

// number reads digits. A value past 2³⁰ counts as that, since no text is longer.
func number(digits string, base int) int {
	n, _ := strconv.ParseUint(digits, base, 30) // out of range gives the greatest value
	return int(n)
}

func (p *parser) atom() *expr {
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '[':
		return p.counted(p.brackets())
	case '.':
		if p.flags.dotAll {
			return p.counted(everything)
		}
		return p.counted(lineBreaks.negated())
	case '\\':
		if m := p.match(forms().reference); m != nil {
			e := &expr{op: opBackreference, group: number(m[1], 10), text: m[2], caseless: p.flags.caseless}
			p.references = append(p.references, e)
			return e
		}
		c, isOne := p.escape()
		return p.counted(p.folded(c, isOne))
	default:
		return p.counted(p.folded(single(r), true))
	}
}

// folded adds the other cases of letters under (?i). A class such as \W is not
// literal and stays as it is, or it would gain the K from the Kelvin sign.
func (p *parser) folded(c class, literal bool) class {
	if !p.flags.caseless || !literal {
		return c
	}
	c = c.withOtherCases()
	p.charge(c)
	return c.tidy()
}

func (p *parser) counted(c class) *expr {
	p.charge(c)
	return &expr{class: c}
}

func (p *parser) charge(c class) {
	if p.ranges += len(c); p.ranges > maxRanges {
		p.fail("it is too large")
	}
}

func (p *parser) group() *expr {
	outer := p.flags
	e := &expr{op: opSequence}
	if m := p.match(forms().look); m != nil {
		e.op, e.text = opLook, "("+m[0]
	} else if m := p.match(forms().modifiers); m != nil {
		for letter, flag := range map[string]*bool{"i": &p.flags.caseless, "s": &p.flags.dotAll, "m": &p.flags.multiline} {
			*flag = (*flag || strings.Contains(m[1], letter)) && !strings.Contains(m[2], letter)
		}
		if m[3] == ")" {
			return e // the flags hold to the end of the enclosing group
		}
	} else {
		p.groups++
		e.op, e.group = opCapture, p.groups
		if m := p.match(forms().name); m != nil {
			p.names[m[1]] = e.group
		}
	}
	if p.depth++; p.depth > maxNesting {
		p.fail("its groups are nested more than %d deep", maxNesting)
	}
	e.parts = []*expr{p.choice()}
	p.depth--
	p.flags = outer
	if !p.eat(")") {
		p.fail("a ( has no )")
	}
	return e
}

func (p *parser) brackets() (c class) {
	negated := p.eat("^")
	for p.err == nil && !p.eat("]") {
		low, lowIsOne := p.bracketAtom()
		p.charge(low)
		if strings.HasPrefix(p.rest, "-]") || !p.eat("-") {
			c = append(c, p.folded(low, lowIsOne)...)
			continue
		}
		high, highIsOne := p.bracketAtom()
		p.charge(high)
		switch {
		case !lowIsOne || !highIsOne: // as in [\w-.], where the dash is itself
			c = append(append(append(c, p.folded(low, lowIsOne)...), p.folded(high, highIsOne)...), span{'-', '-'})
		case low[0].low > high[0].low:
			p.fail("the range from %q to %q is out of order", low[0].low, high[0].low)
		default:
			c = append(c, p.folded(class{{low[0].low, high[0].low}}, true)...)
		}
	}
	if negated {
		return c.negated()
	}
	return c.tidy()
}

func (p *parser) bracketAtom() (c class, isOne bool) {
	switch {
	case p.eat(`\b`):
		return single('\b'), true
	case p.eat(`\`):
		return p.escape()
	}
	return single(p.next()), true
}

// escape reads what follows a backslash: one character, or a class of them.
func (p *parser) escape() (c class, isOne bool) {
	if m := p.match(forms().property); m != nil {
		if c = property(m[2]); c == nil {
			p.fail("the Unicode property %.40q is not supported", m[2])
		}
		if m[1] == "P" {
			c = c.negated()
		}
		return c, false
	}
	if m := p.match(forms().pair); m != nil {
		return single(utf16.DecodeRune(rune(number(m[1], 16)), rune(number(m[2], 16)))), true
	}
	if m := p.match(forms().hex); m != nil {
		r := rune(number(m[1]+m[2]+m[3], 16))
		if r > utf8.MaxRune {
			p.fail(`\%.20s is no code point`, m[0])
		}
		return single(r), true
	}
	if m := p.match(forms().octal); m != nil {
		return single(rune(number(m[0], 8))), true
	}
	if m := p.match(forms().control); m != nil {
		return single(rune(m[0][1] % 32)), true
	}
	r := p.next()
	if i := strings.IndexRune("dswDSW", r); i >= 0 {
		if c = [...]class{digits, spaces, wordChars}[i%3]; i >= 3 {
			c = c.negated()
		}
		return c, false
	}
	if i := strings.IndexRune("fnrtv", r); i >= 0 {
		r = rune("\f\n\r\t\v"[i])
	}
	return single(r), true
}

type patternForms struct {
	counts, reference, look, modifiers, name, property, pair, hex, octal, control *regexp.Regexp
}

// forms are compiled at the first use, so that a program with no pattern pays nothing.
var forms = sync.OnceValue(func() patternForms {
	return patternForms{
		counts:    regexp.MustCompile(`^\{(\d+)(,(\d*))?\}`),
		reference: regexp.MustCompile(`^(?:([1-9]\d*)|k<([\w$\pL]+)>)`),
		look:      regexp.MustCompile(`^\?<?[=!]`),
		modifiers: regexp.MustCompile(`^\?([ims]*)(?:-([ims]+))?([:)])`),
		name:      regexp.MustCompile(`^\?P?<([\w$\pL]+)>`),
		property:  regexp.MustCompile(`^([pP])\{([\w=]*)\}`),
		pair:      regexp.MustCompile(`^u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})`),
		hex:       regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|[ux]\{([[:xdigit:]]+)\})`),
		octal:     regexp.MustCompile(`^(?:[0-3][0-7]{0,2}|[4-7][0-7]?)`),
		control:   regexp.MustCompile(`^c[A-Za-z]`),
	}
})
