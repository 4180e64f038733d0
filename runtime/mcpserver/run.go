package mcpserver

import (
	"context"
	"errors"

	"github.com/mcpgen/mcpgen/internal/abandon"
	"github.com/mcpgen/mcpgen/runtime/internal/workers"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// outcome is a result or an error.
type outcome struct {
	result wire.Raw
	err    error
}

// run returns the response to a message, before it is encoded.
func (s *Server) run(ctx context.Context, c *Call) (result wire.Raw, err error) {
	defer catch(&err)
	if err := s.admit(ctx, c); err != nil {
		return wire.Raw{}, err
	}
	c.ctx = ctx
	if c.IsDetached() {
		c.responses, c.sealed = wire.Raw{}, wire.Raw{} // They were meant for the middleware that detached it.
		return s.handle(c)
	}
	if c.x.Method == abandon.Method { // It needs no authorization, so it must reach no handler.
		if !c.stateless {
			return wire.Raw{}, methodNotFound(c.x.Method, c.revision)
		}
		s.room.abandon(ctx, c.sealed)
		return c.addServerInfo(emptyObject)
	}
	if c.hasRounds = c.stateless && c.canAsk(); !c.hasRounds {
		return s.handle(c)
	}
	if _, waits := ticketReplica(c.sealed); waits {
		return s.continueWaiting(ctx, c)
	}
	if !c.clientTakesQuestions() {
		return s.handle(c)
	}
	if peer, ok := c.x.Peer.(earlyResponder); ok && peer.CanRespondEarly() {
		return c.conclude(s.handle(c))
	}
	return s.handleAside(ctx, c)
}

// handle runs the middleware and the handler.
func (s *Server) handle(c *Call) (result wire.Raw, err error) {
	defer catch(&err)
	result, err = s.chain(c.ctx, c, c.x.Params)
	if c.parked.Load() {
		c.asking.Lock() // For good: this waits for the open questions, and refuses more.
	}
	if err != nil || c.x.ID.IsZero() || !c.stateless || c.response != nil {
		return result, err
	}
	return c.addServerInfo(s.keepPrivate(result))
}

// earlyResponder is a [Peer] that can respond to a request while its handler is
// still running on the goroutine that serves it.
type earlyResponder interface {
	// CanRespondEarly reports whether that goroutine may stay blocked afterwards.
	CanRespondEarly() bool
	// RespondEarly sends the response and ends the request, but not its context,
	// which cancel ends. What the server returns for the request is then dropped.
	RespondEarly(response []byte) (cancel context.CancelCauseFunc)
}

// handleAside runs the handler on another goroutine, so that the request can end
// while the handler waits. An HTTP response is complete only when the goroutine
// that serves it returns.
func (s *Server) handleAside(ctx context.Context, c *Call) (wire.Raw, error) {
	var cancel context.CancelCauseFunc
	c.ctx, cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	responses := make(chan outcome, 1)
	c.aside = &aside{responses, cancel}
	s.workers.Go(workers.Func(func() {
		var result wire.Raw
		err := errors.New("the handler's goroutine exited")
		defer func() {
			defer cancel(ErrCallEnded)
			if w := c.stopAsking(); w != nil {
				w.finish(outcome{result, err})
			} else {
				responses <- outcome{result, err}
			}
		}()
		result, err = s.handle(c)
	}))
	return awaitResponse(ctx, responses, cancel)
}

// aside links a handler on a goroutine of its own to its first request.
type aside struct {
	responses chan<- outcome
	cancel    context.CancelCauseFunc
}

// awaitResponse waits until a handler asks or returns. If the request is cancelled
// it still waits, so that the handler counts as in flight while it runs.
func awaitResponse(ctx context.Context, responses <-chan outcome, cancel func(error)) (wire.Raw, error) {
	var response outcome
	select {
	case response = <-responses:
	case <-ctx.Done():
		cancel(context.Cause(ctx))
		response = <-responses
	}
	return response.result, response.err
}

// conclude ends a handler that ran on the goroutine of its first request.
func (c *Call) conclude(result wire.Raw, err error) (wire.Raw, error) {
	if w := c.stopAsking(); w != nil && w.finish(outcome{result, err}) {
		return emptyObject, nil // A later round has the outcome, and this is dropped.
	}
	return result, err
}

var emptyObject = wire.MustRaw(`{}`)

// stopAsking notes that the handler has returned, and returns its waiter, if any.
func (c *Call) stopAsking() *waiter {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mode = modeReturned
	return c.waiter.Load()
}
