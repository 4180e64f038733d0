package mcpredis_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

// payments counts what the tool "pay" has done on all replicas.
type payments struct {
	started, paid atomic.Int32
	ended         chan error
}

// replica serves "pay", which asks for roots and then logs. If the root is
// file:///wait, it then waits to be cancelled. Its server has no state key.
func (c *payments) replica(t *testing.T, store mcphttp.Store, opts ...mcphttp.HandlerOption) *raw.Replica {
	s := raw.NewServer()
	mcpserver.AddTool(s.Server, tool.For[struct{}, *mcp.CallToolResult]("pay", "Pays."),
		func(ctx context.Context, call *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
			c.started.Add(1)
			answer, err := call.ListRoots(ctx, "roots")
			if err != nil {
				return nil, err
			}
			c.paid.Add(1)
			_ = call.Log(ctx, mcp.LoggingLevelInfo, 1)
			_ = call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1})
			if answer.Roots[0].URI == "file:///wait" {
				<-ctx.Done()
				c.ended <- ctx.Err()
			}
			return mcpserver.Text(mcpserver.PrincipalFrom(ctx).Subject), nil
		})
	return raw.Start(t, s, append(opts, mcphttp.WithStore(store))...)
}

func pay(p raw.Peer, members string, header ...string) *raw.Response {
	p.Meta = `"progressToken":7,"io.modelcontextprotocol/logLevel":"info"`
	return p.Stateless("tools/call", "pay", members, header...)
}

func TestARoundGoesToTheReplicaWhereItsHandlerWaits(t *testing.T) {
	r, c := startRedis(t, false), payments{ended: make(chan error, 1)}
	atA := raw.New(t, c.replica(t, r.store()).MCP, "User", "ann")
	atB := atA.At(c.replica(t, r.store()).MCP)
	round := raw.NextRound("pay", pay(atA, `"name":"pay"`).Message(), "file:///r")
	pay(atB, round, "User", "bob").Refused(200, -32602)

	second := pay(atB, round)
	second.Logs(1, 1)
	assert.Equal(t, "7", raw.At(second.Message(), "params", "progressToken"))
	assert.Equal(t, "ann", raw.Text(second.Message()))
	assert.Empty(t, second.LastID+second.Rest())
	assert.EqualValues(t, 1, c.started.Load())

	waiting := pay(atB, raw.NextRound("pay", pay(atA, `"name":"pay"`).Message(), "file:///wait"))
	waiting.Logs(1, 1)
	require.NoError(t, waiting.Body.Close())
	assert.ErrorIs(t, raw.Receive(t, c.ended), context.Canceled, "hanging up cancels it")
}

func TestARoundThatIsDeliveredTwiceActsOnce(t *testing.T) {
	r, c := startRedis(t, false), new(payments)
	var peers []raw.Peer
	for range 3 {
		peers = append(peers, raw.New(t, c.replica(t, r.store()).MCP, "User", "ann"))
	}
	round := raw.NextRound("pay", pay(peers[0], `"name":"pay"`).Message(), "file:///r")
	var deliveries sync.WaitGroup
	for i := range 9 {
		deliveries.Go(func() { pay(peers[i%3], round).Rest() })
	}
	deliveries.Wait()
	assert.Equal(t, []int32{1, 1}, []int32{c.started.Load(), c.paid.Load()})
}

func TestARoundWhoseReplicaIsGoneFailsAndNeverActs(t *testing.T) {
	r, c, timeout := startRedis(t, false), new(payments), mcphttp.WithReplicaTimeout(600*time.Millisecond)
	l := r.link(false, 0)
	a, b := c.replica(t, l.store(t), timeout), c.replica(t, r.store(), timeout)
	p := raw.New(t, a.MCP, "User", "ann")
	round := raw.NextRound("pay", pay(p, `"name":"pay"`).Message(), "file:///r")
	listen := p.Stateless("subscriptions/listen", "", `"notifications":{"toolsListChanged":true}`)
	listen.Message()
	l.setDown(true)
	assert.Contains(t, pay(p.At(b.MCP), round).Refused(200, -32603).String(), "has stopped or is cut off")

	l.setDown(false)
	b.ToolsChanged()
	listen.Message() // so the replica has read the notice of the round
	require.NoError(t, a.Shutdown(t.Context()))
	require.NoError(t, a.Handler.Shutdown(t.Context()))
	assert.Equal(t, []int32{1, 0}, []int32{c.started.Load(), c.paid.Load()})
}

func TestARoundOutlastsAShortCutOfTheReplicaThatPassesItOn(t *testing.T) {
	r, timeout := startRedis(t, false), mcphttp.WithReplicaTimeout(6*time.Second)
	l := r.link(false, 0)
	a, b := r.replica(timeout), raw.Start(t, raw.NewServer(), mcphttp.WithStore(l.store(t)), timeout)
	cut := make(chan struct{})
	mcpserver.AddTool(a.Server.Server, tool.For[struct{}, *mcp.CallToolResult]("pay", "Pays."),
		func(ctx context.Context, call *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
			_, err := call.ListRoots(ctx, "roots")
			_ = call.Log(ctx, mcp.LoggingLevelInfo, 1)
			<-cut
			return mcpserver.Text("paid"), err
		})
	p := raw.New(t, a.MCP)
	second := pay(p.At(b.MCP), raw.NextRound("pay", pay(p, `"name":"pay"`).Message(), "file:///r"))
	second.Logs(1, 1)
	l.setDown(true)
	close(cut)
	time.AfterFunc(1500*time.Millisecond, func() { l.setDown(false) }) // so that one probe fails
	assert.Equal(t, "paid", raw.Text(second.Message()))
}

func TestARepeatableRoundRunsOnceOnAnyReplicaThatHasItsKey(t *testing.T) {
	r := startRedis(t, false)
	with := func(keys ...[]byte) string {
		s := raw.NewServer(mcpserver.WithStateKeys(keys...))
		mcpserver.AddTool(s.Server, tool.For[struct{}, *mcp.CallToolResult]("pay", "Pays."),
			func(ctx context.Context, call *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
				call.DeclareRepeatable()
				_, err := call.ListRoots(ctx, "roots")
				return mcpserver.Text("paid"), err
			})
		return raw.Start(t, s, mcphttp.WithStore(r.store())).MCP
	}
	p := raw.New(t, with(oldKey), "User", "ann")
	round := raw.NextRound("pay", pay(p, `"name":"pay"`).Message(), "file:///r")
	rotating := p.At(with(newKey, oldKey))
	pay(p.At(with(newKey)), round).Refused(200, -32602)
	pay(rotating, round, "User", "bob").Refused(200, -32602)
	assert.Equal(t, "paid", raw.Text(pay(rotating, round).Message()))
	pay(p, round).Refused(200, -32602)
}

func TestALargeResultArrivesByEveryRoute(t *testing.T) {
	if testing.Short() {
		t.Skip("messages of 17 MiB are too slow for -short")
	}
	text := strings.Repeat("x", 17<<20)
	r := startRedis(t, false)
	a, b, alone := r.replica(), r.replica(), raw.Start(t, raw.NewServer())
	arrives := func(route string, response *raw.Response) {
		assert.Equal(t, len(text), len(raw.Text(response.Message())), route)
	}
	for _, s := range []*raw.Replica{a, alone} {
		mcpserver.AddTool(s.Server.Server, tool.For[struct{}, *mcp.CallToolResult]("large", "Is large."),
			func(_ context.Context, call *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
				call.CloseStream()
				return mcpserver.Text(text), nil
			})
	}
	for name, pair := range map[string][2]*raw.Replica{"memory": {alone, alone}, "Redis": {a, b}} {
		p := raw.New(t, pair[0].MCP).Open("2025-11-25")
		arrives("resumed from "+name, p.At(pair[1].MCP).Get(p.Post(raw.Call(1, "large", "{}")).Event().ID))
		legacy, stream := raw.New(t, pair[1].SSE).OpenLegacy()
		legacyAt(legacy, pair[0]).Post(raw.Call(1, "large", "{}")).Accepted()
		arrives("legacy with "+name, stream)
	}

	p, uri := raw.New(t, a.MCP), "file:///"+text[len("file:///"):]
	asked := p.Stateless("tools/call", "ask", `"name":"ask"`).Message()
	arrives("a round", p.At(b.MCP).Stateless("tools/call", "ask", raw.NextRound("ask", asked, uri)))
	p = p.Open("2025-11-25")
	call := p.Post(raw.Call(1, "ask", "{}"))
	p.At(b.MCP).Post(raw.Roots(call.Message(), uri)).Accepted()
	arrives("an answer", call)
}
