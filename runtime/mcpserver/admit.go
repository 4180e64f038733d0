package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The revision decides how params are decoded, so these are read beforehand.
const (
	metaPrefix       = "io.modelcontextprotocol/"
	metaVersion      = metaPrefix + "protocolVersion"
	metaCapabilities = metaPrefix + "clientCapabilities"
	metaClientInfo   = metaPrefix + "clientInfo"
	metaLogLevel     = metaPrefix + "logLevel"
)

// admit works out the revision of a call and what is known of its client.
func (s *Server) admit(ctx context.Context, c *Call) error {
	if c.x.Session.open() && c.x.Revision == "" && !jsonvalue.MayHaveName(c.x.Params.String(), "_meta") {
		return s.admitToSession(ctx, c)
	}
	var meta, version, level wire.Raw
	for name, value := range c.x.Params.Members() {
		switch name {
		case "_meta":
			meta = value
		case "inputResponses":
			c.responses = value
		case "requestState":
			c.sealed = value
		}
	}
	for name, value := range meta.Members() {
		switch name {
		case metaVersion:
			version = value
		case metaCapabilities:
			c.capabilities = value
		case metaClientInfo:
			c.client = value
		case metaLogLevel:
			level = value
		case "progressToken":
			c.token = value
		}
	}
	if !s.isStateless(c, version) {
		c.responses, c.sealed, c.capabilities, c.client = wire.Raw{}, wire.Raw{}, wire.Raw{}, wire.Raw{}
		return s.admitToSession(ctx, c)
	}
	c.dialect, c.x.Session, c.x.SessionID = s.newest(true), nil, ""
	if c.x.ID.IsZero() {
		return nil
	}
	name, ok := version.Text()
	if !ok {
		return invalidParams("/_meta needs the string %q", metaVersion)
	}
	d := s.dialect(mcp.Revision(name))
	if d == nil || !d.stateless {
		return s.unsupported(name)
	}
	c.dialect = d
	if !isDeclared(c.capabilities) {
		return invalidParams("/_meta needs the object %q", metaCapabilities)
	}
	if !isAbsent(level) {
		if err := level.Decode(&c.level); err != nil {
			return invalidParams("%q in /_meta: %v", metaLogLevel, err)
		}
	}
	if c.x.Method == mcp.MethodSubscriptionsListen.Name {
		c.level, c.token = "", wire.Raw{} // Its stream carries only what it subscribes to.
	}
	return nil
}

// isStateless tells the eras apart: by what the transport was told, then by the
// version in _meta, then by whether there is a session. A message with none of these
// is stateless if it could only come from such a client, or needs no response.
func (s *Server) isStateless(c *Call, version wire.Raw) bool {
	switch name, _ := version.Text(); {
	case s.newest(true) == nil:
		return false
	case c.x.Revision != "" && !hasSessions(c.x.Revision):
		return true
	case !version.IsZero():
		return !hasSessions(mcp.Revision(name))
	case c.x.Session.open() || c.x.Method == mcp.MethodInitialize.Name:
		return false
	}
	return c.x.Method == mcp.MethodDiscover.Name || !c.capabilities.IsZero() || c.x.ID.IsZero()
}

func hasSessions(r mcp.Revision) bool { return !Stateless(r) && slices.Contains(mcp.Revisions(), r) }

// admitToSession admits a message of a revision with sessions. Before initialize
// that is only initialize itself, ping, or a notification.
func (s *Server) admitToSession(ctx context.Context, c *Call) error {
	newest := s.newest(false)
	switch opening := c.x.Method == mcp.MethodInitialize.Name; {
	case c.x.Session.open() && (!opening || !c.x.Session.ClientInfo.IsZero()):
	case opening:
		asked, _ := c.x.Params.Get("protocolVersion").Text()
		if newest == nil {
			return s.unsupported(asked)
		}
		if c.dialect = s.dialect(mcp.Revision(asked)); c.dialect == nil || c.stateless {
			c.dialect = newest
		}
		return nil
	case newest == nil:
		return invalidParams("/_meta needs %q with one of %s", metaVersion, strings.Join(s.versions(), ", "))
	case c.x.Method == mcp.MethodPing.Name || c.x.ID.IsZero():
		c.dialect = newest
		return nil
	case c.x.Method == mcp.MethodDiscover.Name:
		return methodNotFound(c.x.Method, newest.revision)
	case s.assumeSession:
		if err := s.assume(ctx, c); err != nil {
			return err
		}
	default:
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest,
			"the session is not initialized: send initialize before %s, and again after every reconnection", clip(c.x.Method))
	}
	session := c.x.Session
	if c.dialect = s.dialect(session.Revision); c.dialect == nil {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "the session's revision %s is not served any more: initialize a new one", session.Revision)
	}
	c.capabilities, c.client = session.ClientCapabilities, session.ClientInfo
	if c.level = session.LogLevel; c.level == "" {
		c.level = mcp.LoggingLevelInfo
	}
	return nil
}

// unsupported returns the error for a protocol version that the server does not speak.
func (s *Server) unsupported(asked string) error {
	data, err := wire.RawOf(map[string]any{"requested": clip(asked), "supported": s.versions()})
	if err != nil {
		return err
	}
	e := jsonrpc.Errorf(jsonrpc.CodeUnsupportedRevision, "protocol version %q is not supported: use one of %s", clip(asked), strings.Join(s.versions(), ", "))
	e.Data = data
	return e
}

func isObject(r wire.Raw) bool { return r.Kind() == wire.KindObject }

func isAbsent(r wire.Raw) bool { return r.IsZero() || r.Kind() == wire.KindNull }
