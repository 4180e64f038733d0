package wire

import (
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// Decoder reads one JSON text. It is only for generated code, and valid during the
// call that it was passed to. Its errors are sticky: see Failed.
type Decoder struct {
	state
	unrepaired string // the input, if it was not UTF-8

	scratch []byte   // a string being unescaped
	names   []string // undeclared names so far, of each open object
	open    []int    // the containers that skip is inside
	reread  int64    // bytes that Since has returned
	lookahead

	strings block[string]
	ints    block[int64]
	floats  block[float64]
	bools   block[bool]
}

var decoders = sync.Pool{New: func() any { return new(Decoder) }}

func newDecoder(src string, opts []Option) *Decoder {
	d := decoders.Get().(*Decoder)
	d.src, d.set, d.opts = src, Every, combine(opts)
	return d
}

// release lets go of all that refers to the input or the result. It writes few
// pointers, since each costs a barrier while the collector runs.
func (d *Decoder) release() {
	d.state = state{}
	d.unrepaired, d.covered, d.retrying, d.spent, d.reread = "", span{}, 0, 0, 0
	d.strings, d.ints, d.floats, d.bools = nil, nil, nil, nil
	clear(d.names)
	empty(&d.names, pooledItems)
	empty(&d.open, pooledItems)
	empty(&d.spans, pooledItems)
	empty(&d.scratch, pooledBytes)
	decoders.Put(d)
}

// checkUTF8 deals with the whole input at once, which is quicker than doing so
// string by string and lets every slice of it be trusted.
func (d *Decoder) checkUTF8() {
	switch {
	case scan.ValidUTF8(d.src):
	case d.opts.lenient:
		d.unrepaired, d.src = d.src, scan.RepairUTF8(d.src)
	default:
		d.syntax(scan.FirstInvalid(d.src), "valid UTF-8")
	}
}

// finish releases d and returns its error.
func (d *Decoder) finish() error {
	d.expectEnd()
	var err error
	if d.err != nil {
		d.preferSyntax()
		err = d.report(d.src[:d.err.Offset])
		if d.unrepaired != "" {
			d.err.Offset = scan.OffsetBeforeRepair(d.unrepaired, d.err.Offset)
		}
	}
	d.release()
	return err
}

func (d *Decoder) expectEnd() {
	if _, i := scan.Next(d.src, d.pos); i < len(d.src) {
		d.syntax(i, "the end of the input")
	}
}

// preferSyntax reports malformed text as such even when a value before the fault
// was wrong too, since JSON-RPC answers the two differently.
func (d *Decoder) preferSyntax() {
	if d.err.class >= classSyntax {
		return
	}
	err, refusal := d.err, d.refusal
	d.rewind(checkpoint{})
	d.skip(false)
	d.expectEnd()
	if d.err == nil || d.err.class != classSyntax {
		d.err, d.refusal = err, refusal
	}
}

func (d *Decoder) syntax(i int, expected string) {
	if d.err != nil {
		return
	}
	found := "the end of the input"
	if r, size := utf8.DecodeRuneInString(d.src[i:]); r == utf8.RuneError && size == 1 {
		found = "the byte 0x" + strconv.FormatUint(uint64(d.src[i]), 16)
	} else if size > 0 {
		found = strconv.QuoteRune(r)
	}
	d.pos = i
	d.fail(classSyntax, expected, found)
}

// mismatch fails because the next value is not what was expected.
func (d *Decoder) mismatch(expected string) {
	if d.err != nil {
		return
	}
	if d.Peek() == 0 {
		d.syntax(d.pos, expected)
		return
	}
	d.Fail(expected, describe(d.src[d.pos:]))
}

func (d *Decoder) peek() (c byte) {
	c, d.pos = scan.Next(d.src, d.pos)
	return c
}

// Peek returns the kind of the next value, or 0 if no value starts here.
func (d *Decoder) Peek() Kind { return kinds[d.peek()] }

// Mark returns the position of the next value, for [Decoder.Since].
func (d *Decoder) Mark() int {
	d.peek()
	return d.pos
}

// Rules about a value's text read it again, and nested ones read the same text
// many times. They may read this many times the input, and some more.
const (
	rereadFactor = 16
	rereadExtra  = 4 << 20
)

// Since returns the value that was read since mark. It fails with [ErrLimit]
// rather than let nested calls take more than linear time.
func (d *Decoder) Since(mark int) Raw {
	if d.err != nil {
		return Raw{}
	}
	if d.reread += int64(d.pos - mark); d.reread > rereadFactor*int64(len(d.src))+rereadExtra {
		d.fail(classLimit, "a value whose rules can be checked in linear time", "too many nested rules")
	}
	return d.since(mark)
}

func (d *Decoder) since(mark int) Raw {
	if d.err != nil {
		return Raw{}
	}
	return Raw{scan.OneLine(d.src[mark:d.pos])}
}

// Raw reads any value.
func (d *Decoder) Raw() Raw {
	mark := d.Mark()
	d.skip(false)
	return d.since(mark)
}

// Const reads a value that must equal a JSON text.
func (d *Decoder) Const(json string) {
	// A number may go on after its prefix matched; other values cannot.
	if d.Peek() != KindNumber && strings.HasPrefix(d.src[d.pos:], json) {
		d.pos += len(json)
	} else if r := d.Raw(); d.err == nil && !r.Equal(Raw{json}) {
		d.Fail(json, describe(r.text))
	}
}

// Null reads a null if one is next, and reports whether it did.
func (d *Decoder) Null() bool {
	if d.peek() == 'n' && strings.HasPrefix(d.src[d.pos:], "null") {
		d.pos += len("null")
		return true
	}
	return false
}

// LenientNull is [Decoder.Null] in lenient mode, and otherwise false.
func (d *Decoder) LenientNull() bool { return d.opts.lenient && d.Null() }

// Bool reads a boolean.
func (d *Decoder) Bool() bool {
	switch rest := d.src[d.Mark():]; {
	case strings.HasPrefix(rest, "true"):
		d.pos += len("true")
		return true
	case strings.HasPrefix(rest, "false"):
		d.pos += len("false")
	default:
		d.mismatch("a boolean")
	}
	return false
}

// String reads a string. An escape of a lone surrogate counts as invalid UTF-8.
func (d *Decoder) String() string {
	s := d.src
	c, i := scan.Next(s, d.pos)
	if c != '"' {
		d.mismatch("a string")
		return ""
	}
	end := scan.PlainEnd(s, i+1)
	if scan.At(s, end) != '"' {
		return d.escapedString(i, end)
	}
	d.pos = end + 1
	return s[i+1 : end]
}

// escapedString reads the string at start, which is plain up to i.
func (d *Decoder) escapedString(start, i int) string {
	s := d.src
	d.scratch, i = scan.AppendUnescaped(append(d.scratch[:0], s[start+1:i]...), s, i, d.opts.lenient)
	if scan.At(s, i) == '"' {
		d.pos = i + 1
		return string(d.scratch)
	}
	if utf16.IsSurrogate(scan.CodeUnit(s, i)) {
		d.pos = i
		d.fail(classSyntax, "valid UTF-8", "the lone surrogate "+s[i:i+6])
	} else {
		d.syntax(scan.String(s, start))
	}
	return ""
}

// Base64 reads a string that must be padded standard base64, unless lenient.
func (d *Decoder) Base64() Base64 {
	// No byte of the alphabet is special, so one pass can check the string as
	// JSON and as base64.
	if !d.opts.lenient && d.peek() == '"' {
		rest := d.src[d.pos+1:]
		if end := scan.Base64End(rest); scan.At(rest, end) == '"' {
			d.pos += end + 2
			return Base64(rest[:end])
		}
	}
	s := d.String()
	d.checkBase64(s)
	return Base64(s)
}

func (d *Decoder) number(expected string) Number {
	if d.Peek() != KindNumber {
		d.mismatch(expected)
		return ""
	}
	start := d.pos
	end, fault := scan.Number(d.src, start)
	if fault != "" {
		d.syntax(end, fault)
		return ""
	}
	d.pos = end
	return Number(d.src[start:end])
}

// Number reads a number's literal.
func (d *Decoder) Number() Number { return d.number("a number") }

// Integer reads the literal of a whole number of any size, such as 1.0 or 1e99.
func (d *Decoder) Integer() Number {
	n := d.number("an integer")
	if n != "" && !parseDecimal(n).whole() {
		d.Fail("an integer", describe(string(n)))
		return ""
	}
	return n
}

// Int reads a whole number, however it is spelled. It never rounds.
func (d *Decoder) Int() int64 {
	if v, end := shortInt(d.src, d.pos); end > d.pos {
		d.pos = end
		return v
	}
	n := d.number("an integer")
	if n == "" {
		return 0
	}
	v, expected := n.toInt()
	if expected != "" {
		d.Fail(expected, describe(string(n)))
	}
	return v
}

// Float reads a number as the nearest float64. One too large for that fails.
func (d *Decoder) Float() float64 {
	n := d.Number()
	if n == "" {
		return 0
	}
	v, expected := n.toFloat()
	if expected != "" {
		d.Fail(expected, describe(string(n)))
	}
	return v
}

// block hands out pointers into ever larger arrays, so that many optional
// members cost few allocations.
type block[T any] []T

func (b *block[T]) put(v T) *T {
	if len(*b) == cap(*b) {
		*b = make([]T, 0, min(max(4*cap(*b), 2), 256))
	}
	*b = append(*b, v)
	return &(*b)[len(*b)-1]
}

// StringPtr returns a pointer to a copy of v.
func (d *Decoder) StringPtr(v string) *string { return d.strings.put(v) }

// IntPtr returns a pointer to a copy of v.
func (d *Decoder) IntPtr(v int64) *int64 { return d.ints.put(v) }

// FloatPtr returns a pointer to a copy of v.
func (d *Decoder) FloatPtr(v float64) *float64 { return d.floats.put(v) }

// BoolPtr returns a pointer to a copy of v.
func (d *Decoder) BoolPtr(v bool) *bool { return d.bools.put(v) }
