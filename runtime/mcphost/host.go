package mcphost

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"sync"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Options says how [Start] connects. Every field is optional. The functions are
// called once for each server, concurrently.
type Options struct {
	// Client returns the options of a server's client, such as its handlers. It may
	// change the server first, as by setting Command.Stderr.
	Client func(*Server) []mcpclient.Option
	// HTTP returns the transport options of a server that has a URL, as for OAuth.
	HTTP func(*Server) []mcphttp.TransportOption
	// Logger gets the logs of all clients, through [Server.Logger]. It takes the
	// place of [mcpclient.WithLogger].
	Logger *slog.Logger
}

// Host has a client for each server of a file. Its methods may be called
// concurrently.
type Host struct {
	file     *File
	attempts map[string]*attempt
	cancel   context.CancelCauseFunc
	close    func() error
}

// Connection is the outcome of connecting to one server: a client or an error.
type Connection struct {
	Name   string
	Client *mcpclient.Client
	Err    error
}

type attempt struct {
	Connection // set when done is closed
	done       chan struct{}
	server     *Server
}

// Start begins to connect to each server that is not disabled, and returns at once.
// The context bounds only the connecting; the clients live until [Host.Close].
// Errors of connecting and of calls are redacted; see [Server.Redact].
func Start(ctx context.Context, file *File, info mcp.Implementation, opts Options) *Host {
	h := &Host{file: file, attempts: map[string]*attempt{}}
	h.close = sync.OnceValue(h.closeAll)
	ctx, h.cancel = context.WithCancelCause(ctx)
	for _, e := range file.Servers {
		if e.Disabled {
			continue
		}
		a := &attempt{Connection: Connection{Name: e.Name}, done: make(chan struct{})}
		h.attempts[e.Name] = a
		go func() {
			defer close(a.done)
			if a.server, a.Err = e.Resolve(ctx); a.Err == nil {
				a.Client, a.Err = connect(ctx, a.server, info, opts)
			}
		}()
	}
	return h
}

func connect(ctx context.Context, s *Server, info mcp.Implementation, opts Options) (*mcpclient.Client, error) {
	var clientOptions []mcpclient.Option
	if opts.Client != nil {
		clientOptions = append(clientOptions, opts.Client(s)...)
	}
	// Redaction is innermost, so that middleware such as tracing records no value.
	clientOptions = append(clientOptions, mcpclient.WithMiddleware(s.redactCalls), mcpclient.WithLogger(s.Logger(opts.Logger)))
	var httpOptions []mcphttp.TransportOption
	if opts.HTTP != nil && s.Command == nil {
		httpOptions = opts.HTTP(s)
	}
	c, err := mcpclient.Connect(ctx, s.Transport(httpOptions...), info, clientOptions...)
	return c, s.named(err)
}

func (s *Server) redactCalls(next mcpclient.Handler) mcpclient.Handler {
	return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
		result, err := next(ctx, r, params)
		return result, s.RedactError(err)
	}
}

// named returns err, redacted and with the server's name.
func (s *Server) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("server %q: %w", s.Name, s.RedactError(err))
}

// Client waits for one server, and returns its client or why there is none.
func (h *Host) Client(ctx context.Context, name string) (*mcpclient.Client, error) {
	a := h.attempts[name]
	if a == nil {
		if _, err := h.file.Server(name); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("server %q is disabled", name)
	}
	c := a.wait(ctx)
	return c.Client, c.Err
}

// Connections yields each server that is not disabled, as soon as it has connected
// or failed. When ctx ends, those that are still connecting are yielded with its
// error, and go on connecting.
func (h *Host) Connections(ctx context.Context) iter.Seq[Connection] {
	return func(yield func(Connection) bool) {
		var waiters sync.WaitGroup
		defer waiters.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		outcomes := make(chan Connection, len(h.attempts))
		for _, a := range h.attempts {
			waiters.Go(func() { outcomes <- a.wait(ctx) })
		}
		for range h.attempts {
			if !yield(<-outcomes) {
				return
			}
		}
	}
}

func (a *attempt) wait(ctx context.Context) Connection {
	select {
	case <-a.done:
	case <-ctx.Done():
	}
	select {
	case <-a.done: // it wins if both are ready
		return a.Connection
	default:
		return Connection{Name: a.Name, Err: fmt.Errorf("server %q is still connecting: %w", a.Name, context.Cause(ctx))}
	}
}

// Close stops connecting, closes the clients side by side, and returns when their
// child processes have ended. It may be called more than once.
func (h *Host) Close() error { return h.close() }

func (h *Host) closeAll() error {
	h.cancel(mcpclient.ErrClosed)
	results := make(chan error)
	for _, a := range h.attempts {
		go func() {
			if <-a.done; a.Client == nil {
				results <- nil
			} else {
				results <- a.server.named(a.Client.Close())
			}
		}()
	}
	var err error
	for range h.attempts {
		err = errors.Join(err, <-results)
	}
	return err
}
