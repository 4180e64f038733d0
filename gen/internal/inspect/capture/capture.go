// Package capture finds the JSON messages in what people save of a connection:
// one message, JSON Lines, a stream of server-sent events, the output of curl,
// or a log or a JSON document with any of those in it. It holds one value at a
// time, and leaves it to its caller to check a message's syntax.
package capture

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"

	"github.com/mcpgen/mcpgen/internal/textfile"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Item is a message, or a note about text that is none.
type Item struct {
	// Line is where it starts, from 1.
	Line int
	// Data is the message, with its line breaks as LF. It is valid until the callback returns.
	Data []byte
	// Column is the number of bytes before Data on its first line.
	Column int
	// Quoted says that Data was inside a string, so that all of it is on Line.
	Quoted bool
	// WellFormed says that [AnyJSON] is known to accept Data.
	WellFormed bool
	// Malformed says that a wire log holds Data as text that was not JSON.
	Malformed bool
	// Revision is the value of the last MCP-Protocol-Version header, if any.
	Revision string
	// Connection and Sender are known only in a wire log.
	Connection string
	Sender     wire.Direction
	// TooLarge marks a message past the limit, which has no Data.
	TooLarge bool
	// Note, if not empty, says what was skipped or is amiss in the framing.
	Note string
}

// Options says how to read a capture.
type Options struct {
	// MaxBytes is the size of the largest message.
	MaxBytes int
	// AnyValue takes a line that is any JSON value for a message, not only objects and batches.
	AnyValue bool
}

// AnyJSON refuses only what is malformed. That includes a repeated member and
// invalid UTF-8 at any depth, since peers differ in what they make of either.
var AnyJSON = checker.NewSet("true", checker.Options{}).Lazy("")

var (
	marker = []byte(`"jsonrpc"`)
	// looseMarker also matches the name inside a string, where its quotes are escaped.
	looseMarker = []byte(`"jsonrpc`)
	logged      = []byte(`{"jsonrpc"`)
)

// opens reports whether text starts as an object or a batch does, and not as "[INFO]" or "[12:00:01]".
func opens(text []byte) bool {
	if len(text) == 0 || text[0] != '[' {
		return len(text) > 0 && text[0] == '{'
	}
	text = bytes.TrimLeft(text[1:], " \t")
	return len(text) == 0 || bytes.IndexByte([]byte(`{"[]`), text[0]) >= 0
}

type reader struct {
	Options
	emit func(Item)
	line int

	// The value or the event that is being collected.
	item    Item
	nesting nesting
	prefix  string // what a log has before it on its line, quoted
	isEvent bool
	foreign bool // the event has a name other than "message"

	levels     int  // of the values and strings around this capture
	quiet      bool // so that skipped text draws no note
	revision   string
	values     int // how many have been read
	curl       transcript
	inHeaders  bool
	sawLog     bool
	noise      Item // the first of a run of skipped lines
	noiseLines int
}

// Read calls emit for each item in order, as soon as it is whole, until emit returns false.
func Read(in io.Reader, options Options, emit func(Item) bool) error {
	more := true
	r := &reader{Options: options, emit: func(item Item) { more = more && emit(item) }}
	return r.readAll(textfile.NewReader(bufio.NewReaderSize(in, bufferSize)), bufferSize, func() bool { return more })
}

const (
	bufferSize = 64 << 10
	// framing is the room on a line for what comes before and after a message.
	framing = 1024
	// documentFactor is how many times as large as a message the first value may
	// be, since it may be a document that holds the whole capture.
	documentFactor = 8
)

// room returns the size of the largest value that is kept.
func (r *reader) room() int {
	limit := min(r.MaxBytes, math.MaxInt/(2*documentFactor))
	if r.values == 0 && !r.AnyValue {
		limit *= documentFactor
	}
	return limit + framing
}

func (r *reader) readAll(in io.Reader, size int, more func() bool) error {
	lines := lineReader{in: bufio.NewReaderSize(in, size)}
	for more() {
		lines.limit = r.room() + framing
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		r.line = lines.number
		cut := len(line) > lines.limit
		if len(line) > 0 && line[0] != '{' {
			// Files that were joined keep their byte order marks, and RFC 7464 starts a record with RS.
			line = bytes.TrimLeft(line, "\ufeff\x1e")
		}
		if line, ok := r.withoutCurl(line); ok {
			r.read(line, cut)
		}
	}
	r.endBody()
	r.flush()
	r.flushNoise()
	return nil
}

func (r *reader) read(line []byte, cut bool) {
	// The usual line is one whole object, which needs neither a copy nor a search for its end.
	if r.item.Line == 0 && len(line) > 0 && line[0] == '{' && line[len(line)-1] == '}' && !cut && AnyJSON.CheckBytes(line) == nil {
		r.inHeaders = false
		r.deliver(Item{Line: r.line, Data: line, WellFormed: true}, false, "")
		return
	}
	if r.item.Line != 0 && !r.isEvent {
		if r.nesting.continuesWith(line) {
			r.add([]byte("\n"))
			r.readValues(line, 0)
			return
		}
		r.flush()
	}
	text := bytes.TrimSpace(line)
	start := len(line) - len(bytes.TrimLeft(line, " \t"))
	name, value, isField := field(line[start:])
	switch {
	case len(text) == 0:
		r.flush()
		r.foreign, r.inHeaders = false, false
	case isField:
		r.readField(name, value, len(line)-len(value))
	case opens(line[start:]):
		r.flush()
		r.inHeaders = false
		r.readValues(line, start)
	case r.AnyValue && (cut || json.Valid(text)):
		r.flush()
		r.begin(start)
		r.add(text)
		r.flush()
	case r.inHeaders || bytes.HasPrefix(line, []byte("HTTP/")):
		r.inHeaders = true
		r.readVersion(line)
	default:
		r.flush()
		r.readLog(line)
	}
}

// field splits a line of an event stream. A comment has no name.
func field(line []byte) (name string, value []byte, ok bool) {
	for _, name := range []string{"data", "event", "id", "retry", ""} {
		if len(line) > len(name) && line[len(name)] == ':' && string(line[:len(name)]) == name {
			return name, bytes.TrimPrefix(line[len(name)+1:], []byte(" ")), true
		}
	}
	return "", nil, false
}

func (r *reader) readField(name string, value []byte, column int) {
	if name != "data" && name != "event" {
		return
	}
	whole := r.isEvent && r.nesting.outer != 0 && r.nesting.depth <= 0
	if name == "data" && whole && opens(value) {
		r.flush()
		r.note("no blank line ends the event before this one, so a client would read both as one")
	}
	switch {
	case name == "event":
		value = bytes.TrimSpace(value)
		r.foreign = len(value) > 0 && string(value) != "message"
		return
	case r.isEvent:
		r.add([]byte("\n"))
	default:
		r.begin(column)
		r.isEvent = true
	}
	r.add(value)
	r.nesting.scan(value)
}

// readValues reads the rest of the open value, or the one that starts in line, and any that follow it there.
func (r *reader) readValues(line []byte, start int) {
	isLog := r.prefix != ""
	for noted := false; ; noted = true {
		if r.item.Line == 0 {
			r.begin(start)
		}
		end := start + r.nesting.scan(line[start:])
		if r.add(line[start:end]); r.nesting.depth > 0 {
			if r.item.TooLarge && r.item.Line == r.line {
				r.flush() // the line's end was not kept
			}
			return
		}
		r.flush()
		rest := bytes.TrimLeft(line[end:], " \t")
		switch {
		case len(rest) == 0 || isLog || r.quiet && !opens(rest):
			return
		case !opens(rest):
			r.note("text after the message is skipped: " + excerpt(rest))
			return
		case !noted:
			r.note("several messages share this line; over stdio each needs its own")
		}
		start = len(line) - len(rest)
	}
}

func (r *reader) begin(column int) {
	r.item = Item{Line: r.line, Column: column, Data: r.item.Data[:0]}
	r.nesting = nesting{}
}

func (r *reader) add(text []byte) {
	if r.item.TooLarge = r.item.TooLarge || len(r.item.Data)+len(text) > r.room(); !r.item.TooLarge {
		r.item.Data = append(r.item.Data, text...)
	}
}

func (r *reader) flush() {
	item, isEvent, prefix := r.item, r.isEvent, r.prefix
	r.item, r.isEvent, r.prefix = Item{Data: item.Data[:0]}, false, ""
	item.Data = bytes.TrimRight(item.Data, " \t\n")
	if item.TooLarge {
		item.Data = nil
	}
	// An event with no data only primes a stream, and "endpoint" carries a URL.
	if item.Line == 0 || len(item.Data) == 0 && !item.TooLarge || isEvent && r.foreign && !bytes.Contains(item.Data, marker) {
		return
	}
	if prefix != "" && !item.TooLarge && !bytes.Contains(item.Data, looseMarker) {
		r.skip(item.Line, prefix, 1+bytes.Count(item.Data, []byte("\n")))
		return
	}
	r.deliver(item, isEvent, prefix)
}

// deliver emits the messages in a value or an event, before which a log may have had a prefix.
func (r *reader) deliver(item Item, isEvent bool, prefix string) {
	r.values++
	if prefix != "" && !r.sawLog && !r.quiet {
		r.sawLog = true
		r.flushNoise()
		r.emit(Item{Line: item.Line, Note: "text around a message is skipped, here and on later lines: " + prefix})
	}
	if isEvent && r.foreign {
		r.flushNoise()
		r.emit(Item{Line: item.Line, Note: `this event is not named "message", so a client would ignore it`})
	}
	if isEvent || item.TooLarge || r.AnyValue {
		r.message(item)
	} else if !r.unwrap(item, r.values == 1 && prefix == "" && r.levels == 0) {
		r.skip(item.Line, excerpt(item.Data), 1+bytes.Count(item.Data, []byte("\n")))
	}
}

func (r *reader) message(item Item) {
	if len(item.Data) > r.MaxBytes {
		item.Data, item.TooLarge = nil, true
	}
	item.Revision = r.revision
	r.flushNoise()
	r.emit(item)
}
