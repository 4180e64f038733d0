package mcpserver_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestOperationsNameOnlyWhatTheMethodGoesBy(t *testing.T) {
	for _, test := range [][3]string{
		{"tools/call", `{"name":"n","uri":"u"}`, "n|;"},
		{"resources/read", `{"name":"n","uri":"u"}`, "|u;"},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"n","uri":"u"}}`, "n|;"},
		{"completion/complete", `{"ref":{"type":"ref/resource","name":"n","uri":"u"}}`, "|u;"},
		{"subscriptions/listen", `{"uri":"x","notifications":{"resourceSubscriptions":["u","v"]}}`, "|;|u;|v;"},
		{"resources/read", `{"uri":"%70%2f"}`, "|%70%2f;|p%2F;"},
		{"subscriptions/listen", `{"notifications":{"resourceSubscriptions":["%70"]}}`, "|;|%70;|p;"},
		{"x/own", `{"name":"n","uri":"u"}`, "n|u;"},
	} {
		operations, err := mcpserver.Operations(test[0], wire.MustRaw(test[1]))
		require.NoError(t, err)
		var got string
		for _, op := range operations {
			got += op.Name + "|" + op.URI + ";"
		}
		assert.Equal(t, test[2], got, test[0])
	}
	_, err := mcpserver.Operations("tools/call", wire.MustRaw(`{"name":"a","n\u0061me":"b"}`))
	assert.ErrorContains(t, err, "twice")
}

// The usual spellings are those that a rule may be written in.
var spellingsOfOneResource = []struct {
	template       string
	usual, unusual []string
}{
	{"n:/{a}", []string{"n:/a,b", "n:/a%2Cb"}, []string{"n:/%61,b", "n:/a%2cb", "%6E:/a,b"}},
	{"n:/{a}", []string{"n:/%C3%A9%40b", "n:/%C3%A9@b", "n:/é@b"}, []string{"n:/%c3%a9@%62", "n:/é%40b"}},
	{"n:{/a*}", []string{"n:/a/b", "n:/a%2Fb"}, nil},
	{"n:/{+a}", []string{"n:/a/b"}, []string{"n:/a%2Fb", "n:/%61/b", "n:/a/x/../b", "n:/a/x/%2E%2e/b", "n:/./a//b/"}},
	{"n:/{+a}", []string{"n:/a%20(1)", "n:/a%20%281%29", "n:/a (1)"}, []string{"n:/a%20%281)"}},
	{"n:{?a,b}", []string{"n:?a=1&b=2"}, []string{"n:?b=2&a=1", "n:?a=1&b=2&c", "n:?%61=1&b=2"}},
}

func TestNoOtherSpellingReachesAGuardedResource(t *testing.T) {
	for _, test := range spellingsOfOneResource {
		serve := func(opts ...mcpserver.Option) *mcpserver.Server {
			s := newServer(t, opts...)
			s.AddResourceTemplate(mcp.ResourceTemplate{URITemplate: test.template}, func(context.Context, call, string, map[string]string) (*mcp.ReadResourceResult, error) {
				return mcpserver.ResourceText("", "secret"), nil
			})
			return s
		}
		read := func(p *linepeer.Peer, uri string) string {
			return text(p.Call("resources/read", `{"uri":"`+uri+`"}`), "result/contents/0/text")
		}
		for _, guarded := range test.usual {
			ctx := mcpserver.ContextWithAuthorizer(t.Context(), func(op mcpserver.Operation) error {
				if op.URI == guarded {
					return jsonrpc.Errorf(1, "forbidden")
				}
				return nil
			})
			unauthorized := func(rev mcp.Revision) *linepeer.Peer {
				p := linepeer.Dial(ctx, t, serve())
				p.Start(rev)
				return p
			}
			hiding := serve(mcpserver.WithVisibility(func(_ context.Context, o mcpserver.Offer) bool { return o.Name != guarded }))
			shadowing := serve()
			shadowing.AddResource(mcp.Resource{URI: guarded}, func(_ context.Context, _ call, uri string) (*mcp.ReadResourceResult, error) {
				return mcpserver.ResourceText("", uri), nil
			})
			for _, uri := range slices.Concat(test.usual, test.unusual) {
				if uri == guarded {
					continue // The middleware that sets the authorizer checks this one.
				}
				assert.Equal(t, "secret", read(as(t, serve(), ""), uri), uri)
				assert.Equal(t, guarded, read(as(t, shadowing, ""), uri), uri)
				assert.Empty(t, read(as(t, hiding, ""), uri), "%s for %s", uri, guarded)
				assert.False(t, hiding.Allows(t.Context(), &mcpserver.Session{Subscriptions: []string{uri}},
					mcpserver.Change{Method: mcp.NotificationResourceUpdated.Name, URI: uri}), uri)
				inSession, stateless := unauthorized(mcp.Revision20251125), unauthorized(mcp.Revision20260728)
				failed(t, stateless.Call("resources/read", `{"uri":"`+uri+`"}`), 1, "forbidden")
				failed(t, inSession.Call("resources/subscribe", `{"uri":"`+uri+`"}`), 1, "forbidden")
				stateless.Request("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["`+uri+`","z:"]}}`)
				assert.Equal(t, `["z:"]`, stateless.Next().Get("params").Get("notifications").Get("resourceSubscriptions").String())
			}
			shadowing.RemoveResource(guarded)
			assert.Equal(t, "secret", read(as(t, shadowing, ""), guarded))
		}
	}
}

func TestAHandlerReadsItsRequestsHeader(t *testing.T) {
	s := withTool(t, func(ctx context.Context, c call) (result, error) {
		_, err := greet(ctx, c)
		return mcpserver.Text(mcpserver.HeaderFrom(ctx, "x-tenant") + mcpserver.HeaderFrom(ctx, "absent")), err
	})
	first := serveOnce(mcpserver.ContextWithDelivery(t.Context(), &mcpserver.Delivery{Header: map[string][]string{"X-Tenant": {"a", "b"}}}), s, callT)
	assert.Equal(t, "a, b", text(serveOnce(t.Context(), s, answering(first, "Ada")), "result/content/0/text"))
	assert.Empty(t, mcpserver.HeaderFrom(t.Context(), "x-tenant"))
}

// It is exempt from authorization, so it must never reach the program's own code.
func TestTheAbandonMethodReachesNoHandlerInASession(t *testing.T) {
	s := newServer(t, mcpserver.WithMiddleware(func(mcpserver.Handler) mcpserver.Handler {
		return func(context.Context, call, wire.Raw) (wire.Raw, error) { return wire.MustRaw(`{"reached":true}`), nil }
	}))
	response, code := s.Serve(t.Context(), nil, exchangeIn(mcp.Revision20251125, "com.github.mcpgen/abandon", `{}`))
	require.EqualValues(t, -32601, code, "%s", response)
}
