package oauth_test

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

func TestLoopbackTakesOnlyItsOwnRedirect(t *testing.T) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	var browser *oauth.Loopback
	var statuses []int
	browser, err := oauth.ListenLoopback("127.0.0.1:0", func(string) error {
		for _, rest := range []string{"/favicon.ico?state=s", "?code=stray", "?state=x&code=stray", "?state=s&code=marker", "?state=s&code=again"} {
			resp, err := client.Get(browser.RedirectURL() + rest)
			require.NoError(t, err)
			page, _ := io.ReadAll(resp.Body)
			resp.Body.Close()
			assert.NotContains(t, string(page), "marker")
			statuses = append(statuses, resp.StatusCode)
		}
		return nil
	})
	require.NoError(t, err)
	defer browser.Close()

	answer, err := browser.Authorize(t.Context(), issuerURL+"/authorize?state=s")
	require.NoError(t, err)
	assert.Equal(t, url.Values{"state": {"s"}, "code": {"marker"}}, answer)
	assert.Equal(t, []int{404, 400, 400, 200, 400}, statuses)
}

func TestLoopbackStopsWaiting(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	browser, err := oauth.ListenLoopback("127.0.0.1:0", func(string) error { cancel(); return nil })
	require.NoError(t, err)
	_, err = browser.Authorize(ctx, issuerURL+"?state=s")
	assert.ErrorIs(t, err, context.Canceled)

	require.NoError(t, browser.Close())
	_, err = browser.Authorize(t.Context(), issuerURL+"?state=s")
	assert.ErrorContains(t, err, "closed")
}

func TestLoopbackRefusesOtherAddresses(t *testing.T) {
	// The port is not valid, so nothing could listen even without the check.
	for _, address := range []string{":-1", "0.0.0.0:-1", "192.0.2.1:-1", "127.0.0.1"} {
		_, err := oauth.ListenLoopback(address, func(string) error { return nil })
		assert.ErrorContains(t, err, "not a loopback address", address)
	}
}
