package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/oauth"
)

const metadataParam = `resource_metadata="https://` + resourceDoc + `"`

func alice(scopes ...string) *mcpserver.Principal {
	return &mcpserver.Principal{Issuer: issuerURL, Subject: "alice", Audience: []string{"x", serverURL}, Scopes: scopes, Expiry: time.Now().Add(time.Hour)}
}

func serverConfig(p *mcpserver.Principal) oauth.ServerConfig {
	return oauth.ServerConfig{Resource: serverURL, Issuers: []string{issuerURL}, Scopes: []string{"read"},
		Verify: func(_ context.Context, token string) (*mcpserver.Principal, error) {
			switch token {
			case "good":
				return p, nil
			case "later":
				return nil, fmt.Errorf("no keys: %w", oauth.ErrCannotVerify)
			}
			return p, errors.New("cannot parse " + token)
		},
	}
}

// serve sends a request to a protected handler that repeats what it is given.
func serve(t *testing.T, config oauth.ServerConfig, body string, authorization ...string) *httptest.ResponseRecorder {
	s, err := oauth.NewResourceServer(config)
	require.NoError(t, err)
	rec, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/mcp?access_token=good", strings.NewReader(body))
	req.Header["Authorization"] = authorization
	s.Protect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Values("Authorization"))
		p := mcpserver.PrincipalFrom(r.Context())
		fmt.Fprint(w, p.Subject, p.Scopes)
		_, _ = io.Copy(w, r.Body)
	})).ServeHTTP(rec, req)
	assert.Equal(t, authorization, req.Header["Authorization"], "the caller's request is not changed")
	return rec
}

func TestAuthorizationHeader(t *testing.T) {
	for _, c := range []struct {
		header    []string
		status    int
		challenge string
	}{
		{[]string{"Bearer good"}, 200, ""},
		{[]string{"bEARER  good"}, 200, ""},
		{nil, 401, `Bearer scope="read", ` + metadataParam},
		{[]string{"Basic good"}, 401, `Bearer scope="read", ` + metadataParam},
		{[]string{"Bearer forged"}, 401, `Bearer error="invalid_token", error_description="the token is not valid", scope="read", ` + metadataParam},
		{[]string{"Bearer"}, 400, `Bearer error="invalid_request", error_description="the Authorization header is malformed", ` + metadataParam},
		{[]string{"Bearer good", "Bearer good"}, 400, `Bearer error="invalid_request", error_description="there is more than one Authorization header", ` + metadataParam},
		{[]string{"Bearer later"}, 503, ""},
	} {
		var log strings.Builder
		config := serverConfig(alice("read"))
		config.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		rec := serve(t, config, "", c.header...)
		assert.Equal(t, c.status, rec.Code, c.header)
		assert.Equal(t, c.challenge, rec.Header().Get("WWW-Authenticate"))
		assert.Equal(t, c.status != 200, log.Len() > 0)
		assert.NotRegexp(t, "good|forged", log.String()+rec.Body.String())
	}
}

func TestClaimsAreChecked(t *testing.T) {
	type principal = mcpserver.Principal
	audience := func(names ...string) func(*principal) { return func(p *principal) { p.Audience = names } }
	for i, c := range []struct {
		change func(*principal)
		status int
		body   string
	}{
		{audience("HTTPS://MCP.example.com:443/mcp/"), 200, "alice[read]"},
		{audience("api-7"), 200, "alice[read]"},
		{audience(), 401, "another audience"},
		{audience("https://mcp.example.com"), 401, "another audience"},
		{audience("https://mcp.example.com/MCP"), 401, "another audience"},
		{audience(serverURL + "?tenant=b"), 401, "another audience"},
		{func(p *principal) { p.Issuer += "/" }, 200, "alice"},
		{func(p *principal) { p.Issuer += "/t" }, 401, "another issuer"},
		{func(p *principal) { p.Expiry = time.Now().Add(-time.Minute) }, 200, "alice"},
		{func(p *principal) { p.Expiry = time.Now().Add(-2 * time.Hour) }, 401, "expired"},
		{func(p *principal) { p.Expiry = time.Time{} }, 401, "no expiry"},
		{func(p *principal) { p.Subject = "" }, 401, "no subject"},
		{func(p *principal) { p.Subject, p.ClientID = "", "service" }, 200, "[read]"},
		{func(p *principal) { p.Scopes = []string{"reader"} }, 403, "lacks a scope"},
		{func(p *principal) { p.Scopes = []string{"admin"} }, 200, "alice[admin write read]"},
	} {
		p := alice("read")
		c.change(p)
		config := serverConfig(p)
		config.Audiences, config.Leeway = []string{"api-7"}, time.Hour
		config.Implies = map[string][]string{"admin": {"write"}, "write": {"read", "admin"}}
		rec := serve(t, config, "", "Bearer good")
		assert.Equal(t, c.status, rec.Code, i)
		assert.Contains(t, rec.Body.String(), c.body, i)
		assert.Len(t, p.Scopes, 1, "the verifier's value is not changed")
	}
	assert.Equal(t, 401, serve(t, serverConfig(nil), "", "Bearer good").Code)
}

func TestDefaultLeewayIsForCallsAndNotForStreams(t *testing.T) {
	const call, listen = `{"jsonrpc":"2.0","id":1,"method":"ping"}`, `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen"}`
	for _, c := range []struct {
		expiredFor   time.Duration
		method, body string
		status       int
	}{
		{time.Second, "POST", call, 200},
		{time.Minute, "POST", call, 401},
		{time.Second, "POST", listen, 401},
		{time.Second, "GET", "", 401},
		{-time.Hour, "GET", "", 200},
	} {
		p := alice("read")
		p.Expiry = time.Now().Add(-c.expiredFor)
		s, err := oauth.NewResourceServer(serverConfig(p))
		require.NoError(t, err)
		rec, req := httptest.NewRecorder(), httptest.NewRequest(c.method, "/mcp", strings.NewReader(c.body))
		req.Header.Set("Authorization", "Bearer good")
		s.Protect(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(rec, req)
		assert.Equal(t, c.status, rec.Code, "%+v", c)
	}
}

func TestEachResourceHasItsOwnMetadata(t *testing.T) {
	const origin, wellKnown = "https://mcp.example.com", "/.well-known/oauth-protected-resource"
	config := serverConfig(nil)
	config.OtherResources = []string{origin + "/old/sse"}
	s, err := oauth.NewResourceServer(config)
	require.NoError(t, err)
	require.Equal(t, []string{wellKnown + "/mcp", wellKnown + "/old/sse"}, s.MetadataPaths())
	for seen, public := range map[string]string{"/mcp": "/mcp", "/": "/mcp", "/old/sse": "/old/sse", "/sse?sessionId=1": "/old/sse"} {
		rec := httptest.NewRecorder()
		s.Protect(nil).ServeHTTP(rec, httptest.NewRequest("GET", seen, nil))
		assert.Contains(t, rec.Header().Get("WWW-Authenticate"), `"`+origin+wellKnown+public+`"`)
		s.Metadata().ServeHTTP(rec, httptest.NewRequest("GET", wellKnown+public, nil))
		assert.Contains(t, rec.Body.String(), `"resource":"`+origin+public+`"`)
	}
}

func TestScopesForAnOperation(t *testing.T) {
	config := serverConfig(alice("read"))
	config.MaxMessageBytes = 300
	config.ScopesFor = func(op oauth.Operation) []string {
		if op.Name == "public" {
			return nil
		}
		if op.Method == "tools/call" && op.Name == "erase" || op.URI == "notes://secret" {
			return []string{"write"}
		}
		return nil
	}
	const erase = `{"method":"tools/call","params":{"name":"erase"}}`
	const listen = `{"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":[%s]}}}`
	for body, status := range map[string]int{
		``:                     200,
		`{"method":"ping"}`:    200,
		`{"id":1,"result":{}}`: 200,
		`{"method":"tools/call","params":{"name":"look"}}`: 200,
		erase:                               403,
		"\ufeff" + erase:                    403,
		`[{"method":"ping"},` + erase + `]`: 403,
		`{"metho\u0064":"tools\/call","params":{"name":"\u0065rase"}}`:                  403,
		`{"method":"resources/read","params":{"uri":"notes://secret","name":"public"}}`: 403,
		`{"method":"tools/call","method":"ping","params":{"name":"erase"}}`:             400,
		`{"method":"resources/read","params":{"uri":"notes://secret"}}`:                 403,
		`{"method":"tools/call","params":{"name":"look","name":"erase"}}`:               400,
		`{"method":"completion/complete","params":{"ref":{"uri":"notes://secret"}}}`:    403,
		`{"method":"completion/complete","params":{"ref":{"uri":"a:b"},"ref":{}}}`:      400,
		fmt.Sprintf(listen, `"a:b"`):                                                    200,
		fmt.Sprintf(listen, `"a:b","notes://secret"`):                                   403,
		fmt.Sprintf(listen, `],"resourceSubscriptions":["notes://secret"`):              400,
		`{"method":"ping"}` + erase:                                                     400,
		strings.Repeat(" ", 300) + erase:                                                413,
	} {
		body = strings.NewReplacer(`{"metho`, `{"jsonrpc":"2.0","metho`, `{"id"`, `{"jsonrpc":"2.0","id"`).Replace(body)
		rec := serve(t, config, body, "Bearer good")
		assert.Equal(t, status, rec.Code, body)
		switch status {
		case 200:
			assert.Equal(t, "alice[read]"+body, rec.Body.String())
		case 403:
			assert.Equal(t, `Bearer error="insufficient_scope", error_description="the token lacks a scope", scope="read write", `+metadataParam, rec.Header().Get("WWW-Authenticate"))
		}
	}
}

func TestMetadata(t *testing.T) {
	s, err := oauth.NewResourceServer(serverConfig(nil))
	require.NoError(t, err)
	assert.Equal(t, "/.well-known/oauth-protected-resource/mcp", s.MetadataPath())
	for method, status := range map[string]int{"GET": 200, "OPTIONS": 204, "POST": 405} {
		rec := httptest.NewRecorder()
		s.Metadata().ServeHTTP(rec, httptest.NewRequest(method, s.MetadataPath(), nil))
		assert.Equal(t, status, rec.Code)
		if status == 200 {
			assert.JSONEq(t, `{"resource":"https://mcp.example.com/mcp","authorization_servers":["https://as.example.com"],
				"scopes_supported":["read"],"bearer_methods_supported":["header"]}`, rec.Body.String())
		}
	}
}

func TestBadServerConfig(t *testing.T) {
	for want, spoil := range map[string]func(*oauth.ServerConfig){
		"must use HTTPS":  func(c *oauth.ServerConfig) { c.Resource = "http://mcp.example.com" },
		"not an absolute": func(c *oauth.ServerConfig) { c.Resource = "/mcp" },
		"Issuers[0]":      func(c *oauth.ServerConfig) { c.Issuers = []string{issuerURL + "#"} },
		"NonceKey":        func(c *oauth.ServerConfig) { c.DPoP = &oauth.DPoPConfig{NonceKey: []byte{}} },
		"the same path":   func(c *oauth.ServerConfig) { c.OtherResources = []string{serverURL + "/"} },
		"and Verify":      func(c *oauth.ServerConfig) { c.Verify = nil },
		"is not a scope":  func(c *oauth.ServerConfig) { c.Scopes = []string{`a"`} },
		"offline_access":  func(c *oauth.ServerConfig) { c.Scopes = []string{"offline_access"} },
	} {
		config := serverConfig(nil)
		spoil(&config)
		_, err := oauth.NewResourceServer(config)
		assert.ErrorContains(t, err, want)
	}
}
