package capture

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"
	"unsafe"

	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// This file finds messages inside other JSON, by one rule: an object with the
// member "jsonrpc" is a message, wherever it lies, and a string that mentions
// that name is read as a capture of its own.

const (
	// maxLevels is how deeply messages are looked for. A string counts for several
	// levels, since its content is copied.
	maxLevels       = 64
	levelsPerString = 16

	tooDeep = "skipped a value that is nested too deeply to be searched for messages"

	versionHeader = "mcp-protocol-version"
)

func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// unwrap emits the messages in a value that was found between lines, and reports
// whether there were any. What looks like a faulty message counts as one.
func (r *reader) unwrap(item Item, isFirst bool) bool {
	text := view(item.Data)
	if strings.HasPrefix(text, `{"jsonrpc"`) || endsAsMessage(text) {
		r.message(item)
		return true
	}
	if record, ok := parseRecord(text); ok {
		r.readRecord(item, record)
		return true
	}
	// Only a whole file can be a capture saved as an array. Elsewhere an array is what was sent.
	if isMessage(text, true) || isBatch(text, true) && (!isFirst || !isConversation(text)) || !item.WellFormed && !json.Valid(item.Data) {
		r.message(item)
		return true
	}
	s := search{reader: r, outer: item, line: item.Line}
	s.value(jsontext.Span{Text: text}, r.levels)
	return s.found
}

// endsAsMessage spares going through a message whose "jsonrpc" comes after its large members.
func endsAsMessage(text string) bool {
	_, rest, found := strings.Cut(text[max(0, len(text)-64):], `,"jsonrpc":"2.0"`)
	return found && strings.IndexByte(rest, '}') == len(rest)-1
}

// isMessage reports whether text is an object with "jsonrpc". If faulty is set,
// one that has only a message's other members will do.
func isMessage(text string, faulty bool) bool {
	for name, value := range jsontext.Members(text) {
		switch name {
		case "jsonrpc":
			return value.Text[0] != '{' && value.Text[0] != '['
		case "id", "method", "params", "result", "error":
		default:
			faulty = false
		}
	}
	return faulty && text[0] == '{'
}

// isBatch reports whether text is an array with a message in it. If faulty is
// set, so is one that has nothing in which a message could lie.
func isBatch(text string, faulty bool) bool {
	for _, item := range jsontext.Items(text) {
		if isMessage(item.Text, false) {
			return true
		}
	}
	return faulty && text[0] == '[' && !strings.Contains(text, "jsonrpc") && !strings.Contains(text, `"base64"`)
}

// isConversation reports whether an array of messages cannot have been sent as a
// batch: it has a batch, a request and the response to it, or a handshake among others.
func isConversation(array string) bool {
	requests := map[string]bool{}
	shakesHands := false
	for index, item := range jsontext.Items(array) {
		id, method := jsontext.Member(item.Text, "id"), jsontext.Member(item.Text, "method")
		result := jsontext.Member(item.Text, "result")
		shakesHands = shakesHands || method == `"initialize"` || jsontext.Member(result, "protocolVersion") != ""
		if isBatch(item.Text, false) || method == "" && requests[id] || shakesHands && index > 0 {
			return true
		}
		if id != "" && method != "" {
			requests[id] = true
		}
	}
	return false
}

// A search goes through one well-formed value.
type search struct {
	*reader
	outer Item
	found bool
	// line is the line of the offset counted, and lineStart is where it begins.
	line, counted, lineStart int
}

// itemAt returns the item for a value. It counts lines from the last one, which is near.
func (s *search) itemAt(v jsontext.Span) Item {
	data, newline := s.outer.Data, []byte("\n")
	if breaks := bytes.Count(data[min(s.counted, v.Start):max(s.counted, v.Start)], newline); breaks > 0 {
		s.line += breaks * cmp.Compare(v.Start, s.counted)
		s.lineStart = bytes.LastIndex(data[:v.Start], newline) + 1
	}
	s.counted = v.Start
	item := Item{Line: s.line, Column: v.Start - s.lineStart, Data: s.outer.Data[v.Start : v.Start+len(v.Text)], WellFormed: s.outer.WellFormed}
	if s.line == s.outer.Line {
		item.Column += s.outer.Column
	}
	return item
}

func (s *search) value(v jsontext.Span, level int) {
	switch text := v.Text; {
	case level > maxLevels:
		if strings.Contains(text, "jsonrpc") {
			s.emit(Item{Line: s.itemAt(v).Line, Note: tooDeep})
		}
	case text[0] == '"':
		if strings.Contains(text, "jsonrpc") {
			s.found = s.readQuoted(jsontext.Unquote(text), s.itemAt(v).Line, level) || s.found
		}
	case isMessage(text, false) || isBatch(text, false) && !isConversation(text):
		s.found = true
		s.message(s.itemAt(v))
	case text[0] == '{':
		s.members(v, level)
	default:
		for _, item := range jsontext.Items(text) {
			s.value(jsontext.Span{Text: item.Text, Start: v.Start + item.Start}, level+1)
		}
	}
}

func (s *search) members(object jsontext.Span, level int) {
	// A header is either a member, or an object of two that hold its name and its value.
	isHeader := len(object.Text) < 1024 && strings.EqualFold(jsontext.Member(object.Text, "name"), `"`+versionHeader+`"`)
	encoded := strings.Contains(object.Text, `"base64"`) && jsontext.Member(object.Text, "encoding") == `"base64"`
	read := func(name string, v jsontext.Span) {
		v.Start += object.Start
		if isHeader || strings.EqualFold(name, versionHeader) {
			s.readVersion([]byte(versionHeader + v.Text[:min(len(v.Text), 20)]))
		}
		if encoded && v.Text[0] == '"' {
			if text, err := base64.StdEncoding.DecodeString(jsontext.Unquote(v.Text)); err == nil && bytes.Contains(text, marker) {
				s.found = s.readQuoted(view(text), s.itemAt(v).Line, level) || s.found
			}
		}
		s.value(v, level+1)
	}
	// The order of members means nothing, so a response is read after the request beside it.
	for _, responses := range []bool{false, true} {
		for name, v := range jsontext.Members(object.Text) {
			if strings.Contains(strings.ToLower(name), "response") == responses {
				read(name, v)
			}
		}
	}
}

var versionLine = regexp.MustCompile(`(?i)` + versionHeader + `\W{1,4}(\d{4}-\d\d-\d\d)`)

// readVersion notes the revision if text has the header that names it.
func (r *reader) readVersion(text []byte) {
	if found := versionLine.FindSubmatch(text); found != nil {
		r.revision = string(found[1])
	}
}

// readQuoted reads the content of a string as a capture, and reports whether it
// held a message. Everything in it is placed on the string's line.
func (r *reader) readQuoted(content string, line, level int) (found bool) {
	inner := &reader{Options: r.Options, levels: level + levelsPerString, revision: r.revision, quiet: true}
	inner.emit = func(item Item) {
		item.Line, item.Quoted = line, true
		found = found || item.Note == ""
		r.flushNoise()
		r.emit(item)
	}
	if inner.levels > maxLevels {
		inner.note(tooDeep)
	} else {
		_ = inner.readAll(strings.NewReader(content), min(len(content), bufferSize), func() bool { return true }) // reading a string cannot fail
	}
	return found
}

// A record is a line of the wire log that mcpgen's runtime writes.
type record struct {
	side, direction, connection string
	message                     jsontext.Span
}

func parseRecord(text string) (r record, ok bool) {
	for name, value := range jsontext.Members(text) {
		switch name {
		case "v":
			ok = value.Text == "1"
		case "side":
			r.side = value.Text
		case "direction":
			r.direction = value.Text
		case "connection":
			r.connection = value.Text
		case "message":
			r.message = value
		case "jsonrpc", "result", "params":
			return r, false
		}
	}
	return r, ok && r.message.Text != "" && (r.side == `"server"` || r.side == `"client"`) && (r.direction == `"in"` || r.direction == `"out"`)
}

// readRecord emits all that a record says was on the wire, be it a message or not.
func (r *reader) readRecord(outer Item, rec record) {
	item := (&search{outer: outer, line: outer.Line}).itemAt(rec.message)
	if rec.message.Text[0] == '"' {
		item = Item{Line: item.Line, Data: []byte(jsontext.Unquote(rec.message.Text)), Quoted: true, Malformed: true}
	}
	// Both ends may write to one file, and each numbers its own connections.
	item.Connection, item.Sender = rec.side+" "+rec.connection, wire.ServerToClient
	if (rec.side == `"client"`) == (rec.direction == `"out"`) {
		item.Sender = wire.ClientToServer
	}
	r.message(item)
}
