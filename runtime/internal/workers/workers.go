// Package workers runs requests on goroutines that have served one before.
//
// A new goroutine's stack is too small for a request. Each doubling copies and
// adjusts every frame on it, which deep in a decoder costs half of a small call.
package workers

import (
	"sync"
	"time"
)

const (
	maxIdle = 16
	// linger is the longest that a goroutine waits for more work.
	linger = 50 * time.Millisecond
)

// Pool has no limit on the goroutines at work. The zero value is ready for use.
type Pool struct {
	mu       sync.Mutex
	idle     []chan func() // the last has the warmest stack
	sweeping bool          // a timer will dismiss the idle ones
	closed   bool
}

// Go runs task on a goroutine of its own.
func (p *Pool) Go(task func()) {
	p.mu.Lock()
	last := len(p.idle) - 1
	if last < 0 {
		p.mu.Unlock()
		go p.work(task)
		return
	}
	tasks := p.idle[last]
	p.idle = p.idle[:last]
	p.mu.Unlock()
	tasks <- task
}

func (p *Pool) work(task func()) {
	growStack()
	tasks := make(chan func(), 1)
	for ; task != nil; task = <-tasks {
		if task(); !p.rest(tasks) {
			return
		}
	}
}

// rest reports whether there is room for one more idle goroutine, and takes it.
func (p *Pool) rest(tasks chan func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) == maxIdle {
		return false
	}
	p.idle = append(p.idle, tasks)
	if !p.sweeping {
		p.sweeping = true
		time.AfterFunc(linger, p.dismiss)
	}
	return true
}

// Close ends the idle goroutines. From then on, each ends with its task.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.dismiss()
}

func (p *Pool) dismiss() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, tasks := range p.idle {
		close(tasks)
	}
	p.idle, p.sweeping = nil, false
}

// growStack takes the stack to 8 KB while it is shallow.
//
//go:noinline
func growStack() {
	var room [5 << 10]byte
	keep(room[:])
}

//go:noinline
func keep([]byte) {}
