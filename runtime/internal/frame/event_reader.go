package frame

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/outline"
)

// maxField bounds the value of every field but data. A longer one is ignored.
const maxField = 8 << 10

// Event is one event that has data. Data is valid until the next read.
type Event struct {
	Type string // "message" unless the event names another
	Data []byte
}

// EventReader reads the server-sent events of one response body, as the HTML
// standard defines them.
type EventReader struct {
	// LastID is the id to resume from: that of the last whole event that had
	// one. Set it before reading to carry it over from an earlier body.
	LastID string
	// Retry is the delay that the server last asked for, or 0.
	Retry time.Duration

	in      *bufio.Reader
	limit   int
	started bool
	afterCR bool

	name    []byte // of the current line's field
	inValue bool
	fresh   bool // the value's first byte is still to come
	value   []byte

	id       string
	hasID    bool
	kind     string
	data     collector
	hasData  bool
	skipping *outline.Outline
}

var eventBuffers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

// NewEventReader returns a reader of events with at most limit bytes of data.
func NewEventReader(r io.Reader, limit int) *EventReader {
	in := eventBuffers.Get().(*bufio.Reader)
	in.Reset(r)
	return &EventReader{in: in, limit: limit}
}

// Release gives the reader's buffer back. The reader must not be used again.
func (r *EventReader) Release() {
	r.data.reset()
	r.in.Reset(nil)
	eventBuffers.Put(r.in)
	r.in = nil
}

// Next returns the next event that has data. One that the stream ends in the
// middle of is dropped, along with its id. After a [*TooLargeError] the reader
// stands in the middle of that event, and goes on only after [EventReader.Skip].
func (r *EventReader) Next() (Event, error) {
	for {
		r.data.reset()
		r.kind, r.hasData = "message", false
		if err := r.event(); err != nil {
			return Event{}, err
		}
		if r.data.size > 0 {
			return Event{Type: r.kind, Data: r.data.join().Bytes}, nil
		}
	}
}

// Skip reads the rest of an event that was too large, and returns a head for
// jsonrpc.TooLarge.
func (r *EventReader) Skip() ([]byte, error) {
	o := new(outline.Outline)
	r.data.giveUp(o)
	r.skipping = o
	err := r.event()
	r.skipping = nil
	return o.Head(), err
}

// event reads through the next blank line. It never waits for more than that,
// not even for the LF that may follow a CR.
func (r *EventReader) event() error {
	for {
		if r.data.size > r.limit {
			return &TooLargeError{Limit: r.limit}
		}
		piece, err := r.buffered()
		if err != nil {
			return err
		}
		if r.afterCR && piece[0] == '\n' {
			r.afterCR = false
			_, _ = r.in.Discard(1)
			continue
		}
		end := lineEnd(piece)
		r.afterCR = end < len(piece) && piece[end] == '\r'
		if end > 0 {
			r.add(piece[:end])
			_, _ = r.in.Discard(end)
		}
		if end == len(piece) || r.data.size > r.limit {
			r.afterCR = false
			continue
		}
		_, _ = r.in.Discard(1)
		if len(r.name) == 0 && !r.inValue {
			if r.hasID {
				r.LastID, r.hasID = r.id, false
			}
			return nil
		}
		r.endLine()
	}
}

func (r *EventReader) buffered() ([]byte, error) {
	first, err := r.in.Peek(1)
	if err == nil && !r.started && first[0] == byteOrderMark[0] {
		if first, err = r.in.Peek(len(byteOrderMark)); string(first) == byteOrderMark {
			_, _ = r.in.Discard(len(byteOrderMark))
			_, err = r.in.Peek(1)
		}
	}
	r.started = true
	if err != nil {
		return nil, err
	}
	return r.in.Peek(r.in.Buffered())
}

func lineEnd(p []byte) int {
	if i := bytes.IndexByte(p, '\n'); i >= 0 {
		p = p[:i]
	}
	if i := bytes.IndexByte(p, '\r'); i >= 0 {
		return i
	}
	return len(p)
}

// add takes the next piece of a line.
func (r *EventReader) add(p []byte) {
	if !r.inValue {
		name, value, found := bytes.Cut(p, []byte(":"))
		r.name = appendUpTo(r.name, name, len("event")+1)
		if !found {
			return
		}
		r.beginValue()
		p = value
	}
	if r.fresh && len(p) > 0 {
		p, r.fresh = bytes.TrimPrefix(p, []byte(" ")), false
	}
	if string(r.name) == "data" {
		r.addData(p)
	} else {
		r.value = appendUpTo(r.value, p, maxField+1)
	}
}

func (r *EventReader) beginValue() {
	r.inValue, r.fresh = true, true
	if string(r.name) == "data" {
		if r.hasData {
			r.addData([]byte("\n"))
		}
		r.hasData = true
	}
}

func (r *EventReader) addData(p []byte) {
	if r.skipping != nil {
		r.skipping.Scan(p)
		return
	}
	r.data.add(p)
}

func (r *EventReader) endLine() {
	if !r.inValue {
		r.beginValue()
	}
	if len(r.value) <= maxField {
		r.field()
	}
	r.name, r.value, r.inValue = r.name[:0], r.value[:0], false
}

func (r *EventReader) field() {
	switch string(r.name) {
	case "event":
		if r.kind = "message"; len(r.value) > 0 && string(r.value) != "message" {
			r.kind = string(r.value)
		}
	case "id":
		if bytes.IndexByte(r.value, 0) < 0 {
			r.id, r.hasID = string(r.value), true
		}
	case "retry":
		if ms, err := strconv.ParseUint(string(r.value), 10, 32); err == nil {
			r.Retry = time.Duration(ms) * time.Millisecond
		}
	}
}

func appendUpTo(dst, p []byte, limit int) []byte {
	return append(dst, p[:min(len(p), limit-len(dst))]...)
}
