package stdio_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

// gatedServer has the tool "wait", which reports its start and then waits for the
// gate or for cancellation, and the tool "echo".
type gatedServer struct {
	*mcpserver.Server
	started   chan struct{}
	gate      chan struct{}
	cancelled chan error
}

func newGatedServer(opts ...mcpserver.Option) gatedServer {
	opts = append(opts, mcpserver.WithLogger(slog.New(slog.DiscardHandler)))
	s := gatedServer{mcpserver.New(mcp.Implementation{Name: "gated", Version: "1"}, opts...), make(chan struct{}, 10), make(chan struct{}), make(chan error, 10)}
	add := func(name string, h func(context.Context, *mcpserver.Call, wire.Raw) (*mcp.CallToolResult, error)) {
		mcpserver.AddTool(s.Server, tool.Unchecked(mcp.Tool{Name: name, InputSchema: wire.MustRaw(`{"type":"object"}`)}), h)
	}
	add("echo", func(_ context.Context, _ *mcpserver.Call, in wire.Raw) (*mcp.CallToolResult, error) {
		return mcpserver.Text(linepeer.Text(in, "text")), nil
	})
	add("wait", func(ctx context.Context, call *mcpserver.Call, _ wire.Raw) (*mcp.CallToolResult, error) {
		s.started <- struct{}{}
		select {
		case <-s.gate:
			return mcpserver.Text("released"), nil
		case <-ctx.Done():
			_ = call.Progress(context.WithoutCancel(ctx), &mcp.ProgressNotificationParams{Progress: 1})
			s.cancelled <- context.Cause(ctx)
			return nil, ctx.Err()
		}
	})
	return s
}

const callWait = `{"name":"wait"}`

func TestServeAnswersBadInputAndCarriesOn(t *testing.T) {
	p := linepeer.Open(t, newGatedServer().Server, mcp.Revision20251125)
	for _, test := range []struct {
		line, id string
		code     int
		cause    string
	}{
		{"\x00\xff", "", -32700, "not JSON"},
		{`{"jsonrpc":"2.0","id":10,"method":"ping","params":{"a":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + `}}`, "10", -32600, "1000"},
		{`{"jsonrpc":"2.0","id":11,"method":"tools/call"}`, "11", -32602, "/name"},
		{`{"jsonrpc":"2.0","id":12,"method":"tools/call","params":{"name":"echo","name":"wait"}}`, "12", -32602, "name"},
	} {
		p.Send(test.line)
		response := p.Next()
		assert.Equal(t, test.id, response.Get("id").String(), "%.80s", test.line)
		linepeer.Failed(t, response, test.code, test.cause)
		p.Quiet()
	}
	for _, stray := range []string{`{"jsonrpc":"2.0","id":1,"result":{}}`, `{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"m"}}`, `{"id":1,"result":5}`, "", " \r"} {
		p.Send(stray)
		p.Quiet()
	}
}

func TestServeRefusesAHundredMegabytes(t *testing.T) {
	if testing.Short() {
		t.Skip("100 MB is too long for -short")
	}
	p := linepeer.Open(t, newGatedServer().Server, mcp.Revision20251125)
	_, err := io.WriteString(p.In, `{"jsonrpc":"2.0","method":"ping","params":{"a":"`)
	require.NoError(t, err)
	megabyte := bytes.Repeat([]byte("x"), 1<<20)
	for range 100 {
		_, err = p.In.Write(megabyte)
		require.NoError(t, err)
	}
	p.Send(`"},"id":"last"}`)
	response := p.Next()
	linepeer.Failed(t, response, -32600, "33554432")
	assert.Equal(t, "last", linepeer.Text(response, "id"))

	long := strings.Repeat("x", 5_000_000)
	assert.Len(t, linepeer.Text(p.Result("tools/call", `{"name":"echo","arguments":{"text":"`+long+`"}}`), "content/0/text"), len(long))
}

func TestServeLimitsAreOptions(t *testing.T) {
	s := newGatedServer(mcpserver.WithMaxDepth(2000))
	p := linepeer.Open(t, s.Server, mcp.Revision20251125, stdio.WithMaxMessageBytes(4000), stdio.WithMaxInFlight(2))
	p.Result("tools/call", `{"name":"echo","arguments":{"a":`+strings.Repeat("[", 1500)+strings.Repeat("]", 1500)+`}}`)
	linepeer.Failed(t, p.Call("ping", `{"a":"`+strings.Repeat("x", 4000)+`"}`), -32600, "4000 bytes")

	first := p.Request("tools/call", callWait)
	p.Send(`{"jsonrpc":"2.0","id":` + first + `.0,"method":"ping"}`)
	linepeer.Failed(t, p.Next(), -32600, "still in flight")
	p.Request("tools/call", callWait)
	linepeer.Failed(t, p.Call("ping", "{}"), -32603, "limit of 2 requests")
	p.Cancel(first)
	require.ErrorContains(t, linepeer.Wait(t, s.cancelled), "cancelled", "a cancellation gets past the limit")
	close(s.gate)
	assert.Equal(t, "released", linepeer.Text(p.Next(), "result/content/0/text"))

	assert.ErrorContains(t, stdio.ServeStreams(t.Context(), s.Server, nil, nil, stdio.WithMaxInFlight(0)), "positive")
}

func TestServeAcceptsHarmlessVariation(t *testing.T) {
	input := "\xef\xbb\xbf" + `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}` + "\r\n\r\n" +
		`{"jsonrpc":"2.0","id":"17","method":"ping"}` + "\n" +
		`{"jsonrpc":"2.0","id":17,"method":"tools/list","params":null}` + "\n" +
		`  {"jsonrpc":"2.0","id":18446744073709551616,"method":"tools/list","params":{"cursor":null}}` + "\n" +
		`{"method":"ping","id":1.50,"jsonrpc":"2.0"}`
	var out bytes.Buffer
	require.NoError(t, stdio.ServeStreams(t.Context(), newGatedServer().Server, iotest.OneByteReader(strings.NewReader(input)), &out))
	assert.NotContains(t, out.String(), "\r")
	var ids []string
	for line := range strings.Lines(out.String()) {
		response := wire.MustRaw(line)
		assert.False(t, response.Get("result").IsZero(), line)
		ids = append(ids, response.Get("id").String())
	}
	assert.ElementsMatch(t, []string{"0", `"17"`, "17", "18446744073709551616", "1.50"}, ids)
}

func TestServeCancellationRacesTheResponse(t *testing.T) {
	s := newGatedServer()
	const input = `{"jsonrpc":"2.0","id":"i","method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}
{"jsonrpc":"2.0","id":0,"method":"tools/call","params":{"name":"echo"}}
`
	for i := range 300 {
		var out bytes.Buffer
		rest := strings.Repeat(" ", i*20) + `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":0}}
{"jsonrpc":"2.0","id":1,"method":"ping"}`
		in := io.MultiReader(strings.NewReader(input), iotest.OneByteReader(strings.NewReader(rest)))
		require.NoError(t, stdio.ServeStreams(t.Context(), s.Server, in, &out))
		require.LessOrEqual(t, strings.Count(out.String(), `"id":0`), 1)
		require.Equal(t, 1, strings.Count(out.String(), `"id":1`))
	}
}

func TestServeNotificationsAreOrderedAndMayCallBack(t *testing.T) {
	s := newGatedServer()
	heard := make(chan string, 3)
	mcpserver.HandleNotification(s.Server, mcp.NotificationRootsListChanged, func(ctx context.Context, call *mcpserver.Call, _ *mcp.RootsListChangedNotificationParams) error {
		_, err := mcpserver.Request(ctx, call, mcp.MethodListRoots, nil)
		heard <- linepeer.Text(call.Meta(), "n")
		return err
	})
	p := linepeer.Open(t, s.Server, mcp.Revision20250618)
	for n := range 3 {
		p.Send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed","params":{"_meta":{"n":%d}}}`, n))
	}
	for n := range 3 {
		request := p.Next()
		p.Quiet()
		p.Send(`{"jsonrpc":"2.0","id":` + request.Get("id").String() + `,"result":{"roots":[]}}`)
		assert.Equal(t, fmt.Sprint(n), linepeer.Wait(t, heard))
	}
}

func TestServeShutsDownGracefully(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newGatedServer()
		ctx, stop := context.WithCancel(t.Context())
		p := linepeer.Dial(ctx, t, s.Server)
		p.Start(mcp.Revision20260728)
		listen := p.Request("subscriptions/listen", `{"notifications":{}}`)
		p.Next()
		p.Request("tools/call", callWait)
		linepeer.Wait(t, s.started)

		stop()
		assert.Equal(t, listen, linepeer.Text(p.Next(), "id"))
		assert.Equal(t, listen, linepeer.Text(p.Next(), "params/requestId"))
		linepeer.Failed(t, p.Call("tools/list", "{}"), -32603, "shutting down")
		close(s.gate)
		assert.Equal(t, "released", linepeer.Text(p.Next(), "result/content/0/text"))
		assert.NoError(t, linepeer.Wait(t, p.Served))
	})
}

func TestServeEndsSoonAfterItsInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newGatedServer()
		stuck := make(chan struct{})
		defer close(stuck)
		s.HandleUnknown(func(context.Context, *mcpserver.Call, wire.Raw) (wire.Raw, error) {
			<-stuck
			return wire.Raw{}, nil
		})
		p := linepeer.Open(t, s.Server, mcp.Revision20251125, stdio.WithShutdownGrace(3*time.Second))
		p.Request("x/ignores-cancellation", "{}")
		id := p.Request("tools/call", callWait)
		start := time.Now()
		require.NoError(t, p.In.Close())
		require.ErrorContains(t, linepeer.Wait(t, s.cancelled), "shutting down")
		assert.Equal(t, 3*time.Second, time.Since(start))
		assert.Equal(t, id, linepeer.Text(p.Next(), "id"))
		assert.NoError(t, linepeer.Wait(t, p.Served))
	})
}

func TestServeReportsBrokenStreams(t *testing.T) {
	s := newGatedServer()
	broken := errors.New("broken")
	require.ErrorIs(t, stdio.ServeStreams(t.Context(), s.Server, iotest.ErrReader(broken), io.Discard), broken)

	p := linepeer.Open(t, s.Server, mcp.Revision20251125)
	p.Request("tools/call", callWait)
	p.Out.CloseWithError(broken)
	p.Request("ping", "{}")
	require.ErrorIs(t, linepeer.Wait(t, p.Served), broken)
	assert.Error(t, linepeer.Wait(t, s.cancelled))
}

func TestServeAClientThatStopsReadingHoldsUpNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newGatedServer()
		s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, func(context.Context, *mcpserver.Call, string) (*mcp.ReadResourceResult, error) { return nil, nil })
		deaf, other := linepeer.Open(t, s.Server, mcp.Revision20251125), linepeer.Open(t, s.Server, mcp.Revision20251125)
		deaf.Result("resources/subscribe", `{"uri":"a:b"}`)
		waiting := deaf.Request("tools/call", callWait)
		for range 3 {
			deaf.Request("tools/call", `{"name":"echo","arguments":{"text":"`+strings.Repeat("x", 2<<20)+`"}}`)
		}
		synctest.Wait()
		for range 10_000 {
			s.ResourceUpdated("a:b")
		}
		other.Quiet()
		deaf.Cancel(waiting)
		require.Error(t, linepeer.Wait(t, s.cancelled))

		require.NoError(t, deaf.In.Close())
		assert.ErrorIs(t, linepeer.Wait(t, deaf.Served), context.DeadlineExceeded)
	})
}
