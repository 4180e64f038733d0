package mcphttp_test

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// These tests hold that a call is sent again only if it is known not to have run.

func TestIdempotencyKeyDoesNotRepeatACall(t *testing.T) {
	for name, option := range map[string]func(*mockServer) mcphttp.TransportOption{
		"WithHeader": func(*mockServer) mcphttp.TransportOption { return mcphttp.WithHeader("Idempotency-Key", "k") },
		"RoundTripper": func(m *mockServer) mcphttp.TransportOption {
			return mcphttp.WithHTTPClient(&http.Client{Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
				r = r.Clone(r.Context())
				r.Header.Set("X-Idempotency-Key", "k")
				return m.Client().Transport.RoundTrip(r)
			})})
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, mcp.Revision20260728)
			m.on("tools/call", func(mockRequest) { panic(http.ErrAbortHandler) })
			c, err := m.dial(mcphttp.NewTransport(m.URL, option(m)))
			require.NoError(t, err)
			require.ErrorIs(t, callMockTool(t, c), mcpclient.ErrConnectionLost)
			require.Len(t, m.requests("tools/call"), 1)
		})
	}
}

// The frame types of HTTP/2 (RFC 9113) that the server below uses.
const (
	frameData     = 0
	frameHeaders  = 1
	frameReset    = 3
	frameSettings = 4
	frameGoAway   = 7
)

type http2Conn struct{ *tls.Conn }

func (c http2Conn) write(kind, flags byte, stream uint32, payload ...byte) {
	head := binary.BigEndian.AppendUint32([]byte{0, byte(len(payload) >> 8), byte(len(payload)), kind, flags}, stream)
	_, _ = c.Write(append(head, payload...))
}

// newHTTP2Server starts a stateless server that meets the first tools/call with fault.
func newHTTP2Server(t *testing.T, calls *atomic.Int32, fault func(c http2Conn, stream uint32)) *httptest.Server {
	const endStream, endHeaders, status200 = 1, 4, 0x88
	serve := func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		c := http2Conn{conn}
		_, _ = io.CopyN(io.Discard, c, 24) // the preface
		c.write(frameSettings, 0, 0)
		for head := make([]byte, 9); ; {
			if _, err := io.ReadFull(c, head); err != nil {
				return
			}
			payload, stream := make([]byte, binary.BigEndian.Uint32(head)>>8), binary.BigEndian.Uint32(head[5:])
			if _, _ = io.ReadFull(c, payload); head[3] != frameData || len(payload) == 0 {
				continue
			}
			request, result := wire.MustRaw(string(payload)), mockDone
			if method, _ := request.Get("method").Text(); method == "server/discover" {
				result = `{"supportedVersions":["2026-07-28"],"capabilities":{}}`
			} else if calls.Add(1) == 1 {
				fault(c, stream)
				continue
			}
			c.write(frameHeaders, endHeaders, stream, status200)
			c.write(frameData, endStream, stream, []byte(mockRequest{body: request}.response(result))...)
		}
	}
	s := httptest.NewUnstartedServer(nil)
	s.EnableHTTP2, s.Config.TLSNextProto = true, map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": serve}
	s.StartTLS()
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	return s
}

func TestHTTP2RepeatsOnlyWhatTheServerDidNotProcess(t *testing.T) {
	const protocolError, refusedStream = 1, 7
	reset := func(code byte) func(http2Conn, uint32) {
		return func(c http2Conn, stream uint32) { c.write(frameReset, 0, stream, 0, 0, 0, code) }
	}
	goAway := func(c http2Conn, stream uint32) { c.write(frameGoAway, 0, 0, 0, 0, 0, byte(stream-2), 0, 0, 0, 0) }
	for name, row := range map[string]struct {
		fault   func(http2Conn, uint32)
		wrapped bool
		want    error
		calls   int
	}{
		"protocol error":                       {reset(protocolError), false, mcpclient.ErrConnectionLost, 1},
		"protocol error, under a RoundTripper": {reset(protocolError), true, mcpclient.ErrConnectionLost, 1},
		"refused stream":                       {reset(refusedStream), false, nil, 2},
		"orderly shutdown":                     {goAway, false, nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			s := newHTTP2Server(t, &calls, row.fault)
			web := s.Client()
			if row.wrapped {
				web = &http.Client{Transport: roundTripFunc(web.Transport.RoundTrip)}
			}
			c, err := (&mockServer{t: t}).dial(mcphttp.NewTransport(s.URL, mcphttp.WithHTTPClient(web)))
			require.NoError(t, err)
			require.ErrorIs(t, callMockTool(t, c), row.want)
			require.EqualValues(t, row.calls, calls.Load())
		})
	}
}

func TestRedirectOverTLSKeepsTheBody(t *testing.T) {
	m := newMock(t, mcp.Revision20260728)
	m.on("tools/call", func(r mockRequest) {
		if r.URL.Path == "/" {
			http.Redirect(r.w, r.Request, "/moved", http.StatusTemporaryRedirect)
			return
		}
		r.result(mockDone)
	})
	s := m.overTLS(true)
	c, err := m.dial(mcphttp.NewTransport(s.URL, mcphttp.WithHTTPClient(s.Client())))
	require.NoError(t, err)
	require.NoError(t, callMockTool(t, c))
}

// A server may pass on, as its own, the refusal that its tool got from another.
func TestRefusalThatCannotBeAboutTheCallDoesNotRepeatIt(t *testing.T) {
	for _, refusal := range []string{
		`"code":-32020`,
		`"code":-32022,"data":{"supported":["2026-07-28"],"requested":"2026-07-28"}`,
		`"code":-32022,"data":{"supported":["2025-11-25"],"requested":"2099-01-01"}`,
	} {
		m := newMock(t, mcp.Revision20260728)
		m.on("tools/list", func(r mockRequest) { r.result(`{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}`) })
		m.on("tools/call", func(r mockRequest) {
			r.write(400, "application/json", `{"jsonrpc":"2.0","error":{"message":"from upstream",`+refusal+`}}`)
		})
		c := m.connect()
		require.ErrorContains(t, callMockTool(t, c), "from upstream")
		require.Len(t, m.requests("tools/call"), 1, refusal)
		require.Empty(t, m.requests("initialize"))
	}
}

func TestProxysStatusCausesNoFallback(t *testing.T) {
	for _, status := range []int{408, 421, 425, 429, 502, 503, 504, 522} {
		for _, method := range []string{"server/discover", "initialize"} {
			m := newMock(t, mcp.Revision20251125)
			m.on(method, mockStatus(status))
			_, err := m.dial(mcphttp.NewTransport(m.URL))
			require.ErrorIs(t, err, mcpclient.ErrUnavailable, "%s: %d", method, status)
			all := m.requests("*")
			require.Equal(t, method, all[len(all)-1].route)
			require.Len(t, m.requests(method), 1)
		}
	}
}

func TestOnlyAnOlderServersStatusCausesAFallback(t *testing.T) {
	refusals := []int{400, 403, 404, 405, 406, 415, 422, 500, 501}
	for _, status := range append([]int{300, 402, 409, 410, 411, 412, 413, 414, 417, 426, 431, 451, 494, 499}, refusals...) {
		m := newMock(t, mcp.Revision20251125)
		m.on("server/discover", mockStatus(status))
		if slices.Contains(refusals, status) {
			require.Equal(t, mcp.Revision20251125, m.connect().Revision(), status)
			continue
		}
		_, err := m.dial(mcphttp.NewTransport(m.URL))
		require.ErrorIs(t, err, mcpclient.ErrUnavailable, status)
		require.Empty(t, m.requests("initialize"), status)
	}
}

func TestPassingFailureOfTheProbeCausesNoFallback(t *testing.T) {
	for _, fault := range []func(mockRequest){mockStatus(403), mockStatus(500), func(mockRequest) { panic(http.ErrAbortHandler) }} {
		m := newMock(t, mcp.Revision20251125)
		m.on("server/discover", func(r mockRequest) {
			if len(m.requests("*")) == 1 {
				fault(r)
				return
			}
			r.result(`{"supportedVersions":["2026-07-28"],"capabilities":{}}`)
		})
		require.Equal(t, mcp.Revision20260728, m.connect().Revision())
	}
}

func TestServerIsToldToCancelACallThatWasLost(t *testing.T) {
	for i, fault := range []func(mockRequest){
		func(mockRequest) { panic(http.ErrAbortHandler) },
		func(r mockRequest) { r.stream(":\n") },
		mockStatus(http.StatusGatewayTimeout),
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			m := newMock(t, mcp.Revision20251125)
			cancelled := make(chan wire.Raw, 1)
			m.on("tools/call", fault)
			m.on("notifications/cancelled", func(r mockRequest) {
				if len(m.requests("notifications/cancelled")) == 1 {
					panic(http.ErrAbortHandler) // the network is still down
				}
				cancelled <- r.body.Get("params").Get("requestId")
			})
			require.ErrorIs(t, callMockTool(t, m.connect()), mcpclient.ErrConnectionLost)
			require.Equal(t, m.requests("tools/call")[0].body.Get("id"), soon(t, cancelled))
		})
	}
}

// soon receives from a channel, and fails the test rather than hang.
func soon[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	select {
	case value = <-c:
	case <-ctx.Done():
		t.Fatal("nothing came")
	}
	return value
}
