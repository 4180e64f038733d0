package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/backoff"
	"github.com/mcpgen/mcpgen/runtime/internal/inflight"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// maxPostTries makes about six seconds of backoff.
const maxPostTries = 7

// onlyPeer is the server's name in a link's table, which has no other peer.
const onlyPeer = ""

// link is one connection and the session on it, if there is one. It is never
// repaired: the client opens another. Client.mu is taken before link.mu.
type link struct {
	client  *Client
	opened  time.Time
	conn    Conn
	wireLog *wirelog.Connection
	ready   chan struct{}   // closed once conn is set
	ctx     context.Context // ends with the link, and has the cause
	cancel  context.CancelCauseFunc
	table   *inflight.Table[*attempt]
	adopted bool // it has served calls, and its end is not yet reported; under Client.mu

	mu       sync.Mutex
	server   ServerDetails // fixed before the link is shared with calls
	users    int
	retired  error                 // why it takes no new calls
	tokens   map[string]*attempt   // by progress token
	schemas  map[string]wire.Raw   // of the listed tools; zero for one that has no headers
	spare    []chan inflight.Reply // empty, and left by attempts that have ended
	skipped  string
	skipTime time.Time
}

func (c *Client) open(ctx context.Context) (*link, error) {
	l := &link{
		client: c, opened: time.Now(), ready: make(chan struct{}), wireLog: c.wireLog.Connect(),
		table:  inflight.New[*attempt](inflight.Limits{InFlight: c.maxServing}),
		tokens: map[string]*attempt{}, schemas: map[string]wire.Raw{},
	}
	l.ctx, l.cancel = context.WithCancelCause(c.ctx)
	conn, err := c.transport.Open(ctx, &Inbox{l})
	if err != nil {
		l.cancel(err)
		return nil, err
	}
	l.conn = conn
	close(l.ready)

	// The caller is a task or Connect, so Close cannot have finished waiting.
	c.tasks.Add(1)
	context.AfterFunc(l.ctx, func() {
		defer c.tasks.Done()
		l.end(ErrClosed)
		l.reportSessionEnd()
		l.abandonAll()
		err := conn.Close()
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.closed && c.closeErr == nil {
			c.closeErr = err
		}
	})
	return l, nil
}

// end fails all that is in flight, and has the connection closed. The first
// cause wins.
func (l *link) end(cause error) {
	l.mu.Lock()
	l.cancel(cause)
	cause = context.Cause(l.ctx)
	waiting := slices.Collect(l.table.Owners())
	l.table.CloseCalls(cause)
	for _, a := range waiting {
		a.cancel(cause)
	}
	l.mu.Unlock()
	l.client.dropped(l, cause)
}

func (l *link) lost(cause error) { l.end(fmt.Errorf("%w: %w", ErrConnectionLost, cause)) }

// retire sends new calls elsewhere, and ends the link after the last call on it.
// Those are left to finish: each may still be answered, or be refused and so be
// safe to send again. The caller holds the link.
func (l *link) retire(cause error) {
	l.mu.Lock()
	if l.retired == nil {
		l.retired = cause
	}
	for a := range l.table.Owners() {
		if a.call.isListen() {
			a.cancel(cause)
		}
	}
	l.mu.Unlock()
	l.client.dropped(l, cause)
}

// checkSession lets a ping meet the loss of the session, and so mend it.
func (l *link) checkSession() {
	c := l.client
	c.spawn(func() { _ = c.Ping(c.ctx) })
}

func (l *link) hold() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := context.Cause(l.ctx); err != nil {
		return err
	}
	if l.retired == nil {
		l.users++
	}
	return l.retired
}

func (l *link) release() {
	l.mu.Lock()
	l.users--
	idle, cause := l.users == 0, l.retired
	l.mu.Unlock()
	if idle && cause != nil {
		l.end(cause)
	}
}

func (l *link) agree(s ServerDetails) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.server = s
}

func (l *link) revision() mcp.Revision {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.server.Revision
}

func (l *link) notify(ctx context.Context, method string, params wire.Raw) error {
	data, err := jsonrpc.AppendNotification(nil, method, params)
	if err != nil {
		return err
	}
	return l.post(ctx, &Message{Data: data, Method: method, Params: params})
}

// postUntilTaken tries for a few seconds. It is for answers and cancellations,
// which are safe to repeat: the server skips one that matches nothing.
func (l *link) postUntilTaken(m Message) error {
	var delay backoff.Backoff
	for try := 1; ; try++ {
		err := l.post(l.ctx, new(m))
		if err == nil || try == maxPostTries || errors.Is(err, ErrSessionLost) || errors.Is(err, ErrTimeout) {
			return err
		}
		if err := backoff.Sleep(l.ctx, delay.Next()); err != nil {
			return err
		}
	}
}

func (l *link) send(ctx context.Context, m *Message) error {
	l.wireLog.Out(m.Data)
	return l.conn.Send(ctx, m)
}

// post sends a message that has no response.
func (l *link) post(ctx context.Context, m *Message) error {
	var k clock
	k.start(ctx, l.client.defaults.timeout, 0)
	defer k.stop()
	defer context.AfterFunc(l.ctx, func() { k.cancel(context.Cause(l.ctx)) })()
	select {
	case <-l.ready:
	case <-k.Done():
		return context.Cause(&k)
	}
	m.Revision = l.revision()
	m.Stateless = stateless(m.Revision)
	err := l.send(&k, m)
	switch {
	case err != nil && l.ctx.Err() != nil:
		// The connection may have been closed before k has heard why.
		return context.Cause(l.ctx)
	case err != nil && k.Err() != nil:
		return context.Cause(&k)
	}
	return err
}
