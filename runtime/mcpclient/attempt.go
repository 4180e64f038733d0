package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/inflight"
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
	reply   chan inflight.Reply
	sending atomic.Bool

	keepsToken    bool // middleware may go on waiting for the work that the request began
	unsent        bool // it could not be registered on the link
	wrongRevision bool // the server refused it for its revision
}

func (k *call) begin() *attempt {
	// An earlier attempt is not reused, since the link's goroutines may still hold it.
	a := &k.first
	if a.call != nil {
		a = new(attempt)
	}
	a.call = k
	timeout := k.cfg.timeout
	if k.isListen() {
		timeout = 0
	}
	a.start(k.ctx, timeout, k.cfg.maxTimeout)
	return a
}

// run sends the request and waits for its end.
func (a *attempt) run(l *link, rev mcp.Revision) (wire.Raw, error) {
	a.link, a.dialect = l, l.client.dialect(rev, a.call.cfg)
	if k := a.call; k.isNotification {
		params, err := k.params(a)
		if err != nil {
			return wire.Raw{}, err
		}
		return wire.Raw{}, l.notify(k.ctx, k.method, params)
	}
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
	err := l.send(a, &a.message)
	a.sending.Store(false)
	if err == nil {
		select {
		case r := <-a.reply:
			return outcome(r)
		case <-a.Done():
		}
	}
	if !l.table.Forget(onlyPeer, a.message.ID) {
		return outcome(<-a.reply)
	}
	switch {
	case a.Err() != nil:
		err = a.interrupted()
		a.withdraw(err)
	case !a.message.Stateless && (errors.Is(err, ErrConnectionLost) || errors.Is(err, jsonrpc.ErrTooLarge)):
		// In a session the server goes on with a request whose stream has closed, and
		// may have sent notifications on that stream.
		a.withdraw(err)
		l.client.gapEnded()
	}
	return wire.Raw{}, err
}

// outcome marks the server's error as the server's.
func outcome(r inflight.Reply) (wire.Raw, error) {
	if e, ok := r.Err.(*jsonrpc.Error); ok { //nolint:errorlint // Only a bare one is the response itself.
		return wire.Raw{}, &jsonrpc.PeerError{Err: e}
	}
	return r.Result, r.Err
}

func (a *attempt) compose() error {
	k, rev := a.call, a.dialect.revision
	id, n := k.client.nextID()
	if k.cfg.wantsProgress() && !k.isListen() {
		a.token, a.keepsToken = wire.IntToken(n), k.request != nil
	}
	params, err := k.params(a)
	if err != nil {
		return err
	}
	params = k.input.addTo(params)
	data, err := jsonrpc.AppendRequest(make([]byte, 0, 64+len(k.method)+len(params.String())), id, k.method, params)
	a.message = Message{
		Data: data, ID: id, Method: k.method, Params: params, Revision: rev, Stateless: stateless(rev),
		RoutingName: k.cfg.routingName, attempt: a,
	}
	if member := k.client.methods[k.method].RoutingMember; member != "" {
		a.message.RoutingName, _ = params.Get(member).Text()
	}
	if a.message.Stateless && k.method == mcp.MethodCallTool.Name && a.link.conn.MirrorsArguments {
		a.message.InputSchema = a.inputSchema()
	}
	return err
}

func (a *attempt) register() error {
	l := a.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.retired != nil && a.call.isListen() {
		return l.retired
	}
	if !a.token.IsZero() && l.tokens[a.token.Key()] != nil {
		// If the client chose this one, the next attempt has another.
		return fmt.Errorf("another call in flight has the progress token %s", a.token.Raw())
	}
	if last := len(l.spare) - 1; last >= 0 {
		a.reply, l.spare = l.spare[last], l.spare[:last]
	} else {
		a.reply = make(chan inflight.Reply, 1)
	}
	if err := l.table.Await(onlyPeer, a.message.ID, a, a.reply); err != nil {
		return err
	}
	if !a.token.IsZero() {
		l.tokens[a.token.Key()] = a
	}
	if a.keepsToken {
		context.AfterFunc(a.call.request.ctx, a.forgetToken)
	}
	return nil
}

// leave comes after the reply has been taken, or the call removed without one.
func (a *attempt) leave() {
	a.releaseToken()
	l := a.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.spare) < maxSpare {
		l.spare = append(l.spare, a.reply)
	}
}

// releaseToken keeps later progress from being taken for this request's.
func (a *attempt) releaseToken() {
	if !a.token.IsZero() && !a.keepsToken {
		a.forgetToken()
	}
}

func (a *attempt) forgetToken() {
	l := a.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tokens[a.token.Key()] == a {
		delete(l.tokens, a.token.Key())
	}
}

// withdraw tells the server to stop, without making the caller wait for that.
// Nothing may be cancelled before a session is open, and a task only by tasks/cancel.
func (a *attempt) withdraw(cause error) {
	l := a.link
	isTask := a.dialect.revision == mcp.Revision20251125 && a.message.Params.Get("task").Kind() == wire.KindObject
	if a.call.inHandshake || isTask || l.hold() != nil {
		return
	}
	reason := "the client no longer waits for the response"
	if errors.Is(cause, context.DeadlineExceeded) {
		reason = "the request timed out"
	}
	m := Message{Data: inflight.Cancellation(a.message.ID, reason), Method: mcp.NotificationCancelled.Name}
	m.Params = jsonrpc.Parse(m.Data, 0).Params
	started := l.client.spawn(func() {
		defer l.release()
		if err := l.postUntilTaken(m); err != nil {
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
		if l.skipped != "" && (a.call.inHandshake || !l.skipTime.Before(a.began)) {
			err = fmt.Errorf("%w; the last input that was skipped: %s", err, l.skipped)
		}
	}
	return err
}
