package mcpclient

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// GetPrompt fills in a prompt.
func (c *Client) GetPrompt(ctx context.Context, params *mcp.GetPromptRequestParams, opts ...CallOption) (*mcp.GetPromptResult, error) {
	return Call(ctx, c, mcp.MethodGetPrompt, params, opts...)
}

// ReadResource reads a resource.
func (c *Client) ReadResource(ctx context.Context, params *mcp.ReadResourceRequestParams, opts ...CallOption) (*mcp.ReadResourceResult, error) {
	return Call(ctx, c, mcp.MethodReadResource, params, opts...)
}

// Complete suggests values for an argument of a prompt or a resource template.
func (c *Client) Complete(ctx context.Context, params *mcp.CompleteRequestParams, opts ...CallOption) (*mcp.CompleteResult, error) {
	return Call(ctx, c, mcp.MethodComplete, params, opts...)
}

// lacksMethod reports whether a call was not sent because the revision has no
// such method. Trying first, and not asking for the revision, also covers a
// server that changed era while the client was reconnecting.
func lacksMethod(err error, m wire.MethodInfo) bool {
	e, ok := errors.AsType[*wire.RevisionError](err)
	if ok {
		_, exists := m.In(e.Revision)
		return !exists
	}
	return false
}

// Ping checks that the server answers. Stateless revisions have no ping, so
// there it calls server/discover.
func (c *Client) Ping(ctx context.Context, opts ...CallOption) error {
	_, err := Call(ctx, c, mcp.MethodPing, nil, opts...)
	if lacksMethod(err, mcp.MethodPing.MethodInfo) {
		_, err = Call(ctx, c, mcp.MethodDiscover, nil, opts...)
	}
	return err
}

// SetLevel asks for log messages of this level and above; see [OnLog]. The level
// is set again in each new session. In a stateless revision it goes with every
// request that does not have its own.
func (c *Client) SetLevel(ctx context.Context, level mcp.LoggingLevel, opts ...CallOption) error {
	params := &mcp.SetLevelRequestParams{Level: level}
	if err := params.Validate(); err != nil {
		return fmt.Errorf("%s: %w", mcp.MethodSetLevel.Name, err)
	}
	// It is stored first, so that a session which opens meanwhile has it.
	before := c.level.Swap(&level)
	_, err := Call(ctx, c, mcp.MethodSetLevel, params, opts...)
	if err == nil || lacksMethod(err, mcp.MethodSetLevel.MethodInfo) {
		return nil
	}
	c.level.CompareAndSwap(&level, before)
	return err
}

// RootsChanged tells the server that the answer of [OnListRoots] has changed.
// A stateless server asks each time, so it is told nothing. Nor is a server to
// which [Connect] declared no roots that change.
func (c *Client) RootsChanged(ctx context.Context) error {
	if !c.capabilities.Roots.GetListChanged() {
		return nil
	}
	err := Notify(ctx, c, mcp.NotificationRootsListChanged, nil)
	if lacksMethod(err, mcp.NotificationRootsListChanged.MethodInfo) {
		return nil
	}
	return err
}
