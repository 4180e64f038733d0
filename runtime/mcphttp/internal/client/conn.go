package client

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
	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
)

const (
	deleteTimeout = 2 * time.Second
	// drainTime is how long to wait for the end of a body that is of no more
	// use. Reading to its end is what lets the connection be used again.
	drainTime = 20 * time.Millisecond
)

// conn is a client's session with a server, or its stateless use of one.
type conn struct {
	*Dialer
	in      *mcpclient.Inbox
	ctx     context.Context
	cancel  context.CancelFunc
	streams sync.WaitGroup
	schemas header.Cache

	mu        sync.Mutex
	closed    bool
	session   string
	forgotten bool         // the server has ended the session
	revision  mcp.Revision // of the session
	listening bool         // the GET stream is open, or is being opened again
	endpoint  *url.URL     // where a legacy server takes messages
}

func (c *conn) send(ctx context.Context, m *mcpclient.Message) error {
	c.mu.Lock()
	endpoint := c.endpoint
	c.mu.Unlock()
	switch {
	case endpoint != nil:
		return c.postLegacy(ctx, endpoint, m)
	case m.Method == mcp.MethodInitialize.Name:
		return c.initialize(ctx, m)
	case c.OnlyLegacy:
		return errors.New("the legacy SSE transport needs a revision with sessions")
	case m.Stateless && m.Method == mcp.NotificationCancelled.Name:
		return nil // closing the request's stream has said it
	}
	err := c.post(ctx, m)
	if m.Method == mcp.MethodDiscover.Name && ctx.Err() == nil && mayBeProxyTrouble(err) {
		err = c.post(ctx, m)
	}
	if err == nil && m.Method == mcp.NotificationInitialized.Name {
		c.openServerStream(ctx, m.Revision)
	}
	return err
}

func (c *conn) post(ctx context.Context, m *mcpclient.Message) error {
	r := c.newRequest(http.MethodPost, c.URL, m.Data)
	r.standing = m.Method == mcp.MethodSubscriptionsListen.Name
	inSession := false
	if m.Stateless {
		r.mirror(m, &c.schemas)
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
		if m.Method == mcp.MethodDiscover.Name && !mayRefuseMethod(err) || m.Method == mcp.MethodInitialize.Name && isGatewayFailure(statusOf(err)) {
			// It says nothing about the server's revision, so no other may be tried.
			return fmt.Errorf("%w: %w", mcpclient.ErrUnavailable, err)
		}
		return err
	}
	defer resp.Body.Close()
	if m.Method == mcp.MethodInitialize.Name {
		c.mu.Lock()
		c.session = resp.Header.Get(header.Session)
		c.in.WireLog().Conceal(c.session)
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
	defer body.Release()
	if len(bytes.TrimSpace(body.Bytes)) > 0 && m.Deliver(body.Bytes) {
		return nil
	}
	c.mu.Lock()
	listening := c.listening
	c.mu.Unlock()
	if resp.StatusCode == http.StatusAccepted && listening {
		return nil // some servers answer on the GET stream
	}
	return fmt.Errorf("%w: status %d, and the body does not answer request %s: %#q", jsonrpc.ErrInvalidResponse, resp.StatusCode, m.ID.Raw(), excerptOf(body.Bytes))
}

// statusOf returns the HTTP status in err, or 0.
func statusOf(err error) int {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.StatusCode
	}
	return 0
}

// readBody returns a buffer for the caller to release.
func (c *conn) readBody(ctx context.Context, resp *http.Response) (*frame.Buffer, error) {
	limit := c.in.MaxMessageBytes()
	if resp.ContentLength > int64(limit) {
		return nil, c.tooLarge()
	}
	body, err := frame.ReadBody(resp.Body, resp.ContentLength, limit)
	if err == nil {
		return body, nil
	}
	body.Release()
	if _, ok := errors.AsType[*frame.TooLargeError](err); ok {
		return nil, c.tooLarge()
	}
	return nil, fmt.Errorf("%w: reading the response: %w", mcpclient.ErrConnectionLost, hideForeignCause(ctx, err))
}

func (c *conn) tooLarge() error {
	c.in.WireLog().TooLarge(nil)
	return jsonrpc.TooLarge(nil, c.in.MaxMessageBytes()).Err()
}

func isEventStream(resp *http.Response) bool {
	media, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(media), header.MediaEvents)
}

func drainBody(body io.ReadCloser) {
	timer := time.AfterFunc(drainTime, func() { _ = body.Close() })
	defer timer.Stop()
	_, _ = io.CopyN(io.Discard, body, 64<<10)
}

// spawn runs a stream's reader, unless the connection is closed.
func (c *conn) spawn(read func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.streams.Go(read)
	}
	return !c.closed
}

// close ends the session as a courtesy: the server expires it in any case.
func (c *conn) close() error {
	c.mu.Lock()
	c.closed = true
	open, rev := c.session != "" && !c.forgotten, c.revision
	c.mu.Unlock()
	c.cancel()
	c.streams.Wait()
	if open {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), deleteTimeout)
		defer cancel()
		r := c.newRequest(http.MethodDelete, c.URL, nil)
		c.identify(r, rev)
		if resp, err := c.do(ctx, r); err == nil {
			_ = resp.Body.Close()
		} else {
			c.in.Logger().Debug("mcphttp: the server did not end the session", "error", err)
		}
	}
	if c.pool != nil {
		c.pool.CloseIdleConnections()
	}
	return nil
}
