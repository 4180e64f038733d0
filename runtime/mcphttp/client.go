package mcphttp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/runtime/internal/mirror"
	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

// Transport is a client transport for a server at a URL. It speaks Streamable
// HTTP in every revision, and falls back to the legacy HTTP+SSE transport when
// the server turns down the POST of initialize. Clients may share one.
type Transport struct {
	url       *url.URL
	err       error // in the arguments, reported by Open
	http      http.Client
	own       *http.Transport // the connection pool, unless it is the caller's
	header    http.Header
	origins   []string
	noStream  bool
	onlySSE   bool
	wasLegacy atomic.Bool // the last session was a legacy one
}

// TransportOption configures a [Transport].
type TransportOption func(*Transport)

// NewTransport returns a transport for the server at an http or https URL.
// [mcpclient.Connect] reports a URL or an option that is not valid.
func NewTransport(serverURL string, opts ...TransportOption) *Transport {
	t := &Transport{header: http.Header{}}
	if t.url, t.err = parseServerURL(serverURL); t.err != nil {
		return t
	}
	t.origins = []string{weburl.Origin(t.url)}
	if shared, ok := http.DefaultTransport.(*http.Transport); ok {
		// The default of two idle connections is too few for concurrent calls.
		t.own = shared.Clone()
		t.own.MaxIdleConnsPerHost = t.own.MaxIdleConns
		t.http.Transport = t.own
	}
	for _, o := range opts {
		o(t)
	}
	t.http.CheckRedirect = checkRedirect(t.http.CheckRedirect)
	return t
}

// WithHTTPClient sends every request with client, which is how to add OAuth, a
// proxy or TLS settings. Leave its Timeout zero: it would cut streams short, and
// calls have timeouts of their own.
func WithHTTPClient(client *http.Client) TransportOption {
	return func(t *Transport) {
		if client != nil {
			t.http, t.own = *client, nil
		}
	}
}

// WithHeader adds a header to every request. The protocol's own headers win.
func WithHeader(name, value string) TransportOption {
	return func(t *Transport) {
		if !mirror.IsToken(name) || !fitsHeaderValue(value) {
			t.err = fmt.Errorf("the header %q has a character that is not allowed in its name or value", name)
		}
		t.header.Add(name, value)
	}
}

func fitsHeaderValue(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f })
}

// WithLegacySSE uses the HTTP+SSE transport of 2024-11-05 and tries no other.
func WithLegacySSE() TransportOption {
	return func(t *Transport) { t.onlySSE = true }
}

// WithEndpointOrigins lets a legacy server name a message endpoint at one of
// these origins, such as "https://api.example.com", besides its own. Such an
// endpoint gets the headers of [WithHeader].
func WithEndpointOrigins(origins ...string) TransportOption {
	return func(t *Transport) {
		for _, origin := range origins {
			u, err := parseServerURL(origin)
			if err != nil {
				t.err = err
				return
			}
			t.origins = append(t.origins, weburl.Origin(u))
		}
	}
}

// WithoutServerStream keeps a Streamable HTTP session from opening the GET stream.
// That saves a connection, and loses what the server sends outside calls, such
// as list changes.
func WithoutServerStream() TransportOption {
	return func(t *Transport) { t.noStream = true }
}

// Open returns a connection, and sends nothing yet. [mcpclient.Connect] calls it.
func (t *Transport) Open(ctx context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	if t.err != nil {
		return mcpclient.Conn{}, t.err
	}
	c := &clientConn{Transport: t, in: in, tools: map[string][]headerParam{}}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return mcpclient.Conn{Send: c.send, Close: c.close, AcceptTool: c.acceptTool}, nil
}

func parseServerURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the URL is not valid: %w", errors.Unwrap(err))
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, fmt.Errorf("the URL %q must start with http:// or https:// and a host", weburl.Display(u))
	}
	return u, nil
}

func (t *Transport) allows(endpoint *url.URL) bool {
	return slices.Contains(t.origins, weburl.Origin(endpoint))
}

// checkRedirect follows only what keeps the request whole and its headers with
// the same server, and then asks the caller's own policy.
func checkRedirect(next func(*http.Request, []*http.Request) error) func(*http.Request, []*http.Request) error {
	const maxRedirects = 10
	return func(r *http.Request, via []*http.Request) (err error) {
		switch first := via[0]; {
		case weburl.Origin(r.URL) != weburl.Origin(first.URL):
			err = fmt.Errorf("the server redirects to another origin; if you trust it, connect to %s", weburl.Display(r.URL))
		case r.Method != first.Method:
			err = fmt.Errorf("the server redirects with status %d, which would turn the %s into a GET; connect to %s", r.Response.StatusCode, first.Method, weburl.Display(r.URL))
		case len(via) >= maxRedirects:
			err = fmt.Errorf("stopped after %d redirects", maxRedirects)
		case next != nil:
			err = next(r, via)
		}
		if err == nil || errors.Is(err, http.ErrUseLastResponse) {
			return err
		}
		return refusedRedirect{err}
	}
}
