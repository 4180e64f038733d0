package mcphttp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestOnlyClientsThatPollArePrimedAndSentAway(t *testing.T) {
	s, anonymous := startFixture(t, mcphttp.WithPollInterval(250*time.Millisecond))
	p := anonymous.Open("2025-11-25")
	call := p.Post(raw.Call(1, "steps", `{"close":true}`))
	assert.Equal(t, "no", call.Header.Get("X-Accel-Buffering"))
	first := call.Event()
	require.NotEmpty(t, first.ID)
	assert.Equal(t, raw.Event{ID: first.ID, Retry: "250"}, first)
	assert.Empty(t, call.Rest())
	resumed := p.Get(first.ID)
	s.Proceed <- struct{}{}
	assert.Equal(t, "done", raw.Text(resumed.Message()))
	assert.Empty(t, resumed.Rest())
	assert.Equal(t, http.StatusNoContent, p.Get(resumed.LastID).StatusCode)

	call = anonymous.Open("2025-06-18").Post(raw.Call(1, "steps", `{"count":1,"close":true}`))
	assert.Contains(t, call.Event().Data, "notifications/message")
	s.Proceed <- struct{}{}
	call.Logs(2, 2)
	assert.Equal(t, "done", raw.Text(call.Message()))
}

func TestResumptionLosesAndDoublesNothing(t *testing.T) {
	s, anonymous := startFixture(t)
	for _, revision := range sessionRevisions {
		p := anonymous.Open(revision)
		call := p.Post(raw.Call(1, "steps", `{"count":300}`))
		call.Logs(1, 20)
		require.NoError(t, call.Body.Close())
		second := p.Get(call.LastID)
		second.Logs(21, 300)
		third := p.Get(second.LastID)
		assert.Empty(t, second.Rest(), "a newer connection takes over")
		s.Proceed <- struct{}{}
		third.Logs(301, 600)
		assert.Equal(t, "done", raw.Text(third.Message()))
		require.NoError(t, raw.Receive(t, s.Ended), "a lost connection cancels nothing")

		again := p.Get(call.LastID)
		again.Logs(21, 600)
		assert.Equal(t, "done", raw.Text(again.Message()))
	}
}

func TestUnknownEventIDKeepsTheSession(t *testing.T) {
	_, p := startFixture(t)
	p = p.Open("2025-11-25")
	for _, id := range []string{"x", "x-1", "x-0", "-1", "a:b-1", "changes-x", "x-99999999999999999999"} {
		p.Get(id).Refused(400, -32600)
	}
	assert.JSONEq(t, rawPong, p.Post(rawPing).Rest())
}

func subscribeTo(uri string) string {
	return raw.Request(1, "resources/subscribe", `{"uri":"`+uri+`"}`)
}

func TestGetStreamCarriesChangesAndResumes(t *testing.T) {
	s, anonymous := startFixture(t)
	p, bystander := anonymous.Open("2025-11-25"), anonymous.Open("2025-06-18").Get("")
	stream := p.Get("")
	for _, uri := range []string{"test:a", "test:b", "test:c"} {
		p.Post(subscribeTo(uri)).Message()
	}
	s.ResourceUpdated("test:other")
	s.ResourceUpdated("test:a")
	assert.Equal(t, `"test:a"`, raw.At(stream.Message(), "params", "uri"))
	require.NoError(t, stream.Body.Close())

	s.ResourceUpdated("test:c")
	s.ResourceUpdated("test:b")
	resumed := p.Get(stream.LastID)
	assert.Equal(t, `"test:c"`, raw.At(resumed.Message(), "params", "uri"))
	assert.Equal(t, `"test:b"`, raw.At(resumed.Message(), "params", "uri"))

	newer := p.Get("")
	assert.Empty(t, resumed.Rest(), "a message goes out on one stream only")
	s.RemoveTool("echo")
	assert.Equal(t, `"notifications/tools/list_changed"`, raw.At(newer.Message(), "method"))
	assert.Contains(t, bystander.Event().Data, "notifications/tools/list_changed")
}

func TestChangesBeyondMemoryBecomeOneOfEach(t *testing.T) {
	s, p := startFixture(t)
	p = p.Open("2025-11-25")
	p.Post(subscribeTo("test:a")).Message()
	stream := p.Get("")
	stream.Event()
	require.NoError(t, stream.Body.Close())
	s.ResourceUpdated("test:a")
	for i := range 5000 {
		s.ResourceUpdated(fmt.Sprint("test:", i))
	}
	resumed := p.Get(stream.LastID)
	assert.Equal(t, `"notifications/tools/list_changed"`, raw.At(resumed.Message(), "method"))
	assert.Equal(t, `"notifications/resources/list_changed"`, raw.At(resumed.Message(), "method"))
	assert.Empty(t, resumed.LastID)
	assert.Equal(t, `"test:a"`, raw.At(resumed.Message(), "params", "uri"))
	assert.NotEmpty(t, resumed.LastID)
}

func TestClientThatStopsReadingHoldsUpNobody(t *testing.T) {
	s, anonymous := startFixture(t, mcphttp.WithWriteTimeout(time.Second))
	p := anonymous.Open("2025-06-18")
	legacy, _ := anonymous.At(s.SSE).OpenLegacy()
	p.Post(raw.Call(1, "flood", `{"count":300}`))
	legacy.Post(raw.Call(1, "flood", `{"count":300}`)).Accepted()

	other := anonymous.Open("2025-06-18")
	changes := other.Get("")
	s.RemoveTool("echo")
	assert.Contains(t, changes.Event().Data, "list_changed")
	assert.JSONEq(t, rawPong, p.Post(rawPing).Rest())
	for range 2 {
		assert.NoError(t, raw.Receive(t, s.Ended), "the reader is dropped and the handler goes on")
	}
	p.Do(http.MethodDelete, nil)
}

func TestStreamsOutliveTheServersTimeouts(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		s := raw.NewServer()
		h := mcphttp.NewHandler(s.Server, mcphttp.WithKeepAlive(600*time.Millisecond), mcphttp.WithWriteTimeout(500*time.Millisecond))
		web := httptest.NewUnstartedServer(h)
		web.EnableHTTP2 = http2
		web.Config.ReadTimeout, web.Config.WriteTimeout = time.Second, time.Second
		web.StartTLS()
		p := raw.New(t, web.URL)
		p.Client = web.Client()
		stream := p.Open("2025-06-18").Get("")
		for range 2 {
			require.Equal(t, "keep-alive", stream.Event().Comment)
		}
		s.RemoveTool("echo")
		assert.Contains(t, stream.Message().String(), "list_changed")
		require.NoError(t, h.Shutdown(t.Context()))
		web.Close()
	}
}
