package oauth_test

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/oauth"
)

var (
	encode   = base64.RawURLEncoding.EncodeToString
	nonceKey = []byte(strings.Repeat("k", 32))
)

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

func thumbprintOf(key crypto.PublicKey) string {
	sum, _ := (&jose.JSONWebKey{Key: key}).Thumbprint(crypto.SHA256)
	return encode(sum)
}

// boundToken has the form of a JWT.
func boundToken(key *ecdsa.PrivateKey) string {
	return "e30." + encode(fmt.Appendf(nil, `{"cnf":{"jkt":%q}}`, thumbprintOf(key.Public()))) + ".x"
}

// proofFor makes a right proof for a POST, and then changes its claims.
func proofFor(t *testing.T, key any, typ jose.ContentType, token string, changes object) string {
	hash := sha256.Sum256([]byte(token))
	claims := object{"jti": rand.Text(), "htm": "POST", "htu": serverURL, "iat": time.Now().Unix(), "ath": encode(hash[:])}
	maps.Copy(claims, changes)
	options, algorithm := &jose.SignerOptions{EmbedJWK: true}, jose.ES256
	if secret, ok := key.([]byte); ok {
		options, algorithm = new(jose.SignerOptions).WithHeader("jwk", jose.JSONWebKey{Key: secret}), jose.HS256
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, options.WithType(typ))
	require.NoError(t, err)
	proof, err := jwt.Signed(signer).Claims(claims).Serialize()
	require.NoError(t, err)
	return proof
}

// replica returns a way to call a server that takes any token as alice's. Its
// requests come as from a proxy that has changed the scheme, host and path.
func replica(t *testing.T, dpop oauth.DPoPConfig) func(authorization string, proofs ...string) *httptest.ResponseRecorder {
	config := serverConfig(nil)
	config.DPoP = &dpop
	config.Verify = func(context.Context, string) (*mcpserver.Principal, error) { return alice("read"), nil }
	s, err := oauth.NewResourceServer(config)
	require.NoError(t, err)
	handler := s.Protect(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { assert.Empty(t, r.Header.Get("DPoP")) }))
	return func(authorization string, proofs ...string) *httptest.ResponseRecorder {
		rec, req := httptest.NewRecorder(), httptest.NewRequest("POST", "http://inner:8080/?a=b", nil)
		req.Header = http.Header{"Authorization": {authorization}, "Dpop": proofs, "X-Forwarded-Host": {"other.example.com"}}
		handler.ServeHTTP(rec, req)
		return rec
	}
}

func TestProofsAreChecked(t *testing.T) {
	key, call := newKey(t), replica(t, oauth.DPoPConfig{})
	token := boundToken(key)
	with := func(changes object) string { return proofFor(t, key, "dpop+jwt", token, changes) }
	used := with(nil)
	for _, proof := range []string{used, with(object{"htu": "HTTPS://MCP.example.com:443/mcp"}), with(object{"iat": time.Now().Unix() - 200})} {
		require.Equal(t, 200, call("dpop "+token, proof).Code)
	}
	for i, c := range []struct {
		proofs []string
		want   string
	}{
		{[]string{used}, "used before"},
		{nil, "one DPoP header"},
		{[]string{with(nil), with(nil)}, "one DPoP header"},
		{[]string{with(object{"jti": strings.Repeat("x", 8<<10)})}, "at most 8 KiB"},
		{[]string{"a.b.c"}, "not a dpop+jwt"},
		{[]string{proofFor(t, key, "JWT", token, nil)}, "not a dpop+jwt"},
		{[]string{proofFor(t, nonceKey, "dpop+jwt", token, nil)}, "not a dpop+jwt"},
		{[]string{with(nil)[:strings.LastIndex(used, ".")] + used[strings.LastIndex(used, "."):]}, "signature"},
		{[]string{with(object{"jti": ""})}, "lacks jti or iat"},
		{[]string{with(object{"iat": nil})}, "lacks jti or iat"},
		{[]string{with(object{"iat": time.Now().Unix() - 400})}, "five minutes"},
		{[]string{with(object{"iat": time.Now().Unix() + 400})}, "five minutes"},
		{[]string{with(object{"iat": 1e300})}, "not valid"},
		{[]string{with(object{"htm": "GET"})}, "another method or URL"},
		{[]string{with(object{"htu": "http://inner:8080/"})}, "another method or URL"},
		{[]string{with(object{"htu": "https://other.example.com/mcp"})}, "another method or URL"},
		{[]string{with(object{"htu": serverURL + "2"})}, "another method or URL"},
		{[]string{with(object{"htu": "https://mcp.example.com/"})}, "another method or URL"},
		{[]string{with(object{"ath": nil})}, "another token"},
	} {
		rec := call("DPoP "+token, c.proofs...)
		require.Equal(t, 401, rec.Code, i)
		assert.Contains(t, rec.Body.String(), c.want, i)
		assert.Contains(t, rec.Header().Values("WWW-Authenticate")[1], `DPoP error="invalid_dpop_proof"`, i)
	}
}

func TestTokenIsGoodOnlyWithItsKey(t *testing.T) {
	key, call := newKey(t), replica(t, oauth.DPoPConfig{})
	token := boundToken(key)
	assert.Contains(t, call("Bearer "+token).Body.String(), "needs the DPoP scheme")
	assert.Contains(t, call("DPoP "+token, proofFor(t, newKey(t), "dpop+jwt", token, nil)).Body.String(), "not bound to the proof's key")
	assert.Contains(t, call("DPoP plain", proofFor(t, key, "dpop+jwt", "plain", nil)).Body.String(), "not bound to the proof's key")
	assert.Equal(t, 200, call("Bearer plain").Code)

	rec := replica(t, oauth.DPoPConfig{Required: true})("Bearer plain")
	assert.Equal(t, 401, rec.Code)
	assert.Regexp(t, `^\[DPoP scope="read", resource_metadata="[^"]+", algs="ES256 [^"]+"\]$`, fmt.Sprint(rec.Header().Values("WWW-Authenticate")))
}

func TestNonceIsGoodOnEveryReplicaForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key := newKey(t)
		token := boundToken(key)
		try := func(secret []byte, nonce string) (int, string) {
			rec := replica(t, oauth.DPoPConfig{NonceKey: secret})("DPoP "+token, proofFor(t, key, "dpop+jwt", token, object{"nonce": nonce}))
			return rec.Code, rec.Header().Get("DPoP-Nonce")
		}
		status, nonce := try(nonceKey, "")
		require.Equal(t, 401, status)
		status, _ = try([]byte(strings.Repeat("o", 32)), nonce)
		assert.Equal(t, 401, status)
		for _, want := range []struct {
			status int
			newer  bool
		}{{200, false}, {200, true}, {401, true}} {
			status, next := try(nonceKey, nonce)
			assert.Equal(t, want.status, status)
			assert.Equal(t, want.newer, next != "")
			time.Sleep(2 * time.Minute)
		}
	})
}

func TestReplicasShareUsedProofsThroughClaim(t *testing.T) {
	var outage error
	seen := map[string]bool{}
	shared := oauth.DPoPConfig{Claim: func(_ context.Context, id string, ttl time.Duration) (bool, error) {
		assert.Greater(t, ttl, 5*time.Minute)
		defer func() { seen[id] = true }()
		return !seen[id], outage
	}}
	key := newKey(t)
	token := boundToken(key)
	proof := proofFor(t, key, "dpop+jwt", token, nil)
	assert.Equal(t, 200, replica(t, shared)("DPoP "+token, proof).Code)
	assert.Equal(t, 401, replica(t, shared)("DPoP "+token, proof).Code)
	outage = errors.New("down")
	assert.Equal(t, 503, replica(t, shared)("DPoP "+token, proofFor(t, key, "dpop+jwt", token, nil)).Code)
}

// offerDPoP puts a real ResourceServer before the world's MCP server, and makes the
// issuer bind opaque tokens to the keys of proofs that have its nonce. The map
// gives each token's key.
func (w *world) offerDPoP(dpop *oauth.DPoPConfig) map[string]string {
	keys := map[string]string{}
	w.issuer["dpop_signing_alg_values_supported"] = []string{"ES256"}
	w.routes["as.example.com/token"] = func(rw http.ResponseWriter, r *http.Request) {
		if proof, err := jwt.ParseSigned(r.Header.Get("DPoP"), []jose.SignatureAlgorithm{jose.ES256}); err == nil {
			var claims object
			key := proof.Headers[0].JSONWebKey.Key
			assert.NoError(w.t, proof.Claims(key, &claims))
			assert.Equal(w.t, issuerURL+"/token", claims["htu"])
			if claims["nonce"] != "from-issuer" {
				rw.Header().Set("DPoP-Nonce", "from-issuer")
				serveJSON(400, object{"error": "use_dpop_nonce"})(rw, r)
				return
			}
			keys[fmt.Sprint("access-", len(w.grants)+1)], w.token["token_type"] = thumbprintOf(key), "DPoP"
		}
		w.serveToken(rw, r)
	}
	s, err := oauth.NewResourceServer(oauth.ServerConfig{Resource: serverURL, Issuers: []string{issuerURL}, DPoP: dpop,
		Verify: func(_ context.Context, token string) (*mcpserver.Principal, error) {
			if _, ok := w.access[token]; !ok {
				return nil, errors.New("unknown")
			}
			p := alice()
			p.Claims = fmt.Appendf(nil, `{"cnf":{"jkt":%q}}`, keys[token])
			return p, nil
		}})
	require.NoError(w.t, err)
	w.routes[resourceDoc] = s.Metadata().ServeHTTP
	w.routes["mcp.example.com/mcp"] = s.Protect(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { _, _ = io.Copy(rw, r.Body) })).ServeHTTP
	return keys
}

func TestBoundLoginIsStoredAndRefreshedWithItsKey(t *testing.T) {
	for _, own := range []crypto.Signer{nil, newKey(t)} {
		w := newWorld(t)
		keys := w.offerDPoP(&oauth.DPoPConfig{NonceKey: nonceKey})
		w.config.Store, w.config.DPoPKey = oauth.FileStore(t.TempDir()), own
		require.NoError(t, w.call(w.transport()))
		nextRun := w.transport()
		require.NoError(t, post(t.Context(), nextRun, serverURL+"?a=b"))
		w.expireTokens()
		require.NoError(t, w.call(nextRun))

		require.Len(t, w.logins, 1)
		key := w.logins[0].Get("dpop_jkt")
		assert.Equal(t, map[string]string{"access-1": key, "access-2": key}, keys)
		data, err := w.config.Store.Load(t.Context(), serverURL)
		require.NoError(t, err)
		assert.Contains(t, string(data), `"version":2`)
		assert.Equal(t, own == nil, strings.Contains(string(data), `"key"`))
		if own != nil {
			assert.Equal(t, thumbprintOf(own.Public()), key)
			w.config.DPoPKey = newKey(t)
			require.NoError(t, w.call(w.transport()))
			assert.Len(t, w.logins, 2, "a login is of no use without its key")
		}
	}
}

func TestWhenAClientUsesDPoP(t *testing.T) {
	for _, c := range []struct {
		server             *oauth.DPoPConfig
		issuerLists, bound bool
	}{
		{nil, true, false},
		{&oauth.DPoPConfig{}, false, false},
		{&oauth.DPoPConfig{}, true, true},
		{&oauth.DPoPConfig{Required: true}, false, true},
	} {
		w := newWorld(t)
		keys := w.offerDPoP(c.server)
		if !c.issuerLists {
			delete(w.issuer, "dpop_signing_alg_values_supported")
		}
		require.NoError(t, w.call(w.transport()), "%+v", c)
		assert.Equal(t, c.bound, len(keys) > 0, "%+v", c)
	}

	w := newWorld(t)
	w.config.RequireDPoP = true
	assert.ErrorContains(t, w.call(w.transport()), "RequireDPoP is set")
}

func TestRefusedProofCostsNoLogin(t *testing.T) {
	for code, attempts := range map[string]int{"use_dpop_nonce": 3, "invalid_dpop_proof": 1} {
		w := newWorld(t)
		w.offerDPoP(&oauth.DPoPConfig{})
		tr := w.transport()
		require.NoError(t, w.call(tr))
		w.with(func() {
			w.requests, w.routes["mcp.example.com/mcp"] = nil, serveChallenge(401, "Bearer, DPoP error="+code)
		})
		require.ErrorContains(t, w.call(tr), code)
		assert.Len(t, w.requests, attempts)
	}
}
