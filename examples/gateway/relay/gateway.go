// Package relay serves an MCP server of any revision to clients of any revision.
package relay

import (
	"context"
	"sync"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Gateway serves one upstream server to its clients.
type Gateway struct {
	server   *mcpserver.Server
	upstream *mcpclient.Client
	running  sync.Map // the set of each *runningCall
}

// Config adds options to the gateway's two sides.
type Config struct {
	Server   []mcpserver.Option
	Upstream []mcpclient.Option
}

// Server returns the server for the gateway's clients.
func (g *Gateway) Server() *mcpserver.Server { return g.server }

// Close disconnects from the upstream.
func (g *Gateway) Close() error { return g.upstream.Close() }

// Connect returns a gateway to the upstream that transport leads to.
func Connect(ctx context.Context, transport mcpclient.Transport, config Config) (g *Gateway, err error) {
	g = &Gateway{}
	ready := make(chan struct{})
	defer close(ready)
	g.upstream, err = mcpclient.Connect(ctx, transport, mcp.Implementation{Name: "gateway", Version: "1.0.0"}, append([]mcpclient.Option{
		mcpclient.WithPassThrough(),
		mcpclient.OnRequest(mcp.MethodElicit, ask(g, (*mcpserver.Call).Elicit)),
		mcpclient.OnRequest(mcp.MethodCreateMessage, ask(g, (*mcpserver.Call).CreateMessage)),
		mcpclient.OnRequest(mcp.MethodListRoots, ask(g, func(c *mcpserver.Call, ctx context.Context, key string, _ *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
			return c.ListRoots(ctx, key)
		})),
		mcpclient.OnAnyNotification(func(_ context.Context, method string, params wire.Raw) {
			if <-ready; g.server != nil {
				g.announce(method, params)
			}
		}),
	}, config.Upstream...)...)
	if err != nil {
		return g, err
	}
	up := g.upstream.Server()
	up.Capabilities.Tasks, up.Capabilities.Extensions = nil, nil // These change what results mean.
	if up.Capabilities.Logging != nil {
		_ = g.upstream.SetLevel(ctx, mcp.LoggingLevelDebug) // If refused, its default level serves.
	}
	g.server = mcpserver.New(up.Info, append([]mcpserver.Option{
		mcpserver.WithPassThrough(), mcpserver.WithInstructions(up.Instructions), mcpserver.WithCapabilities(up.Capabilities),
	}, config.Server...)...)
	if up.Capabilities.Tools != nil {
		relay(g, mcp.MethodListTools)
		relay(g, mcp.MethodCallTool)
	}
	if up.Capabilities.Prompts != nil {
		relay(g, mcp.MethodListPrompts)
		relay(g, mcp.MethodGetPrompt)
	}
	if up.Capabilities.Resources != nil {
		relay(g, mcp.MethodListResources)
		relay(g, mcp.MethodListResourceTemplates)
		relay(g, mcp.MethodReadResource)
		g.server.HandleSubscribe(func(ctx context.Context, call *mcpserver.Call, uri string) error {
			defer g.track(ctx, call)()
			return g.upstream.Subscribe(ctx, uri)
		})
	}
	if up.Capabilities.Completions != nil || up.Revision == mcp.Revision20241105 {
		relay(g, mcp.MethodComplete)
	}
	mcpserver.HandleNotification(g.server, mcp.NotificationRootsListChanged, func(ctx context.Context, _ *mcpserver.Call, _ *mcp.RootsListChangedNotificationParams) error {
		return g.upstream.RootsChanged(ctx)
	})
	g.server.HandleUnknown(func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
		defer g.track(ctx, call)()
		return g.upstream.CallRaw(ctx, call.Method(), params, mcpclient.WithTimeout(0))
	})
	return g, nil
}

// announce passes a change on to the clients that want it.
func (g *Gateway) announce(method string, params wire.Raw) {
	switch method {
	case mcp.NotificationToolListChanged.Name:
		g.server.ToolsChanged()
	case mcp.NotificationPromptListChanged.Name:
		g.server.PromptsChanged()
	case mcp.NotificationResourceListChanged.Name:
		g.server.ResourcesChanged()
	case mcp.NotificationResourceUpdated.Name:
		uri, _ := params.Get("uri").Text()
		g.server.ResourceUpdated(uri)
	}
}

// relay passes a method on. The upstream's errors reach the client as they are,
// because the server has [mcpserver.WithPassThrough].
func relay[P, R any](g *Gateway, m wire.Method[P, R]) {
	mcpserver.Handle(g.server, m, func(ctx context.Context, call *mcpserver.Call, params P) (R, error) {
		defer g.track(ctx, call)()
		return mcpclient.Call(context.WithValue(ctx, callKey{}, call), g.upstream, m, params, mcpclient.WithTimeout(0),
			// These fail only when the client is gone, which ends ctx too.
			mcpclient.OnProgress(func(ctx context.Context, p *mcp.ProgressNotificationParams) { _ = call.Progress(ctx, p) }),
			mcpclient.OnLog(func(ctx context.Context, p *mcp.LoggingMessageNotificationParams) {
				_ = mcpserver.Notify(ctx, call, mcp.NotificationLoggingMessage, p)
			}))
	})
}
