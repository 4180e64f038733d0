package wireimpl

import (
	"bytes"
	"unsafe"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// An Encoder writes into a buffer of its own, and copies the result from there. A
// long value would so be copied twice. Instead the buffer gets only its first and
// last byte, which keep the text well-formed, and the rest goes straight to the result.

// longValue is the length from which that pays.
const longValue = 8 << 10

// A gap is text that belongs at an offset in the buffer.
type gap struct {
	at   int
	text string
}

// enclose writes text, which needs no escapes, between two bytes.
func (e *Encoder) enclose(first byte, text string, last byte) {
	if len(text) >= longValue {
		if !e.lent && !e.rechecking {
			e.buf = append(e.buf, first, last)
			e.gaps = append(e.gaps, gap{len(e.buf) - 1, text})
			return
		}
		e.grow(len(text) + longValue) // with room for what follows
	}
	e.buf = append(append(append(e.buf, first), text...), last)
}

func (e *Encoder) longString(s string) {
	if scan.PlainEnd(s, 0) == len(s) && scan.ValidUTF8(s) {
		e.enclose('"', s, '"')
		return
	}
	e.grow(len(s) + len(s)/8) // with room for the usual share of escapes
	e.buf = scan.AppendQuoted(e.buf, s)
}

// result returns the whole text in new memory.
func (e *Encoder) result() []byte {
	if text := e.buf; len(e.gaps) == 0 {
		result := make([]byte, len(text)) // in this form the compiler does not clear it first
		copy(result, text)
		return result
	}
	parts, from := make([][]byte, 0, 8), 0
	for _, g := range e.gaps {
		// The string is only read.
		parts, from = append(parts, e.buf[from:g.at], unsafe.Slice(unsafe.StringData(g.text), len(g.text))), g.at
	}
	return bytes.Join(append(parts, e.buf[from:]), nil)
}

// offsetInResult turns an offset in the buffer into one in the whole text.
func (e *Encoder) offsetInResult(offset int) int {
	missing := 0
	for _, g := range e.gaps {
		if g.at < offset {
			missing += len(g.text)
		}
	}
	return offset + missing
}
