package oauth_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/oauth2"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	serverURL = "https://mcp.example.com/mcp"
	issuerURL = "https://as.example.com"

	resourceDoc = "mcp.example.com/.well-known/oauth-protected-resource/mcp"
	issuerDoc   = "as.example.com/.well-known/oauth-authorization-server"
)

type object = map[string]any

// A world is an MCP server and an authorization server on a made-up network.
// Its resolver is a map, and its dialer connects every address to one listener
// on loopback, so no address in these tests is ever contacted.
type world struct {
	t      *testing.T
	config oauth.ClientConfig

	mu       sync.Mutex
	hosts    map[string][]string
	routes   map[string]http.HandlerFunc // by host and path; they run with mu held
	resource object
	issuer   object
	token    object // added to each token response
	redirect func(url.Values)
	needs    []string // scopes that the MCP server wants

	dialed        []string
	requests      []string
	logins        []url.Values
	grants        []url.Values
	registrations []object
	access        map[string][]string
	refresh       map[string][]string
}

func newWorld(t *testing.T) *world {
	w := &world{
		t:        t,
		hosts:    map[string][]string{"mcp.example.com": {"192.0.2.1"}, "as.example.com": {"192.0.2.2"}, "other.example.com": {"192.0.2.3"}},
		resource: object{"resource": serverURL, "authorization_servers": []string{issuerURL}},
		issuer:   issuerAt(issuerURL),
		token:    object{},
		redirect: func(url.Values) {},
		access:   map[string][]string{},
		refresh:  map[string][]string{},
	}
	w.routes = map[string]http.HandlerFunc{
		"mcp.example.com/mcp":     w.serveMCP,
		resourceDoc:               serveJSON(http.StatusOK, w.resource),
		issuerDoc:                 serveJSON(http.StatusOK, w.issuer),
		"as.example.com/register": w.serveRegistration,
		"as.example.com/token":    w.serveToken,
	}
	secure, plain := httptest.NewUnstartedServer(w), httptest.NewServer(w)
	secure.EnableHTTP2 = true
	secure.StartTLS()
	t.Cleanup(secure.Close)
	t.Cleanup(plain.Close)
	roots := x509.NewCertPool()
	roots.AddCert(secure.Certificate())
	w.config = oauth.ClientConfig{
		Name:        "test",
		RedirectURL: "http://127.0.0.1:7000/callback",
		Authorize:   w.approve,
		LookupIP:    w.lookup,
		Base: &http.Transport{
			TLSClientConfig:   &tls.Config{RootCAs: roots, ServerName: "example.com"},
			ForceAttemptHTTP2: true,
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				if strings.HasSuffix(address, ":443") {
					return w.dial(ctx, address, secure)
				}
				return w.dial(ctx, address, plain)
			},
		},
	}
	return w
}

func issuerAt(base string) object {
	return object{
		"issuer":                           base,
		"authorization_endpoint":           base + "/authorize",
		"token_endpoint":                   base + "/token",
		"registration_endpoint":            base + "/register",
		"code_challenge_methods_supported": []string{"S256"},
	}
}

func (w *world) lookup(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, text := range w.hosts[host] {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	if addrs == nil {
		return nil, fmt.Errorf("no such host: %s", host)
	}
	return addrs, nil
}

type disguisedConn struct {
	net.Conn
	remote net.Addr
}

func (c disguisedConn) RemoteAddr() net.Addr { return c.remote }

func (w *world) dial(ctx context.Context, address string, to *httptest.Server) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	addr, err := netip.ParseAddr(host)
	if err != nil {
		addrs, err := w.lookup(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
		addr = addrs[0]
	}
	w.with(func() { w.dialed = append(w.dialed, addr.String()) })
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", to.Listener.Addr().String())
	if err != nil {
		return nil, err
	}
	return disguisedConn{conn, &net.TCPAddr{IP: addr.AsSlice()}}, nil
}

func (w *world) with(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, r.Host+r.URL.Path)
	if route := w.routes[r.Host+r.URL.Path]; route != nil {
		route(rw, r)
		return
	}
	http.NotFound(rw, r)
}

func serveJSON(status int, v object) http.HandlerFunc {
	return func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Type", "application/json")
		rw.WriteHeader(status)
		_ = json.NewEncoder(rw).Encode(v)
	}
}

func serveChallenge(status int, challenge string) http.HandlerFunc {
	return func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("WWW-Authenticate", challenge)
		rw.WriteHeader(status)
	}
}

func (w *world) serveMCP(rw http.ResponseWriter, r *http.Request) {
	scope := fmt.Sprintf("scope=%q", strings.Join(w.needs, " "))
	has, ok := w.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	switch {
	case !ok:
		serveChallenge(http.StatusUnauthorized, "Bearer "+scope)(rw, r)
	case slices.ContainsFunc(w.needs, func(s string) bool { return !slices.Contains(has, s) }):
		serveChallenge(http.StatusForbidden, `Bearer error="insufficient_scope", `+scope)(rw, r)
	default:
		body, _ := io.ReadAll(r.Body)
		_, _ = rw.Write(body)
	}
}

func (w *world) serveRegistration(rw http.ResponseWriter, r *http.Request) {
	var asked object
	_ = json.NewDecoder(r.Body).Decode(&asked)
	w.registrations = append(w.registrations, asked)
	serveJSON(http.StatusCreated, object{"client_id": fmt.Sprint("client-", len(w.registrations))})(rw, r)
}

// approve is a user who agrees to everything.
func (w *world) approve(_ context.Context, loginURL string) (url.Values, error) {
	u, err := url.Parse(loginURL)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logins = append(w.logins, u.Query())
	answer := url.Values{"state": u.Query()["state"], "code": {"the-code"}}
	w.redirect(answer)
	return answer, nil
}

// serveToken checks PKCE, and lets each refresh token be used once.
func (w *world) serveToken(rw http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	form := r.PostForm
	if id, secret, ok := r.BasicAuth(); ok {
		form.Set("basic", id+":"+secret)
	}
	w.grants = append(w.grants, form)
	scopes, ok := strings.Fields(form.Get("scope")), true
	switch form.Get("grant_type") {
	case "authorization_code":
		login := w.logins[len(w.logins)-1]
		scopes = strings.Fields(login.Get("scope"))
		ok = oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) == login.Get("code_challenge") && form.Get("redirect_uri") == login.Get("redirect_uri")
	case "refresh_token":
		scopes, ok = w.refresh[form.Get("refresh_token")]
		delete(w.refresh, form.Get("refresh_token"))
	}
	if !ok {
		serveJSON(http.StatusBadRequest, object{"error": "invalid_grant"})(rw, r)
		return
	}
	access, refresh := fmt.Sprint("access-", len(w.grants)), fmt.Sprint("refresh-", len(w.grants))
	w.access[access], w.refresh[refresh] = scopes, scopes
	answer := object{"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": 3600}
	for name, value := range w.token {
		answer[name] = value
	}
	serveJSON(http.StatusOK, answer)(rw, r)
}

func (w *world) expireTokens() { w.with(func() { clear(w.access) }) }

func column(rows []url.Values, name string) (values []string) {
	for _, row := range rows {
		values = append(values, row.Get(name))
	}
	return values
}

func (w *world) transport() *oauth.Transport { return w.transportFor(serverURL) }

func (w *world) transportFor(server string) *oauth.Transport {
	tr, err := oauth.NewTransport(server, w.config)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { tr.Close() })
	return tr
}

func (w *world) call(tr *oauth.Transport) error { return post(w.t.Context(), tr, serverURL) }

// post succeeds if the MCP server echoes a body that net/http cannot rewind.
func post(ctx context.Context, tr *oauth.Transport, target string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target, io.MultiReader(strings.NewReader("hello")))
	if err != nil {
		return err
	}
	resp, err := (&http.Client{Transport: tr}).Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.Request.Header.Get("Authorization") != "" {
		return fmt.Errorf("the response shows the token")
	}
	if body, err := io.ReadAll(resp.Body); err != nil || string(body) != "hello" {
		return fmt.Errorf("status %d, body %q", resp.StatusCode, body)
	}
	return nil
}
