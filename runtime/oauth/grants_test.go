package oauth_test

import (
	"context"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

const (
	jwtBearer = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	grantType = "urn:ietf:params:oauth:token-type:id-jag"
)

func (w *world) beWorkload(token *string) {
	w.config.Authorize, w.config.Issuer = nil, issuerURL
	w.config.WorkloadToken = func(_ context.Context, audience string) (string, error) {
		assert.Equal(w.t, issuerURL, audience)
		return *token + "\r\n", nil
	}
}

func TestWorkloadSendsItsCurrentToken(t *testing.T) {
	w, token := newWorld(t), "first"
	w.beWorkload(&token)
	w.needs, w.token["refresh_token"] = []string{"read"}, ""
	tr := w.transport()
	require.NoError(t, w.call(tr))
	token = "second"
	w.expireTokens()
	require.NoError(t, w.call(tr))
	grant := func(assertion string) url.Values {
		return url.Values{"grant_type": {jwtBearer}, "assertion": {assertion}, "scope": {"read"}, "resource": {serverURL}}
	}
	assert.Equal(t, []url.Values{grant("first"), grant("second")}, w.grants)
}

func TestRefusedWorkloadTokenIsNotSentAgain(t *testing.T) {
	w, token := newWorld(t), "stale"
	w.beWorkload(&token)
	sent := 0
	w.routes["as.example.com/token"] = func(rw http.ResponseWriter, r *http.Request) {
		if sent++; r.FormValue("assertion") == "stale" {
			serveJSON(400, object{"error": "invalid_grant", "error_description": "stale has expired"})(rw, r)
			return
		}
		w.serveToken(rw, r)
	}
	tr := w.transport()
	for range 3 {
		require.ErrorContains(t, w.call(tr), "[redacted] has expired")
	}
	token = "fresh"
	require.NoError(t, w.call(tr))
	w.with(func() { assert.Equal(t, 2, sent) })
}

func TestWorkloadDoesNotTakeAUsersStoredLogin(t *testing.T) {
	w := newWorld(t)
	w.config.Store = oauth.FileStore(t.TempDir())
	require.NoError(t, w.call(w.transport()))
	w.beWorkload(new("token"))
	for range 2 {
		require.NoError(t, w.call(w.transport()))
	}
	assert.Equal(t, []string{"authorization_code", jwtBearer}, column(w.grants, "grant_type"))
}

func TestEnterpriseLogin(t *testing.T) {
	const provider = "https://sso.example.com"
	arrange := func(t *testing.T, status int, answer object) (*world, *url.Values) {
		w, exchange := newWorld(t), new(url.Values)
		w.hosts["sso.example.com"] = []string{"10.0.0.9"} // the program's own choice may be private
		meta := issuerAt(provider)
		meta["token_endpoint_auth_methods_supported"] = []string{"client_secret_post"}
		w.routes["sso.example.com/.well-known/openid-configuration"] = serveJSON(200, meta)
		w.routes["sso.example.com/token"] = func(rw http.ResponseWriter, r *http.Request) {
			_ = r.ParseForm()
			*exchange = r.PostForm
			serveJSON(status, answer)(rw, r)
		}
		w.needs = []string{"read"}
		w.config.Authorize, w.config.Issuer, w.config.ClientID, w.config.ClientSecret = nil, issuerURL, "app", "for-issuer"
		w.config.IdentityProvider = &oauth.IdentityProvider{Issuer: provider, ClientID: "sso-app", ClientSecret: "for-provider",
			Identity: func(context.Context) (string, error) { return "who-i-am", nil }}
		return w, exchange
	}
	for saml, subjectType := range map[bool]string{false: "id_token", true: "saml2"} {
		t.Run("each party gets only its own secrets, with "+subjectType, func(t *testing.T) {
			w, exchange := arrange(t, 200, object{"access_token": "the-grant", "token_type": "N_A", "issued_token_type": grantType})
			w.config.IdentityProvider.SAML = saml
			require.NoError(t, w.call(w.transport()))
			assert.Equal(t, url.Values{
				"grant_type": {"urn:ietf:params:oauth:grant-type:token-exchange"}, "requested_token_type": {grantType},
				"subject_token": {"who-i-am"}, "subject_token_type": {"urn:ietf:params:oauth:token-type:" + subjectType},
				"audience": {issuerURL}, "resource": {serverURL}, "scope": {"read"},
				"client_id": {"sso-app"}, "client_secret": {"for-provider"},
			}, *exchange)
			assert.Equal(t, []url.Values{{
				"grant_type": {jwtBearer}, "assertion": {"the-grant"}, "resource": {serverURL}, "scope": {"read"}, "basic": {"app:for-issuer"},
			}}, w.grants)
		})
	}
	t.Run("another kind of token is not passed on", func(t *testing.T) {
		w, _ := arrange(t, 200, object{"access_token": "good-for-mail", "token_type": "Bearer"})
		require.ErrorContains(t, w.call(w.transport()), "the identity provider issued a token of type")
		assert.Empty(t, w.grants)
	})
	t.Run("the provider's refusal is reported", func(t *testing.T) {
		w, _ := arrange(t, 400, object{"error": "invalid_target", "error_description": "not for who-i-am"})
		var refusal *oauth.Error
		require.ErrorAs(t, w.call(w.transport()), &refusal)
		assert.Equal(t, "not for [redacted]", refusal.Description)
		assert.NotContains(t, refusal.Error(), "OmitResource")
	})
}
