package checker

import (
	"fmt"
	"math"
	"sync"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/mcpgen/mcpgen/internal/ecma"
	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
)

const (
	maxDepth = 1000
	// maxBytes lets an offset fit in an int32.
	maxBytes = math.MaxInt32

	// Unions and references can multiply the work without end, so a check has a
	// budget of steps. A step is one subschema applied to one value, one member
	// or item looked at, or bytesPerStep bytes read.
	baseSteps    = 2_000_000
	stepsPerByte = 32
	bytesPerStep = 16
)

// failed is what the functions that return an offset return instead. The run's
// fault then says why.
const failed = -1

// A run is the state of one check.
//
// The first reading of a value checks its syntax along with the rules of one
// node. The subschemas that apply to the same value come after that, so none of
// them can take malformed text for a mere mismatch.
type run struct {
	text  string
	depth int
	steps int64
	// The text from soundFrom to soundTo is known to be well-formed.
	soundFrom, soundTo int
	patternTime        time.Duration

	fault fault
	// limit is the first limit that was passed. No "not" can undo it.
	limit *Error

	// Stacks and buffers that the next run reuses.
	members  []member
	items    []hashedItem
	words    []uint64
	slots    []int32
	unquoted []byte
}

var runs = sync.Pool{New: func() any { return new(run) }}

func checkText(root *node, text string) error {
	if len(text) > maxBytes {
		return &Error{Expected: "less than 2 GiB of JSON", Found: phrase.Count(len(text), "byte"), kind: ErrLimit}
	}
	r := runs.Get().(*run)
	r.text, r.soundFrom, r.soundTo, r.patternTime = text, 0, 0, 0
	var err error
	if !scan.ValidUTF8(text) {
		r.malformed(scan.FirstInvalid(text), "valid UTF-8")
		err = r.explain()
	} else if !r.whole(root) {
		err = r.explain()
	}
	r.text, r.fault, r.limit = "", fault{}, nil
	const worthKeeping = 1 << 16
	if cap(r.members)+cap(r.items)+cap(r.words)+cap(r.slots)+cap(r.unquoted)/16 < worthKeeping {
		runs.Put(r)
	}
	return err
}

// whole checks all of the text.
func (r *run) whole(n *node) bool {
	r.refill()
	end := r.check(n, r.space(0))
	if end == failed || r.limit != nil {
		return false
	}
	if end = r.space(end); end < len(r.text) {
		r.malformed(end, "the end of the input")
		return false
	}
	return true
}

func (r *run) refill() { r.steps = baseSteps + stepsPerByte*int64(len(r.text)) }

// step takes one step for the value at an offset, and reports whether the budget allows it.
func (r *run) step(at int) bool {
	r.steps--
	return r.steps >= 0 || r.outOfSteps(at)
}

func (r *run) outOfSteps(at int) bool {
	return r.stop(at, "a value that can be checked within the limit of steps", "one for which the schema's unions and references multiply")
}

// spend charges for reading some bytes. The next step notices an empty budget.
func (r *run) spend(bytes int) { r.steps -= int64(uint(bytes) / bytesPerStep) }

// stop ends the run at a limit, by making every later step fail. It returns false.
func (r *run) stop(at int, expected, found string) bool {
	if r.limit == nil {
		r.limit = &Error{Pointer: jsontext.PointerAt(r.text, at), Offset: at, Expected: expected, Found: found, kind: ErrLimit}
	}
	r.steps = -1
	return false
}

// space returns the offset of the next byte that is not white space.
func (r *run) space(i int) int {
	if i < len(r.text) && r.text[i] > ' ' {
		return i
	}
	return r.longSpace(i)
}

func (r *run) longSpace(i int) int {
	end := jsontext.Space(r.text, i)
	r.spend(end - i)
	return end
}

// at returns the byte at an offset, or zero past the end.
func (r *run) at(i int) byte { return scan.At(r.text, i) }

func (r *run) isSound(i int) bool { return i < r.soundTo && i >= r.soundFrom }

// A value is one that has been read to its end.
type value struct {
	kind       kind
	start, end int
	content    string   // of a string, without its escapes
	members    []member // of an object
}

// check reads the value at i, and returns its end.
func (r *run) check(entry *node, i int) int {
	k := kindOf[r.at(i)]
	n := entry.as[k&7]
	switch {
	case n == nil:
		if k == kindNone {
			return r.malformed(i, "a value")
		}
		r.fault = fault{reason: wrongKind, node: entry, at: i}
		return failed
	case !r.step(i):
		return failed
	case n == anything && r.isSound(i):
		end := jsontext.End(r.text, i)
		r.spend(end - i)
		return end
	}
	var end int
	escaped, lacking := false, ""
	switch k {
	case kindObject:
		return r.readObject(n, i)
	case kindArray:
		return r.readArray(n, i)
	case kindString:
		end = scan.PlainEnd(r.text, i+1) + 1
		if escaped = r.at(end-1) != '"'; escaped {
			end, lacking = scan.String(r.text, end-2) // it goes on from the byte after the one given
		}
	default:
		end, lacking = scan.Scalar(r.text, i)
	}
	if lacking != "" {
		return r.malformed(end, lacking)
	}
	if r.spend(end - i); n == anything {
		return end
	}
	v := value{kind: k, start: i, end: end}
	if escaped {
		// No other string is read while this one is checked, so one buffer serves all.
		r.unquoted, _ = scan.AppendUnescaped(r.unquoted[:0], r.text, i+1, true)
		v.content = unsafe.String(unsafe.SliceData(r.unquoted), len(r.unquoted))
	} else if k == kindString {
		v.content = r.text[i+1 : end-1]
	}
	if !r.scalarRules(n, &v) || n.combined.has(k) && !r.combine(n, &v, nil) {
		r.fault.entry = entry
		return failed
	}
	return end
}

func (r *run) scalarRules(n *node, v *value) bool {
	if len(n.values) > 0 && !r.listed(n, v) {
		return false
	}
	if v.kind == kindString {
		return n.text == nil || r.stringRules(n, v)
	}
	return v.kind != kindNumber || n.number == nil || r.numberRules(n, v)
}

func (r *run) stringRules(n *node, v *value) bool {
	rules, bytes := n.text, len(v.content)
	// A character has one to four bytes, which often decides without counting.
	if bytes > rules.size.max || (bytes+3)/4 < rules.size.min {
		r.spend(4 * bytes)
		if length := utf8.RuneCountInString(v.content); !rules.size.allows(length) {
			return r.refuse(fault{reason: wrongLength, node: n, at: v.start, count: length})
		}
	}
	return rules.pattern == nil || r.match(rules.pattern, v.content, v.start) || r.refuse(fault{reason: wrongPattern, node: n, at: v.start})
}

// match runs a pattern on the string or the name at an offset. All the matches
// of a run share one limit of time, which grows with the text.
func (r *run) match(p *ecma.Pattern, text string, at int) bool {
	if r.spend(4 * len(text)); !r.step(at) {
		return false
	}
	matched, err := p.Match(text, &r.patternTime)
	if err != nil || r.patternTime > 2*ecma.TimeLimit+time.Duration(len(r.text))*2*time.Microsecond {
		return r.stop(at, "a string that "+printable(p.Source, 200)+" decides within the limit of time", describe(r.text[at:]))
	}
	return matched
}

func (r *run) numberRules(n *node, v *value) bool {
	rules, text := n.number, r.text[v.start:v.end]
	if small, ok := smallInteger(text); ok && rules.low <= small && small <= rules.high && rules.multiple == nil {
		return true
	}
	d, ok := r.decimal(text, v.start)
	if !ok {
		return false
	}
	if rules.integer && d.scale() < 0 {
		return r.refuse(fault{reason: notInteger, node: n, at: v.start})
	}
	for i := range rules.bounds {
		if !rules.bounds[i].allows(&d) {
			return r.refuse(fault{reason: outOfBounds, node: n, at: v.start, count: i})
		}
	}
	if m := rules.multiple; m != nil {
		if r.steps -= int64(len(text)+4*m.length()) * int64(1+m.length()/8); !r.step(v.start) {
			return false
		}
		return m.divides(&d) || r.refuse(fault{reason: notMultiple, node: n, at: v.start})
	}
	return true
}

func (r *run) decimal(text string, at int) (decimal, bool) {
	r.spend(4 * len(text))
	d, ok := parseDecimal(text)
	return d, ok || r.stop(at, fmt.Sprintf("an exponent of at most %d digits", maxExponentDigits), describe(text))
}

// descend enters the object or the array at an offset.
func (r *run) descend(at int) bool {
	return r.depth < maxDepth || r.stop(at, fmt.Sprintf("at most %d levels of nesting", maxDepth), "more")
}
