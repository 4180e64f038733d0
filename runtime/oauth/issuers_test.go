package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

func serveText(text string) http.HandlerFunc {
	return func(rw http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(rw, text) }
}

func TestSlashAfterABareOriginIsTheSameIssuer(t *testing.T) {
	for bits := range 8 {
		spelling := func(bit int) string { return issuerURL + strings.Repeat("/", bits>>bit&1) }
		w := newWorld(t)
		w.resource["authorization_servers"] = []string{"https://other.example.com", spelling(0)}
		w.issuer["issuer"], w.config.Issuer = spelling(1), spelling(2)
		w.redirect = func(v url.Values) { v.Set("iss", spelling(1)) }
		w.config.Store = oauth.FileStore(t.TempDir())
		require.NoError(t, w.call(w.transport()), bits)
		w.expireTokens()
		require.NoError(t, w.call(w.transport()), bits)
		assert.Len(t, w.logins, 1, bits)
	}

	w := newWorld(t)
	w.resource["authorization_servers"], w.issuer["issuer"] = []string{issuerURL + "/t"}, issuerURL+"/t/"
	w.routes[issuerDoc+"/t"] = w.routes[issuerDoc]
	assert.ErrorContains(t, w.call(w.transport()), "names another issuer")
}

func TestDiscoveryGoesOnPastJunk(t *testing.T) {
	const openID = "as.example.com/.well-known/openid-configuration"
	for _, junk := range []string{"", "<html>", "null", "[]", "{}", `{"error":"not found"}`, "{{template}}", `{"issuer":1,"resource":1}`, "{" + strings.Repeat(" ", 1<<20)} {
		w := newWorld(t)
		w.routes[strings.TrimSuffix(resourceDoc, "/mcp")], w.routes[openID] = w.routes[resourceDoc], w.routes[issuerDoc]
		w.routes[resourceDoc], w.routes[issuerDoc], w.routes["mcp.example.com/named"] = serveText(junk), serveText(junk), serveText(junk)
		w.routes["mcp.example.com/mcp"] = func(rw http.ResponseWriter, r *http.Request) {
			rw.Header().Set("WWW-Authenticate", `Bearer resource_metadata="https://mcp.example.com/named"`)
			if r.Header.Get("Authorization") == "" {
				rw.WriteHeader(http.StatusUnauthorized)
				return
			}
			w.serveMCP(rw, r)
		}
		assert.NoError(t, w.call(w.transport()), "%.30s", junk)
	}
}

func TestTokenResponseLabelledAsText(t *testing.T) {
	for _, answer := range []string{`{"access_token":"a"}`, "\ufeff" + `{"access_token":"a"}`, "access_token=a"} {
		w := newWorld(t)
		w.routes["as.example.com/token"], w.access["a"] = serveText(answer), nil
		assert.NoError(t, w.call(w.transport()), answer)
	}
}

func TestProgramsRefreshOneAtATime(t *testing.T) {
	w := newWorld(t)
	dir := t.TempDir()
	var programs []*oauth.Transport
	for range 8 {
		w.config.Store = oauth.FileStore(dir)
		programs = append(programs, w.transport())
		require.NoError(t, w.call(programs[len(programs)-1]))
	}
	for range 3 {
		w.expireTokens()
		var wg sync.WaitGroup
		for _, tr := range programs {
			wg.Go(func() { assert.NoError(t, w.call(tr)) })
		}
		wg.Wait()
	}
	assert.Equal(t, []string{"", "refresh-1", "refresh-2", "refresh-3"}, column(w.grants, "refresh_token"))
}

func TestCloseLetsARefreshFinish(t *testing.T) {
	w := newWorld(t)
	w.config.Store = oauth.FileStore(t.TempDir())
	// The login's context, which Close ends, is seen first by the store.
	contexts := make(chan context.Context, 100)
	w.config.Store = watchedStore{w.config.Store, contexts}
	tr := w.transport()
	require.NoError(t, w.call(tr))
	closed := make(chan error)
	w.with(func() {
		clear(w.access)
		for len(contexts) > 0 {
			<-contexts
		}
		w.routes["as.example.com/token"] = func(rw http.ResponseWriter, r *http.Request) {
			w.routes["as.example.com/token"] = w.serveToken
			go func() { closed <- tr.Close() }()
			<-(<-contexts).Done()
			w.serveToken(rw, r)
		}
	})
	_ = w.call(tr)
	require.NoError(t, <-closed)
	require.NoError(t, w.call(w.transport()))
	assert.Equal(t, []string{"", "refresh-1"}, column(w.grants, "refresh_token"))
}

type watchedStore struct {
	oauth.Store
	loads chan<- context.Context
}

func (s watchedStore) Load(ctx context.Context, key string) ([]byte, error) {
	s.loads <- ctx
	return s.Store.Load(ctx, key)
}

func TestWhenAClientRegistersAgain(t *testing.T) {
	refuseOldClient := func(status int, code string) func(*world) {
		return func(w *world) {
			w.routes["as.example.com/token"] = func(rw http.ResponseWriter, r *http.Request) {
				if r.FormValue("client_id") == "client-1" {
					serveJSON(status, object{"error": code})(rw, r)
					return
				}
				w.serveToken(rw, r)
			}
		}
	}
	for name, c := range map[string]struct {
		arrange func(*world)
		want    []string
	}{
		"not after the user declined": {func(w *world) {
			w.redirect = func(v url.Values) { v.Set("error", "access_denied"); w.redirect = func(url.Values) {} }
		}, []string{"client-1", "client-1", "client-1"}},
		"at once when its code is refused with invalid_client": {refuseOldClient(400, "invalid_client"), []string{"client-1", "client-1", "client-2"}},
		"at once when its code is refused with 401":            {refuseOldClient(401, ""), []string{"client-1", "client-1", "client-2"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.token["refresh_token"] = ""
			tr := w.transport()
			require.NoError(t, w.call(tr))
			w.with(func() { clear(w.access); c.arrange(w) })
			if err := w.call(tr); err != nil {
				require.ErrorContains(t, err, "access_denied")
				require.NoError(t, tr.Login(t.Context()))
			}
			assert.Equal(t, c.want, column(w.logins, "client_id"))
		})
	}
}

// An issuer shows an unknown client's user an error page, and the user ends the program.
func TestNextRunRegistersAgainWhenTheBrowserNeverReturned(t *testing.T) {
	w := newWorld(t)
	w.config.Store = oauth.FileStore(t.TempDir())
	require.NoError(t, w.call(w.transport()))
	w.with(func() { clear(w.access); clear(w.refresh) })

	nextRun := w.transport()
	w.config.Authorize = func(context.Context, string) (url.Values, error) {
		assert.NoError(t, w.call(nextRun))
		return nil, errors.New("interrupted")
	}
	require.ErrorContains(t, w.call(w.transport()), "interrupted")
	assert.Equal(t, []string{"client-1", "client-2"}, column(w.logins, "client_id"))
}

func TestErrorsShowNoQueryOrUserInfo(t *testing.T) {
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	places := map[string]func(w *world, target string){
		"challenge": func(w *world, target string) {
			w.routes["mcp.example.com/mcp"] = serveChallenge(401, `Bearer resource_metadata="`+target+`"`)
		},
		"redirect": func(w *world, target string) {
			w.routes[issuerDoc] = func(rw http.ResponseWriter, _ *http.Request) {
				rw.Header().Set("Location", target)
				rw.WriteHeader(http.StatusFound)
			}
		},
		"resource":      func(w *world, target string) { w.resource["resource"] = target },
		"listed issuer": func(w *world, target string) { w.resource["authorization_servers"] = []string{target} },
		"issuer":        func(w *world, target string) { w.issuer["issuer"] = target },
		"iss":           func(w *world, target string) { w.redirect = func(v url.Values) { v.Set("iss", target) } },
		"authorization": func(w *world, target string) { w.issuer["authorization_endpoint"] = target + " " },
		"registration":  func(w *world, target string) { w.issuer["registration_endpoint"] = target },
		"token":         func(w *world, target string) { w.issuer["token_endpoint"] = target },
	}
	for place, arrange := range places {
		for _, target := range []string{
			"https://other.example.com/missing?k=SECRET", "https://other.example.com/cut?k=SECRET", "https://SECRET@other.example.com/",
			"ftp://other.example.com/?SECRET", "https://u:SECRET/@other.example.com/", "u:SECRET@other.example.com",
		} {
			w := newWorld(t)
			w.routes["other.example.com/cut"] = hangUp
			arrange(w, target)
			assert.NotContains(t, fmt.Sprint(w.call(w.transport())), "SECRET", place)
		}
	}
}

func TestRequestThatMayHaveRunIsNotRepeated(t *testing.T) {
	w := newWorld(t)
	w.config.Base.ForceAttemptHTTP2 = false
	tr := w.transport()
	require.NoError(t, w.call(tr)) // leaves a connection to reuse, after which net/http retries
	runs := 0
	w.with(func() {
		w.routes["mcp.example.com/mcp"] = func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			runs++
			panic(http.ErrAbortHandler)
		}
	})
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, serverURL, strings.NewReader("call"))
	require.NoError(t, err)
	req.Header.Set("Idempotency-Key", "1")
	_, err = tr.RoundTrip(req) //nolint:bodyclose // it fails
	require.Error(t, err)
	w.with(func() { assert.Equal(t, 1, runs) })
}
