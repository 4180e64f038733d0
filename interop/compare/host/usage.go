package host

import (
	"runtime"
	"time"
)

// Usage is what a process has spent, and what it holds.
type Usage struct {
	CPU         time.Duration // user and system
	Allocations uint64
	Bytes       uint64 // of heap objects and stacks
	Goroutines  int
}

// OwnUsage returns the usage of this process.
func OwnUsage() (Usage, error) {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	cpu, err := cpuTime()
	return Usage{cpu, m.Mallocs, m.HeapAlloc + m.StackInuse, runtime.NumGoroutine()}, err
}
