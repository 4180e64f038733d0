package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// sendGrace is how long Send may go on once the response has come another way.
// Cancelling at once would cost an HTTP transport its idle connection.
const sendGrace = 100 * time.Millisecond

// maxSpare is how many reply channels a link keeps for reuse.
const maxSpare = 64

// attempt is one request on the wire, with an id and a timeout of its own.
type attempt struct {
	clock
	call    *call
	link    *link
	dialect dialect
	token   wire.ProgressToken
	meta    mcp.RequestMetaObject
	message Message
	reply   chan jsonrpc.Reply
	sending atomic.Bool
	unsent  bool // it could not be registered on the link
}

func (k *call) begin() *attempt {
	// An earlier attempt is not reused, since the link's goroutines may still hold it.
	a := &k.first
	if a.call != nil {
		a = new(attempt)
	}
	a.call = k
	timeout := k.cfg.timeout
	if k.endless() {
		timeout = 0
	}
	a.start(k.ctx, timeout, k.cfg.maxTimeout)
	return a
}

// run sends the request and waits for its end.
func (a *attempt) run(l *link, rev mcp.Revision) (wire.Raw, error) {
	a.link, a.dialect = l, l.client.dialect(rev, a.call.cfg)
	if err := a.compose(); err != nil {
		return wire.Raw{}, err
	}
	if a.Err() != nil {
		return wire.Raw{}, a.interrupted()
	}
	if err := a.register(); err != nil {
		a.unsent = true
		return wire.Raw{}, err
	}
	defer a.leave()

	a.sending.Store(true)
	err := l.conn.Send(a, &a.message)
	a.sending.Store(false)
	if err == nil {
		select {
		case r := <-a.reply:
			return r.Result, r.Err
		case <-a.Done():
		}
	}
	if !l.pending.Remove(a.message.ID) {
		r := <-a.reply
		return r.Result, r.Err
	}
	if a.Err() == nil {
		return wire.Raw{}, err
	}
	a.withdraw()
	return wire.Raw{}, a.interrupted()
}

func (a *attempt) compose() error {
	k, rev := a.call, a.dialect.revision
	id, n := k.client.nextID()
	if k.cfg.wantsProgress() && !k.endless() {
		a.token = wire.IntToken(n)
	}
	params, err := k.params(a)
	if err == nil {
		params, err = k.input.addTo(params)
	}
	if err != nil {
		return err
	}
	data, err := jsonrpc.AppendRequest(make([]byte, 0, 64+len(k.method)+len(params.String())), id, k.method, params)
	a.message = Message{
		Data: data, ID: id, Method: k.method, Params: params, Revision: rev, Stateless: stateless(rev),
		RoutingName: k.cfg.routingName, InputSchema: k.inputSchema, attempt: a,
	}
	return err
}

func (a *attempt) register() error {
	l := a.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.retired != nil && a.call.endless() {
		return l.retired
	}
	if !a.token.IsZero() && l.tokens[a.token.Key()] != nil {
		// If the client chose this one, the next attempt has another.
		return fmt.Errorf("another call in flight has the progress token %s", a.token.Raw())
	}
	if last := len(l.spare) - 1; last >= 0 {
		a.reply, l.spare = l.spare[last], l.spare[:last]
	} else {
		a.reply = make(chan jsonrpc.Reply, 1)
	}
	if err := l.pending.AddWith(a.message.ID, a.reply); err != nil {
		return err
	}
	l.attempts[a.message.ID.Key()] = a
	if !a.token.IsZero() {
		l.tokens[a.token.Key()] = a
	}
	return nil
}

// leave comes after the reply has been taken, or the call removed without one.
func (a *attempt) leave() {
	l := a.link
	l.mu.Lock()
	defer l.mu.Unlock()
	a.unregister()
	if len(l.spare) < maxSpare {
		l.spare = append(l.spare, a.reply)
	}
}

// unregister needs link.mu.
func (a *attempt) unregister() {
	l := a.link
	delete(l.attempts, a.message.ID.Key())
	if !a.token.IsZero() && l.tokens[a.token.Key()] == a {
		delete(l.tokens, a.token.Key())
	}
}

// withdraw tells the server to stop, without making the caller wait for that.
// Nothing may be cancelled before a session is open, and a task only by tasks/cancel.
func (a *attempt) withdraw() {
	l := a.link
	isTask := a.dialect.revision == mcp.Revision20251125 && a.message.Params.Get("task").Kind() == wire.KindObject
	if a.call.setUp || isTask || l.hold() != nil {
		return
	}
	reason := "the caller cancelled the request"
	if errors.Is(context.Cause(a), context.DeadlineExceeded) {
		reason = "the request timed out"
	}
	started := l.client.spawn(func() {
		defer l.release()
		n := mcp.NotificationCancelled
		params, err := encode(a.dialect, n.Params, &mcp.CancelledNotificationParams{RequestID: a.message.ID, Reason: &reason})
		if err == nil {
			err = l.notify(l.ctx, n.Name, params)
		}
		if err != nil {
			l.client.logger.Debug("mcpclient: a cancellation was not delivered", "error", err)
		}
	})
	if !started {
		l.release()
	}
}

// interrupted says why the attempt's context ended.
func (a *attempt) interrupted() error {
	err := context.Cause(a)
	if outer := a.call.ctx.Err(); outer != nil {
		if err = context.Cause(a.call.ctx); !errors.Is(err, outer) {
			err = fmt.Errorf("%w: %w", outer, err)
		}
	} else if errors.Is(err, ErrTimeout) {
		err = fmt.Errorf("%w after %v", err, time.Since(a.began).Round(time.Millisecond))
	}
	if l := a.link; l != nil && errors.Is(err, context.DeadlineExceeded) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.skipped != "" && (a.call.setUp || !l.skipTime.Before(a.began)) {
			err = fmt.Errorf("%w; the last input that was skipped: %s", err, l.skipped)
		}
	}
	return err
}
