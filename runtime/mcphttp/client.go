package mcphttp

import (
	"context"
	"fmt"
	"net/http"

	"github.com/mcpgen/mcpgen/internal/httpname"
	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/client"
)

// Transport is a client transport for a server at a URL. It speaks Streamable
// HTTP in every revision, and falls back to the legacy HTTP+SSE transport when
// the server turns down the POST of initialize. Clients may share one.
type Transport struct {
	config client.Config
	dialer *client.Dialer
	err    error // in the arguments, reported by Open
}

// StatusError is a response whose status is not 2xx. Its fields are StatusCode,
// Header, and Body, which holds the body's beginning. If the body is a JSON-RPC
// error, [errors.As] finds that too.
//
// It matches [mcpclient.ErrUnavailable] when the server wants credentials, is
// overloaded or is down, and [mcpclient.ErrConnectionLost] when a proxy reports
// that it got no response.
type StatusError = client.StatusError

// TransportOption configures a [Transport].
type TransportOption func(*Transport)

// NewTransport returns a transport for the server at an http or https URL.
// [mcpclient.Connect] reports a URL or an option that is not valid.
func NewTransport(serverURL string, opts ...TransportOption) *Transport {
	t := &Transport{config: client.Config{Header: http.Header{}}}
	t.config.URL, t.err = client.ParseURL(serverURL)
	for _, o := range opts {
		o(t)
	}
	t.dialer = client.NewDialer(t.config)
	return t
}

// WithHTTPClient sends every request with client, which is how to add OAuth, a
// proxy or TLS settings. Its Timeout, if it has one, limits each POST of a call,
// but not the streams that stay open for notifications. Nil selects the default.
func WithHTTPClient(client *http.Client) TransportOption {
	return func(t *Transport) { t.config.Client = client }
}

// WithHeader adds a header to every request. The protocol's own headers win.
func WithHeader(name, value string) TransportOption {
	return func(t *Transport) {
		if !httpname.IsToken(name) || !client.FitsHeaderValue(value) {
			t.err = fmt.Errorf("the header %q has a character that is not allowed in its name or value", name)
		}
		t.config.Header.Add(name, value)
	}
}

// WithLegacySSE uses the HTTP+SSE transport of 2024-11-05 and tries no other.
func WithLegacySSE() TransportOption {
	return func(t *Transport) { t.config.OnlyLegacy = true }
}

// WithEndpointOrigins lets a legacy server name a message endpoint at one of
// these origins, such as "https://api.example.com", besides its own. Such an
// endpoint gets the headers of [WithHeader].
func WithEndpointOrigins(origins ...string) TransportOption {
	return func(t *Transport) {
		for _, origin := range origins {
			u, err := client.ParseURL(origin)
			if err != nil {
				t.err = err
				return
			}
			t.config.EndpointOrigins = append(t.config.EndpointOrigins, weburl.Origin(u))
		}
	}
}

// WithoutServerStream keeps a Streamable HTTP session from opening the GET stream.
// That saves a connection, and loses what the server sends outside calls, such
// as list changes.
func WithoutServerStream() TransportOption {
	return func(t *Transport) { t.config.NoServerStream = true }
}

// Address returns the host and the port of the server's URL. They are empty if
// that is not valid.
func (t *Transport) Address() (host, port string) {
	if t.config.URL == nil {
		return "", ""
	}
	return t.config.URL.Hostname(), weburl.Port(t.config.URL)
}

// Open returns a connection, and sends nothing yet. [mcpclient.Connect] calls it.
func (t *Transport) Open(ctx context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	if t.err != nil {
		return mcpclient.Conn{}, t.err
	}
	return t.dialer.Open(ctx, in), nil
}
