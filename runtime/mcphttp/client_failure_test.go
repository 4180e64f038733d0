package mcphttp_test

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

// These tests hold what the client assumes about net/http: that it reports when
// it writes a request, and that these failures do not make it send a POST twice.

func (m *mockServer) overTLS(http2 bool) *httptest.Server {
	s := httptest.NewUnstartedServer(m)
	s.EnableHTTP2, s.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	s.StartTLS()
	m.t.Cleanup(s.Close)
	return s
}

func TestRequestThatMayHaveRunIsALostConnection(t *testing.T) {
	reply := func(text string) func(*httptest.Server, mockRequest) {
		return func(_ *httptest.Server, r mockRequest) {
			if conn, _, err := http.NewResponseController(r.w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, text)
				conn.Close()
			}
		}
	}
	abort := func(*httptest.Server, mockRequest) { panic(http.ErrAbortHandler) }
	hangUp := func(s *httptest.Server, _ mockRequest) { s.CloseClientConnections() }
	for name, c := range map[string]struct {
		http2 bool
		fault func(*httptest.Server, mockRequest)
	}{
		"no response":       {false, reply("")},
		"not HTTP":          {false, reply("garbage\r\n\r\n")},
		"half of a header":  {false, reply("HTTP/1.1 200 OK\r\nContent-")},
		"half of a body":    {false, reply("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{")},
		"HTTP/2 reset":      {true, abort},
		"HTTP/2 connection": {true, hangUp},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, mcp.Revision20260728)
			s := m.overTLS(c.http2)
			m.on("tools/call", func(r mockRequest) { c.fault(s, r) })
			client, err := m.dial(mcphttp.NewTransport(s.URL, mcphttp.WithHTTPClient(s.Client())))
			require.NoError(t, err)
			err = callMockTool(t, client)
			require.ErrorIs(t, err, mcpclient.ErrConnectionLost)
			require.NotErrorIs(t, err, mcpclient.ErrUnavailable)
			require.Len(t, m.requests("tools/call"), 1)
		})
	}
	t.Run("the http.Client's own timeout", func(t *testing.T) {
		m := newMock(t, mcp.Revision20260728)
		m.on("tools/call", mockRequest.hold)
		impatient := &http.Transport{ResponseHeaderTimeout: time.Millisecond}
		c, err := m.dial(mcphttp.NewTransport(m.URL, mcphttp.WithHTTPClient(&http.Client{Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
			if r.Header.Get("Mcp-Method") == "tools/call" {
				return impatient.RoundTrip(r)
			}
			return m.Client().Transport.RoundTrip(r)
		})})))
		require.NoError(t, err)
		require.ErrorIs(t, callMockTool(t, c), mcpclient.ErrConnectionLost)
	})
}

func TestUntrustedCertificateIsUnavailable(t *testing.T) {
	m := newMock(t, mcp.Revision20260728)
	_, err := m.dial(mcphttp.NewTransport(m.overTLS(true).URL))
	require.ErrorIs(t, err, mcpclient.ErrUnavailable)
	require.ErrorContains(t, err, "certificate")
	require.Empty(t, m.requests("*"))
}

func TestEventIDThatNoHeaderCanCarryIsNotResumedFrom(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	m.on("GET", func(r mockRequest) {
		if len(m.requests("GET")) == 1 {
			r.stream("retry: 1\nid: a\x01\n\n")
			return
		}
		r.stream(mockLog(1))
		r.hold()
	})
	logs := make(chan string, 1)
	m.connect(collectLogs(logs))
	require.Equal(t, "1", <-logs)
}

func TestClientWaitsAsLongAsTheRetryFieldSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &mockServer{t: t, routes: map[string]func(mockRequest){}}
		m.on("initialize", func(r mockRequest) { r.result(mockInitialized(mcp.Revision20251125)) })
		m.on("tools/call", func(r mockRequest) { r.stream("id: 1\nretry: 40000\ndata:\n\n") })
		m.on("GET", func(r mockRequest) { r.stream("data: " + m.requests("tools/call")[0].response(mockDone) + "\n\n") })
		inMemory := roundTripFunc(func(r *http.Request) (*http.Response, error) {
			recorder, served := httptest.NewRecorder(), *r
			if served.Body == nil {
				served.Body = http.NoBody
			}
			m.ServeHTTP(recorder, &served)
			return recorder.Result(), nil
		})
		c, err := m.dial(mcphttp.NewTransport("http://127.0.0.1/mcp", mcphttp.WithoutServerStream(), mcphttp.WithHTTPClient(&http.Client{Transport: inMemory})),
			mcpclient.WithRevision(mcp.Revision20251125))
		require.NoError(t, err)
		began := time.Now() // of the bubble's clock
		require.NoError(t, callMockTool(t, c))
		require.Equal(t, 40*time.Second, time.Since(began))
	})
}

func TestCauseOfAnotherRequestIsNotTakenForThisOnes(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	causes := make(chan error, 1)
	c, err := m.dial(mcphttp.NewTransport(m.URL, mcphttp.WithoutServerStream(), mcphttp.WithHTTPClient(&http.Client{
		Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
			var sent []byte
			if r.GetBody != nil {
				body, _ := r.GetBody()
				sent, _ = io.ReadAll(body)
			}
			resp, err := m.Client().Transport.RoundTrip(r)
			if err == nil && bytes.Contains(sent, []byte("tools/call")) {
				_ = resp.Body.Close()
				return nil, <-causes
			}
			return resp, err
		}),
	})))
	require.NoError(t, err)
	for i, cause := range []error{mcpclient.ErrTimeout, mcpclient.ErrSessionLost, mcpclient.ErrClosed, context.Canceled} {
		causes <- cause
		err := callMockTool(t, c)
		require.ErrorIs(t, err, mcpclient.ErrConnectionLost)
		require.NotErrorIs(t, err, cause)
		require.Len(t, m.requests("tools/call"), i+1, "it has run, so it must not be sent again")
	}
}

func TestLegacyPostOutlivesItsAnsweredCall(t *testing.T) {
	m := newLegacyMock(t, mockEndpoint)
	returned, outcomes := make(chan struct{}), make(chan error, 1)
	m.on("tools/call", func(r mockRequest) {
		m.events <- r.response(mockDone)
		<-returned
		r.w.WriteHeader(http.StatusAccepted)
	})
	c, err := m.dial(mcphttp.NewTransport(m.URL+"/sse", mcphttp.WithLegacySSE(), mcphttp.WithHTTPClient(&http.Client{
		Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
			resp, err := m.Client().Transport.RoundTrip(r)
			if len(m.requests("tools/call")) > 0 {
				outcomes <- err
			}
			return resp, err
		}),
	})))
	require.NoError(t, err)
	require.NoError(t, callMockTool(t, c))
	close(returned)
	require.NoError(t, <-outcomes)
}
