// Package frame finds the messages in a stream of bytes: lines, server-sent
// events and whole bodies. Every reader has a size limit, holds no more than
// that, and tells the id of a message that was over it.
package frame

import (
	"math/bits"
	"sync"

	"github.com/mcpgen/mcpgen/runtime/internal/outline"
)

// DefaultLimit is the size of the largest message, on every transport and at
// both ends, unless an option says otherwise.
const DefaultLimit = 32 << 20

const (
	smallestBuffer = 4 << 10
	largestPiece   = 64 << 10
)

// pools[n] has buffers with room for at least 1<<n bytes. Keeping the sizes apart
// lets large buffers be reused without small messages keeping them alive.
var pools [bits.UintSize]sync.Pool

// Buffer is memory that is borrowed from a pool.
type Buffer struct{ Bytes []byte }

// NewBuffer returns an empty buffer with room for at least size bytes.
func NewBuffer(size int) *Buffer {
	if b, ok := pools[classOf(size)].Get().(*Buffer); ok {
		return b
	}
	return &Buffer{Bytes: make([]byte, 0, 1<<classOf(size))}
}

func classOf(size int) int { return bits.Len(uint(max(size, smallestBuffer) - 1)) }

// Grow moves content, which may be in the buffer, to memory with room for n more
// bytes. That becomes the buffer's, and is returned.
func (b *Buffer) Grow(content []byte, n int) []byte {
	other := NewBuffer(len(content) + n)
	b.Bytes, other.Bytes = append(other.Bytes, content...), b.Bytes
	other.Release()
	return b.Bytes
}

// Release gives the buffer back. Its bytes must not be used afterwards.
func (b *Buffer) Release() {
	if b != nil && cap(b.Bytes) >= smallestBuffer {
		b.Bytes = b.Bytes[:0]
		pools[bits.Len(uint(cap(b.Bytes)))-1].Put(b)
	}
}

// collector gathers a message of unknown length in pieces. It does not copy as
// it grows, so a message that is refused for its size costs only the limit.
type collector struct {
	full []*Buffer
	last *Buffer
	size int
}

// expect lets an empty collector gather about size bytes in one piece, which
// needs no joining. It only takes a buffer that lies idle, so a peer cannot have
// memory allocated by announcing what it never sends.
func (c *collector) expect(size int) { c.last, _ = pools[classOf(size)].Get().(*Buffer) }

// room returns free space, never empty, at the end of the message.
func (c *collector) room() []byte {
	switch {
	case c.last == nil:
		c.last = NewBuffer(0)
	case len(c.last.Bytes) == cap(c.last.Bytes):
		c.full, c.last = append(c.full, c.last), NewBuffer(largestPiece)
	}
	return c.last.Bytes[len(c.last.Bytes):cap(c.last.Bytes)]
}

// filled adds the first n bytes of room to the message.
func (c *collector) filled(n int) {
	c.last.Bytes = c.last.Bytes[:len(c.last.Bytes)+n]
	c.size += n
}

func (c *collector) add(p []byte) {
	for len(p) > 0 {
		n := copy(c.room(), p)
		c.filled(n)
		p = p[n:]
	}
}

// join returns the message in one buffer, which is valid until reset.
func (c *collector) join() *Buffer {
	if len(c.full) > 0 {
		whole := NewBuffer(c.size)
		for _, piece := range c.full {
			whole.Bytes = append(whole.Bytes, piece.Bytes...)
		}
		whole.Bytes = append(whole.Bytes, c.last.Bytes...)
		c.reset()
		c.last, c.size = whole, len(whole.Bytes)
	}
	return c.last
}

// giveUp empties the collector, and keeps only the outline of what it held.
func (c *collector) giveUp(o *outline.Outline) {
	for _, piece := range c.full {
		o.Scan(piece.Bytes)
	}
	if c.last != nil {
		o.Scan(c.last.Bytes)
	}
	c.reset()
}

func (c *collector) reset() {
	for _, piece := range c.full {
		piece.Release()
	}
	c.last.Release()
	*c = collector{}
}
