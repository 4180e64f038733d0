package wireimpl

import (
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// Decoder reads one JSON text. It is valid during the
// call that it was passed to. Its errors are sticky: see Failed.
type Decoder struct {
	state
	unrepaired string           // the input, if it was not UTF-8
	keeper     jsonvalue.Keeper // cuts from src what the result holds

	scratch []byte   // a string being unescaped
	names   []string // undeclared names so far, of each open object
	open    []int    // the containers that skip is inside
	reread  int64    // bytes that Since has returned
	// insideWhole says that a rule of an enclosing value will check all that is being read.
	insideWhole bool
	lookahead

	strings block[string]
	ints    block[int64]
	floats  block[float64]
	bools   block[bool]
}

var decoders = sync.Pool{New: func() any { return new(Decoder) }}

// NewDecoder returns a Decoder of data, which must not change until
// [Decoder.Finish]. The values that are read do not share its memory.
func NewDecoder(data []byte, opts Options) *Decoder {
	// Whatever outlives the Decoder is copied by its keeper, so a copy of the
	// whole of a large input would be wasted.
	src, borrowed := unsafe.String(unsafe.SliceData(data), len(data)), len(data) > jsonvalue.Window
	if !borrowed {
		src = string(data)
	}
	d := decoders.Get().(*Decoder)
	d.src, d.set, d.opts = src, Every, opts
	if !scan.ValidUTF8(src) {
		d.invalidUTF8()
	}
	d.keeper.Open(d.src, borrowed)
	return d
}

// NewTextDecoder returns a Decoder of text that is known to be UTF-8.
func NewTextDecoder(text string, opts Options) *Decoder {
	d := decoders.Get().(*Decoder)
	d.src, d.set, d.opts = text, Every, opts
	d.keeper.Open(text, false)
	return d
}

// release lets go of all that refers to the input or the result. It writes few
// pointers, since each costs a barrier while the collector runs.
func (d *Decoder) release() {
	d.state, d.keeper = state{}, jsonvalue.Keeper{}
	d.unrepaired, d.covered, d.retrying, d.spent, d.reread = "", span{}, 0, 0, 0
	d.insideWhole = false
	d.strings, d.ints, d.floats, d.bools = nil, nil, nil, nil
	clear(d.names)
	empty(&d.names, pooledItems)
	empty(&d.open, pooledItems)
	empty(&d.spans, pooledItems)
	if shelve(d.scratch) {
		d.scratch = nil
	}
	decoders.Put(d)
}

// invalidUTF8 deals with the whole input at once, which is quicker than doing so
// string by string and lets every slice of it be trusted.
func (d *Decoder) invalidUTF8() {
	if d.opts.Lenient {
		d.unrepaired, d.src = d.src, scan.RepairUTF8(d.src)
	} else {
		d.syntax(scan.FirstInvalid(d.src), "valid UTF-8")
	}
}

// Finish checks that the input has ended, releases d and returns its failure, if any.
func (d *Decoder) Finish() *Failure {
	d.expectEnd()
	var err *Failure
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
	if d.err.Class >= ClassSyntax {
		return
	}
	err := d.err
	d.rewind(Checkpoint{})
	d.skip(false)
	d.expectEnd()
	if d.err == nil || d.err.Class != ClassSyntax {
		d.err = err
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
	d.fail(ClassSyntax, expected, found)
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
	d.Fail(expected, jsonvalue.Describe(d.src[d.pos:]))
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

// Since returns the text of the value that was read since mark, as a view of the
// input that is valid until decoding ends. It fails with wire.ErrLimit rather than
// let nested calls take more than linear time.
func (d *Decoder) Since(mark int) string {
	if d.err != nil {
		return ""
	}
	if d.reread += int64(d.pos - mark); d.reread > rereadFactor*int64(len(d.src))+rereadExtra {
		d.FailLimit("a value whose rules can be checked in linear time", "too many nested rules")
		return ""
	}
	return d.src[mark:d.pos]
}

// rawSince returns what was read since mark on one line, in memory that may be kept.
func (d *Decoder) rawSince(mark int) string {
	if d.err != nil {
		return ""
	}
	if text := scan.OneLine(d.src[mark:d.pos]); len(text) < d.pos-mark {
		return text // a copy already
	}
	return d.keeper.Cut(mark, d.pos)
}

// Skip checks the syntax of any value, and moves over it.
func (d *Decoder) Skip() { d.skip(false) }

// Raw reads any value, and returns its text on one line.
func (d *Decoder) Raw() string {
	mark := d.Mark()
	if oneLine := d.skip(false); !oneLine {
		return d.rawSince(mark)
	}
	if value, ok := d.keeper.InWindow(mark, d.pos); ok {
		return value
	}
	return d.keeper.Cut(mark, d.pos)
}

// ID reads a string or a number, and returns its text.
func (d *Decoder) ID() string {
	if d.Peek()&(KindString|KindNumber) == 0 {
		d.mismatch("a string or a number")
	}
	return d.Raw()
}

// PeekScalar returns the text of the scalar that is next, as a view of the input.
func (d *Decoder) PeekScalar() string {
	end, _ := scan.Scalar(d.src, d.Mark())
	return d.src[d.pos:end]
}

// Const reads a value that must equal a JSON text.
func (d *Decoder) Const(json string) {
	// A number may go on after its prefix matched; other values cannot.
	if d.Peek() != KindNumber && strings.HasPrefix(d.src[d.pos:], json) {
		d.pos += len(json)
		return
	}
	mark := d.pos
	if d.Skip(); d.err == nil && !jsonvalue.Equal(d.src[mark:d.pos], json) {
		d.Fail(json, jsonvalue.Describe(d.src[mark:d.pos]))
	}
}
