//go:build amd64 && !purego && (linux || darwin)

package scan

import (
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
)

// guarded returns memory between two pages that cannot be read or written.
func guarded(t *testing.T) []byte {
	page := os.Getpagesize()
	all, err := syscall.Mmap(-1, 0, 10*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(all) })
	usable := all[page : 9*page : 9*page]
	if err := syscall.Mprotect(usable, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return usable
}

func TestNoLoopLeavesItsBuffers(t *testing.T) {
	needVectors(t)
	input, output := guarded(t), guarded(t)
	eachText(6, func(r *rand.Rand, s string) {
		i, size := r.IntN(2)*r.IntN(len(s)+1), r.IntN(2*len(s)+3)
		comparePaths(t, view(append(input[:0], s...)), i, output[:size:size])
		comparePaths(t, view(append(input[len(input)-len(s):][:0], s...)), i, output[len(output)-size:])
	})
}
