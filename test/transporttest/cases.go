package transporttest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

var cases = []struct {
	name      string
	appliesTo func(mcp.Revision) bool
	test      func(*testing.T, *rig)
}{
	{"bad input is answered", always, badInput},
	{"a message has a size limit", always, sizeLimit},
	{"requests have a limit", always, requestLimit},
	{"listens have a limit of their own", mcpserver.Stateless, listenLimit},
	{"an id is in use until its response", inSession, idInUse},
	{"nothing follows a cancellation", always, cancellation},
	{"nothing follows a response", always, afterTheResponse},
	{"a question gets its answer", always, question},
	{"a question that is given up is withdrawn", inSession, withdrawnQuestion},
	{"a stray response is skipped", inSession, strayResponse},
	{"every notification is handled", inSession, notifications},
	{"changes reach those who want them", always, changes},
	{"a batch is answered as one", hasBatches, batch},
	{"a batch is refused", func(r mcp.Revision) bool { return !hasBatches(r) }, noBatch},
	{"shutdown finishes what has begun", always, shutdown},
	{"shutdown ends a listen", mcpserver.Stateless, shutdownEndsListens},
	{"a program hears of sessions", inSession, sessionEvents},
}

func always(mcp.Revision) bool       { return true }
func inSession(r mcp.Revision) bool  { return !mcpserver.Stateless(r) }
func hasBatches(r mcp.Revision) bool { return r == mcp.Revision20250326 }

const rootsChanged = `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`

func request(id, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params)
}

func rootsAnswer(id string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":{"roots":[{"uri":"file:///r"}]}}`
}

func badInput(t *testing.T, r *rig) {
	for _, c := range []struct {
		line, id string
		code     int
		cause    string
	}{
		{`hello`, "", -32700, "not JSON"},
		{"\x00\xff", "", -32700, "not JSON"},
		{`{"jsonrpc":"2.0","id":7,"method":"pi`, "7", -32700, "not JSON"},
		{`{"jsonrpc":"2.0","id":7,"method":"ping"} x`, "7", -32700, "not JSON"},
		{`12`, "", -32600, ""},
		{`{}`, "", -32600, ""},
		{`[]`, "", -32600, "empty"},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, "", -32600, "id"},
		{`{"jsonrpc":"2.0","id":true,"method":"ping"}`, "", -32600, "id"},
		{`{"jsonrpc":"2.0","id":"d","method":"ping","method":"tools/list"}`, `"d"`, -32600, "method"},
		{`{"jsonrpc":"2.0","id":8,"method":5}`, "8", -32600, "method"},
		{`{"jsonrpc":"1.0","id":9,"method":"ping"}`, "9", -32600, "jsonrpc"},
		{request("10", "ping", `{"a":`+strings.Repeat("[", 2000)+strings.Repeat("]", 2000)+`}`), "10", -32600, "1000"},
	} {
		r.Send(c.line)
		response := r.Next()
		require.Equal(t, c.id, response.Get("id").String(), "%.80s", c.line)
		linepeer.Failed(t, response, c.code, c.cause)
	}
	linepeer.Failed(t, r.Call("x/unknown", "{}"), -32601, "x/unknown")
	r.Quiet()
}

func sizeLimit(t *testing.T, r *rig) {
	echo := func(size int) wire.Raw {
		return r.Call("tools/call", `{"name":"echo","arguments":{"text":"`+strings.Repeat("x", size)+`"}}`)
	}
	linepeer.Failed(t, echo(limits.MessageBytes), -32600, fmt.Sprint(limits.MessageBytes))
	require.Equal(t, limits.MessageBytes-1000, len(resultText(echo(limits.MessageBytes-1000))))
}

func requestLimit(t *testing.T, r *rig) {
	var id string
	for range limits.InFlight {
		id, _ = r.wait(t)
	}
	linepeer.Failed(t, r.Call("tools/list", "{}"), -32603, fmt.Sprintf("limit of %d requests", limits.InFlight))
	r.Cancel(id)
	require.ErrorIs(t, linepeer.Wait(t, r.cancelled), context.Canceled, "a cancellation gets past the limit")
	r.finish(t, limits.InFlight-1)
	for range 2 * limits.InFlight {
		r.Quiet()
	}
}

func listen(t *testing.T, r *rig, filter string) (id string) {
	id = r.Request("subscriptions/listen", `{"notifications":`+filter+`}`)
	require.Equal(t, "notifications/subscriptions/acknowledged", linepeer.Text(r.Next(), "method"))
	return id
}

func listenLimit(t *testing.T, r *rig) {
	for range limits.InFlight {
		listen(t, r, "{}")
	}
	linepeer.Failed(t, r.Call("subscriptions/listen", `{"notifications":{}}`), -32603, fmt.Sprintf("limit of %d listens", limits.InFlight))
	r.Result("tools/list", "{}")
	r.shutDown()
	_, _ = r.Rest()
}

func idInUse(t *testing.T, r *rig) {
	id, _ := r.wait(t)
	r.Send(request(id+".0", "ping", "{}"))
	linepeer.Failed(t, r.Next(), -32600, "still in flight")
	r.Send(request(`"`+id+`"`, "ping", "{}"))
	require.Equal(t, "{}", linepeer.Text(r.Next(), "result"), "a string is another id")
	r.finish(t, 1)
	r.Send(request(id, "ping", "{}"))
	require.Equal(t, "{}", linepeer.Text(r.Next(), "result"))
}

func cancellation(t *testing.T, r *rig) {
	_, other := r.wait(t)
	id, handler := r.wait(t)
	r.Cancel(`"` + id + `"`)
	r.Cancel("null")
	r.Quiet()
	require.NoError(t, handler.ctx.Err(), "a string is another id")
	r.Cancel(id)
	require.ErrorIs(t, linepeer.Wait(t, r.cancelled), context.Canceled)
	require.NoError(t, other.ctx.Err())
	r.finish(t, 1)
}

func afterTheResponse(t *testing.T, r *rig) {
	_, handler := r.wait(t)
	require.NoError(t, handler.call.Progress(handler.ctx, &mcp.ProgressNotificationParams{Progress: 1}))
	require.Equal(t, "1", linepeer.Text(r.Next(), "params/progress"))
	r.finish(t, 1)
	linepeer.Wait(t, handler.ctx.Done())
	_ = handler.call.Progress(t.Context(), &mcp.ProgressNotificationParams{Progress: 2})
}

func question(t *testing.T, r *rig) {
	log := r.Converse("tools/call", `{"name":"roots"}`, func(wire.Raw) string { return `{"roots":[{"uri":"file:///r"}]}` })
	require.Len(t, log.Questions, 1)
	require.Equal(t, "file:///r", resultText(log.Response))
}

func withdrawnQuestion(t *testing.T, r *rig) {
	call := r.Request("tools/call", `{"name":"roots"}`)
	asked := r.Next().Get("id").String()
	r.Cancel(call)
	withdrawal := r.Next()
	require.Equal(t, "notifications/cancelled", linepeer.Text(withdrawal, "method"))
	require.Equal(t, asked, linepeer.At(withdrawal, "params/requestId").String())
	r.Send(rootsAnswer(asked))
}

func strayResponse(t *testing.T, r *rig) {
	r.Request("tools/call", `{"name":"roots"}`)
	asked := r.Next().Get("id").String()
	r.Send(rootsAnswer("999"))
	r.Send(`{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"m"}}`)
	r.Quiet()
	r.Send(`{"jsonrpc":"2.0","id":` + asked + `,"error":{"code":-1,"message":"not now"}}`)
	require.Contains(t, r.Next().String(), "not now")
	r.Send(rootsAnswer(asked))
}

func notifications(t *testing.T, r *rig) {
	const count = 20
	heard := make(chan string, count)
	mcpserver.HandleNotification(r.server, mcp.NotificationRootsListChanged, func(_ context.Context, call *mcpserver.Call, _ *mcp.RootsListChangedNotificationParams) error {
		heard <- linepeer.Text(call.Meta(), "n")
		return fmt.Errorf("an error is no reason to answer %s", call.Method())
	})
	for range limits.InFlight {
		r.wait(t)
	}
	for n := range count {
		r.Send(linepeer.With(rootsChanged, fmt.Sprintf(`"params":{"_meta":{"n":%d}}`, n)))
	}
	for n := range count {
		require.Equal(t, fmt.Sprint(n), linepeer.Wait(t, heard))
	}
	r.finish(t, limits.InFlight)
}

func changes(t *testing.T, r *rig) {
	if mcpserver.Stateless(r.Revision) {
		listen(t, r, `{"toolsListChanged":true,"resourceSubscriptions":["a://x/y"]}`)
	} else {
		r.Result("resources/subscribe", `{"uri":"a://x/y"}`)
	}
	for _, uri := range []string{"a://x", "a://x/yz", "a://x/y", "a://x/y/z"} {
		r.server.ResourceUpdated(uri)
	}
	r.server.PromptsChanged()
	r.server.ToolsChanged()
	require.Equal(t, "a://x/y", linepeer.Text(r.Next(), "params/uri"))
	require.Equal(t, "a://x/y/z", linepeer.Text(r.Next(), "params/uri"))
	require.Equal(t, "notifications/tools/list_changed", linepeer.Text(r.Next(), "method"))
	if mcpserver.Stateless(r.Revision) {
		r.shutDown()
		_, _ = r.Rest()
	}
}

func batch(t *testing.T, r *rig) {
	ping := func(id string) string { return request(id, "ping", "{}") }
	wait := func(id string) string { return request(id, "tools/call", `{"name":"wait"}`) }
	cancel := func(id string) string {
		return `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
	}
	naming := func(revision mcp.Revision) string {
		return `{"_meta":{"io.modelcontextprotocol/protocolVersion":"` + string(revision) + `","io.modelcontextprotocol/clientCapabilities":{}}}`
	}
	require.Equal(t, []string{"91", `"b"`}, r.outcomes(ping("91"), rootsChanged, rootsAnswer("7"), ping(`"b"`)))
	require.Equal(t, []string{"92-32600", "-32600"}, r.outcomes(request("92", "initialize", "{}"), "5"))
	require.Equal(t, []string{"93-32600", "94"}, r.outcomes(request("93", "tools/list", naming(mcp.Revision20260728)), request("94", "tools/list", naming(r.Revision))))
	require.Equal(t, []string{"95", "95-32600"}, r.outcomes(ping("95"), ping("95")))
	require.Equal(t, []string{"1", "2", "3", "4", "5-32603"}, r.outcomes(ping("1"), ping("2"), ping("3"), ping("4"), ping("5")))
	require.Equal(t, []string{"97"}, r.outcomes(wait("96"), cancel("96"), ping("97")))
	r.Send("[" + rootsChanged + "]")
	r.Send("[" + wait("98") + "," + cancel("98") + "]")
	for range 2 {
		require.ErrorIs(t, linepeer.Wait(t, r.cancelled), mcpserver.ErrCancelled)
	}
}

func noBatch(t *testing.T, r *rig) {
	r.Send("[" + request("1", "ping", "{}") + "]")
	linepeer.Failed(t, r.Next(), -32600, "2025-03-26")
}

func shutdown(t *testing.T, r *rig) {
	_, handler := r.wait(t)
	asked := ""
	if inSession(r.Revision) {
		r.Request("tools/call", `{"name":"roots"}`)
		asked = r.Next().Get("id").String()
	}
	r.shutDown()
	response := r.Call("tools/list", "{}")
	for response.Get("error").IsZero() { // The transport notices a moment later.
		response = r.Call("tools/list", "{}")
	}
	linepeer.Failed(t, response, -32603, "shutting down")
	if hasBatches(r.Revision) {
		require.Equal(t, []string{"91-32603"}, r.outcomes(request("91", "ping", "{}"), rootsChanged))
	}
	if asked != "" {
		r.Send(rootsAnswer(asked))
		require.Equal(t, "file:///r", resultText(r.Next()))
	}
	require.NoError(t, handler.ctx.Err())
	r.finish(t, 1)
}

func shutdownEndsListens(t *testing.T, r *rig) {
	id := listen(t, r, "{}")
	r.shutDown()
	response := r.Next()
	require.Equal(t, id, linepeer.Text(response, "id"))
	require.False(t, response.Get("result").IsZero(), "%s", response)
	_, _ = r.Rest() // On a shared stream, a cancellation follows.
}

func sessionEvents(t *testing.T, r *rig) {
	opened := linepeer.Wait(t, r.sessions)
	require.False(t, opened.Ended)
	require.Equal(t, r.Revision, opened.Session.Revision)
	_, handler := r.wait(t)
	require.NotEmpty(t, opened.ID)
	require.Equal(t, opened.ID, handler.call.SessionID())
	r.finish(t, 1)
	r.Result("logging/setLevel", `{"level":"debug"}`)

	require.NoError(t, r.In.Close())
	require.Equal(t, mcpserver.SessionEvent{ID: opened.ID, Ended: true}, linepeer.Wait(t, r.sessions))
	require.NoError(t, linepeer.Wait(t, r.Served))
	require.Empty(t, r.sessions)
}
