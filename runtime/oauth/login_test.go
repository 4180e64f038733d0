package oauth_test

import (
	"context"
	"crypto/ed25519"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

func TestFirstRequestLogsIn(t *testing.T) {
	w := newWorld(t)
	tr := w.transport()
	require.NoError(t, w.call(tr))
	require.NoError(t, w.call(tr))

	const mcp = "mcp.example.com/mcp"
	assert.Equal(t, []string{mcp, resourceDoc, issuerDoc, "as.example.com/register", "as.example.com/token", mcp, mcp}, w.requests)
	assert.Equal(t, []object{{
		"client_name": "test", "application_type": "native", "token_endpoint_auth_method": "none",
		"redirect_uris": []any{w.config.RedirectURL}, "response_types": []any{"code"},
		"grant_types": []any{"authorization_code", "refresh_token"},
	}}, w.registrations)
	assert.Equal(t, []string{"S256"}, column(w.logins, "code_challenge_method"))
	assert.Equal(t, []string{serverURL}, column(w.logins, "resource"))
	assert.Equal(t, []string{serverURL}, column(w.grants, "resource"))
}

func TestLoginAndLogout(t *testing.T) {
	w := newWorld(t)
	w.config.Store = oauth.FileStore(t.TempDir())
	tr := w.transport()
	require.NoError(t, tr.Login(t.Context()))
	require.Len(t, w.logins, 1)
	require.NoError(t, w.call(tr))
	require.Len(t, w.logins, 1)

	require.NoError(t, tr.Logout(t.Context()))
	data, err := w.config.Store.Load(t.Context(), serverURL)
	require.NoError(t, err)
	assert.Nil(t, data)
	require.NoError(t, w.call(tr))
	assert.Len(t, w.logins, 2)
}

func TestDiscoveryFindsEveryLocation(t *testing.T) {
	move := func(w *world, from, to string) { w.routes[to], w.routes[from] = w.routes[from], nil }
	tenant := func(path string) func(*world) {
		return func(w *world) {
			w.resource["authorization_servers"], w.issuer["issuer"] = []string{issuerURL + "/t/"}, issuerURL+"/t/"
			move(w, issuerDoc, "as.example.com"+path)
		}
	}
	for name, arrange := range map[string]func(*world){
		"resource at the root": func(w *world) {
			w.resource["resource"] = "https://MCP.example.com:443/"
			move(w, resourceDoc, strings.TrimSuffix(resourceDoc, "/mcp"))
		},
		"resource in the challenge": func(w *world) {
			move(w, resourceDoc, "other.example.com/doc")
			w.routes["mcp.example.com/mcp"] = func(rw http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") == "" {
					serveChallenge(401, `Basic realm="a, b", Bearer resource_metadata="https://other.example.com/doc"`)(rw, r)
					return
				}
				w.serveMCP(rw, r)
			}
		},
		"OpenID after a web page": func(w *world) {
			move(w, issuerDoc, "as.example.com/.well-known/openid-configuration")
			w.routes[issuerDoc] = func(rw http.ResponseWriter, _ *http.Request) { _, _ = rw.Write([]byte("<html>")) }
		},
		"a byte order mark": func(w *world) {
			w.routes[issuerDoc] = func(rw http.ResponseWriter, _ *http.Request) {
				_, _ = rw.Write([]byte("\ufeff\r\n" + mustJSON(t, w.issuer)))
			}
		},
		"tenant, OAuth":           tenant("/.well-known/oauth-authorization-server/t"),
		"tenant, OpenID inserted": tenant("/.well-known/openid-configuration/t"),
		"tenant, OpenID appended": tenant("/t/.well-known/openid-configuration"),
		"2025-03-26 metadata": func(w *world) {
			w.routes[resourceDoc], w.issuer["issuer"] = nil, "https://mcp.example.com/"
			move(w, issuerDoc, "mcp.example.com/.well-known/oauth-authorization-server")
		},
		"2025-03-26 fixed paths": func(w *world) {
			w.routes[resourceDoc] = nil
			move(w, "as.example.com/register", "mcp.example.com/register")
			move(w, "as.example.com/token", "mcp.example.com/token")
		},
		"the configured one of two issuers": func(w *world) {
			w.resource["authorization_servers"], w.config.Issuer = []string{"https://other.example.com", issuerURL}, issuerURL
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			arrange(w)
			require.NoError(t, w.call(w.transport()))
			assert.Len(t, w.logins, 1)
		})
	}
}

func TestNoTokenIsRequestedAfter(t *testing.T) {
	redirect := func(name string, values ...string) func(*world) {
		return func(w *world) { w.redirect = func(v url.Values) { v[name] = values } }
	}
	resource := func(name string) func(*world) { return func(w *world) { w.resource["resource"] = name } }
	for name, c := range map[string]struct {
		arrange   func(*world)
		want      string
		untrusted bool
	}{
		"a resource at another origin": {resource("https://other.example.com/mcp"), "is for the resource", true},
		"a sibling resource":           {resource("https://mcp.example.com/mc"), "is for the resource", true},
		"no resource":                  {resource(""), "is for the resource", true},
		"another issuer's metadata":    {func(w *world) { w.issuer["issuer"] = issuerURL + "/t" }, "names another issuer", true},
		"an issuer not configured":     {func(w *world) { w.config.Issuer = "https://other.example.com" }, "belongs to the issuer", true},
		"no PKCE":                      {func(w *world) { delete(w.issuer, "code_challenge_methods_supported") }, "PKCE", true},
		"a wrong state":                {redirect("state", "x"), "state", true},
		"a wrong iss":                  {redirect("iss", issuerURL+"/"), "comes from the issuer", true},
		"an empty iss":                 {redirect("iss", ""), "comes from the issuer", true},
		"two of iss":                   {redirect("iss", issuerURL, "x"), "comes from the issuer", true},
		"a promised iss missing":       {func(w *world) { w.issuer["authorization_response_iss_parameter_supported"] = true }, "no iss", true},
		"an error from another issuer": {func(w *world) {
			w.redirect = func(v url.Values) { v.Set("iss", "x"); v.Set("error", "access_denied") }
		}, "comes from the issuer", true},
		"a denial":        {redirect("error", "access_denied"), `the login was refused: "access_denied"`, false},
		"no code":         {redirect("code"), "neither a code nor an error", false},
		"no issuer":       {func(w *world) { delete(w.resource, "authorization_servers") }, "lists no authorization_servers", false},
		"a wrong type":    {func(w *world) { w.issuer["token_endpoint"] = 5 }, "token_endpoint", false},
		"an outage":       {func(w *world) { w.routes[resourceDoc] = serveJSON(503, nil) }, "unavailable", false},
		"a huge document": {func(w *world) { w.issuer["x"] = strings.Repeat("x", 1<<20) }, "limit of 1048576 bytes", false},
		"endless redirects": {func(w *world) {
			w.routes[issuerDoc] = http.RedirectHandler("https://"+issuerDoc, http.StatusFound).ServeHTTP
		}, "more than 5 redirects", false},
		"no way to register": {func(w *world) { delete(w.issuer, "registration_endpoint") }, "give its client ID", false},
		"a refused registration": {func(w *world) {
			w.routes["as.example.com/register"] = serveJSON(400, object{"error": "invalid_redirect_uri"})
		}, "invalid_redirect_uri", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.arrange(w)
			err := w.call(w.transport())
			require.ErrorContains(t, err, c.want)
			if c.untrusted {
				assert.ErrorIs(t, err, oauth.ErrUntrusted)
			} else {
				assert.NotErrorIs(t, err, oauth.ErrUntrusted)
			}
			assert.Empty(t, w.grants)
		})
	}
}

func TestUnusableTokensAreRefused(t *testing.T) {
	for want, token := range map[string]object{
		"was not asked for":       {"token_type": "DPoP"},
		"cannot go into a header": {"access_token": "a\r\nX: y"},
		"missing access_token":    {"access_token": ""},
	} {
		w := newWorld(t)
		w.token = token
		assert.ErrorContains(t, w.call(w.transport()), want)
	}
}

func TestClientIdentity(t *testing.T) {
	const document = "https://app.example.com/client.json"
	const methods = "token_endpoint_auth_methods_supported"
	for name, c := range map[string]struct {
		arrange func(*world)
		want    map[string]string
	}{
		"registered beforehand comes first": {func(w *world) {
			w.config.ClientID, w.config.ClientSecret, w.config.MetadataURL = "id", "s:1", document
			w.issuer["client_id_metadata_document_supported"] = true
		}, map[string]string{"basic": "id:s%3A1", "client_secret": ""}},
		"secret in the form": {func(w *world) {
			w.config.ClientID, w.config.ClientSecret, w.issuer[methods] = "id", "s", []string{"none", "client_secret_post"}
		}, map[string]string{"basic": "", "client_id": "id", "client_secret": "s"}},
		"metadata document": {func(w *world) {
			w.config.MetadataURL, w.issuer["client_id_metadata_document_supported"] = document, true
		}, map[string]string{"basic": "", "client_id": document}},
		"metadata document not accepted": {func(w *world) { w.config.MetadataURL = document }, map[string]string{"client_id": "client-1"}},
		"the registration decides the method": {func(w *world) {
			w.routes["as.example.com/register"] = serveJSON(201, object{"client_id": "c", "client_secret": "s", "token_endpoint_auth_method": "client_secret_post"})
		}, map[string]string{"basic": "", "client_secret": "s"}},
		"client credentials with an assertion": {func(w *world) {
			w.needs, w.config.Authorize, w.config.ClientCredentials, w.config.ClientID = []string{"read"}, nil, true, "id"
			w.config.ClientAssertion = func(_ context.Context, audience string) (string, error) { return "for " + audience, nil }
		}, map[string]string{"grant_type": "client_credentials", "scope": "read", "resource": serverURL, "client_assertion": "for " + issuerURL}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.config.Issuer = issuerURL
			c.arrange(w)
			require.NoError(t, w.call(w.transport()))
			for param, want := range c.want {
				assert.Equal(t, []string{want}, column(w.grants, param), param)
			}
		})
	}
}

func TestScopeSelection(t *testing.T) {
	for _, c := range []struct{ configured, challenged, resource, issuer, want string }{
		{"", "a", "b c", "", "a"},
		{"", "", "b c", "", "b c"},
		{"d", "a", "b c", "", "d a"},
		{"", "", "", "x offline_access", ""},
		{"", "a", "", "x offline_access", "a offline_access"},
	} {
		w := newWorld(t)
		w.config.Scopes, w.needs = strings.Fields(c.configured), strings.Fields(c.challenged)
		w.resource["scopes_supported"], w.issuer["scopes_supported"] = strings.Fields(c.resource), strings.Fields(c.issuer)
		require.NoError(t, w.call(w.transport()))
		assert.Equal(t, []string{c.want}, column(w.logins, "scope"), "%+v", c)
	}
}

func TestNewIssuer(t *testing.T) {
	migrate := func(w *world) {
		clear(w.access)
		w.resource["authorization_servers"] = []string{"https://other.example.com"}
		w.routes["other.example.com/.well-known/oauth-authorization-server"] = serveJSON(200, issuerAt("https://other.example.com"))
		w.routes["other.example.com/register"], w.routes["other.example.com/token"] = w.serveRegistration, w.serveToken
	}
	t.Run("gets a new registration and no old token", func(t *testing.T) {
		w := newWorld(t)
		tr := w.transport()
		require.NoError(t, w.call(tr))
		w.with(func() { migrate(w) })
		require.NoError(t, w.call(tr))
		assert.Equal(t, []string{"client-1", "client-2"}, column(w.grants, "client_id"))
		assert.Equal(t, []string{"", ""}, column(w.grants, "refresh_token"))
	})
	t.Run("does not get a configured secret", func(t *testing.T) {
		w := newWorld(t)
		w.config.ClientID, w.config.ClientSecret, w.config.Issuer = "id", "secret", issuerURL
		tr := w.transport()
		require.NoError(t, w.call(tr))
		w.with(func() { migrate(w) })
		require.ErrorIs(t, w.call(tr), oauth.ErrUntrusted)
		assert.Len(t, w.grants, 1)
	})
}

func TestBadClientConfig(t *testing.T) {
	for want, spoil := range map[string]func(*oauth.ClientConfig){
		"set Authorize and RedirectURL": func(c *oauth.ClientConfig) { c.Authorize = nil },
		"ClientCredentials needs":       func(c *oauth.ClientConfig) { c.ClientCredentials = true },
		"ClientSecret needs":            func(c *oauth.ClientConfig) { c.ClientSecret = "s" },
		"needs the Issuer":              func(c *oauth.ClientConfig) { c.ClientID, c.ClientSecret = "id", "s" },
		"WorkloadToken needs the Issuer": func(c *oauth.ClientConfig) {
			c.Authorize, c.WorkloadToken = nil, func(context.Context, string) (string, error) { return "", nil }
		},
		"or else one of": func(c *oauth.ClientConfig) { c.IdentityProvider = new(oauth.IdentityProvider) },
		"and an Identity": func(c *oauth.ClientConfig) {
			c.Authorize, c.ClientID, c.IdentityProvider = nil, "id", new(oauth.IdentityProvider)
		},
		"P-256":          func(c *oauth.ClientConfig) { c.DPoPKey = ed25519.NewKeyFromSeed(nonceKey) },
		"must use HTTPS": func(c *oauth.ClientConfig) { c.RedirectURL = "http://app.example.com/" },
		"with a path":    func(c *oauth.ClientConfig) { c.MetadataURL = "https://app.example.com/" },
		"no query":       func(c *oauth.ClientConfig) { c.Issuer = issuerURL + "?a" },
		"is not a scope": func(c *oauth.ClientConfig) { c.Scopes = []string{"a b"} },
		"negative":       func(c *oauth.ClientConfig) { c.MaxRenewals = -1 },
	} {
		config := newWorld(t).config
		spoil(&config)
		_, err := oauth.NewTransport(serverURL, config)
		assert.ErrorContains(t, err, want)
	}
}

func TestIssuerLikeEntraNeedsTwoOptionsThatItsErrorsName(t *testing.T) {
	w := newWorld(t)
	delete(w.issuer, "code_challenge_methods_supported")
	w.routes["as.example.com/token"] = func(rw http.ResponseWriter, r *http.Request) {
		if r.FormValue("resource") != "" {
			serveJSON(400, object{"error": "invalid_request", "error_description": "'resource' is not supported"})(rw, r)
			return
		}
		w.serveToken(rw, r)
	}
	require.ErrorContains(t, w.call(w.transport()), "set AssumePKCE")
	w.config.AssumePKCE = true
	require.ErrorContains(t, w.call(w.transport()), "set OmitResource")
	w.with(func() { w.redirect = func(v url.Values) { v.Set("error", "invalid_target") } })
	require.ErrorContains(t, w.call(w.transport()), "set OmitResource")

	w.with(func() { w.redirect, w.logins = func(url.Values) {}, nil })
	w.config.OmitResource = true
	tr := w.transport()
	require.NoError(t, w.call(tr))
	w.expireTokens()
	require.NoError(t, w.call(tr))
	assert.Equal(t, []string{""}, column(w.logins, "resource"))
	assert.Equal(t, []string{"S256"}, column(w.logins, "code_challenge_method"))

	w.with(func() { w.issuer["code_challenge_methods_supported"] = []string{"plain"} })
	assert.ErrorIs(t, w.call(w.transport()), oauth.ErrUntrusted)
}

func TestOrderOfDiscovery(t *testing.T) {
	for issuer, want := range map[string][]string{
		issuerURL:        {"/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"},
		issuerURL + "/t": {"/.well-known/oauth-authorization-server/t", "/.well-known/openid-configuration/t", "/t/.well-known/openid-configuration"},
	} {
		w := newWorld(t)
		root := strings.TrimSuffix(resourceDoc, "/mcp")
		w.routes[root], w.routes[resourceDoc], w.routes[issuerDoc] = w.routes[resourceDoc], nil, nil
		w.resource["authorization_servers"] = []string{issuer}
		require.ErrorContains(t, w.call(w.transport()), "found no metadata")
		visits := []string{"mcp.example.com/mcp", resourceDoc, root}
		for _, path := range want {
			visits = append(visits, "as.example.com"+path)
		}
		assert.Equal(t, visits, w.requests)
	}
}

func TestErrorFromAnotherIssuerIsNotShown(t *testing.T) {
	w := newWorld(t)
	w.redirect = func(v url.Values) {
		v.Set("iss", "https://other.example.com")
		v.Set("error", "lure")
		v.Set("error_description", "lure")
	}
	err := w.call(w.transport())
	require.ErrorIs(t, err, oauth.ErrUntrusted)
	assert.NotContains(t, err.Error(), "lure")
}

func TestWebApplicationRegistersAsOne(t *testing.T) {
	w := newWorld(t)
	w.config.RedirectURL = "https://app.example.com/callback"
	require.NoError(t, w.call(w.transport()))
	assert.Equal(t, "web", w.registrations[0]["application_type"])
}

func TestTokenIsInTheHeaderOfEveryRequest(t *testing.T) {
	w := newWorld(t)
	tr := w.transport()
	require.NoError(t, w.call(tr))
	var seen []string
	w.with(func() {
		w.routes["mcp.example.com/mcp"] = func(_ http.ResponseWriter, r *http.Request) {
			seen = append(seen, r.Method+" "+r.URL.RequestURI()+" "+r.Header.Get("Authorization"))
		}
	})
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		req, err := http.NewRequestWithContext(t.Context(), method, serverURL, nil)
		require.NoError(t, err)
		resp, err := tr.RoundTrip(req)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
	}
	w.with(func() {
		assert.Equal(t, []string{"GET /mcp Bearer access-1", "POST /mcp Bearer access-1", "DELETE /mcp Bearer access-1"}, seen)
	})
}
