package stdio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// settleTime bounds each wait for I/O that normally ends at once.
const settleTime = time.Second

// Streams returns a client transport that reads lines from r and writes them to
// w, as over a pipe or a socket. It can be opened once, so a client cannot
// reconnect. Closing the client closes both streams.
func Streams(r io.ReadCloser, w io.WriteCloser) mcpclient.Transport {
	return &streams{r: r, w: w}
}

type streams struct {
	r    io.ReadCloser
	w    io.WriteCloser
	used atomic.Bool
}

func (s *streams) Open(_ context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	if s.used.Swap(true) {
		return mcpclient.Conn{}, fmt.Errorf("%w: the streams are %w", mcpclient.ErrConnectionLost, mcpclient.ErrClosed)
	}
	p := newClientPipe(s.r, s.w, in)
	go func() {
		<-p.broken
		waitFor(p.drained, settleTime)
		in.Lost(p.cause)
	}()
	return mcpclient.Conn{Send: p.send, Close: func() error {
		p.closeOutput()
		p.closeInput()
		return nil
	}}, nil
}

// clientPipe carries a client's messages as lines. Whoever makes one must tell
// the inbox once it is broken.
type clientPipe struct {
	r       io.ReadCloser
	w       io.WriteCloser
	writer  *frame.LineWriter
	drained chan struct{} // the reader has ended
	broken  chan struct{} // the reader or the writer has, and cause is set
	cause   error
	once    sync.Once
}

func newClientPipe(r io.ReadCloser, w io.WriteCloser, in *mcpclient.Inbox) *clientPipe {
	p := &clientPipe{r: r, w: w, drained: make(chan struct{}), broken: make(chan struct{})}
	p.writer = frame.NewLineWriter(w, func(err error) { p.fail(fmt.Errorf("writing to the server: %w", err)) })
	go p.read(in)
	return p
}

func (p *clientPipe) read(in *mcpclient.Inbox) {
	defer close(p.drained)
	reader := frame.NewLineReader(p.r, in.MaxMessageBytes())
	for {
		line, err := reader.Next()
		if err == nil && reader.Unterminated() && !isJSON(line) {
			// The server did not finish it, so it is a loss and not a bad response.
			err = fmt.Errorf("%w after %#.200q", io.ErrUnexpectedEOF, line)
		}
		if err == nil {
			in.Deliver(line)
		} else if long, ok := errors.AsType[*frame.TooLargeError](err); ok {
			in.TooLarge(long.Head())
		} else {
			p.fail(fmt.Errorf("reading from the server: %w", err))
			return
		}
	}
}

func isJSON(line []byte) bool {
	_, err := wire.RawCodec.Unmarshal(line, wire.Lenient())
	return !errors.Is(err, wire.ErrSyntax)
}

func (p *clientPipe) fail(cause error) {
	p.once.Do(func() {
		p.cause = cause
		close(p.broken)
	})
}

// send keeps quiet about a failed write, because the loss that is about to be
// reported has the better explanation, such as an exit status.
func (p *clientPipe) send(ctx context.Context, m *mcpclient.Message) error {
	if err := p.writer.Write(ctx, m.Data); err != nil {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	return nil
}

func (p *clientPipe) closeOutput() {
	ctx, cancel := context.WithTimeout(context.Background(), settleTime)
	defer cancel()
	_ = p.writer.Flush(ctx)
	_ = p.w.Close()
}

func (p *clientPipe) closeInput() {
	_ = p.r.Close()
	p.fail(mcpclient.ErrClosed)
	waitFor(p.drained, settleTime)
}

// waitFor reports whether done was closed within d.
func waitFor(done <-chan struct{}, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-done:
		return true
	case <-timer.C:
		return false
	}
}
