// Package client is the client's side of Streamable HTTP and of the legacy
// HTTP+SSE transport. Package mcphttp gives it its documented names.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

// Config is what mcphttp's transport options set.
type Config struct {
	URL             *url.URL
	Client          *http.Client // nil for a connection pool of the dialer's own
	Header          http.Header
	EndpointOrigins []string // as weburl.Origin spells them
	NoServerStream  bool
	OnlyLegacy      bool
}

// Dialer opens connections to one server.
type Dialer struct {
	Config
	calls     http.Client
	standing  http.Client     // the same with no Timeout, for streams that stay open
	pool      *http.Transport // nil if the connections are the caller's
	wasLegacy atomic.Bool     // the last session was a legacy one
}

// NewDialer returns a dialer. It does not change config's client.
func NewDialer(config Config) *Dialer {
	d := &Dialer{Config: config}
	if config.Client != nil {
		d.calls = *config.Client
	} else if shared, ok := http.DefaultTransport.(*http.Transport); ok {
		// The default of two idle connections is too few for concurrent calls.
		d.pool = shared.Clone()
		d.pool.MaxIdleConnsPerHost = d.pool.MaxIdleConns
		d.calls.Transport = d.pool
	}
	if plain, ok := cmp.Or(d.calls.Transport, http.DefaultTransport).(*http.Transport); ok {
		d.calls.Transport = sendOnce{plain}
	}
	d.calls.CheckRedirect = checkRedirect(d.calls.CheckRedirect)
	d.standing = d.calls
	d.standing.Timeout = 0
	return d
}

// Open returns a connection, and sends nothing yet.
func (d *Dialer) Open(ctx context.Context, in *mcpclient.Inbox) mcpclient.Conn {
	c := &conn{Dialer: d, in: in}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return mcpclient.Conn{Send: c.send, Close: c.close, MirrorsArguments: true}
}

// ParseURL reads an http or https URL.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "":
		return u, nil
	case strings.Contains(text, "@"): // in a malformed URL, any part may be the password
		return nil, errors.New("the URL must start with http:// or https://, and have a host and escaped user info")
	case err != nil:
		return nil, fmt.Errorf("the URL is not valid: %w", errors.Unwrap(err))
	}
	return nil, fmt.Errorf("the URL %q must start with http:// or https:// and a host", weburl.Display(u))
}

// FitsHeaderValue reports whether net/http would send text as a header's value.
func FitsHeaderValue(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f })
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
