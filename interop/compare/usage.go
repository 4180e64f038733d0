package main

import (
	"runtime"
	"time"
)

// usage is what a process has spent, and what it holds.
type usage struct {
	CPU         time.Duration // user and system
	Allocations uint64
	Bytes       uint64 // of heap objects and stacks
	Goroutines  int
}

func ownUsage() (usage, error) {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	cpu, err := cpuTime()
	return usage{cpu, m.Mallocs, m.HeapAlloc + m.StackInuse, runtime.NumGoroutine()}, err
}
