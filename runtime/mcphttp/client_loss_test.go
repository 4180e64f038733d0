package mcphttp_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

func TestEachGapInTheServersStreamIsReported(t *testing.T) {
	cut := func(r mockRequest) { r.stream("retry: 1\n\n") }
	for name, before := range map[string][]func(mockRequest){
		"it is cut":                 {cut},
		"it opens late":             {mockStatus(502)},
		"it is refused for a while": {cut, mockStatus(403)},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, mcp.Revision20251125)
			connected := make(chan struct{})
			m.on("GET", func(r mockRequest) {
				i := len(m.requests("GET")) - 1
				if i > 0 {
					<-connected
				}
				if i < len(before) {
					before[i](r)
					return
				}
				r.stream(mockLog(1))
				r.hold()
			})
			events := make(chan string, 10)
			m.connect(collectLogs(events), mcpclient.OnReconnect(func() { events <- "gap" }))
			close(connected)
			require.Equal(t, "gap", soon(t, events))
			for soon(t, events) != "1" {
				continue
			}
		})
	}
}

func TestTimeoutOfTheHTTPClientSparesStandingStreams(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	m.on("GET", func(r mockRequest) { r.stream(":\n"); r.hold() })
	limited := make(chan string, 10)
	_, err := m.dial(mcphttp.NewTransport(m.URL, mcphttp.WithHTTPClient(&http.Client{
		Timeout: time.Hour,
		Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
			_, has := r.Context().Deadline()
			limited <- fmt.Sprint(r.Method, " ", has)
			return m.Client().Transport.RoundTrip(r)
		}),
	})), mcpclient.WithRevision(mcp.Revision20251125))
	require.NoError(t, err)
	require.Equal(t, []string{"POST true", "POST true", "GET false"}, []string{<-limited, <-limited, <-limited})
}

func TestLargeResultArrivesByEveryRoute(t *testing.T) {
	const size = 17 << 20
	result := `{"content":[{"type":"text","text":"` + strings.Repeat("x", size) + `"}]}`
	event := func(w, call mockRequest) {
		w.write(200, "text/event-stream", "data: "+call.response(result)+"\n\n")
		w.w.(http.Flusher).Flush()
	}
	for name, serve := range map[string]func(*testing.T) *mcpclient.Client{
		"a body": func(t *testing.T) *mcpclient.Client {
			m := newMock(t, mcp.Revision20260728)
			m.on("tools/call", func(r mockRequest) { r.result(result) })
			return m.connect()
		},
		"its own stream": func(t *testing.T) *mcpclient.Client {
			m := newMock(t, mcp.Revision20260728)
			m.on("tools/call", func(r mockRequest) { event(r, r) })
			return m.connect()
		},
		"a resumed stream": func(t *testing.T) *mcpclient.Client {
			m := newMock(t, mcp.Revision20251125)
			c := m.connect()
			m.on("tools/call", func(r mockRequest) { r.stream("id: 1\nretry: 1\n\n") })
			m.on("GET", func(r mockRequest) { event(r, m.requests("tools/call")[0]) })
			return c
		},
		"a shared stream": func(t *testing.T) *mcpclient.Client {
			m := newLegacyMock(t, mockEndpoint)
			m.on("tools/call", func(r mockRequest) { m.answer(r, result) })
			return m.connect()
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := serve(t).CallTool(t.Context(), nil)
			require.NoError(t, err)
			require.Equal(t, size, len(mcpclient.Text(got)))
		})
	}
}

func TestNoErrorShowsAQueryOrUserInfo(t *testing.T) {
	m := newMock(t, mcp.Revision20260728)
	host := strings.TrimPrefix(m.URL, "http://")
	for _, url := range []string{"ann:secret@" + host, "secret@" + host, "http://ann:secret/@" + host, host + "?key=secret", "ftp://ann:secret@" + host} {
		_, err := m.dial(mcphttp.NewTransport(url))
		require.Error(t, err)
		require.NotContains(t, err.Error(), "secret")
	}

	url := "http://ann:secret@" + host + "/mcp?key=secret"
	redirect := func(to string) func(mockRequest) {
		return func(r mockRequest) { r.w.Header().Set("Location", to); r.w.WriteHeader(307) }
	}
	for _, fault := range []func(mockRequest){
		redirect("/%zz?key=secret"),
		redirect("https://ann:secret@" + host + "/?key=secret"),
		func(r mockRequest) { r.write(404, "text/plain", "no route to "+r.RequestURI) },
		func(r mockRequest) { r.write(200, "text/html", `<a href="`+r.RequestURI+`">`) },
		func(mockRequest) { panic(http.ErrAbortHandler) },
	} {
		m.on("tools/call", fault)
		// A RoundTripper that is itself a client has the whole URL in its errors.
		nested := roundTripFunc(func(r *http.Request) (*http.Response, error) {
			resp, err := m.Client().Transport.RoundTrip(r)
			if err != nil {
				err = fmt.Errorf("fetching %q: %w", r.URL, err)
			}
			return resp, err
		})
		c, err := m.dial(mcphttp.NewTransport(url, mcphttp.WithHTTPClient(&http.Client{Transport: nested})))
		require.NoError(t, err)
		err = callMockTool(t, c)
		require.Error(t, err)
		require.NotContains(t, err.Error(), "secret")
	}
}
