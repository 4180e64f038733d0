package mcpclient_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestFindsTheEra(t *testing.T) {
	for name, probed := range map[string]func(p *peer, probe frame){
		"silence":           func(*peer, frame) {},
		"unknown method":    func(_ *peer, f frame) { f.fail(-32601, "null") },
		"invalid params":    func(_ *peer, f frame) { f.fail(-32602, "null") },
		"a code of its own": func(_ *peer, f frame) { f.fail(-32000, "null") },
		"error with no id":  func(_ *peer, f frame) { f.send(`{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"no"}}`) },
		"empty result":      func(_ *peer, f frame) { f.result(`{}`) },
		"not JSON":          func(_ *peer, f frame) { f.send(`Traceback`) },
		"lists old ones":    func(_ *peer, f frame) { f.result(`{"supportedVersions":["2025-06-18"],"capabilities":{}}`) },
		"refuses, with old": func(_ *peer, f frame) { f.fail(-32022, `{"supported":["2025-06-18"]}`) },
		"exit":              func(_ *peer, f frame) { f.in.Lost(io.EOF) },
		"late exit":         func(p *peer, f frame) { f.fail(-32601, "null"); p.expect("initialize").in.Lost(io.EOF) },
		"hang":              func(p *peer, _ frame) { p.expect("initialize") },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, p *peer) {
				c := p.dial()
				probed(p, p.expect("server/discover"))
				p.greet(mcp.Revision20250618)
				require.Equal(t, mcp.Revision20250618, c.must(t).Revision())
				p.works(c.value)
			})
		})
	}
}

func TestReportsWhatTheServerSaid(t *testing.T) {
	runIn(t, mcp.Revisions(), func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev, mcpclient.OnElicit(accept), mcpclient.OnElicitURL(nil), mcpclient.OnListRoots(nil), mcpclient.OnCreateMessage(nil))
		s := c.Server()
		require.Equal(t, []any{rev, "peer", "hello", true}, []any{s.Revision, s.Info.Name, s.Instructions, s.Capabilities.Tools.GetListChanged()})
	})
}

func TestStatelessServerThatIsSlowToStart(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c := p.dial()
		probe, initialize := p.expect("server/discover"), p.expect("initialize")
		probe.result(discovered)
		initialize.fail(-32601, "null")
		p.greet(modern)
		require.Equal(t, modern, c.must(t).Revision())
		require.Empty(t, p.logged())
	})
}

func TestRefusedRevisionIsRetriedOnce(t *testing.T) {
	const same = `{"supported":["2026-07-28"]}`
	run(t, func(t *testing.T, p *peer) {
		c := p.dial()
		p.expect("server/discover").fail(-32022, same)
		p.greet(modern)

		list := start(func() (*mcp.ListToolsResult, error) { return c.must(t).ListTools(t.Context(), nil) })
		p.expect("tools/list").fail(-32022, same)
		p.expect("tools/list").fail(-32022, same)
		require.ErrorIs(t, list.failure(), &jsonrpc.Error{Code: -32022})

		call, request := p.call(t.Context(), c.value)
		request.fail(-32022, `{"supported":["2025-03-26"]}`)
		p.greet(mcp.Revision20250326)
		require.JSONEq(t, `{"name":"t"}`, p.expect("tools/call").result(done).at("params"))
		call.must(t)
	})
}

func TestCallThatHasBegunIsNotRepeatedInAnotherRevision(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c := p.dial(mcpclient.OnElicit(accept))
		p.greet(modern)
		call, request := p.call(t.Context(), c.must(t))
		_, request = p.question(modern, request, "elicitation/create", form)
		request.fail(-32022, `{"supported":["2025-03-26"]}`)
		require.ErrorIs(t, call.failure(), &jsonrpc.Error{Code: -32022})
		p.expectSilence()
	})
}

func TestNoRevisionInCommon(t *testing.T) {
	for name, c := range map[string]struct {
		pin    mcp.Revision
		answer func(p *peer)
	}{
		"refusal":       {"", func(p *peer) { p.expect("server/discover").fail(-32022, `{"supported":["2099-01-01"]}`) }},
		"empty refusal": {"", func(p *peer) { p.expect("server/discover").fail(-32022, `null`) }},
		"discovery": {"", func(p *peer) {
			p.expect("server/discover").result(`{"supportedVersions":["2099-01-01"],"capabilities":{}}`)
		}},
		"initialize": {"", func(p *peer) {
			p.expect("server/discover").fail(-32601, "1")
			p.expect("initialize").result(initialized("1.0"))
		}},
		"pinned old": {session, func(p *peer) { p.expect("initialize").result(initialized(mcp.Revision20250618)) }},
		"pinned new": {modern, func(p *peer) { p.expect("server/discover").fail(-32022, `{"supported":["2025-11-25"]}`) }},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, p *peer) {
				client := p.dial(mcpclient.WithRevision(c.pin))
				c.answer(p)
				require.ErrorIs(t, client.failure(), mcpclient.ErrNoRevision)
				p.expectSilence()
			})
		})
	}
}

func TestOptionThatIsOutOfRangeIsAnError(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		for name, option := range map[string]mcpclient.Option{
			"WithProbeTimeout": mcpclient.WithProbeTimeout(0), "WithMaxMessageBytes": mcpclient.WithMaxMessageBytes(0),
			"WithMaxDepth": mcpclient.WithMaxDepth(-1), "WithMaxInFlight": mcpclient.WithMaxInFlight(0),
			"WithMaxBacklogBytes": mcpclient.WithMaxBacklogBytes(0), "WithTimeout": mcpclient.WithTimeout(-1),
			"WithMaxTimeout": mcpclient.WithMaxTimeout(0), "WithMaxRounds": mcpclient.WithMaxRounds(0),
		} {
			require.ErrorContains(t, p.dial(option).failure(), name)
		}
		c, _ := p.connect(session)
		require.ErrorContains(t, c.Ping(t.Context(), mcpclient.WithMaxRounds(-1)), "WithMaxRounds")
		p.works(c)
	})
}

func TestDeclaredCapabilitiesAddUpAndArriveWhole(t *testing.T) {
	declare := func(text string) mcpclient.Option {
		var capabilities mcp.ClientCapabilities
		require.NoError(t, wire.MustRaw(text).Decode(&capabilities))
		return mcpclient.WithCapabilities(capabilities)
	}
	first := declare(`{"extensions":{"a/b":{"x":1}},"sampling":{"tools":{}},"novel":{}}`)
	second := declare(`{"extensions":{"a/b":{"y":2},"a/c":{}},"sampling":{"context":{}}}`)
	runIn(t, mcp.Revisions(), func(t *testing.T, p *peer, rev mcp.Revision) {
		p.dial(mcpclient.WithRevision(rev), first, second)
		f := <-p.frames
		require.JSONEq(t, `{"extensions":{"a/b":{"x":1,"y":2},"a/c":{}},"sampling":{"tools":{},"context":{}},"novel":{}}`,
			f.at("params", "capabilities")+f.at("params", "_meta", metaKey+"clientCapabilities"))
	})
}

func TestConnectEnds(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		require.ErrorContains(t, p.dial(mcpclient.WithRevision("latest")).failure(), `unknown revision "latest"`)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := mcpclient.Connect(ctx, p, info)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		p.expect("server/discover")
		p.expectSilence()

		require.ErrorIs(t, p.dial().failure(), mcpclient.ErrTimeout)
	})
}

func TestNotificationsAroundInitializeArriveInOrder(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		release, got := make(chan struct{}), make(chan string, 3)
		c := p.dial(mcpclient.WithRevision(session), mcpclient.OnLog(func(_ context.Context, m *mcp.LoggingMessageNotificationParams) {
			<-release
			got <- m.Data.String()
		}))
		f := p.expect("initialize").notify("message", `{"level":"info","data":1}`).ask("p", "ping", "{}")
		require.JSONEq(t, `{"jsonrpc":"2.0","id":"p","result":{}}`, p.expect("").at())
		f.result(initialized(session)).notify("message", `{"level":"info","data":2}`)
		p.expect("notifications/initialized").notify("message", `{"level":"info","data":3}`)

		p.works(c.must(t)) // while the handler is stuck
		close(release)
		require.Equal(t, []string{"1", "2", "3"}, []string{<-got, <-got, <-got})
	})
}

func TestInitializeComesFirstAndIsNeverCancelled(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c := p.dial(mcpclient.WithRevision(session), mcpclient.OnElicit(accept), mcpclient.OnListRoots(nil), mcpclient.OnCreateMessage(nil))
		require.JSONEq(t, `{"protocolVersion":"2025-11-25","clientInfo":{"name":"test","version":"1"},
			"capabilities":{"elicitation":{"form":{}},"roots":{"listChanged":true},"sampling":{}}}`, p.expect("initialize").at("params"))
		require.ErrorIs(t, c.failure(), mcpclient.ErrTimeout)
		p.expectSilence()
	})
}
