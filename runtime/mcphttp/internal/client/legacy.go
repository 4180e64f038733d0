package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

const (
	// endpointWait is how long a stream that may not be a legacy one has to
	// name its endpoint.
	endpointWait = 5 * time.Second
	// lingerTime is how long a POST may go on after its call.
	lingerTime = 10 * time.Second
)

// initialize opens a session over whichever transport the server has.
func (c *conn) initialize(ctx context.Context, m *mcpclient.Message) error {
	if c.OnlyLegacy || c.wasLegacy.Load() {
		endpoint, err := c.openLegacy(ctx, false)
		if err != nil {
			if !worthRetrying(err) { // the server may have been upgraded
				c.wasLegacy.Store(false)
			}
			return err
		}
		return c.postLegacy(ctx, endpoint, m)
	}
	refusal := c.post(ctx, m)
	if !suggestsLegacy(refusal) {
		return refusal
	}
	endpoint, err := c.openLegacy(ctx, true)
	if err != nil {
		return fmt.Errorf("%w; and as a legacy SSE server: %w", refusal, err)
	}
	c.wasLegacy.Store(true)
	return c.postLegacy(ctx, endpoint, m)
}

func suggestsLegacy(err error) bool {
	if peer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		switch peer.Code {
		case jsonrpc.CodeUnsupportedRevision, jsonrpc.CodeHeaderMismatch, jsonrpc.CodeMissingCapability:
			return false
		}
	}
	switch statusOf(err) {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusUnsupportedMediaType, http.StatusNotImplemented:
		return true
	}
	return errors.Is(err, errLegacyStream)
}

// openLegacy opens the stream, which is the session, and waits for its endpoint.
func (c *conn) openLegacy(ctx context.Context, guessing bool) (*url.URL, error) {
	// The stream outlives this call, but has its values for the RoundTripper.
	streamCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unlink := context.AfterFunc(c.ctx, cancel)
	opened := make(chan struct{})
	found, failed := make(chan *url.URL), make(chan error, 1)
	read := func() {
		defer unlink()
		defer cancel()
		established, err := c.readLegacy(streamCtx, opened, found)
		if failed <- err; established {
			c.in.Lost(err)
		}
	}
	if !c.spawn(read) {
		cancel()
		return nil, mcpclient.ErrClosed
	}
	// The wait starts with the response, since a login may come before that.
	var silent <-chan time.Time
	for {
		select {
		case <-opened:
			if opened = nil; guessing {
				silent = time.After(endpointWait)
			}
		case endpoint := <-found:
			c.mu.Lock()
			defer c.mu.Unlock()
			c.endpoint = endpoint
			return endpoint, nil
		case err := <-failed:
			return nil, err
		case <-silent:
			cancel()
			return nil, fmt.Errorf("%w: no endpoint event came within %v", jsonrpc.ErrInvalidResponse, endpointWait)
		case <-ctx.Done():
			cancel()
			return nil, context.Cause(ctx)
		}
	}
}

func (c *conn) readLegacy(ctx context.Context, opened chan<- struct{}, found chan<- *url.URL) (established bool, err error) {
	resp, err := c.do(ctx, c.newRequest(http.MethodGet, c.URL, nil))
	if isGatewayFailure(statusOf(err)) {
		return false, fmt.Errorf("%w: %w", mcpclient.ErrUnavailable, err)
	}
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	if !isEventStream(resp) {
		return false, errNotEvents
	}
	close(opened)
	base := c.URL
	if resp.Request != nil { // after redirects
		base = resp.Request.URL
	}
	events := frame.NewEventReader(resp.Body, c.in.MaxMessageBytes())
	defer events.Release()

	var first string
	err = c.readShared(events, func(reference string) error {
		if established {
			if reference != first {
				return errors.New("the server named a new endpoint, and so a new session")
			}
			return nil
		}
		endpoint, err := c.resolveEndpoint(base, reference)
		if err != nil {
			return err
		}
		for _, values := range endpoint.Query() { // One of them is the session.
			for _, value := range values {
				c.in.WireLog().Conceal(value)
			}
		}
		select {
		case found <- endpoint:
			first, established = reference, true
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	switch err = hideForeignCause(ctx, err); {
	case established:
		err = fmt.Errorf("the event stream ended: %w", err)
	case !errors.Is(err, mcpclient.ErrUnavailable):
		err = fmt.Errorf("%w: the event stream ended before it named an endpoint: %w", mcpclient.ErrConnectionLost, err)
	}
	return established, err
}

// resolveEndpoint treats the endpoint as opaque: nothing is added to it or taken
// from it, and its escapes stay as they are.
func (c *conn) resolveEndpoint(base *url.URL, reference string) (*url.URL, error) {
	endpoint, err := base.Parse(strings.TrimSpace(reference))
	if err != nil {
		return nil, fmt.Errorf("%w: its endpoint is not a URL", mcpclient.ErrUnavailable)
	}
	if origin := weburl.Origin(endpoint); origin != weburl.Origin(c.URL) && !slices.Contains(c.EndpointOrigins, origin) {
		return nil, fmt.Errorf("%w: its endpoint %.200q is at another origin than %s; if you trust it, use WithEndpointOrigins",
			mcpclient.ErrUnavailable, weburl.Display(endpoint), weburl.Origin(c.URL))
	}
	return endpoint, nil
}

func (c *conn) postLegacy(ctx context.Context, endpoint *url.URL, m *mcpclient.Message) error {
	resp, release, err := c.doLingering(ctx, c.newRequest(http.MethodPost, endpoint, m.Data))
	defer release()
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusGone {
		return fmt.Errorf("%w: %w", mcpclient.ErrSessionLost, err)
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch {
	case m.ID.IsZero():
		drainBody(resp.Body)
	case isEventStream(resp):
		if ended, err := c.readReply(resp.Body, m, new(streamPosition)); ended {
			return err
		}
	default:
		// The response belongs on the stream, but some servers put it here, above
		// all an error.
		if body, err := c.readBody(ctx, resp); err == nil {
			defer body.Release()
			if jsonrpc.Parse(body.Bytes, 0).Kind == jsonrpc.Response {
				m.Deliver(body.Bytes)
			}
		}
	}
	return nil
}

// doLingering is do for a POST whose call is often answered first, on the stream,
// and then stops waiting for it. Cancelling it just as its empty response arrives
// could fail another request (see hideForeignCause), so it is left to finish.
func (c *conn) doLingering(ctx context.Context, r *request) (_ *http.Response, release func(), _ error) {
	own, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var resp *http.Response
	var err error
	handOver := make(chan struct{})
	post := func() {
		defer context.AfterFunc(c.ctx, cancel)()
		resp, err = c.do(own, r) //nolint:bodyclose // Below, or by the caller.
		select {
		case handOver <- struct{}{}:
		case <-ctx.Done():
			if err == nil {
				drainBody(resp.Body)
				_ = resp.Body.Close()
			}
			cancel()
		}
	}
	if !c.spawn(post) {
		return nil, cancel, mcpclient.ErrClosed
	}
	select {
	case <-handOver:
		unlink := context.AfterFunc(ctx, cancel)
		return resp, func() { unlink(); cancel() }, err
	case <-ctx.Done():
	}
	if cause := context.Cause(ctx); errors.Is(cause, mcpclient.ErrTimeout) && r.progress.Load() != unsent {
		return nil, func() { time.AfterFunc(lingerTime, cancel) }, cause
	}
	return nil, cancel, context.Cause(ctx)
}
