package stdio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/frame"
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
// refused with an error. Listens are counted apart. The default is 1,024.
func WithMaxInFlight(n int) ServeOption { return func(c *serveConfig) { c.maxInFlight = n } }

// WithShutdownGrace sets how long requests in flight may go on once serving is to
// stop, before they are cancelled. The default is 5 seconds.
func WithShutdownGrace(d time.Duration) ServeOption { return func(c *serveConfig) { c.grace = d } }

// leastFlushTime is how long the client has to read the last responses, even
// when the grace is over.
const leastFlushTime = time.Second

// Serve serves one client on standard input and output, as [ServeStreams] does.
//
// While it runs, standard output is its alone: what anything else prints there
// goes to standard error. From its first call on, a write to a closed pipe is an
// error and no longer kills the process with SIGPIPE.
func Serve(ctx context.Context, s *mcpserver.Server, opts ...ServeOption) error {
	out, giveBack, err := takeStdout()
	if err != nil {
		return fmt.Errorf("stdio: taking over standard output: %w", err)
	}
	defer giveBack()
	return ServeStreams(ctx, s, os.Stdin, out, opts...)
}

// ServeStreams serves one client, of any revision, until r ends or ctx does. It
// then lets the requests in flight finish (see [WithShutdownGrace]) and returns
// nil. Bad input is answered with an error and never ends it; a failure to read
// or write does.
//
// Handlers' contexts have the values of ctx. ServeStreams closes neither stream,
// so a Read or Write that is blocked when it returns lasts until the caller does.
func ServeStreams(ctx context.Context, s *mcpserver.Server, r io.Reader, w io.Writer, opts ...ServeOption) error {
	config := serveConfig{maxMessageBytes: frame.DefaultLimit, maxInFlight: 1024, grace: 5 * time.Second}
	for _, opt := range opts {
		opt(&config)
	}
	if config.maxMessageBytes <= 0 || config.maxInFlight <= 0 || config.grace <= 0 {
		return fmt.Errorf("stdio: limits must be positive, and are %d bytes a message, %d requests in flight and %v of grace",
			config.maxMessageBytes, config.maxInFlight, config.grace)
	}
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)
	out := frame.NewLineWriter(w, end)
	conn := s.NewConn(life, out.WriteOrTake, mcpserver.Limits{InFlight: config.maxInFlight})
	readEnded := make(chan error, 1)
	go func() { readEnded <- read(life, conn, frame.NewLineReader(r, config.maxMessageBytes)) }()

	var readErr error
	select {
	case readErr = <-readEnded:
	case <-ctx.Done():
	case <-life.Done():
	}
	deadline := time.Now().Add(config.grace)
	grace, cancel := context.WithDeadline(life, deadline)
	defer cancel()
	conn.Shutdown(grace)

	// What is left of the grace is for a client that reads slowly.
	flush, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(leastFlushTime, time.Until(deadline)))
	defer cancel()
	if err := out.Flush(flush); err != nil {
		return errors.Join(readErr, fmt.Errorf("stdio: writing to the client: %w", err))
	}
	return readErr
}

func read(life context.Context, conn *mcpserver.Conn, in *frame.LineReader) error {
	defer conn.EndInput()
	for life.Err() == nil {
		line, err := in.Next()
		if err == nil {
			conn.Receive(line)
		} else if long, ok := errors.AsType[*frame.TooLargeError](err); ok {
			conn.ReceiveTooLarge(long.Head(), long.Limit)
		} else if errors.Is(err, io.EOF) {
			break
		} else {
			return fmt.Errorf("stdio: reading from the client: %w", err)
		}
	}
	return nil
}
