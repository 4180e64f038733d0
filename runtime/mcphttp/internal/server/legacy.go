package server

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// sessionParameter names the session in the URL to which a legacy client posts.
const sessionParameter = "sessionId="

func (h *Handler) serveLegacy(w http.ResponseWriter, r *http.Request) {
	var m jsonrpc.Message
	var err error
	switch session := legacySession(r.URL.RawQuery); {
	case h.config.Sessionless:
		err = refusalf(http.StatusNotImplemented, "the server keeps no sessions, which HTTP+SSE needs: use Streamable HTTP")
	case r.Method == http.MethodGet:
		err = h.openLegacy(w, r)
	case r.Method == http.MethodPost && session != "":
		r = h.withLogPlace(r, session)
		if m, err = h.readMessage(w, r); err == nil {
			err = h.postLegacy(w, r, session, &m)
		}
	default:
		// This status makes a client that tries Streamable HTTP first fall back.
		w.Header().Set("Allow", "GET")
		err = refusalf(http.StatusMethodNotAllowed, "this is an HTTP+SSE endpoint: GET it, and POST to the URL in its first event")
	}
	if err != nil {
		h.refuse(w, r, idToAnswer(&m), err)
	}
}

// legacySession returns the last session parameter: an earlier one is the client's own.
func legacySession(query string) (session string) {
	for pair := range strings.SplitSeq(query, "&") {
		if value, ok := strings.CutPrefix(pair, sessionParameter); ok {
			session = value
		}
	}
	return session
}

// legacyEndpoint returns a reference with only a query. It resolves to the path
// that the client used, whatever a proxy has made of that.
func legacyEndpoint(query, session string) string {
	endpoint := []byte{'?'}
	for _, c := range []byte(query) {
		if c <= ' ' || c > '~' || c == '#' {
			endpoint = fmt.Appendf(endpoint, "%%%02X", c)
		} else {
			endpoint = append(endpoint, c)
		}
	}
	if query != "" {
		endpoint = append(endpoint, '&')
	}
	return string(endpoint) + sessionParameter + session
}

// openLegacy serves a legacy stream. Its session lasts exactly as long as it does.
func (h *Handler) openLegacy(w http.ResponseWriter, r *http.Request) error {
	if !acceptedBy(r).events {
		return errNeedsEvents
	}
	if err := h.checkFlush(w); err != nil {
		return err
	}
	session, err := h.replica.OpenSession(r.Context(), "", nil)
	if err != nil {
		return err
	}
	defer func() {
		if h.replica.EndSession(r.Context(), session) != nil {
			h.replica.EndSessionHere(session) // The record expires by itself.
		}
	}()
	listener, err := h.replica.Listen(r.Context(), session, 0)
	if err != nil {
		return err
	}
	events := h.beginEvents(w, h.wireLog.Session(session))
	defer events.close()
	defer listener.Close()
	listener.CarryResponses(events)
	if events.write("event: endpoint\ndata: "+legacyEndpoint(r.URL.RawQuery, session)+"\n\n", nil, "") == nil {
		listener.Run(events, h.replica.Closed())
	}
	return nil
}

// postLegacy serves a message where it lands, so that its handler has that
// request's context, and with it the current credentials.
func (h *Handler) postLegacy(w http.ResponseWriter, r *http.Request, session string, m *jsonrpc.Message) error {
	record, err := h.replica.LoadSession(r.Context(), session, true)
	if err != nil {
		return err
	}
	return h.dispatch(w, r, sender{Origin: mcpserver.Origin{SessionID: session, Session: &record.State}, legacy: true}, m)
}
