package mcpserver_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

// The rules that hold on every transport are tested in test/transporttest. These
// are the ones of an ordered stream.

const (
	initializeMessage   = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`
	rootsChangedMessage = `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`
)

func onRootsChanged(s *mcpserver.Server, h func(context.Context, *mcpserver.Call)) {
	mcpserver.HandleNotification(s, mcp.NotificationRootsListChanged, func(ctx context.Context, c *mcpserver.Call, _ *mcp.RootsListChangedNotificationParams) error {
		h(ctx, c)
		return nil
	})
}

func TestConnWaitsRatherThanDropNotifications(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = 3000
		var handled, received atomic.Int32
		s, gate := newServer(t), make(chan struct{})
		onRootsChanged(s, func(context.Context, *mcpserver.Call) {
			<-gate
			handled.Add(1)
		})
		conn := s.NewConn(t.Context(), func(context.Context, []byte) error { return nil }, mcpserver.Limits{})
		conn.Receive([]byte(initializeMessage))
		go func() {
			for range count {
				conn.Receive([]byte(rootsChangedMessage))
				received.Add(1)
			}
		}()
		synctest.Wait()
		assert.EqualValues(t, 1025, received.Load(), "one is being handled, and the rest fill the queue")
		close(gate)
		synctest.Wait()
		assert.EqualValues(t, count, handled.Load())
		conn.Shutdown(t.Context())
	})
}

func TestNoNotificationIsHandledAfterShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, gate, handled := newServer(t), make(chan struct{}), 0
		onRootsChanged(s, func(context.Context, *mcpserver.Call) {
			<-gate
			handled++
		})
		p := linepeer.Open(t, s, mcp.Revision20251125)
		p.Send(rootsChangedMessage + "\n" + rootsChangedMessage)
		require.NoError(t, p.In.Close())
		require.NoError(t, linepeer.Wait(t, p.Served))
		close(gate)
		synctest.Wait()
		require.Equal(t, 1, handled)
	})
}

func TestAQuestionStuckBehindNotificationsFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, failure := newServer(t), make(chan error, 1)
		var asked atomic.Bool
		onRootsChanged(s, func(ctx context.Context, c *mcpserver.Call) {
			if !asked.Swap(true) {
				_, err := mcpserver.Request(ctx, c, mcp.MethodPing, nil)
				failure <- err
			}
		})
		p := linepeer.Open(t, s, mcp.Revision20251125)
		p.Send(rootsChangedMessage)
		require.Equal(t, "ping", linepeer.Text(p.Next(), "method"))
		p.Send(strings.Repeat(rootsChangedMessage+"\n", 2000))
		require.ErrorContains(t, linepeer.Wait(t, failure), "too many notifications")
		require.Equal(t, "notifications/cancelled", linepeer.Text(p.Next(), "method"))
		p.Quiet()
	})
}

func TestALateCancellationOnAStreamIsNotRemembered(t *testing.T) {
	p := linepeer.Open(t, newServer(t), mcp.Revision20251125)
	p.Cancel("2")
	p.Quiet()
}

func duringInitialize(f func(context.Context, *mcpserver.Call)) mcpserver.Option {
	return mcpserver.WithMiddleware(func(next mcpserver.Handler) mcpserver.Handler {
		return func(ctx context.Context, c *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
			result, err := next(ctx, c, params)
			if c.Method() == mcp.MethodInitialize.Name {
				f(ctx, c)
			}
			return result, err
		}
	})
}

func TestNothingPrecedesTheResultOfInitialize(t *testing.T) {
	var s *mcpserver.Server
	s = newServer(t, duringInitialize(func(ctx context.Context, c *mcpserver.Call) {
		_, err := mcpserver.Request(ctx, c, mcp.MethodPing, nil)
		assert.ErrorContains(t, err, "during initialize")
		s.ToolsChanged()
		for range 100 { // The change gets every chance to go first.
			runtime.Gosched()
		}
	}))
	addTool(s, "t", returning(mcpserver.Text("")))
	p := linepeer.Open(t, s, mcp.Revision20251125)
	require.Equal(t, "notifications/tools/list_changed", linepeer.Text(p.Next(), "method"))
}

func TestConnSendsNothingOnceItsContextHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, cause := newServer(t), make(chan error, 1)
		s.HandleUnknown(func(ctx context.Context, _ *mcpserver.Call, _ wire.Raw) (wire.Raw, error) {
			<-ctx.Done()
			cause <- context.Cause(ctx)
			return wire.Raw{}, ctx.Err()
		})
		ctx, abort := context.WithCancel(t.Context())
		conn := s.NewConn(ctx, func(_ context.Context, message []byte) error {
			t.Errorf("sent %s", message)
			return nil
		}, mcpserver.Limits{})
		conn.Receive([]byte(statelessRequest("x/wait")))
		abort()
		require.ErrorIs(t, linepeer.Wait(t, cause), context.Canceled)
		conn.Receive([]byte("junk"))
		conn.Shutdown(t.Context())
	})
}

func TestAConnThatIsShutDownIsNotKept(t *testing.T) {
	s := newServer(t)
	conn := s.NewConn(t.Context(), func(context.Context, []byte) error { return nil }, mcpserver.Limits{})
	conn.Shutdown(t.Context())
	kept := weak.Make(conn)
	require.Eventually(t, func() bool {
		runtime.GC()
		return kept.Value() == nil
	}, 5*time.Second, time.Millisecond)
}

func TestANotificationDuringShutdownIsNotAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, stuck := newServer(t), make(chan struct{})
		defer close(stuck)
		s.HandleUnknown(func(context.Context, *mcpserver.Call, wire.Raw) (wire.Raw, error) {
			<-stuck
			return wire.Raw{}, nil
		})
		conn := s.NewConn(t.Context(), func(_ context.Context, message []byte) error {
			t.Errorf("sent %s", message)
			return nil
		}, mcpserver.Limits{})
		conn.Receive([]byte(statelessRequest("x/stuck")))
		ended, end := context.WithCancel(t.Context())
		end()
		time.AfterFunc(time.Millisecond, func() { conn.Receive([]byte(rootsChangedMessage)) })
		conn.Shutdown(ended)
	})
}

func TestAQuestionWhoseSendingIsInterruptedIsWithdrawn(t *testing.T) {
	sent := make(chan string, 4)
	s := newServer(t)
	asking, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	onRootsChanged(s, func(_ context.Context, c *mcpserver.Call) { _, _ = mcpserver.Request(asking, c, mcp.MethodPing, nil) })
	conn := s.NewConn(t.Context(), func(ctx context.Context, message []byte) error {
		method := linepeer.Text(wire.MustRaw(string(message)), "method")
		if sent <- method; method == "ping" {
			interrupt()
		}
		return ctx.Err()
	}, mcpserver.Limits{})
	conn.Receive([]byte(initializeMessage))
	conn.Receive([]byte(rootsChangedMessage))
	conn.Shutdown(t.Context())
	require.Len(t, sent, 3)
	require.Equal(t, []string{"", "ping", "notifications/cancelled"}, []string{<-sent, <-sent, <-sent})
}

func TestAHandlerThatOutlivesItsResponseEndsWithItsConnection(t *testing.T) {
	ended := make(chan error, 1)
	p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		_, err := c.ListRoots(ctx, "roots")
		ended <- err
		return nil, err
	}), mcp.Revision20260728)
	require.Equal(t, "input_required", linepeer.Text(p.Result("tools/call", callT), "resultType"))
	require.NoError(t, p.In.Close())
	require.Error(t, linepeer.Wait(t, ended))
}

func TestAHandlerThatOutlivesItsResponseReleasesItsContext(t *testing.T) {
	contexts := make(chan context.Context, 1)
	p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		contexts <- ctx
		_, err := c.ListRoots(ctx, "roots")
		return mcpserver.Text("done"), err
	}), mcp.Revision20260728)
	p.Converse("tools/call", callT, func(wire.Raw) string { return `{"roots":[]}` })
	linepeer.Wait(t, linepeer.Wait(t, contexts).Done())
}

func TestACancelledRequestShowsNoQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			<-ctx.Done()
			_, err := c.ListRoots(context.WithoutCancel(ctx), "roots")
			return nil, err
		}), mcp.Revision20260728)
		p.Cancel(p.Request("tools/call", callT))
		synctest.Wait()
		p.Quiet()
	})
}

func statelessRequest(method string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`, method)
}

func TestAFailingSessionFunctionCostsNoOther(t *testing.T) {
	s, heard := newServer(t), 0
	require.False(t, s.ReportsSessions())
	s.OnSession(func(context.Context, mcpserver.SessionEvent) { panic("oops") })
	s.OnSession(func(context.Context, mcpserver.SessionEvent) { heard++ })
	require.True(t, s.ReportsSessions())
	s.ReportSession(t.Context(), mcpserver.SessionEvent{ID: "s", Ended: true})
	require.Equal(t, 1, heard)
}

func TestASubscriptionCoversWhatIsBeneathIt(t *testing.T) {
	for _, c := range []struct {
		subscribed, updated string
		want                bool
	}{
		{"a://x/y", "a://x/y", true},
		{"a://x/y", "a://x/y/z/w", true},
		{"a://x/y/", "a://x/y/z", true},
		{"a://x", "a://x/y", true},
		{"file:///", "file:///y", true},
		{"a:x", "a:x/y", true},
		{"a://x/y", "a://x/yz", false},
		{"a://x/y/z", "a://x/y", false},
		{"a:", "a://x/y", false},
		{"a:/", "a://x/y", false},
		{"a://", "a://x/y", false},
		{"file://", "file:///y", false},
		{"", "/y", false},
	} {
		session := mcpserver.Session{Subscriptions: []string{c.subscribed}}
		assert.Equal(t, c.want, session.Wants(mcpserver.Change{Method: mcp.NotificationResourceUpdated.Name, URI: c.updated}), "%+v", c)
	}
}

func TestUpdatesForASlowClientAreFoldedIntoItsSubscription(t *testing.T) {
	s := newServer(t)
	s.AddResource(mcp.Resource{URI: "a://x", Name: "x"}, readText)
	sent := make(chan string)
	conn := s.NewConn(t.Context(), func(ctx context.Context, message []byte) error {
		select {
		case sent <- linepeer.Text(wire.MustRaw(string(message)), "params/uri"):
		case <-ctx.Done():
		}
		return nil
	}, mcpserver.Limits{})
	conn.Receive([]byte(strings.Replace(statelessRequest("subscriptions/listen"), `"params":{`, `"params":{"notifications":{"resourceSubscriptions":["a://x"]},`, 1)))
	linepeer.Wait(t, sent)
	for i := range 5000 {
		s.ResourceUpdated(fmt.Sprint("a://x/", i))
	}
	for count := 0; linepeer.Wait(t, sent) != "a://x"; count++ {
		require.Less(t, count, 2*1024)
	}
}

func TestAnUpdateBeneathASubscriptionMustBeAuthorized(t *testing.T) {
	linepeer.Each(t, mcp.Revision20251125, func(t *testing.T, revision mcp.Revision) {
		s := newServer(t)
		s.AddResource(mcp.Resource{URI: "a://x", Name: "x"}, readText)
		p := linepeer.Dial(mcpserver.ContextWithAuthorizer(t.Context(), func(op mcpserver.Operation) error {
			if op.URI == "a://x/secret" {
				return errors.New("no")
			}
			return nil
		}), t, s)
		if p.Start(revision); mcpserver.Stateless(revision) {
			p.Request("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["a://x"]}}`)
			p.Next()
		} else {
			p.Result("resources/subscribe", `{"uri":"a://x"}`)
		}
		s.ResourceUpdated("a://x/secret")
		s.ResourceUpdated("a://x/open")
		require.Equal(t, "a://x/open", linepeer.Text(p.Next(), "params/uri"))
	})
}
