// Package clientcall is what an http.RoundTripper shares with the MCP client
// whose calls it carries, so that it need not import the client. Package
// mcpclient exports and documents these errors and PauseTimeout.
package clientcall

import (
	"context"
	"errors"
	"sync"
)

var (
	// ErrClosed means that the client, or its transport, is closed for good.
	ErrClosed = errors.New("closed")
	// ErrUnavailable means that the server was not reached or turned the client
	// away, so the call did not run.
	ErrUnavailable = errors.New("server unavailable")
	// ErrUnauthorized means that the client was turned away for want of a login.
	ErrUnauthorized = errors.New("not authorized")
)

// TimeoutKey is the key under which a call's context holds its [Timeout].
type TimeoutKey struct{}

// A Timeout is a call's time limit. Each Pause is followed by one Resume.
type Timeout interface {
	Pause()
	Resume()
}

// PauseTimeout stops the timeout in ctx, if there is one, until resume is called.
func PauseTimeout(ctx context.Context) (resume func()) {
	timeout, ok := ctx.Value(TimeoutKey{}).(Timeout)
	if !ok {
		return func() {}
	}
	timeout.Pause()
	return sync.OnceFunc(timeout.Resume)
}
