package oauth

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/clientcall"
	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

// A Transport is an [http.RoundTripper] that holds one login to one MCP server.
// It is safe for concurrent use.
//
// It does nothing until the server asks for authorization. Requests to any
// other origin, and those that have an Authorization header, pass untouched.
type Transport struct {
	server   *url.URL
	origin   string
	storeKey string
	config   ClientConfig
	policy   addressPolicy

	ownKey *proofKey              // from config.DPoPKey
	nonce  atomic.Pointer[string] // the MCP server's latest

	lifetime context.Context
	end      context.CancelCauseFunc

	// login is nil until the store has been read. Only an update changes it.
	login atomic.Pointer[login]

	mu     sync.Mutex
	update *update
}

var errClosed = fmt.Errorf("the transport is %w", clientcall.ErrClosed)

// NewTransport returns a Transport for the MCP server at serverURL. It makes no
// request.
func NewTransport(serverURL string, config ClientConfig) (*Transport, error) {
	server, err := parseURL(serverURL)
	if err != nil {
		return nil, fmt.Errorf("oauth: the server's URL: %w", err)
	}
	if err := config.check(server); err != nil {
		return nil, fmt.Errorf("oauth: %w", err)
	}
	server.User, server.Fragment = nil, ""
	config.Scopes = slices.Clone(config.Scopes)
	config.MaxRenewals = cmp.Or(config.MaxRenewals, defaultMaxRenewals)
	config.LoginTimeout = cmp.Or(config.LoginTimeout, defaultLoginTimeout)
	t := &Transport{
		server:   server,
		origin:   weburl.Origin(server),
		storeKey: weburl.Origin(server) + server.RequestURI(),
		config:   config,
		policy:   addressPolicy{base: config.Base, lookup: config.LookupIP, allowed: slices.Clone(config.AllowNetworks)},
	}
	if t.policy.base == nil {
		t.policy.base = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: requestTimeout}).DialContext,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 100,
			IdleConnTimeout:     90 * time.Second,
			TLSHandshakeTimeout: 10 * time.Second,
		}
	}
	if t.policy.lookup == nil {
		t.policy.lookup = net.DefaultResolver.LookupNetIP
	}
	if config.IdentityProvider != nil {
		t.config.IdentityProvider = new(*config.IdentityProvider)
	}
	if config.DPoPKey != nil {
		if t.ownKey, err = newProofKey(config.DPoPKey); err != nil {
			return nil, fmt.Errorf("oauth: DPoPKey: %w", err)
		}
	}
	t.nonce.Store(new(string))
	t.lifetime, t.end = context.WithCancelCause(context.Background())
	return t, nil
}

// RoundTrip sends the request with the current token. When the server answers
// 401, or 403 for want of a scope, it gets another token and sends the request
// again; if that cannot help, the error is an [*Error]. Like a plain 401, every
// failure to get a token matches mcpclient.ErrUnavailable. A request with a
// body is sent again for no other reason, since it may have run.
//
// Requests share one refresh or login at a time. It goes on when they are
// cancelled, so that the next request profits from it. The timeout of an
// mcpclient call is paused meanwhile.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if weburl.Origin(req.URL) != t.origin || req.Header.Get("Authorization") != "" {
		return t.policy.base.RoundTrip(req)
	}
	resp, err := t.roundTrip(req)
	if err != nil {
		return nil, err
	}
	resp.Request = req // the copy that was sent holds the token
	return resp, nil
}

func (t *Transport) roundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	held, err := t.current(ctx)
	if err != nil {
		closeBody(req)
		return nil, unauthorized{err}
	}
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	var renewals, nonceRetries int
	for {
		resp, remote, err := t.send(req, body, held)
		if err != nil {
			return nil, err
		}
		if nonce := resp.Header.Get(headerNonce); nonce != "" {
			t.nonce.Store(&nonce)
		}
		r, refused := readRefusal(resp, remote, held.sendsProofs())
		if !refused {
			held.accepted.Store(true)
			return resp, nil
		}
		resp.Body.Close()
		switch {
		case held.sendsProofs() && r.code == codeUseNonce && nonceRetries < maxNonceRetries:
			nonceRetries++
			continue
		case held.sendsProofs() && (r.code == codeUseNonce || r.code == codeInvalidProof):
			// The fault is not the token's, so another would fare no better.
			return nil, unauthorized{r.asError(held)}
		case renewals == t.config.MaxRenewals:
			return nil, unauthorized{fmt.Errorf("gave up after %d new tokens: %w", renewals, r.asError(held))}
		}
		renewals++
		if held, err = t.replace(ctx, held, func(ctx context.Context, old *login) error { return t.renew(ctx, old, r) }); err != nil {
			return nil, unauthorized{fmt.Errorf("the MCP server wants authorization: %w", err)}
		}
	}
}

// readBody takes the request's body, so that it can be sent after a refusal.
func readBody(req *http.Request) ([]byte, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return nil, nil
	}
	defer req.Body.Close()
	return io.ReadAll(req.Body)
}

// send makes one attempt, and also returns the address that answered.
func (t *Transport) send(req *http.Request, body []byte, held *login) (*http.Response, netip.Addr, error) {
	var remote atomic.Pointer[net.TCPAddr]
	out := req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) {
			addr, _ := info.Conn.RemoteAddr().(*net.TCPAddr)
			remote.Store(addr)
		},
	}))
	// Given GetBody, net/http repeats some requests that may have run: one with an
	// Idempotency-Key header, and one whose HTTP/2 stream the peer has reset.
	out.Body, out.GetBody = nil, nil
	if len(body) > 0 {
		out.Body = io.NopCloser(bytes.NewReader(body))
	}
	switch {
	case held.AccessToken == "" || out.Header == nil:
	case held.sendsProofs():
		out.Header.Set("Authorization", schemeDPoP+" "+held.AccessToken)
		if err := held.key.prove(out, held.AccessToken, *t.nonce.Load()); err != nil {
			return nil, netip.Addr{}, unauthorized{err}
		}
	default:
		out.Header.Set("Authorization", schemeBearer+" "+held.AccessToken)
	}
	resp, err := t.policy.base.RoundTrip(out)
	return resp, remote.Load().AddrPort().Addr(), err
}

// A refusal is an answer of the MCP server that another token may change.
type refusal struct {
	challenge
	status int
	remote netip.Addr

	offersBearer, offersDPoP bool
}

func readRefusal(resp *http.Response, remote netip.Addr, sentDPoP bool) (refusal, bool) {
	if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
		return refusal{}, false
	}
	c, bearer, dpop := readChallenges(resp.Header, sentDPoP)
	r := refusal{c, resp.StatusCode, remote, bearer, dpop}
	return r, (bearer || dpop) && (r.status == http.StatusUnauthorized || r.wantsScope())
}

func (r refusal) wantsScope() bool { return r.code == "insufficient_scope" }

func (r refusal) asError(sent *login) error {
	e := &Error{what: "the request to the MCP server", StatusCode: r.status, Code: r.code, Description: r.description, Scopes: r.scopes}
	return e.redacted(sent.AccessToken)
}

// Login logs in now, not at the first MCP call, if the server challenges a GET
// of its URL. Any other answer is no error.
//
// For a minute after a login has failed, requests return that failure and do
// not ask the user again. Login ends that minute.
func (t *Transport) Login(ctx context.Context) error {
	if held := t.login.Load(); held != nil {
		held.failure.Store(nil)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, t.server.String(), nil)
	if err != nil {
		return err
	}
	// Not asking for an event stream keeps most servers from opening one.
	req.Header.Set("Accept", "application/json")
	resp, err := t.RoundTrip(req)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

// Logout forgets the login, in the store too. It does not revoke the tokens.
func (t *Transport) Logout(ctx context.Context) error {
	for {
		f, started := t.join(t.login.Load(), func(ctx context.Context, _ *login) error {
			t.login.Store(&login{})
			if t.config.Store == nil {
				return nil
			}
			return t.withStoreLock(ctx, func() error { return t.config.Store.Save(ctx, t.storeKey, nil) })
		})
		err := f.wait(ctx)
		if !started && ctx.Err() == nil {
			continue
		}
		if err != nil {
			return fmt.Errorf("oauth: logging out: %w", err)
		}
		return nil
	}
}

// CloseIdleConnections closes the idle connections of the base transport.
func (t *Transport) CloseIdleConnections() { t.policy.base.CloseIdleConnections() }

// Close ends a login that is under way and closes idle connections. A refresh
// gets five seconds to finish, so that its new token is stored. The Transport
// gets no token afterwards.
func (t *Transport) Close() error {
	t.end(errClosed)
	t.mu.Lock()
	f := t.update
	t.mu.Unlock()
	if f != nil {
		<-f.done
	}
	t.CloseIdleConnections()
	return nil
}
