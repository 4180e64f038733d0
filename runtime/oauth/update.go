package oauth

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/runtime/internal/clientcall"
)

// An update is one change of the login while it runs. There is one at a time,
// because a refresh token may work only once and a user should see one login
// page. It belongs to no request, since a request that was cancelled halfway
// through a refresh would lose the new refresh token.
type update struct {
	done chan struct{}
	err  error
}

// A change stores the successor of the login old, or fails.
type change func(ctx context.Context, old *login) error

// join returns the update under way, or else starts the change. If old has been
// replaced already there is nothing to do, and the update is nil.
func (t *Transport) join(old *login, do change) (u *update, started bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.update != nil || t.login.Load() != old {
		return t.update, false
	}
	u = &update{done: make(chan struct{})}
	t.update = u
	go func() {
		ctx, cancel := context.WithTimeout(t.lifetime, t.config.LoginTimeout)
		defer cancel()
		if u.err = context.Cause(ctx); u.err == nil {
			u.err = do(ctx, old)
		}
		if u.err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			u.err = fmt.Errorf("no login within %v: %w", t.config.LoginTimeout, u.err)
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.update = nil
		close(u.done)
	}()
	return u, true
}

func (u *update) wait(ctx context.Context) error {
	if u == nil {
		return nil
	}
	defer clientcall.PauseTimeout(ctx)()
	select {
	case <-u.done:
		return u.err
	case <-ctx.Done():
		return fmt.Errorf("waiting for a token: %w", context.Cause(ctx))
	}
}

// replace returns the login that follows old. Those who wait share an update's
// failure too, so that a user who declines is not asked again by each of them.
func (t *Transport) replace(ctx context.Context, old *login, do change) (*login, error) {
	for {
		u, started := t.join(old, do)
		err := u.wait(ctx)
		now := t.login.Load()
		if err != nil || now != old {
			return now, err
		}
		if started {
			return now, nil
		}
	}
}
