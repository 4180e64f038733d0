package mcpclient

import (
	"context"
	"sync"
	"time"
)

// jobOverhead is what a waiting notification is charged beyond its params.
const jobOverhead = 256

// queue runs handlers one at a time, in order, on a goroutine that exists while
// there are some. It never blocks whoever reads the connection.
type queue struct {
	mu       sync.Mutex
	jobs     []job
	bytes    int
	idle     chan struct{} // non-nil while the goroutine runs, and closed when it ends
	dropping bool
	closed   bool
}

// job is one run of a handler. One of size zero is never dropped.
type job struct {
	size int
	run  func()
}

// push reports false if the job is dropped because too much is waiting.
func (q *queue) push(c *Client, j job) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return true
	}
	if j.size > 0 && q.bytes >= c.maxBacklog {
		if !q.dropping {
			c.logger.Warn("mcpclient: dropping notifications, since a handler is too slow", "backlog_limit_bytes", c.maxBacklog)
		}
		q.dropping = true
		return false
	}
	q.jobs, q.bytes = append(q.jobs, j), q.bytes+j.size
	if q.idle == nil {
		q.idle = make(chan struct{})
		go q.drain(c)
	}
	return true
}

func (q *queue) drain(c *Client) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.jobs) > 0 && c.ctx.Err() == nil {
		next := q.jobs[0]
		q.jobs[0], q.jobs, q.bytes = job{}, q.jobs[1:], q.bytes-next.size
		q.mu.Unlock()
		c.runHandler(next.run)
		q.mu.Lock()
	}
	close(q.idle)
	q.jobs, q.bytes, q.idle, q.dropping = nil, 0, nil, false
}

// runHandler keeps a panic in the program's code from ending the connection.
func (c *Client) runHandler(f func()) {
	defer func() {
		if p := recover(); p != nil {
			c.logPanic(p)
		}
	}()
	f()
}

// close takes no more jobs. If asked, it waits for those it has, within ctx and
// the timeout. What has not started by then is dropped, and close reports
// whether there was any.
func (q *queue) close(ctx context.Context, timeout time.Duration, wait bool) (dropped bool) {
	q.mu.Lock()
	q.closed = true
	idle := q.idle
	q.mu.Unlock()
	if idle == nil {
		return false
	}
	if wait {
		k := new(clock)
		k.start(ctx, timeout, 0)
		defer k.stop()
		select {
		case <-idle:
		case <-k.Done():
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	dropped, q.jobs = len(q.jobs) > 0, nil
	return dropped
}
