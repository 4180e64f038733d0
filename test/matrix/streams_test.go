package matrix

import (
	"context"
	"errors"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const acknowledged = "< notifications/subscriptions/acknowledged"

// inbox returns an option that sends a notification's params to a channel.
func inbox[P any](n wire.Notification[P]) (mcpclient.CallOption, <-chan P) {
	got := make(chan P, 8)
	return mcpclient.OnNotification(n, func(_ context.Context, p P) { got <- p }), got
}

// awaitListener returns once a change on the server would reach the client.
func (r *run) awaitListener() {
	if r.stateless() {
		r.await(acknowledged)
	} else if r.await("> notifications/initialized"); r.transport != "stdio" {
		receive(r, r.tape.streaming)
	}
}

// streamFeatures are those made of notifications.
var streamFeatures = []feature{
	{"progress", everywhere(append(exchange("tools/call"), "< notifications/progress", "< notifications/progress")...), func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			return errors.Join(
				call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 0.5, Total: new(1.0), Message: title}),
				call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1, Message: title}))
		})
		var seen []float64
		r.callTool(r.connect(), "a", mcpclient.OnProgress(func(_ context.Context, p *mcp.ProgressNotificationParams) {
			seen = append(seen, p.Progress)
			r.since(mcp.Revision20250326, p.Message != nil, "a progress message")
		}))
		assert.Equal(r, []float64{0.5, 1}, seen)
	}},

	{"logging", func(c cell) []string {
		labels := append(exchange("tools/call"), "< notifications/message")
		if c.stateless() {
			return labels
		}
		return append(labels, exchange("logging/setLevel")...)
	}, func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			return errors.Join(call.Log(ctx, mcp.LoggingLevelInfo, "quiet"), call.Log(ctx, mcp.LoggingLevelError, pair{1, 2}))
		})
		onLog, logs := inbox(mcp.NotificationLoggingMessage)
		c := r.connect(onLog)
		require.NoError(r, c.SetLevel(r.ctx, mcp.LoggingLevelWarning))
		r.callTool(c, "a")
		assert.JSONEq(r, `{"a":1,"b":2}`, receive(r, logs).Data.String())
	}},

	{"cancellation", func(c cell) []string {
		if c.stateless() && c.transport == "http" {
			return []string{"> tools/call"}
		}
		return []string{"> tools/call", "> notifications/cancelled"}
	}, func(r *run) {
		ctx, cancel := context.WithCancel(r.ctx)
		defer cancel()
		ended := make(chan struct{})
		r.addTool("a", func(ctx context.Context, _ *mcpserver.Call) error {
			defer close(ended)
			cancel()
			<-ctx.Done()
			return ctx.Err()
		})
		_, err := r.connect().CallTool(ctx, &mcp.CallToolRequestParams{Name: "a"})
		assert.ErrorIs(r, err, context.Canceled)
		receive(r, ended)
	}},

	{"list changes", func(c cell) []string {
		labels := []string{"< notifications/tools/list_changed", "< notifications/prompts/list_changed", "< notifications/resources/list_changed"}
		if c.stateless() {
			return append(labels, "> subscriptions/listen", acknowledged)
		}
		return labels
	}, func(r *run) {
		add := func(name string) {
			r.addTool(name, nothing)
			r.addPrompt(name)
			r.addResource(name)
		}
		add("a")
		onTools, tools := inbox(mcp.NotificationToolListChanged)
		onPrompts, prompts := inbox(mcp.NotificationPromptListChanged)
		onResources, resources := inbox(mcp.NotificationResourceListChanged)
		r.connect(onTools, onPrompts, onResources)
		r.awaitListener()
		add("b")
		receive(r, tools)
		receive(r, prompts)
		receive(r, resources)
	}},

	{"subscription", func(c cell) []string {
		const updated = "< notifications/resources/updated"
		if c.stateless() {
			return []string{"> subscriptions/listen", acknowledged, updated}
		}
		return append(exchange("resources/subscribe", "resources/unsubscribe"), updated)
	}, func(r *run) {
		r.addResource("a")
		onUpdate, updates := inbox(mcp.NotificationResourceUpdated)
		c := r.connect(onUpdate)
		require.NoError(r, c.Subscribe(r.ctx, "note://a"))
		r.awaitListener()
		r.server.ResourceUpdated("note://other")
		r.server.ResourceUpdated("note://a")
		assert.Equal(r, "note://a", receive(r, updates).URI)
		require.NoError(r, c.Unsubscribe(r.ctx, "note://a"))
	}},

	{"shutdown ends a listen", between(mcp.Revision20260728, newest, func(c cell) []string {
		labels := append(exchange("subscriptions/listen"), acknowledged)
		if c.transport == "stdio" {
			return append(labels, "< notifications/cancelled")
		}
		return labels
	}), func(r *run) {
		r.addTool("a", nothing)
		c, ended := r.connect(), make(chan error, 1)
		go func() { // Not Listen, which would open it again.
			filter := mcp.SubscriptionFilter{ToolsListChanged: new(true)}
			_, err := mcpclient.Call(r.ctx, c, mcp.MethodSubscriptionsListen, &mcp.SubscriptionsListenRequestParams{Notifications: filter})
			ended <- err
		}()
		r.awaitListener()
		require.NoError(r, r.server.Shutdown(r.ctx))
		assert.NoError(r, receive(r, ended))
	}},

	{"closed stream", everywhere(append(exchange("tools/call"), "< notifications/progress")...), func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			call.CloseStream()
			return call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1})
		})
		seen := 0
		r.callTool(r.connect(), "a", mcpclient.OnProgress(func(context.Context, *mcp.ProgressNotificationParams) { seen++ }))
		assert.Equal(r, 1, seen)
	}},
}
