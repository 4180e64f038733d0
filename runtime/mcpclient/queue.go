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

type job struct {
	size int
	run  func()
}

func (q *queue) push(c *Client, size int, run func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	if q.bytes >= c.maxBacklog {
		if !q.dropping {
			c.logger.Warn("mcpclient: dropping notifications, since a handler is too slow", "backlog_limit_bytes", c.maxBacklog)
		}
		q.dropping = true
		return
	}
	q.jobs = append(q.jobs, job{size + jobOverhead, run})
	q.bytes += size + jobOverhead
	if q.idle == nil {
		q.idle = make(chan struct{})
		go q.drain(c)
	}
}

func (q *queue) drain(c *Client) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.jobs) > 0 && c.ctx.Err() == nil {
		next := q.jobs[0]
		q.jobs[0], q.jobs, q.bytes = job{}, q.jobs[1:], q.bytes-next.size
		q.mu.Unlock()
		next.runFor(c)
		q.mu.Lock()
	}
	close(q.idle)
	q.jobs, q.bytes, q.idle, q.dropping = nil, 0, nil, false
}

func (j job) runFor(c *Client) {
	defer func() {
		if p := recover(); p != nil {
			c.logPanic(p)
		}
	}()
	j.run()
}

// close takes no more jobs. If asked, it waits for those it has, within ctx and
// the timeout. What has not started by then is dropped.
func (q *queue) close(ctx context.Context, timeout time.Duration, wait bool) {
	q.mu.Lock()
	q.closed = true
	idle := q.idle
	q.mu.Unlock()
	if idle == nil {
		return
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
	q.jobs = nil
}
