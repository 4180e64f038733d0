package oauth

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

// A flight is one change of the login. There is one at a time, because a
// refresh token may work only once and a user should see one login page. It
// belongs to no request, since one that was cancelled halfway through a refresh
// would lose the new refresh token.
type flight struct {
	done chan struct{}
	err  error
}

// A change stores the successor of the login old, or fails.
type change func(ctx context.Context, old *login) error

// join returns the flight under way, or else starts the change. If old has been
// replaced already there is nothing to do, and the flight is nil.
func (t *Transport) join(old *login, do change) (f *flight, started bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.flight != nil || t.login.Load() != old {
		return t.flight, false
	}
	f = &flight{done: make(chan struct{})}
	t.flight = f
	go func() {
		ctx, cancel := context.WithTimeout(t.lifetime, t.config.LoginTimeout)
		defer cancel()
		if f.err = context.Cause(ctx); f.err == nil {
			f.err = do(ctx, old)
		}
		if f.err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			f.err = fmt.Errorf("no login within %v: %w", t.config.LoginTimeout, f.err)
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.flight = nil
		close(f.done)
	}()
	return f, true
}

func (f *flight) wait(ctx context.Context) error {
	if f == nil {
		return nil
	}
	defer mcpclient.PauseTimeout(ctx)()
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		return fmt.Errorf("waiting for a token: %w", context.Cause(ctx))
	}
}

// replace returns the login that follows old. Those who wait share a flight's
// failure too, so that a user who declines is not asked again by each of them.
func (t *Transport) replace(ctx context.Context, old *login, do change) (*login, error) {
	for {
		f, started := t.join(old, do)
		err := f.wait(ctx)
		now := t.login.Load()
		if err != nil || now != old {
			return now, err
		}
		if started {
			return now, nil
		}
	}
}
