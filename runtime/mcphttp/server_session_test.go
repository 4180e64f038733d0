package mcphttp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

var (
	sessionRevisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}
	rawPing          = raw.Request(9, "ping", "{}")
)

const rawPong = `{"jsonrpc":"2.0","id":9,"result":{}}`

func startFixture(t *testing.T, opts ...mcphttp.HandlerOption) (*raw.Replica, raw.Peer) {
	s := raw.Start(t, raw.NewServer(), opts...)
	return s, raw.New(t, s.MCP)
}

func TestSessionLastsFromInitializeToDelete(t *testing.T) {
	s, anonymous := startFixture(t)
	for _, revision := range sessionRevisions {
		p := anonymous.Open(revision)
		assert.Regexp(t, `^[A-Z2-7]{26}$`, p.Session, "130 random bits")
		assert.Equal(t, "hi", raw.Text(p.Post(raw.Call(1, "echo", `{"text":"hi"}`), "MCP-Protocol-Version", revision).Message()))
		p.Post(raw.Request(2, "nothing", "{}")).Refused(200, -32601)
		p.Post(rawPing, "MCP-Protocol-Version", "1999-01-01").Refused(400, -32022)

		stream := p.Get("")
		call := p.Post(raw.Call(3, "steps", `{"count":1}`))
		raw.Receive(t, s.Waiting)
		assert.Equal(t, http.StatusNoContent, p.Do(http.MethodDelete, nil).StatusCode)
		assert.ErrorContains(t, raw.Receive(t, s.Ended), "session has ended")
		stream.Rest()
		call.Rest()
		assert.Equal(t, "9", raw.At(p.Post(rawPing).Refused(404, -32600), "id"))
		p.Get("").Refused(404, -32600)
	}
}

func TestRequestWithoutSessionNamesTheCause(t *testing.T) {
	_, p := startFixture(t)
	response := p.Post(raw.Request(7, "tools/list", "{}")).Refused(400, -32600)
	assert.Equal(t, "7", raw.At(response, "id"))
	assert.Contains(t, raw.At(response, "error", "message"), "initialize")
	assert.JSONEq(t, rawPong, p.Post(rawPing).Rest())
	p.Post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`).Refused(400, -32600)
	p.Get("").Refused(405, -32600)
	p.Do(http.MethodPut, nil).Refused(405, -32600)
	p.Post(rawPing, "Mcp-Session-Id", "a:b {c}").Refused(404, -32600)

	failed := p.Post(raw.Request(1, "initialize", "{}"))
	failed.Refused(200, -32602)
	assert.Empty(t, failed.Header.Get("Mcp-Session-Id"))

	lenient := raw.Start(t, raw.NewServer(mcpserver.WithAssumedSession()))
	assert.Equal(t, "hi", raw.Text(p.At(lenient.MCP).Post(raw.Call(1, "echo", `{"text":"hi"}`)).Message()))
}

func TestOnePrincipalCannotUseAnothersSession(t *testing.T) {
	s, _ := startFixture(t)
	alice := raw.New(t, s.MCP, "User", "alice").Open("2025-11-25")
	call := alice.Post(raw.Call(1, "ask", "{}"))
	question := call.Message()
	legacy, stream := raw.New(t, s.SSE, "User", "alice").OpenLegacy()

	for _, user := range []string{"bob", ""} {
		other := alice
		other.Header = []string{"User", user}
		other.Post(rawPing).Refused(404, -32600)
		other.Post(raw.Cancel(1)).Refused(404, -32600)
		other.Post(raw.Roots(question, "file:///stolen")).Refused(404, -32600)
		other.Get("").Refused(404, -32600)
		other.Get(call.LastID).Refused(404, -32600)
		other.Do(http.MethodDelete, nil).Refused(404, -32600)
		legacy.Post(rawPing, "User", user).Refused(404, -32600)

		// Nor do her ids mean anything in a session of their own.
		other = other.Open("2025-11-25")
		other.Get(call.LastID).Refused(400, -32600)
		other.Post(raw.Cancel(1)).Accepted()
		other.Post(raw.Roots(question, "file:///stolen")).Accepted()
	}

	alice.Post(raw.Roots(question, "file:///hers")).Accepted()
	assert.Equal(t, "file:///hers", raw.Text(call.Message()))
	legacy.Post(raw.Call(2, "whoami", "{}")).Accepted()
	assert.Equal(t, "alice", raw.Text(stream.Message()))
}

func recordPost(h http.Handler, session, body string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	if session != "" {
		r.Header.Set("Mcp-Session-Id", session)
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func recordInitialize(h http.Handler) string {
	return recordPost(h, "", raw.Initialize("2025-11-25")).Header().Get("Mcp-Session-Id")
}

func TestIdleSessionsExpireAndHoldNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := mcphttp.NewHandler(raw.NewServer().Server, mcphttp.WithMaxSessions(200))
		defer h.Shutdown(t.Context()) //nolint:errcheck // nothing is in flight
		before := runtime.NumGoroutine()
		var ids []string
		for range 200 {
			ids = append(ids, recordInitialize(h))
		}
		synctest.Wait()
		assert.Less(t, runtime.NumGoroutine()-before, 20, "for 200 sessions")
		full := recordPost(h, "", raw.Initialize("2025-11-25"))
		assert.Equal(t, http.StatusServiceUnavailable, full.Code)
		assert.Contains(t, full.Body.String(), "limit of 200 sessions")

		time.Sleep(29 * time.Minute)
		require.Equal(t, http.StatusOK, recordPost(h, ids[0], rawPing).Code)
		time.Sleep(2 * time.Minute)
		assert.Equal(t, http.StatusOK, recordPost(h, ids[0], rawPing).Code, "use renews a session")
		for _, id := range ids[1:] {
			require.Equal(t, http.StatusNotFound, recordPost(h, id, rawPing).Code)
			require.NotEmpty(t, recordInitialize(h), "its place is free again")
		}
	})
}

func TestLongCallKeepsItsSessionUnlessAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := raw.NewServer()
		h := mcphttp.NewHandler(s.Server)
		defer h.Shutdown(t.Context()) //nolint:errcheck // nothing is in flight
		id := recordInitialize(h)
		time.AfterFunc(2*time.Hour, func() { s.Proceed <- struct{}{} })
		body := recordPost(h, id, raw.Call(1, "steps", "{}")).Body.String()
		assert.Contains(t, body, ": keep-alive\n\n")
		assert.Contains(t, body, `"done"`)
		require.NoError(t, <-s.Ended)

		start := time.Now()
		require.Equal(t, http.StatusOK, recordPost(h, id, raw.Call(2, "steps", `{"close":true}`)).Code)
		assert.ErrorContains(t, <-s.Ended, "never came back")
		assert.InDelta(t, 30, time.Since(start).Minutes(), 2)
	})
}

func TestCancellationEndsTheCallWithoutAResponse(t *testing.T) {
	s, anonymous := startFixture(t)
	for _, revision := range sessionRevisions {
		p := anonymous.Open(revision)
		call := p.Post(raw.Call(0, "steps", `{"count":1}`))
		call.Logs(1, 1)
		p.Post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"0"}}`).Accepted()
		assert.JSONEq(t, rawPong, p.Post(rawPing).Rest())
		require.Empty(t, s.Ended, `"0" is not 0`)
		p.Post(raw.Cancel(0)).Accepted()
		assert.ErrorIs(t, raw.Receive(t, s.Ended), context.Canceled)
		assert.Empty(t, call.Rest())
	}
}

func TestCancellationThatRacesTheResponse(t *testing.T) {
	s, anonymous := startFixture(t)
	for range 100 {
		p := anonymous.Open("2025-11-25")
		call := p.Post(raw.Call(0, "steps", `{"count":1}`))
		raw.Receive(t, s.Waiting)
		go func() { s.Proceed <- struct{}{} }()
		p.Post(raw.Cancel(0)).Accepted()
		if raw.Receive(t, s.Ended) != nil {
			raw.Receive(t, s.Proceed)
		}
		require.LessOrEqual(t, strings.Count(call.Rest(), `"id":0`), 1)
		require.JSONEq(t, rawPong, p.Post(rawPing).Rest())
	}
}

func TestQuestionIsWithdrawnWhenItsCallIsCancelled(t *testing.T) {
	_, p := startFixture(t)
	p = p.Open("2025-06-18")
	call := p.Post(raw.Call(1, "ask", "{}"))
	question := call.Message()
	p.Post(raw.Cancel(1)).Accepted()
	assert.Equal(t, raw.At(question, "id"), raw.At(call.Message(), "params", "requestId"))
	assert.Empty(t, call.Rest())
	p.Post(raw.Roots(question, "file:///late")).Accepted()
}

func TestInFlightLimitLetsCancellationThrough(t *testing.T) {
	s, anonymous := startFixture(t, mcphttp.WithMaxInFlight(2))
	p := anonymous.Open("2025-06-18")
	calls := []*raw.Response{p.Post(raw.Call(0, "steps", `{"count":1}`)), p.Post(raw.Call(1, "steps", `{"count":1}`))}
	assert.Contains(t, p.Post(rawPing).Refused(429, -32603).String(), "limit of 2 requests")
	assert.JSONEq(t, rawPong, anonymous.Open("2025-06-18").Post(rawPing).Rest(), "the limit is each session's own")
	for id, call := range calls {
		p.Post(raw.Cancel(id)).Accepted()
		assert.Error(t, raw.Receive(t, s.Ended))
		call.Rest()
	}
	assert.JSONEq(t, rawPong, p.Post(rawPing).Rest())
}

func TestBatchesExistInOneRevision(t *testing.T) {
	const notification = `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`
	const batch = `[{"jsonrpc":"2.0","id":1,"method":"ping"},` + notification + `,{"jsonrpc":"2.0","id":"b","method":"ping"}]`
	s, anonymous := startFixture(t)
	anonymous.Post("["+raw.Initialize("2025-03-26")+"]").Refused(400, -32600)
	for _, revision := range []string{"2024-11-05", "2025-06-18", "2025-11-25"} {
		anonymous.Open(revision).Post(batch).Refused(400, -32600)
	}

	p := anonymous.Open(string(mcp.Revision20250326))
	assert.JSONEq(t, `[{"jsonrpc":"2.0","id":1,"result":{}},{"jsonrpc":"2.0","id":"b","result":{}}]`, p.Post(batch).Rest())
	p.Post("[" + notification + "]").Accepted()
	p.Post("[]").Refused(400, -32600)
	var outcomes []string
	for response := range p.Post("[5," + raw.Initialize("2025-03-26") + "," + rawPing + "]").Message().Items() {
		outcomes = append(outcomes, fmt.Sprint(raw.At(response, "id"), "/", raw.At(response, "error", "code")))
	}
	assert.Equal(t, []string{"/-32600", "0/-32600", "9/"}, outcomes)

	streamed := p.Post("[" + raw.Call(1, "steps", `{"count":1}`) + "," + rawPing + "]")
	streamed.Logs(1, 1)
	p.Post("[" + raw.Cancel(1) + "]").Accepted()
	assert.Error(t, raw.Receive(t, s.Ended))
	assert.JSONEq(t, "["+rawPong+"]", streamed.Message().String())
}

func TestShutdownFinishesCallsAndEndsStreams(t *testing.T) {
	s, anonymous := startFixture(t)
	p := anonymous.Open("2025-06-18")
	changes := p.Get("")
	listen := anonymous.Stateless("subscriptions/listen", "", `"notifications":{"toolsListChanged":true}`)
	listen.Message()
	call := p.Post(raw.Call(1, "ask", "{}"))
	question := call.Message()
	legacy, stream := anonymous.At(s.SSE).OpenLegacy()
	legacy.Post(raw.Call(1, "steps", "{}")).Accepted()

	done := make(chan error)
	go func() { done <- s.Handler.Shutdown(t.Context()) }()
	assert.Empty(t, changes.Rest())
	assert.NotEmpty(t, raw.At(listen.Message(), "result"))
	refused := p.Post(rawPing)
	refused.Refused(503, -32603)
	assert.NotEmpty(t, refused.Header.Get("Retry-After"))
	anonymous.At(s.SSE).Get("").Refused(503, -32603)

	p.Post(raw.Roots(question, "file:///r")).Accepted()
	assert.Equal(t, "file:///r", raw.Text(call.Message()))
	s.Proceed <- struct{}{}
	assert.Equal(t, "done", raw.Text(stream.Message()))
	require.NoError(t, raw.Receive(t, done))
	assert.Empty(t, stream.Rest())
}

func TestShutdownCancelsWhatOutlastsItsContext(t *testing.T) {
	s, p := startFixture(t)
	call := p.Open("2025-11-25").Post(raw.Call(1, "steps", `{"count":1}`))
	call.Logs(1, 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, s.Handler.Shutdown(ctx), context.Canceled)
	assert.ErrorContains(t, raw.Receive(t, s.Ended), "shutting down")
	assert.Equal(t, "1", raw.At(call.Message(), "id"))
}
