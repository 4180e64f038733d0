// Package backoff spaces out attempts to reconnect.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	first   = 100 * time.Millisecond
	longest = 30 * time.Second
	stable  = 5 * time.Second
)

// Backoff yields delays that double from 100 ms to 30 s. The zero value is ready.
type Backoff struct{ delay time.Duration }

// Next returns the next delay, less up to a quarter, so that clients which lost
// one server do not all come back at once.
func (b *Backoff) Next() time.Duration {
	b.delay = min(max(2*b.delay, first), longest)
	return b.delay - rand.N(b.delay/4)
}

// Lasted starts the delays afresh if a connection lived for a while. One that
// is accepted and dropped at once still counts as a failure.
func (b *Backoff) Lasted(d time.Duration) {
	if d >= stable {
		b.delay = 0
	}
}

// Sleep waits for d, or returns the cause of ctx's end.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
