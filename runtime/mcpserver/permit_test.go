package mcpserver_test

import (
	"context"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestARequestByHandNeedsItsCapability(t *testing.T) {
	p := linepeer.Dial(t.Context(), t, withTool(t, func(ctx context.Context, c call) (result, error) {
		_, err := mcpserver.Request(ctx, c, mcp.MethodListRoots, &mcp.ListRootsRequestParams{})
		assert.ErrorIs(t, err, mcpserver.ErrMissingCapability)
		return nil, err
	}))
	p.Capabilities = "{}"
	p.Start(mcp.Revision20251125)
	assert.Empty(t, p.Converse("tools/call", callT, answerAnything).Questions)
}

func TestAHandlerCannotSendTheServersOwnNotifications(t *testing.T) {
	got := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		assert.ErrorContains(t, mcpserver.Notify(ctx, c, mcp.NotificationToolListChanged, nil), "use Server.ToolsChanged")
		assert.ErrorContains(t, mcpserver.Notify(ctx, c, mcp.NotificationProgress, &mcp.ProgressNotificationParams{ProgressToken: wire.IntToken(5)}), "use Call.Progress")
		return nil, nil
	}), mcp.Revision20260728).Converse("tools/call", callT, nil)
	assert.Empty(t, got.Notifications)
}

func TestAListenCarriesNoLogMessages(t *testing.T) {
	s := withResources(t)
	s.HandleSubscribe(func(ctx context.Context, c call, uri string) error { return c.Log(ctx, mcp.LoggingLevelInfo, uri) })
	p := linepeer.Open(t, s, mcp.Revision20260728)
	id := p.Request("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["a:1"]},"_meta":{"io.modelcontextprotocol/logLevel":"info"}}`)
	assert.Equal(t, "notifications/subscriptions/acknowledged", text(p.Next(), "method"))
	p.Cancel(id)
}

func TestErrorsThatCannotGoOutBecomeInternal(t *testing.T) {
	for name, err := range map[string]error{"a reserved code": jsonrpc.Errorf(-32050, "x"), "a nil pointer": (*fs.PathError)(nil)} {
		s := newServer(t, new(logBook).option())
		mcpserver.Handle(s, custom("x/y"), func(context.Context, call, wire.Raw) (wire.Raw, error) { return wire.Raw{}, err })
		assert.Equal(t, "-32603", text(linepeer.Open(t, s, mcp.Revision20260728).Call("x/y", "{}"), "error/code"), name)
	}
}
