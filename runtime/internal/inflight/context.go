package inflight

import (
	"cmp"
	"context"
	"sync"
	"time"
)

// lazyContext is what context.WithCancelCause would make of its parent. It calls
// that only once somebody waits on it or it has ended, because a link to a parent
// takes five allocations, and a quick handler has no use for it.
type lazyContext struct {
	parent   context.Context
	detached bool // the parent gives values, but cannot end it

	mu          sync.Mutex
	cause       error // set if it was cancelled before inner was made
	inner       context.Context
	cancelInner context.CancelCauseFunc
}

func (c *lazyContext) parentEnded() bool { return !c.detached && c.parent.Err() != nil }

// made returns the inner context. It needs c.mu.
func (c *lazyContext) made() context.Context {
	if c.inner == nil {
		parent := c.parent
		if c.detached || c.cause != nil {
			parent = context.WithoutCancel(parent)
		}
		if c.inner, c.cancelInner = context.WithCancelCause(parent); c.cause != nil {
			c.cancelInner(c.cause)
		}
	}
	return c.inner
}

func (c *lazyContext) cancel(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.inner != nil:
		c.cancelInner(cause)
	case c.cause == nil && !c.parentEnded(): // The first cause wins.
		c.cause = cmp.Or(cause, context.Canceled)
	}
}

func (c *lazyContext) Deadline() (time.Time, bool) {
	if c.detached {
		return time.Time{}, false
	}
	return c.parent.Deadline()
}

func (c *lazyContext) Done() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.made().Done()
}

func (c *lazyContext) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inner == nil && c.cause == nil && !c.parentEnded() {
		return nil
	}
	return c.made().Err()
}

// Value also leads package context to the inner context, for which it looks only
// after a call of Done, or of Err that gave an error.
func (c *lazyContext) Value(key any) any {
	c.mu.Lock()
	values := c.inner
	c.mu.Unlock()
	if values == nil {
		values = c.parent
	}
	return values.Value(key)
}
