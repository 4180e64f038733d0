package mcpclient

import (
	"context"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Extension bundles all that the client needs for one addition to the protocol.
// Every field is optional.
type Extension struct {
	// ID is declared under the capability "extensions", in every revision, with
	// Settings as its value.
	ID       string
	Settings mcp.JSONObject
	// Capabilities are declared as well, as by [WithCapabilities].
	Capabilities mcp.ClientCapabilities

	// Methods says how to send the extension's requests, by name. Those that need
	// nothing special may be left out.
	Methods map[string]MethodRules
	// Handlers take what the server sends: see [OnRequest] and [OnNotification].
	// A handler for the same method in a later option replaces one of these.
	Handlers []CallOption
	// ResultTypes are values of resultType that middleware gets from next, and
	// must turn into an ordinary result unless the call has [WithResultTypes].
	ResultTypes []string
	// Middleware joins the chain where the option stands. That of an extension with
	// ResultTypes comes after all other, which so sees whole calls with ordinary results.
	Middleware []Middleware

	// Observers see notifications, by method, whatever handlers there are. One for
	// a list change makes a stateless client listen for it. An observer runs before
	// anything later on its stream is read, so it must not block or make a call.
	Observers map[string]func(c *Client, params wire.Raw)
	// OnGap is called, under the same rule, when observers may begin to miss
	// notifications, and again when they no longer do.
	OnGap func(c *Client)
	// OnSessionEnd is called, under the same rule, at the end of each session. A
	// stateless revision has none.
	OnSessionEnd func(c *Client, session EndedSession)
}

// EndedSession describes a session that is over.
type EndedSession struct {
	Revision mcp.Revision
	Duration time.Duration
	// Cause matches [ErrClosed] if the program closed the client.
	Cause error
}

func (l *link) reportSessionEnd() {
	session := EndedSession{l.revision(), time.Since(l.opened), context.Cause(l.ctx)}
	for _, e := range l.client.extensions {
		if e.OnSessionEnd != nil && session.Revision != "" && !stateless(session.Revision) {
			e.OnSessionEnd(l.client, session)
		}
	}
}

// MethodRules says how the client sends an extension's request.
type MethodRules struct {
	// RoutingMember is the string member of the params that the Mcp-Name header repeats.
	RoutingMember string
	// ReadOnly says that the request changes nothing, so that it is sent again
	// after a loss, as the protocol's own listings are.
	ReadOnly bool
}

// WithExtension adds an extension. [Connect] fails if two have the same ID or
// result type.
func WithExtension(e Extension) Option {
	return clientOption(func(c *config) {
		if e.ID != "" && slices.ContainsFunc(c.extensions, func(other Extension) bool { return other.ID == e.ID }) {
			c.defaults.fail("WithExtension: %q is added twice", e.ID)
		}
		for _, kind := range e.ResultTypes {
			if slices.Contains(c.extensionResults, kind) {
				c.defaults.fail("WithExtension: two extensions have the result type %q", kind)
			}
			c.extensionResults = append(c.extensionResults, kind)
		}
		if e.ID != "" {
			c.declare(mcp.ClientCapabilities{Extensions: map[string]mcp.JSONObject{e.ID: e.Settings}})
		}
		c.declare(e.Capabilities)
		for name, rules := range e.Methods {
			c.methods[name] = rules
		}
		for _, handler := range e.Handlers {
			handler.apply(c)
		}
		if len(e.ResultTypes) > 0 {
			c.innermost = append(c.innermost, e.Middleware...)
		} else {
			c.middleware = append(c.middleware, e.Middleware...)
		}
		c.extensions = append(c.extensions, e)
	})
}

// observe shows a notification to the extensions.
func (c *Client) observe(method string, params wire.Raw) {
	for i := range c.extensions {
		if observer := c.extensions[i].Observers[method]; observer != nil {
			c.runHandler(func() { observer(c, params) })
		}
	}
}

// gapBegan tells the extensions that notifications may be missed. Like gapEnded,
// it is called with no lock held.
func (c *Client) gapBegan() {
	for i := range c.extensions {
		if onGap := c.extensions[i].OnGap; onGap != nil {
			c.runHandler(func() { onGap(c) })
		}
	}
}

// gapEnded tells the extensions and the program that notifications may have been
// missed up to now. A report that is still waiting in the queue covers this gap too.
// Before Connect returns, the program has read nothing that could be stale.
func (c *Client) gapEnded() {
	c.gapBegan()
	if len(c.onReconnect) == 0 || !c.connected.Load() || c.gapQueued.Swap(true) {
		return
	}
	c.queue.push(c, job{run: func() {
		c.gapQueued.Store(false)
		for _, f := range c.onReconnect {
			c.runHandler(f)
		}
	}})
}
