// Package stack prepares a new goroutine for serving a request.
package stack

// Grow takes the goroutine's stack to 8 KB, which serving a request needs. Each
// doubling of a stack copies and adjusts every frame on it: done on demand, deep
// in a decoder, that costs as much as half of a small call.
//
//go:noinline
func Grow() {
	var room [5 << 10]byte
	keep(room[:])
}

//go:noinline
func keep([]byte) {}
