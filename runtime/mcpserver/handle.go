package mcpserver

import (
	"context"
	"slices"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Handler serves a request or notification without types. The result of a
// notification is ignored. A [*jsonrpc.Error] that the handler made reaches the
// client as it is. Any other error is logged, and the client learns only that there
// was an internal error.
type Handler func(ctx context.Context, call *Call, params wire.Raw) (wire.Raw, error)

// Middleware wraps the handling of every message whose revision is known,
// including those of unknown methods. It may change ctx, params and the result,
// or answer by itself. It sees a call once, from its first request to its final
// result, however many questions come between. Only a repeatable handler's rounds
// pass through it one by one.
type Middleware func(next Handler) Handler

type route struct {
	info    wire.MethodInfo
	builtIn bool
	serve   Handler
}

// Handle serves a method of a generated table, such as [mcp.MethodComplete] or
// an extension's. In the revisions that m.Uses lists, it replaces any earlier
// handler and the server's own. Params are decoded leniently, and the result is
// validated and encoded for the client's revision; the server does not change
// it. Errors are treated as for a [Handler].
//
// Handle panics if h is nil, or if m is initialize, which opens the session.
// Use [WithMiddleware] to see, refuse or amend that.
func Handle[P, R any](s *Server, m wire.Method[P, R], h func(context.Context, *Call, P) (R, error)) {
	mustRegister("Handle", m.Name, h != nil, nil)
	if m.Name == mcp.MethodInitialize.Name {
		panic("mcpserver: Handle: only the server can answer initialize, which opens the session; use WithMiddleware")
	}
	s.addRoute(route{info: m.MethodInfo, serve: s.withVisibility(m.Name, typed(m, h))})
	// A capability promises all its methods, so the server fills in the others.
	switch m.Name {
	case mcp.MethodListTools.Name, mcp.MethodCallTool.Name:
		s.provideTools()
	case mcp.MethodListPrompts.Name, mcp.MethodGetPrompt.Name:
		s.providePrompts()
	case mcp.MethodListResources.Name, mcp.MethodListResourceTemplates.Name, mcp.MethodReadResource.Name:
		s.provideResources()
	}
}

// HandleNotification serves a notification from the client, as [Handle] does a
// request. An error is logged, because a notification is never answered.
func HandleNotification[P any](s *Server, n wire.Notification[P], h func(context.Context, *Call, P) error) {
	mustRegister("HandleNotification", n.Name, h != nil, nil)
	info := n.MethodInfo
	info.Notification = true
	s.addRoute(route{info: info, serve: func(ctx context.Context, c *Call, raw wire.Raw) (wire.Raw, error) {
		params, err := n.Params.FromRaw(raw, c.decode...)
		if err != nil {
			return wire.Raw{}, invalidParams("invalid params: %v", err)
		}
		return wire.Raw{}, h(ctx, c, params)
	}})
}

// HandleUnknown serves the requests whose method is in no revision of the
// protocol and has no handler. Without it, or after a nil h, they are refused
// as not found.
func (s *Server) HandleUnknown(h Handler) {
	s.routesMu.Lock()
	defer s.routesMu.Unlock()
	s.unknown = h
}

// provide registers one of the server's own handlers.
func provide[P, R any](s *Server, m wire.Method[P, R], h func(context.Context, *Call, P) (R, error)) {
	s.addRoute(route{info: m.MethodInfo, builtIn: true, serve: typed(m, h)})
}

func typed[P, R any](m wire.Method[P, R], h func(context.Context, *Call, P) (R, error)) Handler {
	return func(ctx context.Context, c *Call, raw wire.Raw) (wire.Raw, error) {
		params, err := m.Params.FromRaw(raw, c.decode...)
		if err != nil {
			return wire.Raw{}, invalidParams("invalid params: %v", err)
		}
		hideRound(params)
		result, err := h(ctx, c, params)
		if err != nil {
			return wire.Raw{}, err
		}
		return encodeResult(c, m.Result, result, c.server.unwatched)
	}
}

// addRoute keeps a method's routes in order of precedence.
func (s *Server) addRoute(r route) {
	s.routesMu.Lock()
	defer s.routesMu.Unlock()
	routes := s.routes[r.info.Name]
	if r.builtIn {
		if !slices.ContainsFunc(routes, func(old route) bool { return old.builtIn }) {
			s.routes[r.info.Name] = append(routes, r)
		}
		return
	}
	routes = slices.DeleteFunc(routes, func(old route) bool {
		return !old.builtIn && old.info.Notification == r.info.Notification && slices.Equal(old.info.Uses, r.info.Uses)
	})
	s.routes[r.info.Name] = slices.Insert(routes, 0, r)
}

func (s *Server) route(method string, notification bool, r mcp.Revision) Handler {
	s.routesMu.RLock()
	defer s.routesMu.RUnlock()
	routes := s.routes[method]
	for i := range routes {
		if info := &routes[i].info; info.Notification == notification && travels(*info, r, wire.ClientToServer) {
			return routes[i].serve
		}
	}
	return nil
}

// travels reports whether a method is a message of its own in that direction.
func travels(m wire.MethodInfo, r mcp.Revision, d wire.Direction) bool {
	use, ok := m.In(r)
	return ok && use.Direction&d != 0 && !use.Embedded
}

// dispatch is the innermost handler.
func (s *Server) dispatch(ctx context.Context, c *Call, params wire.Raw) (wire.Raw, error) {
	h := s.route(c.x.Method, c.x.ID.IsZero(), c.revision)
	switch {
	case h != nil && c.hasRounds:
		return c.runRound(ctx, h, params)
	case h != nil:
		return h(ctx, c, params)
	case c.x.ID.IsZero():
		return wire.Raw{}, nil
	}
	s.routesMu.RLock()
	h = s.unknown
	s.routesMu.RUnlock()
	if h == nil || slices.ContainsFunc(mcp.Methods(), func(m wire.MethodInfo) bool { return m.Name == c.x.Method }) {
		return wire.Raw{}, methodNotFound(c.x.Method, c.revision)
	}
	return h(ctx, c, params)
}
