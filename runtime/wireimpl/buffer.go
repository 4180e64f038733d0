package wireimpl

import (
	"slices"
	"sync"
)

// An Encoder or a Decoder keeps no more scratch space than this, so that one large
// message does not hold memory for as long as small ones keep coming.
const (
	pooledBytes = 1 << 20
	pooledItems = 1 << 12
)

// largeBuffers holds buffers of more than pooledBytes. Only large messages ask for
// them, so the collector frees them soon after the last of those.
var largeBuffers sync.Pool

// grow makes room for n more bytes, which is a guess. So a caller's buffer is left
// alone unless it has a [Grower]: what is really written may fit.
func (e *Encoder) grow(n int) {
	switch {
	case cap(e.buf)-len(e.buf) >= n:
	case e.owner != nil:
		e.buf = e.owner.Grow(e.buf, n)
	case !e.lent:
		if len(e.buf)+n > pooledBytes && cap(e.buf) <= pooledBytes {
			e.spare, e.buf = e.buf[:0], borrow(e.buf)
		}
		e.buf = slices.Grow(e.buf, n)
	}
}

// borrow moves the content of a small buffer to a large one, if there is one to be had.
func borrow(b []byte) []byte {
	if large, ok := largeBuffers.Get().(*[]byte); ok {
		return append(*large, b...)
	}
	return b
}

// shelve takes a buffer that is too large to keep, and reports whether it did.
func shelve(b []byte) bool {
	if cap(b) <= pooledBytes {
		return false
	}
	largeBuffers.Put(new(b[:0]))
	return true
}

func empty[T any](s *[]T, limit int) {
	if cap(*s) > limit {
		*s = nil
	}
	*s = (*s)[:0]
}

// truncate shortens a pooled stack of strings and lets go of the rest.
func truncate(stack []string, n int) []string {
	clear(stack[n:])
	return stack[:n]
}
