package stdio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/coalesce"
	"github.com/mcpgen/mcpgen/runtime/internal/lines"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// ServeOption configures [Serve] and [ServeStreams], which fail if a limit is
// not positive.
type ServeOption func(*serveConfig)

type serveConfig struct {
	maxMessageBytes, maxInFlight int
	grace                        time.Duration
}

// WithMaxMessageBytes limits the size of a message from the client. A longer one
// is refused without being held in memory. The default is 32 MiB.
func WithMaxMessageBytes(n int) ServeOption { return func(c *serveConfig) { c.maxMessageBytes = n } }

// WithMaxInFlight limits how many requests are handled at once. One more is
// refused with an error. The default is 1,024.
func WithMaxInFlight(n int) ServeOption { return func(c *serveConfig) { c.maxInFlight = n } }

// WithShutdownGrace sets how long requests in flight may go on once serving is to
// stop, before they are cancelled. The default is 5 seconds.
func WithShutdownGrace(d time.Duration) ServeOption { return func(c *serveConfig) { c.grace = d } }

// lastWords is how long cancelled handlers have to return and be heard.
const lastWords = time.Second

var (
	errClientGone = errors.New("the client has closed its output")
	errStopping   = errors.New("the server is shutting down")
	errStopped    = fmt.Errorf("%w: %w", errStopping, context.Canceled)
)

// Serve serves one client on standard input and output, as [ServeStreams] does.
// Nothing else in the process may write to standard output.
func Serve(ctx context.Context, s *mcpserver.Server, opts ...ServeOption) error {
	return ServeStreams(ctx, s, os.Stdin, os.Stdout, opts...)
}

// ServeStreams serves one client, of any revision, until r ends or ctx does. It
// then lets the requests in flight finish (see [WithShutdownGrace]) and returns
// nil. Bad input is answered with an error and never ends it; a failure to read
// or write does.
//
// Handlers' contexts have the values of ctx. ServeStreams closes neither stream,
// so a Read or Write that is blocked when it returns lasts until the caller does.
func ServeStreams(ctx context.Context, s *mcpserver.Server, r io.Reader, w io.Writer, opts ...ServeOption) error {
	config := serveConfig{maxMessageBytes: 32 << 20, maxInFlight: 1024, grace: 5 * time.Second}
	for _, opt := range opts {
		opt(&config)
	}
	if config.maxMessageBytes <= 0 || config.maxInFlight <= 0 || config.grace <= 0 {
		return fmt.Errorf("stdio: limits must be positive, and are %d bytes a message, %d requests in flight and %v of grace",
			config.maxMessageBytes, config.maxInFlight, config.grace)
	}
	values := context.WithoutCancel(ctx)
	life, end := context.WithCancelCause(values)
	defer end(errStopped)
	c := &serverConn{
		serveConfig:   config,
		server:        s,
		values:        values,
		life:          life,
		out:           lines.NewWriter(w, end),
		draining:      make(chan struct{}),
		drained:       make(chan struct{}),
		notifications: make(chan *servedRequest, maxQueuedNotifications),
		inFlight:      map[string]*servedRequest{},
	}

	changes := coalesce.NewQueue[mcpserver.Change]()
	defer s.Watch(func(change mcpserver.Change) {
		if c.session.Load().Wants(change) {
			changes.Add(change)
		}
	})()
	go c.sendChanges(changes)
	go c.handleNotifications()
	readEnded := make(chan error, 1)
	go func() { readEnded <- c.read(lines.NewReader(r, config.maxMessageBytes)) }()

	var readErr error
	select {
	case readErr = <-readEnded:
	case <-ctx.Done():
	case <-life.Done():
	}
	return errors.Join(readErr, c.shutDown())
}

func (c *serverConn) read(in *lines.Reader) error {
	defer c.asked.Close(errClientGone)
	for c.life.Err() == nil {
		line, err := in.Next()
		if err == nil {
			c.receive(c.server.Parse(line), nil)
		} else if long, ok := errors.AsType[*lines.TooLongError](err); ok {
			c.receive(jsonrpc.TooLarge(long.Head, long.Limit), nil)
		} else if errors.Is(err, io.EOF) {
			break
		} else {
			return fmt.Errorf("stdio: reading from the client: %w", err)
		}
	}
	return nil
}

func (c *serverConn) shutDown() error {
	c.update(func() { c.stopping = true })
	c.workers.Close()
	close(c.draining)
	deadline := time.Now().Add(c.grace)
	select {
	case <-c.drained:
	case <-c.life.Done():
	case <-time.After(c.grace):
	}
	c.update(func() {
		for _, r := range c.inFlight {
			r.cancel(errStopped)
		}
	})
	select {
	case <-c.drained:
	case <-time.After(lastWords):
		c.server.Logger().Warn("stdio: stopping with requests unfinished")
	}
	// What is left of the grace is for a client that reads slowly.
	ctx, cancel := context.WithTimeout(c.values, max(lastWords, time.Until(deadline)))
	defer cancel()
	if err := c.out.Flush(ctx); err != nil {
		return fmt.Errorf("stdio: writing to the client: %w", err)
	}
	return nil
}
