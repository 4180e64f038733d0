package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/backoff"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Client calls one server. Its methods may be called concurrently, and from
// handlers.
type Client struct {
	config
	transport    Transport
	info         mcp.Implementation
	capabilities *mcp.ClientCapabilities
	chain        Handler // nil without middleware

	ctx         context.Context // ends with Close
	cancel      context.CancelCauseFunc
	tasks       sync.WaitGroup // goroutines and open connections, but not handlers
	lastID      atomic.Int64
	level       atomic.Pointer[mcp.LoggingLevel]
	queue       queue         // for the client's notification handlers
	gapQueued   atomic.Bool   // the queue holds a call of OnReconnect
	connected   atomic.Bool   // Connect has returned
	warned      atomic.Bool   // of a handler whose capability the session lacks
	subscribing chan struct{} // held while a subscription changes

	mu         sync.Mutex
	closed     bool
	closeErr   error
	current    *link // the one for new calls, or nil
	dial       *dial // the attempt to replace it, or nil
	recovering bool
	retry      backoff.Backoff
	server     ServerDetails
	hint       mcp.Revision             // to open the next link with
	resources  map[string]*Subscription // subscribed URIs; the value is nil in a session
	waiting    map[*waitingCall]bool
	changes    *Subscription // for list changes
}

// ServerDetails is what a server said about itself when the client connected.
type ServerDetails struct {
	Revision     mcp.Revision
	Info         mcp.Implementation // zero if a stateless server gave none
	Capabilities mcp.ServerCapabilities
	Instructions string
}

// dial is one attempt to reconnect, shared by all the calls that wait for it.
type dial struct {
	done chan struct{}
	link *link
	err  error
}

// Connect opens a connection and agrees on a revision: it tries
// server/discover, and then initialize. The context bounds only that; the client
// lives until [Client.Close].
func Connect(ctx context.Context, t Transport, info mcp.Implementation, opts ...Option) (*Client, error) {
	c := &Client{
		config:      newConfig(opts),
		transport:   t,
		info:        info,
		subscribing: make(chan struct{}, 1),
		waiting:     map[*waitingCall]bool{},
		resources:   map[string]*Subscription{},
	}
	if err := c.defaults.err; err != nil {
		return nil, fmt.Errorf("connecting: %w", err)
	}
	c.chain = chain(append(c.middleware, c.innermost...))
	c.capabilities = c.defaults.capabilities(c.declared)
	c.ctx, c.cancel = context.WithCancelCause(context.WithoutCancel(ctx))

	l, err := c.connect(ctx)
	if err != nil {
		_ = c.Close()
		return nil, fmt.Errorf("connecting: %w", err)
	}
	// A change that the caller causes next must not come before the listen.
	if s := c.adopt(l); s != nil {
		_ = s.await(ctx, c.probeTimeout)
	}
	c.connected.Store(true)
	return c, nil
}

// Server returns what the server said about itself. It can change when the
// client reconnects.
func (c *Client) Server() ServerDetails {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.server
}

// Revision returns the revision in use.
func (c *Client) Revision() mcp.Revision { return c.Server().Revision }

// Transport returns the transport that was given to [Connect].
func (c *Client) Transport() Transport { return c.transport }

// Close fails the calls in flight with [ErrClosed], cancels the handlers'
// contexts, and ends the session or the child process. It does not wait for
// handlers, and may be called more than once.
func (c *Client) Close() error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.cancel(ErrClosed)
	c.tasks.Wait()

	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closeErr
}

// spawn runs f as a task, unless the client is closed.
func (c *Client) spawn(f func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.tasks.Go(f)
	}
	return !c.closed
}

func (c *Client) dialect(rev mcp.Revision, cfg *callConfig) dialect {
	return dialect{revision: rev, maxDepth: c.maxDepth, passThrough: cfg.passThrough}
}

func (c *Client) nextID() (wire.RequestID, int64) {
	n := c.lastID.Add(1)
	return wire.IntID(n), n
}

// acquire returns a link that is ready for calls, connecting if there is none.
// The caller releases it.
func (c *Client) acquire(ctx context.Context) (*link, error) {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return nil, ErrClosed
	}
	if l := c.current; l != nil && l.hold() == nil {
		c.mu.Unlock()
		return l, nil
	}
	if c.dial == nil {
		d := &dial{done: make(chan struct{})}
		c.dial, c.current = d, nil
		c.tasks.Go(func() { c.redial(d) })
	}
	d := c.dial
	c.mu.Unlock()

	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-d.done:
	}
	if d.err != nil {
		return nil, d.err
	}
	if err := d.link.hold(); err != nil {
		return nil, err
	}
	return d.link, nil
}

// redial runs apart from the calls that wait for it, so that none of them can
// cancel it for the others.
func (c *Client) redial(d *dial) {
	defer close(d.done)
	l, err := c.connect(c.ctx)
	if err == nil {
		d.link = l
		c.adopt(l)
		c.gapEnded()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dial, d.err = nil, fmt.Errorf("reconnecting: %w", err)
	if c.closed {
		d.err = ErrClosed
	} else if !errors.Is(err, ErrClosed) {
		c.startRecovery()
	}
}

// adopt makes l the link for new calls. It returns the listen for list changes,
// if there is one.
func (c *Client) adopt(l *link) *Subscription {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current, c.dial, c.server, c.hint = l, nil, l.server, l.server.Revision
	if l.adopted = l.ctx.Err() == nil; !l.adopted && !c.closed {
		c.logLoss(context.Cause(l.ctx))
		c.startRecovery()
	}
	if stateless(c.server.Revision) {
		c.startListens()
	}
	return c.changes
}

// dropped is told of each link that takes no more calls.
func (c *Client) dropped(l *link, cause error) {
	c.mu.Lock()
	report := l.adopted && !c.closed
	l.adopted = false
	if c.current == l {
		c.current = nil
		c.retry.Lasted(time.Since(l.opened))
		c.startRecovery()
	}
	c.mu.Unlock()
	if report {
		c.logLoss(cause)
		c.gapBegan()
	}
}

func (c *Client) logLoss(cause error) {
	level := slog.LevelWarn
	if errors.Is(cause, ErrSessionLost) { // sessions expire as a matter of course
		level = slog.LevelInfo
	}
	c.logger.Log(c.ctx, level, "mcpclient: reconnecting", "cause", cause)
}

// startRecovery reconnects in the background, so that a client which only waits
// for notifications gets them again. The caller holds c.mu.
func (c *Client) startRecovery() {
	if c.recovering || c.closed {
		return
	}
	c.recovering = true
	c.tasks.Go(func() {
		for {
			c.mu.Lock()
			if c.current != nil && c.current.ctx.Err() == nil {
				c.recovering = false
				c.mu.Unlock()
				return
			}
			delay := c.retry.Next()
			c.mu.Unlock()
			if backoff.Sleep(c.ctx, delay) != nil {
				return
			}
			switch l, err := c.acquire(c.ctx); {
			case err == nil:
				l.release()
			case errors.Is(err, ErrClosed) || c.ctx.Err() != nil:
				return
			default:
				c.logger.Warn("mcpclient: the server is still away", "error", err)
			}
		}
	})
}
