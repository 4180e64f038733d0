package observetest

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/oauth"
	"github.com/mcpgen/mcpgen/runtime/ratelimit"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

// post sends a body with headers that are given as "Name: value".
func post(t *testing.T, url, body string, headers ...string) {
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	require.NoError(t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	response, err := http.DefaultClient.Do(r)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
}

func assertOneLine(t *testing.T, log *buffer, pattern string) {
	assert.Regexp(t, `^.*`+pattern+`.*\n$`, log.String())
	assert.Contains(t, log.String(), "client=127.0.0.1:")
	assert.NotContains(t, log.String(), secret)
}

func TestOneLineExplainsEachHTTPRefusal(t *testing.T) {
	for _, c := range []struct{ path, body, header, want string }{
		{"", ping, "Host: other.test", `other.test.*WithAllowedHosts.*status=403`},
		{"", ping, "Origin: http://other.test", `WithAllowedOrigins.*status=403`},
		{"", ping, "Content-Type: text/plain", `Content-Type must be.*status=415`},
		{"", ping, "Mcp-Session-Id: " + secret, `session has ended.*status=404.*session=\w{16}`},
		{"/sse?sessionId=" + secret, ping, "Accept: */*", `session has ended.*session=\w{16}`},
		{"", ping, "Mcp-Protocol-Version: 1999-01-01", `1999-01-01.* is not supported`},
		{"", ping, "Mcp-Protocol-Version: 2026-07-28", `Mcp-Method header is missing`},
		{"", `{"id":`, "Accept: */*", `not JSON`},
		{"", strings.Repeat(" ", 2000), "Accept: */*", `size limit of 1000 bytes.*status=413`},
		{"", "[" + ping + "]", "Accept: */*", `a batch is allowed only`},
		{"", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "Accept: */*", `not initialized.*method=tools/list`},
	} {
		t.Run(c.want, func(t *testing.T) {
			var log buffer
			post(t, listen(t, newServer(mcpserver.WithLogger(log.logger())), mcphttp.WithMaxMessageBytes(1000))+c.path, c.body, c.header)
			assertOneLine(t, &log, c.want)
		})
	}
}

func TestOneLineExplainsEachRefusedCall(t *testing.T) {
	for _, revision := range []mcp.Revision{mcp.Revision20250618, mcp.Revision20260728} {
		for _, c := range []struct {
			params []string
			want   string
		}{
			{[]string{`{"name":"triple"}`}, `INFO.*no tool.*triple.*code=-32602`},
			{[]string{`{"name":"double","arguments":{"n":"two"}}`}, `INFO.*/n: expected an integer`},
			{[]string{`{"name":"double","arguments":{"n":1}}`, `{"name":"double"}`}, `WARN.*too many requests.*code=429`},
		} {
			t.Run(string(revision)+c.want, func(t *testing.T) {
				var log buffer
				s := newServer(mcpserver.WithLogger(log.logger()), mcpserver.WithMiddleware(ratelimit.PerPrincipal(rate.Every(time.Hour), 1)))
				client := connect(t, mcphttp.NewTransport(listen(t, s)), mcpclient.WithRevision(revision))
				for _, params := range c.params {
					_, _ = client.CallRaw(t.Context(), "tools/call", wire.MustRaw(params)) // The log is what is checked.
				}
				assertOneLine(t, &log, c.want)
			})
		}
	}
}

func TestOneLineExplainsEachOAuthRefusal(t *testing.T) {
	const resource, issuer = "http://127.0.0.1/mcp", "http://127.0.0.1/issuer"
	for kind, want := range map[string]string{
		"":         `has no token.*status=401`,
		"forged":   `not valid.*status=401`,
		"audience": `another audience.*found=elsewhere`,
		"scope":    `lacks a scope.*status=403.*needed=write found=read subject=ann`,
	} {
		t.Run(want, func(t *testing.T) {
			var log buffer
			guard, err := oauth.NewResourceServer(oauth.ServerConfig{
				Resource: resource, Issuers: []string{issuer}, Scopes: []string{"write"}, Logger: log.logger(),
				Verify: func(_ context.Context, token string) (*mcpserver.Principal, error) {
					p := &mcpserver.Principal{Issuer: issuer, Subject: "ann", Audience: []string{resource}, Scopes: []string{"read"}, Expiry: time.Now().Add(time.Hour)}
					switch kind {
					case "forged":
						return nil, errors.New("cannot parse " + token)
					case "audience":
						p.Audience = []string{"elsewhere"}
					}
					return p, nil
				},
			})
			require.NoError(t, err)
			header := "Authorization: Bearer " + secret
			if kind == "" {
				header = "Accept: */*"
			}
			post(t, listen(t, newServer(mcpserver.WithLogger(log.logger())), mcphttp.WithAuthentication(guard.Protect)), ping, header)
			assertOneLine(t, &log, want)
		})
	}
}

func TestAClientCannotFloodTheLog(t *testing.T) {
	var log buffer
	began, line := time.Now(), `{"jsonrpc":"2.0","id":1,"method":"`+strings.Repeat(`\n`, 2000)+`","params":1}`+"\n"
	s := newServer(mcpserver.WithLogger(log.logger()))
	require.NoError(t, stdio.ServeStreams(t.Context(), s, strings.NewReader(strings.Repeat(line, 300)), new(buffer)))
	lines := strings.Count(log.String(), "\n")
	assert.LessOrEqual(t, lines, 10+int(time.Since(began)/(6*time.Second)))
	assert.Less(t, len(log.String()), 2000*lines)
	assert.Contains(t, log.String(), "throttled=true")
}

func TestARestartOfTheChildIsLoggedWithItsCause(t *testing.T) {
	var log buffer
	c := connect(t, stdio.Command(os.Args[0], "server"), mcpclient.WithLogger(log.logger()))
	_, err := mcpclient.CallTool(t.Context(), c, crash, struct{}{})
	require.ErrorIs(t, err, mcpclient.ErrConnectionLost)
	_, err = mcpclient.CallTool(t.Context(), c, double, number{1})
	require.NoError(t, err)
	assert.Regexp(t, `WARN.*reconnecting.*exit status 3`, log.String())
}
