package main

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/oauth"
)

// A site is the example's server with an issuer that grants whatever it is asked.
type site struct {
	url, issuer string
	key         ed25519.PrivateKey
}

func newSite(t *testing.T) *site {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	der, err := x509.MarshalPKIXPublicKey(public)
	require.NoError(t, err)
	verify, err := newVerifier(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
	require.NoError(t, err)

	s := &site{key: private}
	mux := http.NewServeMux()
	issuer, server := httptest.NewUnstartedServer(s), httptest.NewUnstartedServer(mux)
	s.issuer, s.url = "http://"+issuer.Listener.Addr().String(), "http://"+server.Listener.Addr().String()+"/mcp"
	handler, err := protect(mux, newServer(), strings.TrimSuffix(s.url, "/mcp"), s.issuer, verify)
	require.NoError(t, err)
	issuer.Start()
	server.Start()
	t.Cleanup(func() {
		assert.NoError(t, handler.Shutdown(context.Background()))
		server.Close()
		issuer.Close()
	})
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := map[string]string{"issuer": s.issuer, "token_endpoint": s.issuer + "/token"}
	if client, _, ok := r.BasicAuth(); ok {
		answer = map[string]string{"access_token": sign(s.key, s.claims(client, r.FormValue("resource"), r.FormValue("scope")))}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *site) claims(subject, audience, scope string) accessClaims {
	return accessClaims{Scope: scope, Claims: jwt.Claims{
		Issuer: s.issuer, Subject: subject, Audience: []string{audience}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour)),
	}}
}

func sign(key ed25519.PrivateKey, claims accessClaims) string {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, nil)
	if err != nil {
		panic(err)
	}
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		panic(err)
	}
	return token
}

// post sends an initialize request, or a ping in the given session.
func (s *site) post(t *testing.T, token, session string) (status int, opened string) {
	body := `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if session == "" {
		body = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	}
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url, strings.NewReader(body))
	require.NoError(t, err)
	req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if session != "" {
		req.Header.Set("Mcp-Session-Id", session)
	}
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	return resp.StatusCode, resp.Header.Get("Mcp-Session-Id")
}

func TestClientsLogInAndStepUp(t *testing.T) {
	s := newSite(t)
	for _, revision := range mcp.Revisions() {
		url := s.url
		if revision == mcp.Revision20241105 {
			url = strings.TrimSuffix(url, "/mcp") + "/sse"
		}
		name := fmt.Sprint("client-", revision)
		auth, err := oauth.NewTransport(url, oauth.ClientConfig{ClientCredentials: true, ClientID: name, ClientSecret: "secret"})
		require.NoError(t, err)
		defer auth.Close()
		require.NoError(t, auth.Login(t.Context()))
		c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(url, mcphttp.WithHTTPClient(&http.Client{Transport: auth})),
			mcp.Implementation{Name: "test", Version: "1"}, mcpclient.WithRevision(revision))
		require.NoError(t, err)
		defer c.Close()

		got, err := mcpclient.CallTool(t.Context(), c, addTool, note{"milk"})
		require.NoError(t, err)
		assert.Equal(t, notebook{[]string{"milk"}}, got)
		got, err = mcpclient.CallTool(t.Context(), c, clearTool, struct{}{})
		require.NoError(t, err)
		assert.Empty(t, got.Notes)
	}
}

func TestBadTokensAreRefused(t *testing.T) {
	s := newSite(t)
	_, otherKey, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	good := s.claims("alice", s.url, "notes")
	expired, endless, early := good, good, good
	early.NotBefore = good.Expiry
	expired.Expiry, endless.Expiry = jwt.NewNumericDate(time.Now().Add(-time.Hour)), nil
	for name, token := range map[string]string{
		"not a JWT":        "abc",
		"another key":      sign(otherKey, good),
		"no signature":     base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(sign(s.key, good), ".")[1] + ".",
		"not valid yet":    sign(s.key, early),
		"expired":          sign(s.key, expired),
		"no expiry":        sign(s.key, endless),
		"another audience": sign(s.key, s.claims("alice", s.issuer, "notes")),
	} {
		status, _ := s.post(t, token, "")
		assert.Equal(t, http.StatusUnauthorized, status, name)
	}
}

func TestSessionBelongsToItsPrincipal(t *testing.T) {
	s := newSite(t)
	token := func(subject, scope string) string {
		return sign(s.key, s.claims(subject, s.url, scope))
	}
	_, session := s.post(t, token("alice", "notes"), "")
	require.NotEmpty(t, session)
	status, _ := s.post(t, token("bob", "notes"), session)
	assert.Contains(t, []int{http.StatusForbidden, http.StatusNotFound}, status)
	status, _ = s.post(t, token("alice", "notes more"), session)
	assert.Equal(t, http.StatusOK, status)
}
