package mcphttp

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

// clientRequest is an HTTP request and its parts, in one allocation.
type clientRequest struct {
	request   http.Request
	url       url.URL
	body      bytes.Reader
	values    [6]string // of the first headers that are set
	used      int
	trace     httptrace.ClientTrace
	connected atomic.Bool
}

// newRequest uses u as it is, where http.NewRequest would parse it again.
func (c *clientConn) newRequest(method string, u *url.URL, body []byte) *clientRequest {
	r := &clientRequest{url: *u}
	r.request = http.Request{
		Method: method, URL: &r.url, Host: c.header.Get("Host"), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: make(http.Header, len(r.values)+len(c.header)),
	}
	maps.Copy(r.request.Header, c.header)
	switch method {
	case http.MethodGet:
		r.set("Accept", mediaEvents)
	case http.MethodPost:
		r.set("Accept", mediaJSON+", "+mediaEvents)
		r.set("Content-Type", mediaJSON)
		// net/http sends the headers with the body only if it knows the body's type.
		r.body.Reset(body)
		r.request.Body, r.request.ContentLength = io.NopCloser(&r.body), int64(len(body))
		r.request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	}
	return r
}

// set sets a header whose name is in canonical spelling.
func (r *clientRequest) set(name, value string) {
	var room []string
	if i := r.used; i < len(r.values) {
		room, r.used = r.values[i:i:i+1], i+1
	}
	r.request.Header[name] = append(room, value)
}

// identify adds a session's headers, and reports whether it has an id.
func (c *clientConn) identify(r *clientRequest, rev mcp.Revision) bool {
	if rev != "" {
		r.set(headerRevision, string(rev))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != "" {
		r.set(headerSession, c.session)
	}
	return c.session != ""
}

// mirror adds the headers that repeat a stateless request's body.
func (c *clientConn) mirror(r *clientRequest, m *mcpclient.Message) {
	r.set(headerRevision, string(m.Revision))
	r.set(headerMethod, m.Method)
	name, named := m.RoutingName, m.RoutingName != ""
	if member := nameMember(m.Method); member != "" {
		name, named = m.Params.Get(member).Text()
	}
	if named {
		r.set(headerName, encodeHeaderValue(name))
	}
	if m.Method != mcp.MethodCallTool.Name {
		return
	}
	c.mu.Lock()
	params, listed := c.tools[name]
	c.mu.Unlock()
	if !listed && !m.InputSchema.IsZero() {
		// If the caller's schema is wrong, the server refuses and the tools are listed.
		params, _ = headerParams(m.InputSchema)
	}
	for _, p := range params {
		if value, ok := p.value(m.Params.Get("arguments")); ok {
			r.set(p.header, encodeHeaderValue(value))
		}
	}
}

// do returns a response with a 2xx status, or an error.
func (c *clientConn) do(ctx context.Context, r *clientRequest) (*http.Response, error) {
	r.trace.GotConn = func(httptrace.GotConnInfo) { r.connected.Store(true) }
	r.request = *r.request.WithContext(httptrace.WithClientTrace(ctx, &r.trace))
	resp, err := c.http.Do(&r.request)
	if err != nil {
		return nil, requestFailure(&r.request, err, r.connected.Load())
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		return nil, readStatusError(resp)
	}
	return resp, nil
}
