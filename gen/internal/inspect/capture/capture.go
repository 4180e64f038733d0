// Package capture finds the JSON messages in what people save of a connection:
// one message, JSON Lines, a stream of server-sent events, or a log with any of
// those in it. It holds one message at a time, and does not parse it.
package capture

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/mcpgen/mcpgen/internal/textfile"
)

// Item is a message, or a note about text that is none.
type Item struct {
	// Line is where it starts, from 1.
	Line int
	// Data is the message, with its line breaks as LF. It is valid until the callback returns.
	Data []byte
	// Column is the number of bytes before Data on its first line.
	Column int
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

var (
	marker = []byte(`"jsonrpc"`)
	logged = []byte(`{"jsonrpc"`)
	// opening matches the start of an object or a batch, and not "[INFO]" or "[12:00:01]".
	opening = regexp.MustCompile(`^(\{|\[[ \t]*($|[{"\[\]]))`)
	// embedded matches the same inside a line of a log.
	embedded = regexp.MustCompile(`(\[ ?)?\{ ?"`)
)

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

	inHeaders  bool
	sawLog     bool
	noise      Item // the first of a run of skipped lines
	noiseLines int
}

// Read calls emit for each item in order, as soon as it is whole, until emit returns false.
func Read(in io.Reader, options Options, emit func(Item) bool) error {
	const framing = 1024 // room on a line for what comes before a message
	lines := lineReader{in: bufio.NewReaderSize(textfile.NewReader(in), 64<<10)}
	lines.limit = max(options.MaxBytes, options.MaxBytes+framing) // the sum may overflow
	more := true
	r := &reader{Options: options, emit: func(item Item) { more = more && emit(item) }}
	for more {
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		r.line = lines.number
		// Files that were joined keep their byte order marks, and RFC 7464 starts a record with RS.
		r.read(bytes.TrimLeft(line, "\ufeff\x1e"), len(line) > lines.limit)
	}
	r.flush()
	r.flushNoise()
	return nil
}

func (r *reader) read(line []byte, cut bool) {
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
	case opening.Match(line[start:]):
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
	if name == "data" && whole && opening.Match(value) {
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

// readLog takes the message out of a line such as "12:00:01 <- {…}".
func (r *reader) readLog(line []byte) {
	start := -1
	if at := embedded.FindIndex(line); at != nil && bytes.Contains(line[at[0]:], marker) {
		start = at[0]
	} else if bytes.HasSuffix(line, []byte("{")) {
		start = len(line) - 1 // perhaps a message of several lines
	}
	if start < 0 {
		r.skip(r.line, excerpt(line), 1)
		return
	}
	r.begin(start)
	r.prefix = excerpt(line[:start])
	r.readValues(line, start)
}

func (r *reader) skip(line int, text string, count int) {
	if r.noiseLines == 0 {
		r.noise = Item{Line: line, Note: text}
	}
	r.noiseLines += count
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
		case len(rest) == 0 || isLog:
			return
		case !opening.Match(rest):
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
	if r.item.TooLarge = r.item.TooLarge || len(r.item.Data)+len(text) > r.MaxBytes; !r.item.TooLarge {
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
	if prefix != "" && !item.TooLarge && !bytes.Contains(item.Data, marker) {
		r.skip(item.Line, prefix, 1+bytes.Count(item.Data, []byte("\n")))
		return
	}
	r.flushNoise()
	if prefix != "" && !r.sawLog {
		r.sawLog = true
		r.emit(Item{Line: item.Line, Note: "text around a message is skipped, here and on later lines: " + prefix})
	}
	if isEvent && r.foreign {
		r.emit(Item{Line: item.Line, Note: `this event is not named "message", so a client would ignore it`})
	}
	r.emit(item)
}

func (r *reader) note(text string) {
	r.flushNoise()
	r.emit(Item{Line: r.line, Note: text})
}

func (r *reader) flushNoise() {
	switch {
	case r.noiseLines == 1:
		r.emit(Item{Line: r.noise.Line, Note: "skipped a line that is not JSON: " + r.noise.Note})
	case r.noiseLines > 1:
		r.emit(Item{Line: r.noise.Line, Note: fmt.Sprintf("skipped %d lines that are not JSON, from %s", r.noiseLines, r.noise.Note)})
	}
	r.noiseLines = 0
}

func excerpt(text []byte) string {
	const longest = 60
	if text = bytes.TrimSpace(text); len(text) > longest {
		return fmt.Sprintf("%q…", bytes.ToValidUTF8(text[:longest], nil))
	}
	return fmt.Sprintf("%q", text)
}
