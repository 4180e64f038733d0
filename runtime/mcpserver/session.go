package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Session is all that the server knows about a client between its requests, in
// the revisions that have sessions. It is plain data that keeps no message
// alive: a transport may store it with encoding/json and serve the next request
// on another replica. The zero value is a session that is not initialized.
type Session struct {
	// Revision is the one that initialize agreed on.
	Revision mcp.Revision `json:"revision"`
	// ClientInfo and ClientCapabilities are as the client sent them.
	ClientInfo         wire.Raw `json:"clientInfo,omitzero"`
	ClientCapabilities wire.Raw `json:"clientCapabilities,omitzero"`
	// LogLevel is the least severe level that the client wants, if it has said.
	LogLevel mcp.LoggingLevel `json:"logLevel,omitempty"`
	// Subscriptions lists the URIs of subscribed resources, sorted.
	Subscriptions []string `json:"subscriptions,omitempty"`
	// Tools, Prompts and Resources say which lists the client was told may change.
	Tools     bool `json:"tools,omitempty"`
	Prompts   bool `json:"prompts,omitempty"`
	Resources bool `json:"resources,omitempty"`
}

// SessionEvent says that a session has opened or ended. Clients of a stateless
// revision have no session, and cause no events.
type SessionEvent struct {
	// ID is what [Call.SessionID] returns in the session.
	ID string
	// Ended is false when the session opens.
	Ended bool
	// Session is the state with which it opens, and nil when it ends. It must
	// not be changed.
	Session *Session
}

// OnSession calls f when a session opens, before initialize is answered, and when
// it ends. Several functions are called in the order in which they were given.
// With replicas, the two events of a session may happen on different ones.
func (s *Server) OnSession(f func(context.Context, SessionEvent)) {
	s.audience.mu.Lock()
	defer s.audience.mu.Unlock()
	s.audience.onSession = append(s.audience.onSession, f)
}

// ReportsSessions reports whether [Server.OnSession] has been called. Until then a
// transport need not watch for sessions that expire.
func (s *Server) ReportsSessions() bool {
	s.audience.mu.Lock()
	defer s.audience.mu.Unlock()
	return len(s.audience.onSession) > 0
}

// ReportSession is for transports that keep sessions themselves. It calls the
// functions given to [Server.OnSession], and logs a panic in one of them.
func (s *Server) ReportSession(ctx context.Context, event SessionEvent) {
	s.audience.mu.Lock()
	functions := s.audience.onSession
	s.audience.mu.Unlock()
	for _, f := range functions {
		err := func() (err error) {
			defer catch(&err)
			f(ctx, event)
			return nil
		}()
		if err != nil {
			s.logger.ErrorContext(ctx, "a function given to OnSession failed", "error", err)
		}
	}
}

func (x *Session) open() bool { return x != nil && x.Revision != "" }

// Wants reports whether the session's client has asked to be told of the change.
// A subscription covers its resource and those beneath it: one to a://x/y or
// a://x/y/ covers a://x/y/z.
func (x *Session) Wants(c Change) bool {
	if x == nil {
		return false
	}
	switch c.Method {
	case mcp.NotificationToolListChanged.Name:
		return x.Tools
	case mcp.NotificationPromptListChanged.Name:
		return x.Prompts
	case mcp.NotificationResourceListChanged.Name:
		return x.Resources
	case mcp.NotificationResourceUpdated.Name:
		return x.subscribed(c.URI) || x.subscriptionAbove(c.URI) != ""
	}
	return false
}

func (x *Session) subscribed(uri string) bool {
	_, found := slices.BinarySearch(x.Subscriptions, uri)
	return found
}

// subscriptionAbove returns a subscribed URI that uri is beneath, or "".
func (x *Session) subscriptionAbove(uri string) string {
	// A bare scheme is not a resource, so its slashes do not count.
	_, path, _ := strings.Cut(uri, ":")
	start := len(uri) - len(strings.TrimPrefix(path, "//"))
	for i := start; i < len(uri); i++ {
		switch {
		case uri[i] != '/':
		case i > start && x.subscribed(uri[:i]):
			return uri[:i]
		case x.subscribed(uri[:i+1]):
			return uri[:i+1]
		}
	}
	return ""
}

// EveryChange returns every change that the session's client is to be told of. They
// stand in for changes that a transport has lost.
func (x *Session) EveryChange() []Change {
	all := []Change{
		{Method: mcp.NotificationToolListChanged.Name},
		{Method: mcp.NotificationPromptListChanged.Name},
		{Method: mcp.NotificationResourceListChanged.Name},
	}
	for _, uri := range x.Subscriptions {
		all = append(all, resourceUpdated(uri))
	}
	return slices.DeleteFunc(all, func(c Change) bool { return !x.Wants(c) })
}

func (x *Session) size() int {
	n := len(x.ClientInfo.String()) + len(x.ClientCapabilities.String())
	for _, uri := range x.Subscriptions {
		n += subscriptionSize(uri)
	}
	return n
}

// subscriptionSize counts the string's header too, so that short URIs are not free.
func subscriptionSize(uri string) int { return len(uri) + 16 }

func (s *Server) sessionTooLarge() error {
	return invalidParams("the client's description, capabilities and subscriptions are over the limit of %d bytes", s.maxSessionBytes)
}

func newSession(r mcp.Revision, offered mcp.ServerCapabilities) Session {
	return Session{
		Revision:  r,
		Tools:     offered.Tools.GetListChanged(),
		Prompts:   offered.Prompts.GetListChanged(),
		Resources: offered.Resources.GetListChanged(),
	}
}

func (s *Server) initialize(ctx context.Context, c *Call, _ *mcp.InitializeRequestParams) (*mcp.InitializeResult, error) {
	// An assumed session has no ClientInfo, and its client may still catch up.
	if c.x.Session.open() && !c.x.Session.ClientInfo.IsZero() {
		return nil, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "the session is already initialized")
	}
	result := &mcp.InitializeResult{
		ProtocolVersion: string(c.revision),
		Capabilities:    s.capabilities(c.revision),
		ServerInfo:      s.info,
		Instructions:    s.instructions,
	}
	if c.keepsNoSession() {
		promiseNoChanges(&result.Capabilities)
	}
	session := newSession(c.revision, result.Capabilities)
	session.ClientInfo = c.x.Params.Get("clientInfo").Clone()
	session.ClientCapabilities = c.x.Params.Get("capabilities").Clone()
	if session.size() > s.maxSessionBytes {
		return nil, s.sessionTooLarge()
	}
	return result, c.updateSession(ctx, func(x *Session) { *x = session })
}

// promiseNoChanges takes back the notifications that only a session can get.
func promiseNoChanges(c *mcp.ServerCapabilities) {
	if c.Tools != nil {
		c.Tools = &mcp.ToolsCapability{Extra: c.Tools.Extra}
	}
	if c.Prompts != nil {
		c.Prompts = &mcp.PromptsCapability{Extra: c.Prompts.Extra}
	}
	if c.Resources != nil {
		c.Resources = &mcp.ResourcesCapability{Extra: c.Resources.Extra}
	}
}

// assume opens a session for a client that did not ask for one.
func (s *Server) assume(ctx context.Context, c *Call) error {
	oldest := s.revisions[0]
	session := newSession(oldest, s.capabilities(oldest))
	c.x.Session = &session
	return c.updateSession(ctx, func(x *Session) {
		if !x.open() {
			*x = session
		}
	})
}

func ping(context.Context, *Call, *mcp.PingRequestParams) (*mcp.EmptyResult, error) {
	return &mcp.EmptyResult{}, nil
}

func setLevel(ctx context.Context, c *Call, p *mcp.SetLevelRequestParams) (*mcp.EmptyResult, error) {
	if err := wire.Validate(p.Level); err != nil {
		return nil, invalidParams("invalid params: /level: %v", err)
	}
	level := mcp.LoggingLevel(strings.Clone(string(p.Level)))
	return &mcp.EmptyResult{}, c.updateSession(ctx, func(x *Session) { x.LogLevel = level })
}

func (s *Server) subscribe(ctx context.Context, c *Call, p *mcp.SubscribeRequestParams) (*mcp.EmptyResult, error) {
	if c.x.Session.size()+subscriptionSize(p.URI) > s.maxSessionBytes && !c.x.Session.subscribed(p.URI) {
		return nil, s.sessionTooLarge()
	}
	uri := strings.Clone(p.URI)
	if err := s.allowSubscription(ctx, c, uri); err != nil {
		return nil, err
	}
	var full bool
	err := c.updateSession(ctx, func(x *Session) {
		i, found := slices.BinarySearch(x.Subscriptions, uri)
		if full = !found && x.size()+subscriptionSize(uri) > s.maxSessionBytes; !found && !full {
			x.Subscriptions = slices.Concat(x.Subscriptions[:i], []string{uri}, x.Subscriptions[i:])
		}
	})
	if err == nil && full {
		err = s.sessionTooLarge()
	}
	return &mcp.EmptyResult{}, err
}

func unsubscribe(ctx context.Context, c *Call, p *mcp.UnsubscribeRequestParams) (*mcp.EmptyResult, error) {
	return &mcp.EmptyResult{}, c.updateSession(ctx, func(x *Session) {
		if i, found := slices.BinarySearch(x.Subscriptions, p.URI); found {
			x.Subscriptions = slices.Concat(x.Subscriptions[:i], x.Subscriptions[i+1:])
		}
	})
}
