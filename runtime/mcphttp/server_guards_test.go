package mcphttp_test

// Each of these tests fails when one guard of the serving loop is taken away.

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestTheCallsOfADeletedSessionGetNoResponse(t *testing.T) {
	_, p := startFixture(t)
	p = p.Open("2025-06-18")
	call := p.Post(raw.Call(1, "steps", `{"count":1}`))
	call.Logs(1, 1)
	p.Do(http.MethodDelete, nil)
	assert.Empty(t, call.Rest())
}

func TestInitializeWithoutAnIDOpensNoSession(t *testing.T) {
	_, p := startFixture(t, mcphttp.WithMaxSessions(1))
	p.Post(strings.Replace(raw.Initialize("2025-11-25"), `"id":0,`, "", 1)).Refused(400, -32600)
	p.Open("2025-11-25")
}

// startWithMiddleware serves a server that calls before ahead of each method.
func startWithMiddleware(t *testing.T, before func(context.Context, *mcpserver.Call)) *raw.Replica {
	return raw.Start(t, raw.NewServer(mcpserver.WithMiddleware(func(next mcpserver.Handler) mcpserver.Handler {
		return func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
			before(ctx, call)
			return next(ctx, call, params)
		}
	})))
}

func TestANotificationsHandlerCannotAsk(t *testing.T) {
	failed := make(chan error, 1)
	s := startWithMiddleware(t, func(ctx context.Context, call *mcpserver.Call) {
		if call.ID().IsZero() {
			_, err := mcpserver.Request(ctx, call, mcp.MethodPing, &mcp.PingRequestParams{})
			failed <- err
		}
	})
	raw.New(t, s.MCP).Open("2025-06-18")
	assert.Error(t, raw.Receive(t, failed))
}

func TestNothingPrecedesTheResponseThatNamesTheSession(t *testing.T) {
	s := startWithMiddleware(t, func(ctx context.Context, call *mcpserver.Call) {
		_ = mcpserver.Notify(ctx, call, mcp.NotificationElicitationComplete, &mcp.ElicitationCompleteNotificationParams{ElicitationID: "e"})
	})
	p := raw.New(t, s.MCP).Open("2025-11-25")
	assert.Contains(t, p.Post(rawPing).Message().String(), "elicitation/complete", "any other request is notified")
}

func TestALegacyInitializeIsDoneWhenItIsAccepted(t *testing.T) {
	s := startWithMiddleware(t, func(_ context.Context, call *mcpserver.Call) {
		if call.Method() == "initialize" {
			time.Sleep(50 * time.Millisecond) // a slow handler, which the next request must not overtake
		}
	})
	p, stream := raw.New(t, s.SSE).Connect()
	p.Post(raw.Initialize("2024-11-05")).Accepted()
	p.Post(raw.Call(1, "echo", `{"text":"hi"}`)).Accepted()
	stream.Message()
	assert.Equal(t, "hi", raw.Text(stream.Message()))
}

func TestShutdownRefusesBatchesAndStreamsButNotAnswers(t *testing.T) {
	s, p := startFixture(t)
	p = p.Open("2025-03-26")
	changes, call := p.Get(""), p.Post(raw.Call(1, "ask", "{}"))
	question := call.Message()
	done := make(chan error)
	go func() { done <- s.Handler.Shutdown(t.Context()) }()
	changes.Rest()
	assert.Contains(t, p.Post("["+rawPing+"]").Rest(), "shutting down")
	p.Get("").Refused(503, -32603)
	p.Post("[" + raw.Roots(question, "file:///r") + "]").Accepted()
	assert.Equal(t, "file:///r", raw.Text(call.Message()))
	require.NoError(t, raw.Receive(t, done))
	p.Post(rawPing).Refused(503, -32603)
}

func TestABatchHoldsNoStatelessRequest(t *testing.T) {
	_, p := startFixture(t)
	stateless := raw.Request(1, "tools/list", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
		`"io.modelcontextprotocol/clientCapabilities":{}}}`)
	assert.Contains(t, p.Open("2025-03-26").Post("["+stateless+"]").Rest(), "-32600")
}

func TestTheRefusalOfAnAnswerDoesNotBearItsID(t *testing.T) {
	_, p := startFixture(t)
	assert.Empty(t, raw.At(p.Post(rawPong, "Mcp-Session-Id", "gone").Refused(404, -32600), "id"))
}

// whileWaiting runs do when the tool "steps" next waits, and returns a function that waits for it.
func whileWaiting(s *raw.Replica, do func()) (wait func()) {
	var done sync.WaitGroup
	done.Go(func() {
		<-s.Waiting
		do()
	})
	return done.Wait
}

func TestACancellationWithoutASessionCancelsNobody(t *testing.T) {
	s, p := startFixture(t)
	defer whileWaiting(s, func() {
		p.Post(raw.Cancel(1), "MCP-Protocol-Version", "2026-07-28").Accepted()
		s.Proceed <- struct{}{}
	})()
	assert.Equal(t, "done", raw.Text(p.Stateless("tools/call", "steps", `"name":"steps"`).Message()))
}

func TestResponsesFitWhatTheClientAccepts(t *testing.T) {
	s, anonymous := startFixture(t)
	anonymous.Stateless("ping", "", "", "Accept", "text/event-stream").Refused(404, -32601)
	anonymous.At(s.SSE).Do(http.MethodGet, nil, "Accept", "application/json").Refused(406, -32600)
	p := anonymous.Open("2025-06-18")
	defer whileWaiting(s, func() {
		p.Post(raw.Cancel(1)).Accepted()
	})()
	assert.Equal(t, http.StatusNoContent, p.Post(raw.Call(1, "steps", "{}"), "Accept", "application/json").StatusCode)
}

func TestAnEventIDFromTheFutureSkipsNoChange(t *testing.T) {
	s, p := startFixture(t)
	stream := p.Open("2025-06-18").Get("changes-999999")
	s.ToolsChanged()
	assert.Contains(t, stream.Message().String(), "tools/list_changed")
}

func TestAResumedConnectionEndsTheFirst(t *testing.T) {
	s, p := startFixture(t)
	p = p.Open("2025-11-25")
	call := p.Post(raw.Call(1, "steps", `{"count":1}`))
	call.Logs(1, 1)
	resumed := p.Get(call.LastID)
	assert.Empty(t, call.Rest())
	s.Proceed <- struct{}{}
	assert.Contains(t, resumed.Rest(), `"done"`)
}

// recordGet resumes the stream whose first event is in a recorded response.
func recordGet(h http.Handler, session string, first *httptest.ResponseRecorder) *httptest.ResponseRecorder {
	id, _, _ := strings.Cut(strings.TrimPrefix(first.Body.String(), "id: "), "\n")
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.Header = http.Header{"Mcp-Session-Id": {session}, "Last-Event-Id": {id}}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func TestALongCallStaysResumableAndIsNotAbandonedWhileFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := raw.NewServer()
		h := mcphttp.NewHandler(s.Server)
		defer h.Shutdown(t.Context()) //nolint:errcheck // nothing is in flight
		session := recordInitialize(h)
		first := recordPost(h, session, raw.Call(1, "steps", `{"close":true}`))
		time.AfterFunc(2*time.Hour, func() { s.Proceed <- struct{}{} })
		time.Sleep(20 * time.Minute)
		assert.Contains(t, recordGet(h, session, first).Body.String(), `"done"`)
	})
}

func TestAnOpenStreamKeepsItsSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := mcphttp.NewHandler(raw.NewServer().Server)
		defer h.Shutdown(t.Context()) //nolint:errcheck // nothing is in flight
		session := recordInitialize(h)
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Mcp-Session-Id", session)
		go h.ServeHTTP(httptest.NewRecorder(), r)
		time.Sleep(time.Hour)
		assert.Equal(t, http.StatusOK, recordPost(h, session, rawPing).Code)
	})
}

func TestAStatelessBodyNeedsItsHeadersHoweverItIsSpelled(t *testing.T) {
	_, p := startFixture(t)
	p.Open("2025-11-25").Post(raw.Request(1, "tools/list", `{"_meta":{"io.modelcontextprotocol/\u0070rotocolVersion":"2026-07-28",`+
		`"io.modelcontextprotocol/clientCapabilities":{}}}`)).Refused(400, -32020)
}

func TestARepeatedHeaderIsRefused(t *testing.T) {
	s, _ := startFixture(t)
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(raw.Request(1, "tools/list", "{}")))
	r.Header = http.Header{"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/list", "tools/call"}}
	w := httptest.NewRecorder()
	s.Handler.ServeHTTP(w, r)
	assert.Contains(t, w.Body.String(), "is repeated")
}

func TestAnOuterBodyLimitIsStatus413(t *testing.T) {
	s, _ := startFixture(t)
	assert.Equal(t, http.StatusRequestEntityTooLarge, recordPost(http.MaxBytesHandler(s.Handler, 10), "", rawPing).Code)
}
