package mcphttp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/chunks"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	clientDeleteTimeout = 2 * time.Second
	// clientDrainTime is how long to wait for the end of a body that is of no more
	// use. Reading to its end is what lets the connection be used again.
	clientDrainTime = 20 * time.Millisecond
)

// clientConn is a client's session with a server, or its stateless use of one.
type clientConn struct {
	*Transport
	in      *mcpclient.Inbox
	ctx     context.Context
	cancel  context.CancelFunc
	streams sync.WaitGroup

	mu        sync.Mutex
	closed    bool
	session   string
	forgotten bool         // the server has ended the session
	revision  mcp.Revision // of the session
	listening bool         // the GET stream is open, or is being opened again
	endpoint  *url.URL     // where a legacy server takes messages
	tools     map[string][]headerParam
}

func (c *clientConn) send(ctx context.Context, m *mcpclient.Message) error {
	c.mu.Lock()
	endpoint := c.endpoint
	c.mu.Unlock()
	switch {
	case endpoint != nil:
		return c.postLegacy(ctx, endpoint, m)
	case m.Method == mcp.MethodInitialize.Name:
		return c.initialize(ctx, m)
	case c.onlySSE:
		return errors.New("the legacy SSE transport needs a revision with sessions")
	case m.Stateless && m.Method == mcp.NotificationCancelled.Name:
		return nil // closing the request's stream has said it
	}
	err := c.post(ctx, m)
	if err == nil && m.Method == mcp.NotificationInitialized.Name {
		c.openServerStream(ctx, m.Revision)
	}
	return err
}

func (c *clientConn) post(ctx context.Context, m *mcpclient.Message) error {
	r := c.newRequest(http.MethodPost, c.url, m.Data)
	inSession := false
	if m.Stateless {
		c.mirror(r, m)
	} else if m.Method != mcp.MethodInitialize.Name {
		inSession = c.identify(r, m.Revision)
	}
	resp, err := c.do(ctx, r)
	if err != nil {
		if inSession && statusOf(err) == http.StatusNotFound {
			c.mu.Lock()
			c.forgotten = true
			c.mu.Unlock()
			return fmt.Errorf("%w: %w", mcpclient.ErrSessionLost, err)
		}
		return err
	}
	defer resp.Body.Close()
	if m.Method == mcp.MethodInitialize.Name {
		c.mu.Lock()
		c.session = resp.Header.Get(headerSession)
		c.mu.Unlock()
	}
	switch {
	case m.ID.IsZero():
		drainBody(resp.Body)
		return nil
	case isEventStream(resp):
		return c.follow(ctx, resp.Body, m)
	}
	body, err := c.readBody(ctx, resp)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(body)) > 0 && m.Deliver(body) {
		return nil
	}
	c.mu.Lock()
	listening := c.listening
	c.mu.Unlock()
	if resp.StatusCode == http.StatusAccepted && listening {
		return nil // some servers answer on the GET stream
	}
	return fmt.Errorf("%w: status %d, and the body does not answer request %s: %#q", jsonrpc.ErrInvalidResponse, resp.StatusCode, m.ID.Raw(), excerptOf(body))
}

func (c *clientConn) acceptTool(name string, inputSchema wire.Raw) error {
	params, err := headerParams(inputSchema)
	for _, p := range params {
		for i := range p.path {
			p.path[i] = strings.Clone(p.path[i]) // or it would keep the listing alive
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tools[strings.Clone(name)] = params
	return err
}

// statusOf returns the HTTP status in err, or 0.
func statusOf(err error) int {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.StatusCode
	}
	return 0
}

func (c *clientConn) readBody(ctx context.Context, resp *http.Response) ([]byte, error) {
	limit := c.in.MaxMessageBytes()
	var body []byte
	var err error
	switch size := resp.ContentLength; {
	case size > int64(limit):
		err = chunks.ErrOverLimit
	case size > 0 && size <= 1<<20:
		body = make([]byte, size)
		_, err = io.ReadFull(resp.Body, body)
	default:
		body, err = chunks.ReadAtMost(resp.Body, limit)
	}
	if errors.Is(err, chunks.ErrOverLimit) {
		return nil, c.tooLarge()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: reading the response: %w", mcpclient.ErrConnectionLost, disown(ctx, err))
	}
	return body, nil
}

func (c *clientConn) tooLarge() error {
	return jsonrpc.TooLarge(nil, c.in.MaxMessageBytes()).Reply().Err
}

func isEventStream(resp *http.Response) bool {
	media, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(media), mediaEvents)
}

func drainBody(body io.ReadCloser) {
	timer := time.AfterFunc(clientDrainTime, func() { _ = body.Close() })
	defer timer.Stop()
	_, _ = io.CopyN(io.Discard, body, 64<<10)
}

// spawn runs a stream's reader, unless the connection is closed.
func (c *clientConn) spawn(read func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.streams.Go(read)
	}
	return !c.closed
}

// close ends the session as a courtesy: the server expires it in any case.
func (c *clientConn) close() error {
	c.mu.Lock()
	c.closed = true
	open, rev := c.session != "" && !c.forgotten, c.revision
	c.mu.Unlock()
	c.cancel()
	c.streams.Wait()
	if open {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), clientDeleteTimeout)
		defer cancel()
		r := c.newRequest(http.MethodDelete, c.url, nil)
		c.identify(r, rev)
		if resp, err := c.do(ctx, r); err == nil {
			_ = resp.Body.Close()
		} else {
			c.in.Logger().Debug("mcphttp: the server did not end the session", "error", err)
		}
	}
	if c.own != nil {
		c.own.CloseIdleConnections()
	}
	return nil
}
