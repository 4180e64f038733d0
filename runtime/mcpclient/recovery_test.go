package mcpclient_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestLostCallIsNotReplayed(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		call, request := p.call(t.Context(), c)
		request.in.Lost(io.ErrUnexpectedEOF)
		require.ErrorIs(t, call.failure(), mcpclient.ErrConnectionLost)
		require.ErrorIs(t, call.err, io.ErrUnexpectedEOF)
		require.Equal(t, 2, p.greet(rev).conn, "it reconnects unasked")
		require.Contains(t, p.logged(), `reconnecting" cause="connection lost: unexpected EOF"`)
		p.expectSilence()
		p.works(c)
	})
}

func TestStatelessReadsAreIssuedAgain(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(modern)
		read := start(func() (*mcp.ReadResourceResult, error) { return c.ReadResource(t.Context(), nil) })
		p.expect("resources/read").in.Lost(io.EOF)
		p.greet(modern)
		p.expect("resources/read").result(`{"contents":[]}`)
		read.must(t)
	})
}

func TestWhatMayHaveEffectsIsNotIssuedAgain(t *testing.T) {
	for _, request := range [][2]string{{"prompts/get", `{}`}, {"completion/complete", `{}`}, {"resources/read", `{"requestState":"s"}`}} {
		run(t, func(t *testing.T, p *peer) {
			c, _ := p.connect(modern)
			call := start(func() (wire.Raw, error) { return c.CallRaw(t.Context(), request[0], wire.MustRaw(request[1])) })
			p.expect(request[0]).in.Lost(io.EOF)
			require.ErrorIs(t, call.failure(), mcpclient.ErrConnectionLost)
			p.greet(modern)
			p.expectSilence()
		})
	}
}

func TestRetryOnLoss(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		call, request := p.call(t.Context(), c, mcpclient.WithRetryOnLoss())
		for range 3 {
			request.in.Lost(io.EOF)
			p.greet(rev)
			request = p.expect("tools/call")
		}
		request.in.Lost(io.EOF)
		require.ErrorIs(t, call.failure(), mcpclient.ErrConnectionLost)
	})
}

func TestSessionIsRestoredBeforeAnythingElse(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		reconnected := make(chan struct{})
		c, f := p.connect(session, mcpclient.OnReconnect(func() { close(reconnected) }))
		ctx := t.Context()
		setUp := startErr(func() error {
			return errors.Join(c.SetLevel(ctx, mcp.LoggingLevelError), c.Subscribe(ctx, "a:1"), c.Subscribe(ctx, "a:2"),
				c.Subscribe(ctx, "a:gone"), c.Unsubscribe(ctx, "a:gone"), c.Subscribe(ctx, "a:refused"), c.SetLevel(ctx, mcp.LoggingLevelDebug))
		})
		for _, method := range []string{"logging/setLevel", "resources/subscribe", "resources/subscribe", "resources/subscribe", "resources/unsubscribe"} {
			p.expect(method).result("{}")
		}
		p.expect("resources/subscribe").fail(7, "null")
		p.expect("logging/setLevel").fail(7, "null")
		require.Error(t, setUp.failure())

		f.in.Lost(io.EOF)
		first, second := startErr(func() error { return c.Ping(ctx) }), startErr(func() error { return c.Ping(ctx) })
		synctest.Wait()
		p.greet(session)
		require.Equal(t, `"error"`, p.expect("logging/setLevel").result("{}").at("params", "level"))
		require.Equal(t, `"a:1"`, p.expect("resources/subscribe").fail(7, "null").at("params", "uri"))
		require.Equal(t, `"a:2"`, p.expect("resources/subscribe").result("{}").at("params", "uri"))
		p.expect("ping").result("{}")
		p.expect("ping").result("{}")
		first.must(t)
		second.must(t)
		<-reconnected
		time.Sleep(time.Hour)
		p.expectSilence()
	})
}

func TestReconnectingBacksOff(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, f := p.connect(session)
		began, tries := time.Now(), 0
		for ; time.Since(began) < 5*time.Minute; tries++ { // a server that exits as soon as it is up
			f.in.Lost(io.EOF)
			f = p.greet(session)
			synctest.Wait()
		}
		require.InDelta(t, 20, tries, 3)

		p.refuseToOpen(mcpclient.ErrUnavailable)
		f.in.Lost(io.EOF)
		require.ErrorIs(t, c.Ping(t.Context()), mcpclient.ErrUnavailable)
		time.Sleep(time.Hour)
		p.refuseToOpen(nil)
		p.greet(session)
		p.works(c)
	})
}

func TestServerChangesEraAcrossARestart(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c := p.dial()
		f := p.greet(modern)
		subscribe := startErr(func() error { return c.must(t).Subscribe(t.Context(), "a:1") })
		p.expect("subscriptions/listen").acknowledge()
		subscribe.must(t)

		f.in.Lost(io.EOF)
		p.expect("server/discover").fail(-32601, "null")
		p.greet(session)
		f = p.expect("resources/subscribe").result("{}")
		time.Sleep(time.Minute)

		f.in.Lost(io.EOF)
		p.expect("initialize").fail(-32022, `{"supported":["2026-07-28"]}`)
		p.greet(modern)
		require.Equal(t, `["a:1"]`, p.expect("subscriptions/listen").at("params", "notifications", "resourceSubscriptions"))
	})
}

func TestListenForListChanges(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		got := make(chan string, 10)
		c := p.dial(mcpclient.OnAnyNotification(func(_ context.Context, method string, _ wire.Raw) { got <- method }),
			mcpclient.OnReconnect(func() { got <- "reconnected" }))
		p.greet(modern)
		listen := p.expect("subscriptions/listen")
		require.JSONEq(t, `{"toolsListChanged":true}`, listen.at("params", "notifications"), "only what the server offers")
		require.True(t, c.pending())
		listen.acknowledge()
		c.must(t)

		time.Sleep(24 * time.Hour)
		p.expectSilence()
		for _, end := range []func(frame){
			func(f frame) { f.result(`{` + f.subscription() + `}`) },
			func(f frame) { f.notify("cancelled", `{"requestId":`+f.at("id")+`}`) },
			func(f frame) { f.fail(-32603, "null") },
			func(f frame) { f.in.Lost(io.EOF); p.greet(modern); <-got },
		} {
			end(listen)
			listen = p.expect("subscriptions/listen").acknowledge()
			listen.notify("tools/list_changed", `{`+listen.subscription()+`}`)
			require.Equal(t, []string{"reconnected", "notifications/tools/list_changed"}, []string{<-got, <-got})
		}

		call, request := p.call(t.Context(), c.value)
		request.send(`{"jsonrpc":"2.0","error":{"code":-32600,"message":"not about the listen"}}`)
		require.ErrorContains(t, call.failure(), "not about the listen")
	})
}

func TestProgramLearnsOfEveryGap(t *testing.T) {
	const changed = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"`
	for name, row := range map[string]struct {
		rev   mcp.Revision
		cause func(*peer, *mcpclient.Client, frame)
	}{
		"a notification is too large": {session, func(_ *peer, _ *mcpclient.Client, f frame) { f.in.TooLarge([]byte(changed)) }},
		"a notification is malformed": {session, func(_ *peer, _ *mcpclient.Client, f frame) { f.send(changed + `,}`) }},
		"a notification's params are invalid": {session, func(_ *peer, _ *mcpclient.Client, f frame) {
			f.send(`{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":7}}`)
		}},
		"a call's stream is cut": {session, func(p *peer, c *mcpclient.Client, _ frame) {
			p.afterSending(func(context.Context, *mcpclient.Message) error { return mcpclient.ErrConnectionLost })
			p.call(p.t.Context(), c)
		}},
		"the first listen is acknowledged late": {modern, func(p *peer, _ *mcpclient.Client, _ frame) { p.expect("subscriptions/listen").acknowledge() }},
		"the listen is refused":                 {modern, func(p *peer, _ *mcpclient.Client, _ frame) { p.expect("subscriptions/listen").fail(-32601, "null") }},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, p *peer) {
				gaps := 0
				count := mcpclient.OnReconnect(func() { gaps++ })
				updates := mcpclient.OnNotification(mcp.NotificationResourceUpdated, func(context.Context, *mcp.ResourceUpdatedNotificationParams) {})
				c, f := p.connect(row.rev, count, count, updates, mcpclient.OnAnyNotification(func(context.Context, string, wire.Raw) {}))
				synctest.Wait()
				require.Zero(t, gaps)
				row.cause(p, c, f)
				synctest.Wait()
				require.Equal(t, 2, gaps)
			})
		})
	}
}

func TestUpdateMayNameASubResource(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		got := make(chan string, 1)
		c, _ := p.connect(rev, mcpclient.OnNotification(mcp.NotificationResourceUpdated,
			func(_ context.Context, n *mcp.ResourceUpdatedNotificationParams) { got <- n.URI }))
		subscribe := startErr(func() error { return c.Subscribe(t.Context(), "file:///dir") })
		if rev == modern {
			listen := p.expect("subscriptions/listen").acknowledge()
			listen.notify("resources/updated", `{"uri":"file:///dir/a",`+listen.subscription()+`}`)
		} else {
			p.expect("resources/subscribe").result("{}").notify("resources/updated", `{"uri":"file:///dir/a"}`)
		}
		subscribe.must(t)
		require.Equal(t, "file:///dir/a", <-got)
	})
}

func TestStatelessSubscriptions(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(modern)
		ctx := t.Context()
		subscribe := startErr(func() error { return errors.Join(c.Subscribe(ctx, "a:1"), c.Subscribe(ctx, "a:1")) })
		listen := p.expect("subscriptions/listen").acknowledge()
		subscribe.must(t)
		require.NoError(t, c.Unsubscribe(ctx, "a:1"))
		require.Equal(t, listen.at("id"), p.expect("notifications/cancelled").at("params", "requestId"))

		subscribe = startErr(func() error { return c.Subscribe(ctx, "a:2") })
		listen = p.expect("subscriptions/listen")
		listen.notify("subscriptions/acknowledged", `{`+listen.subscription()+`,"notifications":{}}`)
		require.ErrorIs(t, subscribe.failure(), errors.ErrUnsupported)
		p.expect("notifications/cancelled")

		require.ErrorIs(t, c.Subscribe(ctx, "a:unanswered"), mcpclient.ErrTimeout)
		p.expect("subscriptions/listen")
		p.expect("notifications/cancelled")

		got := make(chan string, 2)
		own := start(func() (*mcpclient.Subscription, error) {
			return c.Listen(ctx, mcp.SubscriptionFilter{ResourceSubscriptions: []string{"a:3", "a:4"}},
				mcpclient.OnNotification(mcp.NotificationResourceUpdated, func(_ context.Context, n *mcp.ResourceUpdatedNotificationParams) { got <- n.URI }))
		})
		listen = p.expect("subscriptions/listen").acknowledge()
		s := own.must(t)
		require.Equal(t, []string{"a:3", "a:4"}, s.Accepted().ResourceSubscriptions)
		listen.notify("resources/updated", `{"uri":"a:other"}`).notify("resources/updated", `{"uri":"a:3",`+listen.subscription()+`}`)
		require.Equal(t, "a:3", <-got)
		require.NoError(t, s.Err())
		listen.fail(-32601, "null")
		<-s.Done()
		require.ErrorIs(t, s.Err(), &jsonrpc.Error{Code: -32601})
	})
}

func TestAnswerThatIsNotDelivered(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session, mcpclient.OnElicit(accept), mcpclient.WithTimeout(0))
		call, request := p.call(t.Context(), c)
		p.refuseAnswers(mcpclient.ErrUnavailable, mcpclient.ErrConnectionLost)
		request.ask("q1", "elicitation/create", form)
		require.Equal(t, `"q1"`, p.expect("").at("id"))

		p.refuseAnswers(slices.Repeat([]error{mcpclient.ErrUnavailable}, 100)...)
		request.ask("q2", "elicitation/create", form)
		require.ErrorIs(t, call.failure(), mcpclient.ErrConnectionLost)
		p.expect("notifications/cancelled")

		call, request = p.call(t.Context(), c)
		p.refuseAnswers(mcpclient.ErrSessionLost)
		request.ask("q3", "elicitation/create", form)
		require.ErrorIs(t, call.failure(), mcpclient.ErrConnectionLost, "it has run, so it must not be sent again")
	})
}

// breaksOnce is a transport whose second connection is lost while its handshake's
// notification is sent, which then finds the connection closed.
type breaksOnce struct {
	*peer
	opened int
}

func (b *breaksOnce) Open(ctx context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	conn, err := b.peer.Open(ctx, in)
	if b.opened++; b.opened == 2 {
		send := conn.Send
		conn.Send = func(ctx context.Context, m *mcpclient.Message) error {
			if m.ID.IsZero() {
				in.Lost(io.ErrUnexpectedEOF)
				return mcpclient.ErrClosed
			}
			return send(ctx, m)
		}
	}
	return conn, err
}

func TestAConnectionThatClosesInItsHandshakeIsOnlyLost(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		connecting := start(func() (*mcpclient.Client, error) {
			return mcpclient.Connect(t.Context(), &breaksOnce{peer: p}, info, mcpclient.WithRevision(session), mcpclient.WithLogger(slog.New(slog.DiscardHandler)))
		})
		first := p.greet(session)
		c := connecting.must(t)
		defer c.Close()
		first.in.Lost(io.EOF)
		handshake := p.expect("initialize")
		ping := startErr(func() error { return c.Ping(t.Context()) })
		require.True(t, ping.pending())
		handshake.result(initialized(session))
		require.ErrorIs(t, ping.failure(), mcpclient.ErrConnectionLost)
		require.NotErrorIs(t, ping.err, mcpclient.ErrClosed)
	})
}
