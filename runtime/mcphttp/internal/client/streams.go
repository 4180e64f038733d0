package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/backoff"
	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
)

const (
	// resumeTries is how many GETs in a row may fail before a call does.
	resumeTries = 5
	// minRetry keeps a server's tiny retry field from making the client spin.
	minRetry = 10 * time.Millisecond
	// streamWait is how long a new session waits for its GET stream. Some
	// servers send no headers until they have an event.
	streamWait = time.Second
)

var (
	errNotEvents    = fmt.Errorf("%w: the server did not answer the GET with an event stream", jsonrpc.ErrInvalidResponse)
	errLegacyStream = fmt.Errorf("%w: the server answered the POST with a legacy SSE stream", jsonrpc.ErrInvalidResponse)
)

// streamPosition is what one stream carries from one response body to the next.
type streamPosition struct {
	lastID string
	retry  time.Duration
	delay  backoff.Backoff
}

func (p *streamPosition) open(body io.Reader, limit int) *frame.EventReader {
	events := frame.NewEventReader(body, limit)
	events.LastID, events.Retry = p.lastID, p.retry
	return events
}

func (p *streamPosition) leave(events *frame.EventReader) {
	if events.LastID != p.lastID {
		p.delay = backoff.Backoff{}
	}
	p.lastID, p.retry = events.LastID, events.Retry
	if !FitsHeaderValue(p.lastID) { // net/http would refuse every GET that had it
		p.lastID = ""
	}
	events.Release()
}

// wait takes as long as the server asked, or backs off if it did not ask or has
// since failed.
func (p *streamPosition) wait(ctx context.Context, failed bool) error {
	d := max(p.retry, minRetry)
	if p.retry == 0 || failed {
		d = max(d, p.delay.Next())
	}
	return backoff.Sleep(ctx, d)
}

// get opens a session's stream, or resumes one.
func (c *conn) get(ctx context.Context, rev mcp.Revision, lastID string) (io.ReadCloser, error) {
	r := c.newRequest(http.MethodGet, c.URL, nil)
	c.identify(r, rev)
	if lastID != "" {
		r.set(header.LastEvent, lastID)
	}
	resp, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	if !isEventStream(resp) {
		_ = resp.Body.Close()
		return nil, errNotEvents
	}
	return resp.Body, nil
}

// worthRetrying reports whether the same GET might succeed later.
func worthRetrying(err error) bool {
	switch status := statusOf(err); status {
	case 0:
		return !errors.Is(err, errNotEvents)
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	default:
		return status >= 500 && status != http.StatusNotImplemented
	}
}

// follow reads a request's stream up to its response, resuming it as often as the
// server closes it. The request may have run, so no failure here is ErrSessionLost.
func (c *conn) follow(ctx context.Context, body io.ReadCloser, m *mcpclient.Message) error {
	var at streamPosition
	for {
		ended, err := c.readReply(body, m, &at)
		if ended {
			return err
		}
		if m.Stateless || at.lastID == "" {
			return fmt.Errorf("%w: the stream ended before the response: %w", mcpclient.ErrConnectionLost, hideForeignCause(ctx, err))
		}
		for try := 1; ; try++ {
			if err := at.wait(ctx, try > 1); err != nil {
				return err
			}
			if body, err = c.get(ctx, m.Revision, at.lastID); err == nil {
				break
			}
			if statusOf(err) == http.StatusNotFound {
				c.in.CheckSession()
			}
			if try == resumeTries || !worthRetrying(err) {
				// As text: an error in the GET's body is not the answer to the call.
				return fmt.Errorf("%w: the stream could not be resumed: %s", mcpclient.ErrConnectionLost, err.Error())
			}
		}
	}
}

// readReply reads and closes one body of a request's stream. It reports whether
// that has ended the request; if not, err is what ended the body.
func (c *conn) readReply(body io.ReadCloser, m *mcpclient.Message, at *streamPosition) (ended bool, err error) {
	defer body.Close()
	events := at.open(body, c.in.MaxMessageBytes())
	defer at.leave(events)
	for {
		event, err := events.Next()
		if _, ok := errors.AsType[*frame.TooLargeError](err); ok {
			return true, c.tooLarge()
		}
		switch {
		case err != nil:
			return false, err
		case event.Type == "endpoint":
			return true, errLegacyStream
		case (event.Type == "message" || event.Type == "error") && m.Deliver(event.Data):
			drainBody(body)
			return true, nil
		}
	}
}

// readShared hands a stream that all calls share to the inbox, until it ends or
// an endpoint event stops it.
func (c *conn) readShared(events *frame.EventReader, endpoint func(string) error) error {
	for {
		event, err := events.Next()
		if _, ok := errors.AsType[*frame.TooLargeError](err); ok {
			head, err := events.Skip()
			c.in.TooLarge(head)
			if err == nil {
				continue
			}
		}
		switch {
		case err != nil:
			return err
		case event.Type == "message":
			c.in.Deliver(event.Data)
		case event.Type == "endpoint" && endpoint != nil:
			if err := endpoint(string(event.Data)); err != nil {
				return err
			}
		}
	}
}

// openServerStream starts a session's GET stream. It waits for the first answer,
// because a server drops what it has to say while there is no stream.
func (c *conn) openServerStream(ctx context.Context, rev mcp.Revision) {
	c.mu.Lock()
	start := c.revision == "" && !c.NoServerStream
	c.revision, c.listening = rev, c.listening || start
	c.mu.Unlock()
	if !start {
		return
	}
	ctx, answered := context.WithTimeout(ctx, streamWait)
	defer answered()
	listen := func() {
		c.keepServerStream(rev, answered)
		c.mu.Lock()
		c.listening = false
		c.mu.Unlock()
		answered()
	}
	if c.spawn(listen) {
		<-ctx.Done()
	}
}

// keepServerStream opens the GET stream again whenever it ends. Each time may be a
// gap, since a server need not replay anything, even from an event id.
func (c *conn) keepServerStream(rev mcp.Revision, answered func()) {
	var at streamPosition
	for first, worked := true, false; ; first = false {
		body, err := c.get(c.ctx, rev, at.lastID)
		refused := err != nil && !worthRetrying(err)
		if refused && !worked && !errors.Is(err, mcpclient.ErrUnavailable) {
			c.in.Logger().Debug("mcphttp: the server offers no stream for notifications", "cause", err)
			return
		}
		answered()
		if !first && (err == nil || refused) {
			c.in.Missed()
		}
		ended := err
		if err == nil {
			began, events := time.Now(), at.open(body, c.in.MaxMessageBytes())
			ended, worked = c.readShared(events, nil), true
			_ = body.Close()
			at.leave(events)
			at.delay.Lasted(time.Since(began))
		}
		if c.ctx.Err() != nil {
			return
		}
		c.in.StreamLost(ended)
		if refused {
			at.lastID = ""
		}
		if statusOf(err) == http.StatusNotFound {
			// The session may be gone, or only the event. A POST can tell.
			c.in.CheckSession()
		}
		if at.wait(c.ctx, err != nil) != nil {
			return
		}
	}
}
