package mcpclient

import (
	"context"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/clientcall"
)

// clock is a context that ends with ErrTimeout, at a time that can be put off.
type clock struct {
	context.Context
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	timer    *time.Timer // nil for no timeout
	timeout  time.Duration
	began    time.Time
	ceiling  time.Time
	pauses   int
	pausedAt time.Time
}

func (k *clock) Value(key any) any {
	if key == (clientcall.TimeoutKey{}) {
		return k
	}
	return k.Context.Value(key)
}

func (k *clock) start(ctx context.Context, timeout, ceiling time.Duration) {
	k.Context, k.cancel = context.WithCancelCause(ctx)
	k.began = time.Now()
	if timeout > 0 {
		k.timeout, k.ceiling = timeout, k.began.Add(max(timeout, ceiling))
		k.timer = time.AfterFunc(timeout, func() { k.cancel(ErrTimeout) })
	}
}

func (k *clock) stop() {
	k.endIn(-1)
	k.cancel(nil)
}

// endIn replaces the timeout with one that cannot be put off, or with none if d
// is negative.
func (k *clock) endIn(d time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.timer != nil {
		k.timer.Stop()
	}
	k.timer, k.timeout = nil, 0
	if d >= 0 && k.Err() == nil {
		k.timer = time.AfterFunc(d, func() { k.cancel(ErrTimeout) })
	}
}

func (k *clock) renew() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.timeout > 0 && k.pauses == 0 {
		k.timer.Reset(min(k.timeout, time.Until(k.ceiling)))
	}
}

// Pause stops the clock until each Pause has had its Resume.
func (k *clock) Pause() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.pauses++; k.pauses == 1 && k.timeout > 0 {
		k.timer.Stop()
		k.pausedAt = time.Now()
	}
}

// Resume starts the timeout afresh. The time paused does not count toward the ceiling.
func (k *clock) Resume() {
	k.mu.Lock()
	if k.pauses--; k.pauses == 0 && k.timeout > 0 {
		k.ceiling = k.ceiling.Add(time.Since(k.pausedAt))
	}
	k.mu.Unlock()
	k.renew()
}

// PauseTimeout stops the timeout of the message that is being sent with ctx,
// until resume is called. It is for a transport or an http.RoundTripper that
// waits for a person, as in a login. With any other context it does nothing.
func PauseTimeout(ctx context.Context) (resume func()) { return clientcall.PauseTimeout(ctx) }
