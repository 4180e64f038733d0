package mcpclient

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/pending"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// link is one connection and the session on it, if there is one. It is never
// repaired: the client opens another. Client.mu is taken before link.mu.
type link struct {
	client  *Client
	opened  time.Time
	conn    Conn
	ready   chan struct{}   // closed once conn is set
	ctx     context.Context // ends with the link, and has the cause
	cancel  context.CancelCauseFunc
	pending pending.Table

	mu       sync.Mutex
	server   ServerDetails // fixed before the link is shared with calls
	users    int
	retired  error               // why it takes no new calls
	attempts map[string]*attempt // by id
	tokens   map[string]*attempt // by progress token
	serving  map[string]context.CancelCauseFunc
	spare    []chan jsonrpc.Reply // empty, and left by attempts that have ended
	replies  int                  // goroutines that answer the server
	skipped  string
	skipTime time.Time
}

func (c *Client) open(ctx context.Context) (*link, error) {
	l := &link{
		client: c, opened: time.Now(), ready: make(chan struct{}),
		attempts: map[string]*attempt{}, tokens: map[string]*attempt{}, serving: map[string]context.CancelCauseFunc{},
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
	l.pending.Close(cause)
	for _, a := range l.attempts {
		a.cancel(cause)
	}
	l.mu.Unlock()
	l.client.dropped(l)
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
	for _, a := range l.attempts {
		if a.call.endless() {
			a.cancel(cause)
		}
	}
	l.mu.Unlock()
	l.client.dropped(l)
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
	if err == nil {
		err = l.post(ctx, &Message{Data: data, Method: method, Params: params})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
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
	err := l.conn.Send(&k, m)
	switch {
	case err != nil && l.ctx.Err() != nil:
		// The connection may have been closed before k has heard why.
		return context.Cause(l.ctx)
	case err != nil && k.Err() != nil:
		return context.Cause(&k)
	}
	return err
}
