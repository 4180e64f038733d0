package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/oauth"
)

func TestConcurrentRequestsShareOneLoginAndOneRefresh(t *testing.T) {
	w := newWorld(t)
	tr := w.transport()
	for range 2 {
		var wg sync.WaitGroup
		for range 30 {
			wg.Go(func() { assert.NoError(t, w.call(tr)) })
		}
		wg.Wait()
		w.expireTokens()
	}
	assert.Equal(t, []string{"authorization_code", "refresh_token"}, column(w.grants, "grant_type"))
	assert.Equal(t, []string{serverURL, serverURL}, column(w.grants, "resource"))
}

func TestExpiredTokenIsRefreshedBeforeTheRequest(t *testing.T) {
	w := newWorld(t)
	w.token["expires_in"] = -1
	tr := w.transport()
	require.NoError(t, w.call(tr))
	w.with(func() { w.requests = nil })
	require.NoError(t, w.call(tr))
	assert.Equal(t, []string{"as.example.com/token", "mcp.example.com/mcp"}, w.requests)

	// While the issuer is down the old token is used, and not every request waits for a refresh.
	w.with(func() { w.requests, w.routes["as.example.com/token"] = nil, serveJSON(503, nil) })
	require.NoError(t, w.call(tr))
	require.NoError(t, w.call(tr))
	assert.Equal(t, []string{"as.example.com/token", "mcp.example.com/mcp", "mcp.example.com/mcp"}, w.requests)
}

func TestRefreshTokenIsKeptWhenNoneIsSent(t *testing.T) {
	w := newWorld(t)
	tr := w.transport()
	require.NoError(t, w.call(tr))
	for range 2 {
		w.with(func() { w.token["refresh_token"], w.refresh["refresh-1"] = "", nil })
		w.expireTokens()
		require.NoError(t, w.call(tr))
	}
	assert.Equal(t, []string{"", "refresh-1", "refresh-1"}, column(w.grants, "refresh_token"))
}

func TestRevokedRefreshTokenLeadsToALogin(t *testing.T) {
	w := newWorld(t)
	tr := w.transport()
	require.NoError(t, w.call(tr))
	w.with(func() { clear(w.access); clear(w.refresh) })
	require.NoError(t, w.call(tr))
	assert.Equal(t, []string{"client-1", "client-1"}, column(w.logins, "client_id"))
}

func TestForgottenClientRegistersAgain(t *testing.T) {
	w := newWorld(t)
	tr := w.transport()
	require.NoError(t, w.call(tr))
	w.with(func() {
		clear(w.access)
		w.routes["as.example.com/token"] = func(rw http.ResponseWriter, r *http.Request) {
			if r.FormValue("client_id") == "client-1" {
				serveJSON(401, object{"error": "invalid_client"})(rw, r)
				return
			}
			w.serveToken(rw, r)
		}
	})
	require.NoError(t, w.call(tr))
	assert.Equal(t, []string{"client-1", "client-2"}, column(w.logins, "client_id"))
}

func TestIssuerOutageCostsNoLoginAndShowsNoSecret(t *testing.T) {
	w := newWorld(t)
	tr := w.transport()
	require.NoError(t, w.call(tr))
	for _, answer := range []object{{"echo": "refresh-1"}, {"error": "server_error", "error_description": "lost refresh-1"}} {
		w.with(func() { clear(w.access); w.routes["as.example.com/token"] = serveJSON(503, answer) })
		err := w.call(tr)
		var refusal *oauth.Error
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, 503, refusal.StatusCode)
		assert.NotContains(t, fmt.Sprintf("%v %#v", err, refusal), "refresh-1")
	}
	w.with(func() { w.routes["as.example.com/token"] = w.serveToken })
	require.NoError(t, w.call(tr))
	assert.Len(t, w.logins, 1)
}

func TestStepUpKeepsScopesAndClient(t *testing.T) {
	w := newWorld(t)
	tr := w.transport()
	for _, scope := range []string{"read", "write", "read"} {
		w.with(func() { w.needs = []string{scope} })
		require.NoError(t, w.call(tr))
	}
	assert.Equal(t, []string{"read", "read write"}, column(w.logins, "scope"))
	assert.Len(t, w.registrations, 1)
}

func TestStepUpRegistersAgainWhenTheClientIsHeldToItsScopes(t *testing.T) {
	w := newWorld(t)
	w.redirect = func(answer url.Values) {
		if w.logins[len(w.logins)-1].Get("scope") != w.registrations[len(w.registrations)-1]["scope"] {
			answer.Set("error", "invalid_scope")
		}
	}
	tr := w.transport()
	for _, scope := range []string{"read", "write"} {
		w.with(func() { w.needs = []string{scope} })
		require.NoError(t, w.call(tr))
	}
	assert.Equal(t, []string{"client-1", "client-1", "client-2"}, column(w.logins, "client_id"))
}

func TestHopelessRefusalsAskTheUserOnce(t *testing.T) {
	for code, status := range map[string]int{"insufficient_scope": 403, "invalid_token": 401} {
		w := newWorld(t)
		w.routes["mcp.example.com/mcp"] = serveChallenge(status, `Bearer scope=admin, error_description="not access-1", error=`+code)
		tr := w.transport()
		for range 3 {
			var refusal *oauth.Error
			require.ErrorAs(t, w.call(tr), &refusal)
			assert.Equal(t, code, refusal.Code)
			assert.Equal(t, []string{"admin"}, refusal.Scopes)
			assert.Equal(t, "not [redacted]", refusal.Description)
		}
		assert.Len(t, w.logins, 1, code)
	}
}

func TestUserWhoDeclinedIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.redirect = func(answer url.Values) { answer.Set("error", "access_denied") }
	tr := w.transport()
	for range 3 {
		require.ErrorContains(t, w.call(tr), "access_denied")
	}
	assert.Len(t, w.logins, 1)
	assert.Len(t, w.registrations, 1)

	w.with(func() { w.redirect = func(url.Values) {} })
	require.NoError(t, tr.Login(t.Context()))
	require.NoError(t, w.call(tr))
}

func TestEverNewScopesMeetTheLimit(t *testing.T) {
	w := newWorld(t)
	w.routes["mcp.example.com/mcp"] = func(rw http.ResponseWriter, r *http.Request) {
		serveChallenge(403, fmt.Sprint("Bearer error=insufficient_scope, scope=s", len(w.logins)))(rw, r)
	}
	require.ErrorContains(t, w.call(w.transport()), "gave up after 3 new tokens")
	assert.Len(t, w.logins, 3)
}

func TestOtherRefusalsAreTheCallers(t *testing.T) {
	for status, challenge := range map[int]string{403: "", 401: `Basic realm="x"`} {
		w := newWorld(t)
		w.routes["mcp.example.com/mcp"] = serveChallenge(status, challenge)
		require.ErrorContains(t, w.call(w.transport()), fmt.Sprint("status ", status))
		assert.Len(t, w.requests, 1)
	}
}

func TestLoginOutlivesTheRequestThatStartedIt(t *testing.T) {
	w := newWorld(t)
	first, cancel := context.WithCancel(t.Context())
	approved := make(chan struct{})
	w.config.Authorize = func(ctx context.Context, loginURL string) (url.Values, error) {
		cancel()
		<-approved
		return w.approve(ctx, loginURL)
	}
	tr := w.transport()
	require.ErrorIs(t, post(first, tr, serverURL), context.Canceled)
	close(approved)
	require.NoError(t, w.call(tr))
	assert.Len(t, w.logins, 1)
}

func TestAbandonedLoginEnds(t *testing.T) {
	absent := func(asked chan<- struct{}) func(context.Context, string) (url.Values, error) {
		return func(ctx context.Context, _ string) (url.Values, error) {
			close(asked)
			<-ctx.Done()
			return nil, context.Cause(ctx)
		}
	}
	t.Run("at its timeout", func(t *testing.T) {
		w := newWorld(t)
		w.config.Authorize, w.config.LoginTimeout = absent(make(chan struct{})), 50*time.Millisecond
		assert.ErrorContains(t, w.call(w.transport()), "no login within 50ms")
	})
	t.Run("on Close", func(t *testing.T) {
		w := newWorld(t)
		asked, result := make(chan struct{}), make(chan error)
		w.config.Authorize = absent(asked)
		tr := w.transport()
		go func() { result <- w.call(tr) }()
		<-asked
		require.NoError(t, tr.Close())
		assert.ErrorIs(t, <-result, mcpclient.ErrClosed)
	})
	t.Run("with the program's own error", func(t *testing.T) {
		w := newWorld(t)
		noBrowser := errors.New("no browser")
		w.config.Authorize = func(context.Context, string) (url.Values, error) { return nil, noBrowser }
		assert.ErrorIs(t, w.call(w.transport()), noBrowser)
	})
}

func TestSlowUserDoesNotTimeAnMCPCallOut(t *testing.T) {
	const timeout = 500 * time.Millisecond
	w := newWorld(t)
	w.routes["mcp.example.com/mcp"] = serveChallenge(401, "Bearer")
	declined := errors.New("declined at last")
	w.config.Authorize = func(context.Context, string) (url.Values, error) {
		time.Sleep(2 * timeout)
		return nil, declined
	}
	transport := mcphttp.NewTransport(serverURL, mcphttp.WithHTTPClient(&http.Client{Transport: w.transport()}))
	_, err := mcpclient.Connect(t.Context(), transport, mcp.Implementation{Name: "test", Version: "1"},
		mcpclient.WithRevision(mcp.Revision20251125), mcpclient.WithTimeout(timeout))
	assert.ErrorIs(t, err, declined)
}

func TestWithoutARefreshTokenTheUserLogsInAgain(t *testing.T) {
	w := newWorld(t)
	w.token["refresh_token"] = ""
	tr := w.transport()
	require.NoError(t, w.call(tr))
	w.expireTokens()
	require.NoError(t, w.call(tr))
	assert.Equal(t, []string{"authorization_code", "authorization_code"}, column(w.grants, "grant_type"))
}

func TestFailedLoginAsAnMCPClientSeesIt(t *testing.T) {
	for want, arrange := range map[string]func(*world){
		`the login was refused: "access_denied"`: func(w *world) { w.redirect = func(v url.Values) { v.Set("error", "access_denied") } },
		"requesting a token": func(w *world) {
			w.routes["as.example.com/token"] = func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
		},
	} {
		w := newWorld(t)
		arrange(w)
		transport := mcphttp.NewTransport(serverURL, mcphttp.WithHTTPClient(&http.Client{Transport: w.transport()}))
		_, err := mcpclient.Connect(t.Context(), transport, mcp.Implementation{Name: "test", Version: "1"})
		require.ErrorContains(t, err, "connecting: server/discover: POST "+serverURL+": oauth: the MCP server wants authorization: "+want)
		assert.ErrorIs(t, err, mcpclient.ErrUnavailable)
		assert.NotErrorIs(t, err, mcpclient.ErrConnectionLost, "the request did not run")
		assert.Len(t, w.logins, 1)
	}
}
