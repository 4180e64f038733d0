package mcpserver

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Extension is an addition to the protocol, which [WithExtension] gives a server.
// Every field is optional.
type Extension struct {
	// ID is declared under the capability "extensions", with Settings as its value.
	ID       string
	Settings mcp.JSONObject
	// Capabilities returns what else is declared to the clients of a revision.
	Capabilities func(mcp.Revision) mcp.ServerCapabilities
	// Register adds the extension's methods, notifications and resources to the
	// new server, as with [Handle] and [HandleNotification].
	Register func(*Server)
	// Middleware joins the server's, in the order of the options. That of an extension
	// with ResultTypes answers in the handler's place, so it comes after all other.
	Middleware []Middleware
	// ResultTypes lists the values of resultType that the extension adds. A client
	// that has not declared ID gets an error in place of such a result.
	ResultTypes []string
	// FollowUps lists the methods that only follow up a request which was accepted
	// earlier. See [Call.IsFollowUp].
	FollowUps []string
	// Listen takes part in a subscriptions/listen request. It adds to granted what
	// it honours of asked, or refuses the request with an error. Unless start is
	// nil, it is called once the client has the acknowledgment, and must not block.
	// From then until ctx ends, the extension may [Notify] on the call.
	Listen func(ctx context.Context, call *Call, asked, granted *mcp.SubscriptionFilter) (start func(), err error)
}

// WithExtension adds an extension. [New] panics if two have the same ID or result
// type, or if one has result types and no ID.
func WithExtension(e Extension) Option {
	return func(c *config) {
		for _, other := range c.extensions {
			if e.ID != "" && e.ID == other.ID {
				panic(fmt.Sprintf("mcpserver: WithExtension: %q is added twice", e.ID))
			}
		}
		for _, resultType := range e.ResultTypes {
			if e.ID == "" || c.resultTypeOwners[resultType] != "" {
				panic(fmt.Sprintf("mcpserver: WithExtension: the result type %q must belong to one extension, which has an ID", resultType))
			}
			put(&c.resultTypeOwners, resultType, e.ID)
		}
		if e.ID != "" {
			WithCapabilities(mcp.ServerCapabilities{Extensions: map[string]mcp.JSONObject{e.ID: e.Settings}})(c)
		}
		if e.Capabilities != nil {
			c.declarations = append(c.declarations, e.Capabilities)
		}
		if len(e.ResultTypes) > 0 {
			c.innermost = append(c.innermost, e.Middleware...)
		} else {
			c.middleware = append(c.middleware, e.Middleware...)
		}
		c.extensions = append(c.extensions, e)
	}
}

// IsFollowUp reports whether an extension lists the call's method in its FollowUps.
// A limit on new work should not count such a call.
func (c *Call) IsFollowUp() bool {
	return slices.ContainsFunc(c.server.extensions, func(e Extension) bool { return slices.Contains(e.FollowUps, c.x.Method) })
}

// ClientExtension returns the settings with which the client has declared an
// extension, or a zero Raw if it has not.
func (c *Call) ClientExtension(id string) wire.Raw {
	if settings := c.capabilities.Get("extensions").Get(id); isDeclared(settings) {
		return settings
	}
	return wire.Raw{}
}

// RequireExtension returns an [ErrMissingCapability] unless the client has
// declared the extension.
func (c *Call) RequireExtension(id string) error {
	if !c.ClientExtension(id).IsZero() {
		return nil
	}
	e := jsonrpc.Errorf(jsonrpc.CodeMissingCapability, "the client has not declared the extension %s", id)
	e.Data = wire.MustRaw(`{"requiredCapabilities":{"extensions":{` + wire.StringOf(id).String() + `:{}}}}`)
	return &missingCapability{e}
}

// AmendResult returns middleware that lets amend change each complete result of a
// method, such as the tools of [mcp.MethodListTools]. The result is amend's own copy.
func AmendResult[P, R any](m wire.Method[P, *R], amend func(ctx context.Context, call *Call, result *R) error) Middleware {
	return func(next Handler) Handler {
		return func(ctx context.Context, c *Call, params wire.Raw) (wire.Raw, error) {
			raw, err := next(ctx, c, params)
			if err != nil || c.x.Method != m.Name || c.x.ID.IsZero() {
				return raw, err
			}
			// In a session, a task's handle has no result type.
			if kind, ok := raw.Get("resultType").Text(); ok && kind != "complete" || !isAbsent(params.Get("task")) && isObject(raw.Get("task")) {
				return raw, nil
			}
			result, err := m.Result.FromRaw(raw, c.decode...)
			if err != nil {
				return wire.Raw{}, invalidResult(err)
			}
			if err := amend(ctx, c, result); err != nil {
				return wire.Raw{}, err
			}
			return encodeResult(c, m.Result, result, false)
		}
	}
}

// extendListen lets each extension take part in a subscriptions/listen request.
func (s *Server) extendListen(ctx context.Context, c *Call, asked, granted *mcp.SubscriptionFilter) (acknowledged func(), err error) {
	var starts []func()
	for _, e := range s.extensions {
		if e.Listen == nil {
			continue
		}
		start, err := e.Listen(ctx, c, asked, granted)
		if err != nil {
			return nil, err
		}
		if start != nil {
			starts = append(starts, start)
		}
	}
	return func() {
		for _, start := range starts {
			start()
		}
	}, nil
}
