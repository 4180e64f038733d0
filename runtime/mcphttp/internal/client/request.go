package client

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
	"github.com/mcpgen/mcpgen/runtime/internal/backoff"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
)

// maxUnprocessed bounds how often a request that the server did not take is repeated.
const maxUnprocessed = 5

// How far a request has got, as net/http reports it.
const (
	unsent int32 = iota
	sent
	answered
)

// request is an HTTP request and its parts, in one allocation.
type request struct {
	request  http.Request
	url      url.URL
	data     []byte
	body     bytes.Reader
	values   [6]string // of the first headers that are set
	used     int
	standing bool // its response stays open for notifications
	trace    httptrace.ClientTrace
	progress atomic.Int32
}

// newRequest uses u as it is, where http.NewRequest would parse it again.
func (c *conn) newRequest(method string, u *url.URL, body []byte) *request {
	r := &request{url: *u, data: body, standing: method == http.MethodGet}
	r.request = http.Request{
		Method: method, URL: &r.url, Host: c.Header.Get("Host"), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: make(http.Header, len(r.values)+len(c.Header)),
	}
	maps.Copy(r.request.Header, c.Header)
	switch method {
	case http.MethodGet:
		r.set("Accept", header.MediaEvents)
	case http.MethodPost:
		r.set("Accept", header.MediaJSON+", "+header.MediaEvents)
		r.set("Content-Type", header.MediaJSON)
		// net/http sends the headers with the body only if it knows the body's type.
		r.body.Reset(body)
		r.request.Body, r.request.ContentLength = io.NopCloser(&r.body), int64(len(body))
		r.request.GetBody = r.getBody
	}
	return r
}

// set sets a header whose name is in canonical spelling.
func (r *request) set(name, value string) {
	var room []string
	if i := r.used; i < len(r.values) {
		room, r.used = r.values[i:i:i+1], i+1
	}
	r.request.Header[name] = append(room, value)
}

// identify adds a session's headers, and reports whether it has an id.
func (c *conn) identify(r *request, rev mcp.Revision) bool {
	if rev != "" {
		r.set(header.Revision, string(rev))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != "" {
		r.set(header.Session, c.session)
	}
	return c.session != ""
}

// mirror adds the headers that repeat a stateless request's body.
func (r *request) mirror(m *mcpclient.Message, schemas *header.Cache) {
	r.set(header.Revision, string(m.Revision))
	r.set(header.Method, m.Method)
	name, named := m.RoutingName, m.RoutingName != ""
	if member := header.NameMember(m.Method); member != "" {
		name, named = m.Params.Get(member).Text()
	}
	if named {
		r.set(header.Name, header.EncodeValue(name))
	}
	if m.InputSchema.IsZero() {
		return
	}
	// If the caller's schema is wrong, the server refuses and the tools are listed.
	params, _ := schemas.Params(name, m.InputSchema)
	for _, p := range params {
		if value, ok := p.Value(m.Params.Get("arguments")); ok {
			r.set(p.Header, header.EncodeValue(value))
		}
	}
}

// do returns a response with a 2xx status, or an error.
func (c *conn) do(ctx context.Context, r *request) (*http.Response, error) {
	r.trace.WroteHeaders = func() { r.progress.Store(sent) }
	r.trace.GotFirstResponseByte = func() { r.progress.Store(answered) }
	r.request = *r.request.WithContext(httptrace.WithClientTrace(ctx, &r.trace))
	client := &c.calls
	if r.standing {
		client = &c.standing
	}
	resp, err := client.Do(&r.request)
	var delay backoff.Backoff
	for try := 0; err != nil && r.data != nil && try < maxUnprocessed && neverProcessed(err); try++ {
		if try > 0 && backoff.Sleep(ctx, delay.Next()) != nil {
			break
		}
		r.progress.Store(unsent)
		again := r.request.Clone(r.request.Context())
		again.Body = io.NopCloser(bytes.NewReader(r.data))
		again.Header["Cookie"] = c.Header["Cookie"] // a cookie jar adds its own again
		resp, err = client.Do(again)
	}
	if err != nil {
		return nil, requestFailure(&r.request, err, r.progress.Load() != unsent)
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		return nil, c.readStatusError(resp)
	}
	return resp, nil
}
