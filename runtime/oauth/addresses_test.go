package oauth_test

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

// Every address here exists only in the world's resolver and dialer.

func TestWhereAServerMaySendTheClient(t *testing.T) {
	const public, private, loopback = "192.0.2.1", "10.0.0.1", "127.0.0.1"
	for _, c := range []struct {
		server string
		issuer []string
		ok     bool
	}{
		{public, []string{"2001:db8::1"}, true},
		{public, []string{"64:ff9b::192.0.2.2"}, true},
		{public, []string{"10.0.0.2"}, false},
		{public, []string{"192.0.2.2", "10.0.0.2"}, false},
		{public, []string{"172.16.0.2"}, false},
		{public, []string{"192.168.0.2"}, false},
		{public, []string{"100.64.0.2"}, false},
		{public, []string{"127.0.0.2"}, false},
		{public, []string{"0.0.0.0"}, false},
		{public, []string{"::"}, false},
		{public, []string{"::1"}, false},
		{public, []string{"fd00::2"}, false},
		{public, []string{"fe80::2%zone"}, false},
		{public, []string{"::ffff:10.0.0.2"}, false},
		{public, []string{"64:ff9b::10.0.0.2"}, false},
		{public, []string{"2002:a00:2::"}, false},
		{private, []string{"10.0.0.2"}, true},
		{private, []string{"192.0.2.2"}, true},
		{private, []string{"127.0.0.2"}, false},
		{loopback, []string{"127.0.0.2"}, true},
		{loopback, []string{"10.0.0.2"}, true},
		{loopback, []string{"169.254.0.2"}, false},
		{loopback, []string{"224.0.0.2"}, false},
	} {
		w := newWorld(t)
		w.hosts["mcp.example.com"], w.hosts["as.example.com"] = []string{c.server}, c.issuer
		if err := w.call(w.transport()); c.ok {
			assert.NoError(t, err, "%v", c)
		} else {
			assert.ErrorIs(t, err, oauth.ErrUntrusted, "%v", c)
			assert.Equal(t, []string{c.server, c.server}, w.dialed, "%v", c)
		}
	}
}

func TestEveryNamedURLIsGuarded(t *testing.T) {
	places := map[string]func(w *world, target string){
		"challenge": func(w *world, target string) {
			w.routes["mcp.example.com/mcp"] = serveChallenge(401, `Bearer resource_metadata="`+target+`"`)
		},
		"issuer": func(w *world, target string) { w.resource["authorization_servers"] = []string{target} },
		"redirect": func(w *world, target string) {
			w.routes[issuerDoc] = http.RedirectHandler(target, http.StatusFound).ServeHTTP
		},
		"authorization": func(w *world, target string) { w.issuer["authorization_endpoint"] = target },
		"registration":  func(w *world, target string) { w.issuer["registration_endpoint"] = target },
		"token":         func(w *world, target string) { w.issuer["token_endpoint"] = target },
	}
	for place, arrange := range places {
		for _, target := range []string{"https://inner.example.com/x", "https://10.0.0.2/x", "http://localhost/x", "http://other.example.com/x", "file:///x", "https://u:p@other.example.com/x"} {
			w := newWorld(t)
			w.hosts["inner.example.com"], w.hosts["localhost"] = []string{"10.0.0.2"}, []string{"127.0.0.1"}
			arrange(w, target)
			assert.ErrorIs(t, w.call(w.transport()), oauth.ErrUntrusted, "%s %s", place, target)
			assert.Subset(t, []string{"192.0.2.1", "192.0.2.2"}, w.dialed, "%s %s", place, target)
			assert.Empty(t, w.logins)
		}
	}
}

func TestPublicIssuerOfALocalServerCannotNameAPrivateAddress(t *testing.T) {
	w := newWorld(t)
	w.hosts["mcp.example.com"], w.issuer["registration_endpoint"] = []string{"127.0.0.1"}, "https://10.0.0.2/register"
	require.ErrorIs(t, w.call(w.transport()), oauth.ErrUntrusted)
	assert.NotContains(t, w.dialed, "10.0.0.2")
}

func TestChangingDNSAnswers(t *testing.T) {
	t.Run("the checked address is the one dialed", func(t *testing.T) {
		w := newWorld(t)
		w.hosts["as.example.com"] = []string{"10.0.0.2"} // what a second lookup, by the dialer, would find
		w.config.LookupIP = func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("192.0.2.9")}, nil
		}
		require.NoError(t, w.call(w.transport()))
		assert.NotContains(t, w.dialed, "10.0.0.2")
	})
	t.Run("a public server does not turn private", func(t *testing.T) {
		w := newWorld(t)
		w.config.LookupIP = func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("10.0.0.2")}, nil
		}
		require.ErrorIs(t, w.call(w.transport()), oauth.ErrUntrusted)
		assert.Equal(t, []string{"192.0.2.1"}, w.dialed)
	})
	t.Run("a refresh is checked again", func(t *testing.T) {
		w := newWorld(t)
		w.token["expires_in"] = -1
		tr := w.transport()
		require.NoError(t, w.call(tr))
		w.with(func() { clear(w.access); w.hosts["as.example.com"] = []string{"10.0.0.2"} })
		require.ErrorIs(t, w.call(tr), oauth.ErrUntrusted)
		assert.NotContains(t, w.dialed, "10.0.0.2")
	})
}

func TestServerBehindAPrivateProxyIsNotPrivate(t *testing.T) {
	w := newWorld(t)
	w.hosts["localhost"] = []string{"127.0.0.1"}
	w.config.Base.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "127.0.0.1:3128"})
	w.routes["localhost/mcp"] = serveChallenge(401, `Bearer resource_metadata="https://10.0.0.2/x"`)
	err := post(t.Context(), w.transportFor("http://localhost/mcp"), "http://localhost/mcp")
	assert.ErrorContains(t, err, "a public server named")
}

func TestAllowNetworks(t *testing.T) {
	w := newWorld(t)
	w.hosts["as.example.com"] = []string{"10.1.0.2"}
	w.config.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}
	require.NoError(t, w.call(w.transport()))

	w.with(func() { w.issuer["token_endpoint"] = "https://10.2.0.2/token" })
	assert.ErrorIs(t, w.call(w.transport()), oauth.ErrUntrusted)
}

func TestPlainHTTPServerGetsNoToken(t *testing.T) {
	const plain = "http://mcp.example.com/mcp"
	w := newWorld(t)
	require.ErrorIs(t, post(t.Context(), w.transportFor(plain), plain), oauth.ErrUntrusted)
	assert.Len(t, w.requests, 1)
}

func TestTokenStaysAtItsOrigin(t *testing.T) {
	w := newWorld(t)
	tr := w.transport()
	require.NoError(t, w.call(tr))
	for _, target := range []string{"https://other.example.com/x", "https://sub.mcp.example.com/x", "http://mcp.example.com/x", "https://mcp.example.com/x"} {
		var seen []string
		u, _ := url.Parse(target)
		w.with(func() {
			w.hosts[u.Host] = []string{"192.0.2.1"}
			w.routes["mcp.example.com/moved"] = http.RedirectHandler(target, http.StatusFound).ServeHTTP
			w.routes[u.Host+"/x"] = func(_ http.ResponseWriter, r *http.Request) { seen = append(seen, r.Header.Get("Authorization")) }
		})
		require.ErrorContains(t, post(t.Context(), tr, "https://mcp.example.com/moved"), "status 200")
		want := ""
		if target == "https://mcp.example.com/x" {
			want = "Bearer access-1"
		}
		w.with(func() { assert.Equal(t, []string{want}, seen, target) })
	}
}

func TestTokenRequestFollowsNoRedirect(t *testing.T) {
	w := newWorld(t)
	w.routes["as.example.com/token"] = http.RedirectHandler("https://other.example.com/token", http.StatusTemporaryRedirect).ServeHTTP
	require.ErrorContains(t, w.call(w.transport()), "status 307")
	assert.NotContains(t, w.requests, "other.example.com/token")
}
