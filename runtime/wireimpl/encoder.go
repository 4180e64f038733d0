package wireimpl

import (
	"math"
	"strconv"
	"sync"
	"unsafe"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// Encoder writes one JSON text. It is valid during the
// call that it was passed to. Its errors are sticky: see Failed.
type Encoder struct {
	state
	spare []byte   // a buffer for callers that bring none
	keys  []string // the sorted keys of each open map
	gaps  []gap    // the long values that buf lacks
	owner Grower   // of a lent buf, if it is to make room

	lent           bool // buf is the caller's
	wroteTolerated bool
	rechecking     bool // a call of Recheck is under way
}

var encoders = sync.Pool{New: func() any { return &Encoder{spare: make([]byte, 0, 512)} }}

// NewEncoder returns an Encoder with a buffer of its own. It must be ended by one
// of the Finish methods, each of which releases it and returns its failure, if any.
func NewEncoder(opts Options) *Encoder {
	e := encoders.Get().(*Encoder)
	e.buf, e.set, e.opts = e.spare, Every, opts
	return e
}

// NewAppender returns an Encoder that appends to dst. It must be ended by [Encoder.FinishAppend].
func NewAppender(dst []byte, opts Options) *Encoder {
	e := NewEncoder(opts)
	e.buf, e.lent = dst, true
	return e
}

// A Grower lends buffers that it reuses.
type Grower interface {
	// Grow moves content to a buffer with room for n more bytes.
	Grow(content []byte, n int) []byte
}

// GrowWith has an appender ask g for room, ahead of a long value or list.
func (e *Encoder) GrowWith(g Grower) { e.owner = g }

func (e *Encoder) release() {
	if !e.lent && cap(e.buf) > cap(e.spare) && !shelve(e.buf) {
		e.spare = e.buf[:0]
	}
	e.state, e.lent, e.rechecking, e.wroteTolerated = state{}, false, false, false
	e.owner = nil
	if len(e.gaps) > 0 {
		clear(e.gaps)
		empty(&e.gaps, pooledItems)
	}
	empty(&e.keys, pooledItems)
	encoders.Put(e)
}

// Finish discards the text.
func (e *Encoder) Finish() *Failure {
	defer e.release()
	return e.finish(0)
}

// FinishBytes returns the text as bytes.
func (e *Encoder) FinishBytes() ([]byte, *Failure) {
	defer e.release()
	if err := e.finish(0); err != nil {
		return nil, err
	}
	return e.result(), nil
}

// FinishText returns the text as a string.
func (e *Encoder) FinishText() (string, *Failure) {
	text, err := e.FinishBytes()
	return unsafe.String(unsafe.SliceData(text), len(text)), err // nothing else has these bytes
}

// FinishAppend returns the appender's dst with the text or, after a failure, as it was.
func (e *Encoder) FinishAppend(dst []byte) ([]byte, *Failure) {
	defer e.release()
	if err := e.finish(len(dst)); err != nil {
		return dst, err
	}
	return e.buf, nil
}

// finish returns the error of the text that begins at offset start.
func (e *Encoder) finish(start int) *Failure {
	if len(e.buf) == start {
		e.Fail("a value", "nothing")
	}
	if e.err == nil {
		return nil
	}
	prefix := string(e.buf[start:e.err.Offset])
	e.err.Offset = e.offsetInResult(e.err.Offset) - start
	return e.report(prefix)
}

// extend takes the result of appending to the buffer. Mostly only the length
// changes, and storing that alone needs no write barrier.
func (e *Encoder) extend(b []byte) {
	if cap(b) == cap(e.buf) {
		e.buf = e.buf[:len(b)]
	} else {
		e.buf = b
	}
}

// String writes a string, with U+FFFD for each byte that is not UTF-8.
func (e *Encoder) String(s string) {
	if len(s) >= longValue {
		e.longString(s)
		return
	}
	if start, end := len(e.buf), len(e.buf)+len(s)+2; end <= cap(e.buf) {
		quoted := e.buf[start:end]
		quoted[0], quoted[len(quoted)-1] = '"', '"'
		if found := scan.QuickCopy(quoted[1:], s); found == scan.OnlyASCII || found == scan.NoEscapes && scan.ValidUTF8(s) {
			e.buf = e.buf[:end]
			return
		}
	}
	e.extend(scan.AppendQuoted(e.buf, s))
}

// Int writes an integer.
func (e *Encoder) Int(v int64) { e.extend(strconv.AppendInt(e.buf, v, 10)) }

// Float writes a number. It fails for NaN and the infinities.
func (e *Encoder) Float(v float64) {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		e.Fail("a finite number", floatText(v))
		return
	}
	e.extend(jsonvalue.AppendFloat(e.buf, v))
}

// Bool writes a boolean.
func (e *Encoder) Bool(v bool) { e.extend(strconv.AppendBool(e.buf, v)) }

// Null writes null.
func (e *Encoder) Null() { e.Literal("null") }

// Literal writes JSON text, which it trusts.
func (e *Encoder) Literal(json string) { e.extend(append(e.buf, json...)) }

// Number writes a number's literal, which it checks.
func (e *Encoder) Number(n string) {
	if !jsonvalue.IsNumber(n) {
		e.Fail("the literal of a number", phrase.Quote(n))
		return
	}
	e.Literal(n)
}

// Integer is like [Encoder.Number], for a whole number.
func (e *Encoder) Integer(n string) {
	e.Number(n)
	if e.err == nil && !jsonvalue.IsWhole(n) {
		e.Fail("an integer", jsonvalue.Describe(n))
	}
}

// Base64 writes a string that must be padded standard base64, unless lenient.
func (e *Encoder) Base64(s string) {
	if !scan.IsBase64(s) {
		e.checkBase64(s)
		e.String(s)
		return
	}
	e.enclose('"', s, '"')
}

// Raw writes valid JSON text. It fails if there is none.
func (e *Encoder) Raw(json string) { e.Required(json, "a JSON value") }

// Required is like [Encoder.Raw], and names what was expected.
func (e *Encoder) Required(json, expected string) {
	switch last := len(json) - 1; {
	case json == "":
		e.Missing(expected)
	case len(json) < longValue:
		e.Literal(json)
	default:
		e.enclose(json[0], json[1:last], json[last])
	}
}

// Missing fails, because a value that is required is nil or unset.
func (e *Encoder) Missing(expected string) { e.Fail(expected, "nothing") }

// UnknownVariant writes a union's unknown variant when lenient, and otherwise fails.
func (e *Encoder) UnknownVariant(union, json string) {
	if e.wroteTolerated = true; e.Broken() {
		e.Fail("a known variant of "+union, "the unknown variant")
		return
	}
	e.Raw(json)
}

// BeginObject opens an object. If it returns false, because of an error or the
// depth, the caller writes nothing more of the object.
func (e *Encoder) BeginObject() bool { return e.begin('{') }

// BeginArray opens an array, as [Encoder.BeginObject] does an object.
func (e *Encoder) BeginArray() bool { return e.begin('[') }

func (e *Encoder) begin(bracket byte) bool {
	if e.err != nil {
		return false
	}
	if e.depth >= e.opts.MaxDepth {
		e.tooDeep()
		return false
	}
	e.depth++
	e.buf = append(e.buf, bracket)
	return true
}

// EndObject closes an object.
func (e *Encoder) EndObject() {
	e.depth--
	e.buf = append(e.buf, '}')
}

// EndArray closes an array.
func (e *Encoder) EndArray() {
	e.depth--
	e.buf = append(e.buf, ']')
}

// separate appends a comma, unless the container has just been opened.
func separate(b []byte, bracket byte) []byte {
	if b[len(b)-1] != bracket {
		return append(b, ',')
	}
	return b
}

// Item starts an array's next item.
func (e *Encoder) Item() {
	// By itself a large slice grows in small steps, and is copied at each.
	if n := len(e.buf); cap(e.buf)-n < n/16 {
		e.grow(n)
	}
	e.extend(separate(e.buf, '['))
}

// Field starts an object's next member. The key is ready text: `"name":`.
func (e *Encoder) Field(key string) { e.extend(append(separate(e.buf, '{'), key...)) }

// Key starts an object's next member, and escapes its name.
func (e *Encoder) Key(name string) {
	e.extend(append(scan.AppendQuoted(separate(e.buf, '{'), name), ':'))
}

// RefuseVariant fails with a wire.RevisionError, because the revision lacks the
// variant that is due.
func (e *Encoder) RefuseVariant(name string) { e.refuse("variant "+name, RefusedVariant) }

// RefuseMember fails with a wire.RevisionError, after [Encoder.Field], because the
// revision lacks that member.
func (e *Encoder) RefuseMember(name string) { e.refuse("member "+name, RefusedMember) }

// RefuseList is like [Encoder.RefuseMember], where the revision takes only one value there.
func (e *Encoder) RefuseList(name string) { e.refuse("a list as member "+name, RefusedValue) }

// RefuseMissing fails with a wire.RevisionError, after [Encoder.Field], because the
// revision requires that member and it is not set.
func (e *Encoder) RefuseMissing(name string) { e.refuse("member "+name, MissingMember) }

// BeginRule reports whether checks that only the revisions in s have apply. If
// so, the caller makes them and calls [Encoder.EndRule].
func (e *Encoder) BeginRule(s Set) bool { return e.err == nil && e.Within(s) }

// EndRule turns a failure since [Encoder.BeginRule] into a wire.RevisionError.
func (e *Encoder) EndRule() {
	if e.err != nil && e.err.Refusal == NotRefused && e.err.Class == ClassInvalid {
		e.err.Refusal, e.err.Revision = RefusedValue, e.opts.Revision
	}
}

// Recheck runs encode and then, unless lenient, has decode read what it wrote,
// for rules that are easier to check on JSON than on Go values. Since decode checks
// all that is inside the value, only the outermost of nested calls runs it.
func (e *Encoder) Recheck(encode func(), decode func(*Decoder)) {
	mark, nested := len(e.buf), e.rechecking
	e.rechecking = true
	encode()
	if e.rechecking = nested; nested || e.opts.Lenient || e.err != nil {
		return
	}
	d := NewTextDecoder(string(e.buf[mark:]), Options{Revision: e.opts.Revision, MaxDepth: e.opts.MaxDepth})
	d.set, d.depth = e.set, e.depth
	decode(d)
	if d.err != nil {
		e.err = d.err
		e.err.Offset += mark
	}
	d.release()
}
