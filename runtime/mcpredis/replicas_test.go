package mcpredis_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

var (
	revisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}
	echo      = raw.Call(9, "echo", `{"text":"hi"}`)
)

func subscribe(uri string) string { return raw.Request(1, "resources/subscribe", `{"uri":"`+uri+`"}`) }

// legacyAt sends a legacy peer's messages to another replica than the one that has its stream.
func legacyAt(p raw.Peer, replica *raw.Replica) raw.Peer {
	_, query, _ := strings.Cut(p.URL, "?")
	return p.At(replica.SSE + "?" + query)
}

func TestAnyReplicaServesASession(t *testing.T) {
	r := startRedis(t, false)
	a, b := r.replica(), r.replica()
	for _, revision := range revisions {
		atA := raw.New(t, a.MCP, "User", "alice").Open(revision)
		atB := atA.At(b.MCP)
		assert.Equal(t, "hi", raw.Text(atB.Post(echo).Message()))
		atB.Post(echo, "User", "bob").Refused(404, -32600)

		call := atA.Post(raw.Call(1, "ask", "{}"))
		question := call.Message()
		raw.New(t, b.MCP, "User", "bob").Open(revision).Post(raw.Roots(question, "file:///stolen")).Accepted()
		atB.Post(raw.Roots(question, "file:///r")).Accepted()
		assert.Equal(t, "file:///r", raw.Text(call.Message()))

		call = atA.Post(raw.Call(2, "steps", `{"count":1}`))
		call.Logs(1, 1)
		atB.Post(raw.Cancel(2)).Accepted()
		assert.ErrorIs(t, raw.Receive(t, a.Ended), context.Canceled)
		assert.Empty(t, call.Rest())

		stream := atA.Get("")
		atA.Post(raw.Call(3, "steps", `{"count":1}`))
		assert.Equal(t, http.StatusNoContent, atB.Do(http.MethodDelete, nil).StatusCode)
		assert.ErrorContains(t, raw.Receive(t, a.Ended), "session has ended")
		stream.Rest()
		atA.Post(echo).Refused(404, -32600)
	}
}

func TestLegacyMessagesReachTheStreamOnAnotherReplica(t *testing.T) {
	r := startRedis(t, false)
	a, b, c := r.replica(), r.replica(), r.replica()
	atA, stream := raw.New(t, a.SSE).Connect()
	atB, atC := legacyAt(atA, b), legacyAt(atA, c)
	atB.Post(raw.Initialize("2024-11-05")).Accepted()
	assert.NotEmpty(t, raw.At(stream.Message(), "result"))

	atC.Post(raw.Call(1, "steps", `{"count":50}`)).Accepted()
	stream.Logs(1, 50)
	c.Proceed <- struct{}{}
	stream.Logs(51, 100)
	assert.Equal(t, "done", raw.Text(stream.Message()))

	atB.Post(raw.Call(2, "ask", "{}")).Accepted()
	atC.Post(raw.Roots(stream.Message(), "file:///r")).Accepted()
	assert.Equal(t, "file:///r", raw.Text(stream.Message()))

	atB.Post(raw.Call(3, "steps", "{}")).Accepted()
	atC.Post(raw.Cancel(3)).Accepted()
	assert.ErrorIs(t, raw.Receive(t, b.Ended), context.Canceled)

	atB.Post(subscribe("test:a")).Accepted()
	assert.Equal(t, "1", raw.At(stream.Message(), "id"))
	c.ResourceUpdated("test:a")
	assert.Equal(t, `"test:a"`, raw.At(stream.Message(), "params", "uri"))
	assert.Empty(t, stream.LastID)

	atB.Post(raw.Call(4, "steps", "{}")).Accepted()
	require.NoError(t, stream.Body.Close())
	assert.ErrorContains(t, raw.Receive(t, b.Ended), "session has ended")
	atC.Post(echo).Refused(404, -32600)
}

func TestChangesReachSubscribersEverywhereOnce(t *testing.T) {
	r := startRedis(t, false)
	a, b := r.replica(), r.replica()
	var streams []*raw.Response
	for _, at := range []*raw.Replica{a, b} {
		p := raw.New(t, a.MCP).Open("2025-06-18")
		streams = append(streams, p.At(at.MCP).Get(""))
		p.At(b.MCP).Post(subscribe("test:a")).Message()
		listen := p.At(at.MCP).Stateless("subscriptions/listen", "", `"notifications":{"toolsListChanged":true,"resourceSubscriptions":["test:a"]}`)
		require.Contains(t, listen.Event().Data, "acknowledged")
		streams = append(streams, listen)
	}
	a.ResourceUpdated("test:other")
	a.ResourceUpdated("test:a")
	for _, stream := range streams {
		assert.Equal(t, `"test:a"`, raw.At(stream.Message(), "params", "uri"))
	}
	b.RemoveTool("echo")
	for _, stream := range streams {
		assert.Equal(t, `"notifications/tools/list_changed"`, raw.At(stream.Message(), "method"))
	}
}

func TestStreamsResumeOnAnotherReplica(t *testing.T) {
	r := startRedis(t, false)
	a, b, c := r.replica(), r.replica(), r.replica()
	for _, revision := range revisions {
		p := raw.New(t, a.MCP).Open(revision)
		call := p.Post(raw.Call(1, "steps", `{"count":300}`))
		call.Logs(1, 7)
		require.NoError(t, call.Body.Close())
		second := p.At(b.MCP).Get(call.LastID)
		second.Logs(8, 300)
		a.Proceed <- struct{}{}
		second.Logs(301, 400)
		require.NoError(t, second.Body.Close())
		third := p.At(c.MCP).Get(second.LastID)
		third.Logs(401, 600)
		assert.Equal(t, "done", raw.Text(third.Message()))
		assert.Empty(t, third.Rest())
	}

	p := raw.New(t, a.MCP).Open("2025-11-25")
	for i := range 4 {
		p.Post(subscribe(fmt.Sprint("test:", i))).Message()
	}
	stream := p.Get("")
	c.ResourceUpdated("test:0")
	require.Equal(t, `"test:0"`, raw.At(stream.Message(), "params", "uri"))
	c.ResourceUpdated("test:2")
	c.ResourceUpdated("test:1")
	resumed := p.At(b.MCP).Get(stream.LastID)
	stream.Rest() // the newer stream ends it
	c.ResourceUpdated("test:3")
	for _, uri := range []string{"test:2", "test:1", "test:3"} {
		assert.Equal(t, raw.Quote(uri), raw.At(resumed.Message(), "params", "uri"))
	}
}

func TestOutageIs503AndEndsByItself(t *testing.T) {
	r := startRedis(t, true)
	a, b := r.replica(), r.replica()
	p := raw.New(t, a.MCP).Open("2025-06-18")
	stream := p.Get("")
	call := p.Post(raw.Call(1, "steps", `{"count":1}`))
	call.Logs(1, 1)
	asking := p.Post(raw.Call(2, "ask", "{}"))
	question := asking.Message()

	r.Kill()
	for range 50 { // enough to trip the client's circuit breaker
		p.Post(echo).Refused(503, -32603)
	}
	p.Get("").Refused(503, -32603)
	p.Do(http.MethodDelete, nil).Refused(503, -32603)
	p.At(a.SSE).Get("").Refused(503, -32603)
	raw.New(t, a.MCP).Post(raw.Initialize("2025-11-25")).Refused(503, -32603)
	assert.Equal(t, "hi", raw.Text(p.Stateless("tools/call", "echo", `"name":"echo","arguments":{"text":"hi"}`).Message()))
	a.Proceed <- struct{}{}
	call.Logs(2, 2)
	assert.Equal(t, "done", raw.Text(call.Message()), "a call under way needs no store")
	b.RemoveTool("whoami")

	r.Restart()
	for _, at := range []string{a.MCP, b.MCP} {
		eventually(t, "service returns", func() bool {
			status := p.At(at).Post(echo).StatusCode
			require.Contains(t, []int{200, 503}, status)
			return status == 200
		})
	}
	assert.Contains(t, stream.Message().String(), "tools/list_changed", "a change outlasts the outage")
	p.At(b.MCP).Post(raw.Roots(question, "file:///r")).Accepted()
	assert.Equal(t, "file:///r", raw.Text(asking.Message()))
}

func TestRedisThatHangsIs503(t *testing.T) {
	r := startRedis(t, false)
	p := raw.New(t, r.replica().MCP).Open("2025-11-25")
	impatient := raw.Start(t, raw.NewServer(), mcphttp.WithStore(r.store(mcpredis.WithTimeout(100*time.Millisecond))))
	require.NoError(t, r.ClientPause(t.Context(), time.Hour).Err())
	p.At(impatient.MCP).Post(echo).Refused(503, -32603)
}

func TestLossOfDataEndsWhatWouldWaitForEver(t *testing.T) {
	r := startRedis(t, false)
	a := r.replica()
	p := raw.New(t, a.MCP).Open("2025-06-18")
	legacy, stream := p.At(a.SSE).OpenLegacy()
	a.RemoveTool("whoami")
	stream.Message() // so the replica has a place in the feed
	asking := p.Post(raw.Call(1, "ask", "{}"))
	asking.Message()

	require.NoError(t, r.FlushAll(t.Context()).Err())
	_, fresh := p.At(a.SSE).OpenLegacy()
	assert.Contains(t, asking.Message().String(), "may have been lost")
	stream.Rest()
	legacy.Post(echo).Refused(404, -32600)
	p.Post(echo).Refused(404, -32600)
	a.RemoveTool("echo")
	assert.Contains(t, fresh.Message().String(), "list_changed")
}

func TestEveryKeyExpiresAndHasAVersion(t *testing.T) {
	r := startRedis(t, false)
	ctx := t.Context()
	a := raw.Start(t, raw.NewServer(), mcphttp.WithStore(r.store(mcpredis.WithPrefix("app:"))))
	p := raw.New(t, a.MCP).Open("2025-11-25")
	p.Post(subscribe("test:a")).Message()
	a.Proceed <- struct{}{}
	p.Post(raw.Call(1, "steps", `{"count":1}`)).Rest()
	keys := r.Keys(ctx, "*").Val()
	assert.Len(t, keys, 4, "a session, a stream, the feed and its last id")
	for _, key := range keys {
		assert.True(t, strings.HasPrefix(key, "app:"), key)
		assert.Positive(t, r.PTTL(ctx, key).Val(), key)
	}

	key := "app:session:" + p.Session
	require.NoError(t, r.Expire(ctx, key, time.Minute).Err())
	p.Post(echo).Message()
	assert.Greater(t, r.TTL(ctx, key).Val(), 29*time.Minute, "use renews a session")

	record, ok := strings.CutPrefix(r.Get(ctx, key).Val(), "1 ")
	require.True(t, ok)
	for _, unreadable := range []string{"2 " + record, "1 {"} {
		require.NoError(t, r.Set(ctx, key, unreadable, time.Minute).Err())
		p.Post(echo).Refused(503, -32603)
	}
	require.NoError(t, r.PExpireAt(ctx, key, time.Unix(1, 0)).Err())
	p.Post(echo).Refused(404, -32600)
}

func TestConcurrentUpdatesAreAllKept(t *testing.T) {
	r := startRedis(t, false)
	ctx := t.Context()
	other := mcpredis.New(redis.UniversalOptions{Addrs: []string{r.Options().Addr}}, mcpredis.WithTimeout(raw.Patience))
	defer other.Close()
	stores := []*mcpredis.Store{r.store(mcpredis.WithTimeout(raw.Patience)), other}
	require.NoError(t, other.Ping(ctx))
	require.ErrorIs(t, other.Update(ctx, "s", func(*mcphttp.SessionRecord) {}), mcphttp.ErrNoSession)
	require.NoError(t, other.Create(ctx, "s", mcphttp.SessionRecord{}, time.Minute))
	var updates sync.WaitGroup
	for i := range 200 {
		updates.Go(func() {
			assert.NoError(t, stores[i%2].Update(ctx, "s", func(s *mcphttp.SessionRecord) { s.Owner += "x" }))
		})
	}
	updates.Wait()
	record, err := other.Load(ctx, "s", time.Minute)
	require.NoError(t, err)
	assert.Len(t, record.Owner, 200)
}

func TestAppendIgnoresARepeat(t *testing.T) {
	store, ctx := startRedis(t, false).store(), t.Context()
	one, two := mcphttp.Event{Seq: 1, Data: "one"}, mcphttp.Event{Seq: 2, Data: "two"}
	require.NoError(t, store.Append(ctx, "s", time.Minute, one))
	require.NoError(t, store.Append(ctx, "s", time.Minute, one, two))
	require.NoError(t, store.Append(ctx, "s", time.Minute))
	events, err := store.Events(ctx, "s", 1)
	require.NoError(t, err)
	assert.Equal(t, []mcphttp.Event{one, two}, events)
}

func TestBadURLDoesNotShowThePassword(t *testing.T) {
	for _, url := range []string{"redis://user:hunter2@host:port", "http://user:hunter2@host", ""} {
		_, err := mcpredis.Open(url)
		require.ErrorContains(t, err, "Redis URL")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestStreamThatRedisMissedEndsInAnError(t *testing.T) {
	r := startRedis(t, true)
	a, b := r.replica(), r.replica()
	p := raw.New(t, a.MCP).Open("2025-03-26")
	call := p.Post("[" + raw.Call(1, "steps", `{"count":1}`) + "," + echo + "]")
	call.Logs(1, 1)
	stored := call.LastID
	r.Kill()
	a.Proceed <- struct{}{}
	call.Rest()
	r.Restart()

	var resumed *raw.Response
	eventually(t, "service returns", func() bool {
		resumed = p.At(b.MCP).Get(stored)
		return resumed.StatusCode == http.StatusOK
	})
	var ids []string
	for response := range resumed.Message().Items() {
		ids = append(ids, raw.At(response, "id"))
		assert.Contains(t, raw.At(response, "error", "message"), "may have run")
	}
	assert.Equal(t, []string{"1", "9"}, ids)
}

func TestTooManyChangesInAnOutageBecomeOneOfEach(t *testing.T) {
	r := startRedis(t, true)
	a, b := r.replica(), r.replica()
	p := raw.New(t, b.MCP).Open("2025-06-18")
	p.Post(subscribe("test:a")).Message()
	stream := p.Get("")
	r.Kill()
	for i := range 4100 {
		if i == 5 {
			a.ResourceUpdated("test:a")
		}
		a.ResourceUpdated("test:other")
	}
	r.Restart()
	assert.Contains(t, stream.Message().String(), "tools/list_changed")
	assert.Contains(t, stream.Message().String(), "resources/list_changed")
	assert.Equal(t, `"test:a"`, raw.At(stream.Message(), "params", "uri"))
}

func TestStrayAnswersStayOutOfTheFeed(t *testing.T) {
	r := startRedis(t, false)
	p := raw.New(t, r.replica().MCP).Open("2025-11-25")
	large := strings.Repeat("x", 1<<20)
	p.Post(`{"jsonrpc":"2.0","id":"neverAsked","result":{"a":"` + large + `"}}`).Accepted()
	p.Post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"` + large + `"}}`).Accepted()
	assert.Less(t, r.MemoryUsage(t.Context(), "mcp:{feed}", 0).Val(), int64(len(large)))
}

func TestAStreamThatIsResumedElsewhereEnds(t *testing.T) {
	r := startRedis(t, false)
	a, b := r.replica(), r.replica()
	p := raw.New(t, a.MCP).Open("2025-11-25")
	call := p.Post(raw.Call(1, "steps", `{"count":1,"close":true}`))
	call.Logs(1, 1)
	before := r.XLen(t.Context(), "mcp:{feed}").Val()
	first := p.Get(call.LastID)
	require.Eventually(t, func() bool { return r.XLen(t.Context(), "mcp:{feed}").Val() > before }, time.Minute, time.Millisecond)
	second := p.At(b.MCP).Get(call.LastID)
	assert.Empty(t, first.Rest())
	a.Proceed <- struct{}{}
	assert.Contains(t, second.Rest(), `"done"`)
}

func TestACallWhoseSessionIsLostIsStillAnswered(t *testing.T) {
	r := startRedis(t, false)
	a := raw.Start(t, raw.NewServer(), mcphttp.WithStore(r.store()), mcphttp.WithKeepAlive(20*time.Millisecond))
	call := raw.New(t, a.MCP).Open("2025-06-18").Post(raw.Call(1, "steps", `{"count":1}`))
	call.Logs(1, 1)
	require.NoError(t, r.FlushAll(t.Context()).Err())
	assert.Contains(t, call.Rest(), "the store has lost the session")
}
