package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"slices"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// A logPlace is the place of a POST in the wire log.
type logPlace struct {
	session string // that the POST names
	// opens is the id of the session that initialize may open. It is chosen this
	// early so that the handshake is logged with the rest of its session.
	opens string
	log   *wirelog.Connection // nil until the body has been read
}

type logPlaceKey struct{}

// withLogPlace readies a POST for the wire log, if that is on.
func (h *Handler) withLogPlace(r *http.Request, legacySession string) *http.Request {
	if h.wireLog == nil {
		return r
	}
	return r.WithContext(context.WithValue(r.Context(), logPlaceKey{}, &logPlace{session: legacySession}))
}

// logPlaceOf returns a zero logPlace if the request is not in the wire log.
func (h *Handler) logPlaceOf(r *http.Request) logPlace {
	if h.wireLog != nil {
		if t, ok := r.Context().Value(logPlaceKey{}).(*logPlace); ok {
			return *t
		}
	}
	return logPlace{}
}

// chooseLogConnection chooses the connection under which a POST and its reply are logged.
func (h *Handler) chooseLogConnection(r *http.Request, m *jsonrpc.Message) *wirelog.Connection {
	if h.wireLog == nil {
		return nil
	}
	t := r.Context().Value(logPlaceKey{}).(*logPlace)
	revision := wire.Revision(headerValue(r, header.Revision))
	switch {
	case t.session != "":
	case h.config.Sessionless:
		revision = cmp.Or(revision, h.unnamedRevision())
	case m.Method == mcp.MethodInitialize.Name && headerValue(r, header.Session) == "":
		t.opens = rand.Text()
	case !mcpserver.Stateless(revision):
		t.session = headerValue(r, header.Session)
	}
	if !slices.Contains(h.revisions, revision) {
		revision = ""
	}
	if session := cmp.Or(t.session, t.opens); session != "" {
		t.log = h.wireLog.Session(session)
	} else {
		t.log = h.wireLog.Request(mcpserver.PrincipalFrom(r.Context()).Key(), string(revision))
	}
	return t.log
}

// logRefusal explains a refusal that the server's own log does not have.
func (h *Handler) logRefusal(r *http.Request, refused *refusal) {
	level := slog.LevelInfo
	if refused.status >= http.StatusInternalServerError || refused.status == http.StatusTooManyRequests {
		level = slog.LevelWarn
	}
	args := []any{"error", refused.cause.Message, "status", refused.status, "code", refused.cause.Code, "method", r.Method}
	if session := cmp.Or(headerValue(r, header.Session), legacySession(r.URL.RawQuery)); session != "" {
		args = append(args, "session", wirelog.Label(session))
	}
	if p := mcpserver.PrincipalFrom(r.Context()); p != nil {
		args = append(args, "subject", p.Subject)
	}
	h.log.Log(r.Context(), level, "refused an HTTP request", append(args, "client", r.RemoteAddr)...)
}
