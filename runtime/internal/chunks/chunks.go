// Package chunks collects a message of unknown length. It never copies while it
// grows, so a message that is refused for its size costs no more than the limit.
package chunks

import (
	"bytes"
	"errors"
	"io"
)

const (
	smallest = 512
	largest  = 64 << 10
)

// Buffer is bytes in chunks. The zero value is empty and ready.
type Buffer struct {
	full [][]byte
	last []byte
	size int
}

// Len returns the number of bytes.
func (b *Buffer) Len() int { return b.size }

// Append adds a copy of p.
func (b *Buffer) Append(p []byte) {
	for len(p) > 0 {
		n := copy(b.room(len(p)), p)
		b.took(n)
		p = p[n:]
	}
}

// room returns free space, which is not empty but may be less than wanted.
func (b *Buffer) room(wanted int) []byte {
	if len(b.last) == cap(b.last) {
		if b.last != nil {
			b.full = append(b.full, b.last)
		}
		b.last = make([]byte, 0, min(max(wanted, b.size, smallest), largest))
	}
	return b.last[len(b.last):cap(b.last)]
}

func (b *Buffer) took(n int) { b.last, b.size = b.last[:len(b.last)+n], b.size+n }

// Chunks returns the bytes in order. Like those of Bytes, they are valid until Reset.
func (b *Buffer) Chunks() [][]byte { return append(b.full, b.last) }

// Bytes returns the bytes in one piece.
func (b *Buffer) Bytes() []byte {
	if b.full == nil {
		return b.last
	}
	return bytes.Join(b.Chunks(), nil)
}

// Reset empties the buffer, and keeps one chunk for reuse.
func (b *Buffer) Reset() { *b = Buffer{last: b.last[:0]} }

// ErrOverLimit is the error of [ReadAtMost] for input that is too long.
var ErrOverLimit = errors.New("the input is over its limit")

// ReadAtMost reads r to its end. With an error it returns the beginning of the
// input, which may be enough to tell what the message was.
func ReadAtMost(r io.Reader, limit int) ([]byte, error) {
	var b Buffer
	for {
		n, err := r.Read(b.room(0))
		if b.took(n); b.size > limit {
			err = ErrOverLimit
		}
		if err == io.EOF {
			return b.Bytes(), nil
		}
		if err != nil {
			return b.Chunks()[0], err
		}
	}
}
