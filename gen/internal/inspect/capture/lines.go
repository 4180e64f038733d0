package capture

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/mcpgen/mcpgen/internal/jsontext"
)

// lineReader splits text at LF, CRLF or CR, and keeps no more of a line than limit.
type lineReader struct {
	in       *bufio.Reader
	limit    int
	number   int
	line     []byte
	afterCR  bool
	endsInCR bool // the last line did, so the next one probably will
}

// next returns the next line, which is valid until the next call. One that is
// too long is cut to a byte over the limit.
func (r *lineReader) next() ([]byte, error) {
	r.line = r.line[:0]
	for {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) && len(r.line) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		chunk, _ := r.in.Peek(r.in.Buffered())
		// The LF of a CRLF is dropped here, so that a line which ends in CR does not wait for it.
		skip := r.afterCR && chunk[0] == '\n'
		if r.afterCR = false; skip {
			_, _ = r.in.Discard(1) // it is buffered
			continue
		}
		end := lineEnd(chunk, r.endsInCR)
		if end < 0 {
			r.keep(chunk)
			_, _ = r.in.Discard(len(chunk))
			continue
		}
		r.afterCR = chunk[end] == '\r'
		r.endsInCR = r.afterCR
		_, _ = r.in.Discard(end + 1)
		if len(r.line) == 0 && end <= r.limit {
			r.number++
			return chunk[:end], nil
		}
		r.keep(chunk[:end])
		break
	}
	r.number++
	return r.line, nil
}

// lineEnd returns the offset of the first CR or LF, or -1.
func lineEnd(text []byte, likelyCR bool) int {
	likely, other := byte('\n'), byte('\r')
	if likelyCR {
		likely, other = other, likely
	}
	end := bytes.IndexByte(text, likely)
	if end >= 0 {
		text = text[:end]
	}
	if earlier := bytes.IndexByte(text, other); earlier >= 0 {
		return earlier
	}
	return end
}

func (r *lineReader) keep(text []byte) {
	if room := r.limit - len(r.line); room >= len(text) {
		r.line = append(r.line, text...)
	} else {
		r.line = append(r.line, text[:room+1]...)
	}
}

// nesting follows the brackets of a JSON text that may be malformed.
type nesting struct {
	depth int
	outer byte // the first bracket
	last  byte // the last byte that is not white space
}

// scan reads a line, and returns how much of it belongs to the value.
func (n *nesting) scan(line []byte) int {
	for i := 0; i < len(line); i++ {
		c := line[i]
		if c > ' ' {
			n.last = c
		}
		switch c {
		case '"':
			i = jsontext.QuoteEnd(view(line), i) - 1 // no string runs over a line's end
			n.last = line[i]
		case '{', '[':
			if n.depth++; n.depth == 1 {
				n.outer = c
			}
		case '}', ']':
			if n.depth--; n.depth <= 0 {
				return i + 1
			}
		}
	}
	return len(line)
}

// continuesWith reports whether a line is more of an open value, and not what
// follows one that was cut short.
func (n *nesting) continuesWith(line []byte) bool {
	switch {
	case len(line) == 0 || line[0] == ' ' || line[0] == '\t':
		return true
	case line[0] == '{' || line[0] == '[':
		valueIsDue := n.last == '[' || n.last == ',' || n.last == ':'
		inBatch := n.outer == '[' && n.depth == 1
		return valueIsDue && (inBatch || !bytes.Contains(line, marker))
	}
	_, _, isField := field(line)
	return !isField && !bytes.Contains(line, logged)
}
