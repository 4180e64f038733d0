package mcpserver_test

import (
	"context"
	"path"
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

func TestNoOtherSpellingReachesAGuardedResource(t *testing.T) {
	for template, spellings := range map[string][]string{
		"n:/{a}":   {"n:/a,b", "n:/a%2Cb", "n:/%61,b", "n:/a%2cb"},
		"n:{/a*}":  {"n:/a/b", "n:/a%2Fb"},
		"n:/{+a}":  {"n:/a/b", "n:/a%2Fb", "n:/%61/b", "n:/a/x/../b", "n:/./a//b/"},
		"n:{?a,b}": {"n:?a=1&b=2", "n:?b=2&a=1", "n:?a=1&b=2&c"},
	} {
		s := newServer(t)
		s.AddResourceTemplate(mcp.ResourceTemplate{URITemplate: template}, func(_ context.Context, _ call, _ string, v map[string]string) (*mcp.ReadResourceResult, error) {
			return mcpserver.ResourceText("", path.Clean(v["a"])+v["b"]), nil
		})
		read := func(p *linepeer.Peer, uri string) string {
			return text(p.Call("resources/read", `{"uri":"`+uri+`"}`), "result/contents/0/text")
		}
		for _, guarded := range spellings[:2] {
			secret := read(as(t, s, ""), guarded)
			p := linepeer.Dial(mcpserver.ContextWithAuthorizer(t.Context(), func(op mcpserver.Operation) error {
				if op.URI == guarded {
					return jsonrpc.Errorf(1, "forbidden")
				}
				return nil
			}), t, s)
			p.Start(mcp.Revision20260728)
			require.True(t, secret != "" || guarded != spellings[0])
			for _, uri := range spellings {
				if uri != guarded && secret != "" {
					assert.NotEqual(t, secret, read(p, uri), "%s for %s", uri, guarded)
				}
			}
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
