// Package workers runs requests on goroutines that have served one before.
//
// A new goroutine's stack is too small for a request. Each doubling copies and
// adjusts every frame on it, which deep in a decoder costs half of a small call.
package workers

import (
	"slices"
	"sync"
	"time"
)

const (
	maxIdle = 16
	// linger is the longest that a goroutine waits for more work.
	linger = 50 * time.Millisecond
)

// Pool has no limit on the goroutines at work. The zero value is ready for use.
//
// While tasks wait, one goroutine is always on its way to them, so none waits for
// another to end. But a goroutine that is done first takes the next, which spares
// a burst of quick tasks most of its switches.
type Pool struct {
	mu       sync.Mutex
	waiting  []Task // from next on
	next     int
	summoned bool            // a goroutine is on its way
	idle     []chan struct{} // the last has the warmest stack
	sweeping bool            // a timer will dismiss the idle ones
	closed   bool
}

// A Task is work for a goroutine. Unlike a method value, a pointer takes no allocation to become one.
type Task interface{ Run() }

// Func is a function as a [Task].
type Func func()

// Run calls f.
func (f Func) Run() { f() }

// Go runs task on a goroutine of its own.
func (p *Pool) Go(task Task) {
	p.mu.Lock()
	p.waiting = append(p.waiting, task)
	p.summonAndUnlock()
}

func (p *Pool) summonAndUnlock() {
	if p.summoned || len(p.waiting) == 0 {
		p.mu.Unlock()
		return
	}
	p.summoned = true
	last := len(p.idle) - 1
	if last < 0 {
		p.mu.Unlock()
		go p.work()
		return
	}
	wake := p.idle[last]
	p.idle = p.idle[:last]
	p.mu.Unlock()
	wake <- struct{}{}
}

func (p *Pool) work() {
	growStack()
	wake := make(chan struct{}, 1)
	for woken := true; woken; _, woken = <-wake {
		p.mu.Lock()
		for p.summoned = false; len(p.waiting) > 0; p.mu.Lock() {
			task := p.take()
			p.summonAndUnlock()
			task.Run()
		}
		if !p.restAndUnlock(wake) {
			return
		}
	}
}

func (p *Pool) take() Task {
	task := p.waiting[p.next]
	if p.next++; 2*p.next >= len(p.waiting) {
		p.waiting, p.next = slices.Delete(p.waiting, 0, p.next), 0
	} else {
		p.waiting[p.next-1] = nil
	}
	return task
}

// restAndUnlock reports whether there is room for one more idle goroutine, and takes it.
func (p *Pool) restAndUnlock(wake chan struct{}) bool {
	defer p.mu.Unlock()
	if p.closed || len(p.idle) == maxIdle {
		return false
	}
	p.idle = append(p.idle, wake)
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
	for _, wake := range p.idle {
		close(wake)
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
