// Package outline finds the id of a JSON-RPC message that cannot be decoded,
// because it is malformed, cut short, too deep or too large to keep.
package outline

import "bytes"

const (
	maxKey = len(`"method"`)
	maxID  = 1024
)

// Outline reads a message piece by piece, in constant memory, and remembers
// what its top-level members say about it. The zero value is ready.
type Outline struct {
	depth             int
	started, finished bool
	inString, escaped bool
	inValue           bool   // past the colon of a top-level member
	isID              bool   // that member is "id"
	token             []byte // the key, or the id, being read
	overflow          bool

	id             []byte
	ids            int
	method, answer bool
}

// Scan reads the next piece of the message.
func (o *Outline) Scan(p []byte) {
	for _, c := range p {
		switch {
		case o.finished:
			return
		case o.inString:
			o.keep(c)
			o.inString = o.escaped || c != '"'
			o.escaped = !o.escaped && c == '\\'
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			o.keep(' ')
		case o.started:
			o.structure(c)
		case c == '{':
			o.started, o.depth = true, 1
		case c != 0xef && c != 0xbb && c != 0xbf: // not a byte order mark
			o.finished = true
		}
	}
}

func (o *Outline) structure(c byte) {
	switch {
	case o.depth == 1 && c == ':' && !o.inValue:
		o.endKey()
	case o.depth == 1 && (c == ',' || c == '}' || c == ']'):
		if o.isID && !o.overflow {
			o.id = bytes.Clone(bytes.TrimSpace(o.token))
		}
		o.token, o.overflow, o.inValue, o.isID = o.token[:0], false, false, false
		o.finished = c != ','
	case c == '{' || c == '[':
		o.depth++
		o.overflow = true
	case c == '}' || c == ']':
		o.depth--
	default:
		o.inString = c == '"'
		o.keep(c)
	}
}

func (o *Outline) endKey() {
	if !o.overflow {
		switch string(bytes.TrimSpace(o.token)) {
		case `"id"`:
			o.isID = true
			o.ids++
		case `"method"`:
			o.method = true
		case `"result"`, `"error"`:
			o.answer = true
		}
	}
	o.token, o.overflow, o.inValue = o.token[:0], false, true
}

func (o *Outline) keep(c byte) {
	if o.depth != 1 || o.inValue && !o.isID {
		return
	}
	if n := len(o.token); c == ' ' && !o.inString && (n == 0 || o.token[n-1] == ' ') {
		return
	}
	if len(o.token) > maxID || !o.inValue && len(o.token) > maxKey {
		o.overflow = true
		return
	}
	o.token = append(o.token, c)
}

// ID returns the unchecked text of the id, or nil unless there is exactly one
// and it is whole: a truncated 12 might have been 123.
func (o *Outline) ID() []byte {
	if o.ids != 1 || len(o.id) == 0 {
		return nil
	}
	return o.id
}

// HasMethod reports whether the message has a method.
func (o *Outline) HasMethod() bool { return o.method }

// IsResponse reports whether the message has a result or an error, and no method.
func (o *Outline) IsResponse() bool { return o.answer && !o.method }

// Head returns a short text that has the same outline as the message.
func (o *Outline) Head() []byte {
	head := []byte("{")
	if id := o.ID(); id != nil {
		head = append(append(append(head, `"id":`...), id...), ',')
	}
	switch {
	case o.method:
		head = append(head, `"method":`...)
	case o.answer:
		head = append(head, `"result":`...)
	}
	return head
}
