package mcphttp

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// sessionParameter names the session in the URL to which a legacy client posts.
const sessionParameter = "sessionId="

// legacyStream is what an HTTP+SSE stream has beyond a listener: it carries
// responses too. Its session lasts exactly as long as it does.
type legacyStream struct {
	events    *eventWriter // set, under Handler.mu, before the client learns its session
	followers sync.WaitGroup
}

func (h *Handler) serveLegacy(w http.ResponseWriter, r *http.Request) {
	var id wire.RequestID
	var err error
	switch session := legacySession(r.URL.RawQuery); {
	case r.Method == http.MethodGet:
		err = h.openLegacy(w, r)
	case r.Method == http.MethodPost && session != "":
		id, err = h.postLegacy(w, r, session)
	default:
		// This status makes a client that tries Streamable HTTP first fall back.
		w.Header().Set("Allow", "GET")
		err = refusalf(http.StatusMethodNotAllowed, "this is an HTTP+SSE endpoint: GET it, and POST to the URL in its first event")
	}
	if err != nil {
		refuse(w, id, err)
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

func (h *Handler) openLegacy(w http.ResponseWriter, r *http.Request) error {
	if !acceptedBy(r).events {
		return refusalf(http.StatusNotAcceptable, "a GET must accept %s", mediaEvents)
	}
	session := rand.Text()
	record := SessionRecord{Owner: mcpserver.PrincipalFrom(r.Context()).Key(), Legacy: true}
	if err := h.store.Create(r.Context(), session, record, h.config.sessionTimeout); err != nil {
		return h.storeRefusal(err)
	}
	defer func() {
		if h.endSession(session) != nil {
			h.sessionEnded(session, errSessionEnded) // the record expires by itself
		}
	}()
	stream := new(legacyStream)
	l, err := h.addListener(r.Context(), session, stream)
	if err != nil {
		return err
	}
	events := h.beginEvents(w)
	h.mu.Lock()
	stream.events = events
	h.mu.Unlock()
	if events.write("event: endpoint\ndata: "+legacyEndpoint(r.URL.RawQuery, session)+"\n\n", nil, "") == nil {
		l.run(events, h.life.Done())
	}
	l.remove()
	stream.followers.Wait()
	events.close()
	return nil
}

// postLegacy serves a message where it lands, so that its handler has that
// request's context, and with it the current credentials.
func (h *Handler) postLegacy(w http.ResponseWriter, r *http.Request, session string) (wire.RequestID, error) {
	m, err := h.readMessage(w, r)
	if err != nil {
		return idToAnswer(&m), err
	}
	record, err := h.load(r, session, true)
	if err == nil {
		err = h.dispatch(w, r, caller{session: session, state: &record.State, legacy: true}, &m)
	}
	return idToAnswer(&m), err
}

// joinLegacyStream directs a reply to the session's stream: straight if that is
// on this replica, else through the store.
func (r *reply) joinLegacyStream() error {
	h := r.h
	h.mu.Lock()
	if l := h.listeners[r.from.session]; l != nil && l.legacy != nil {
		r.events = l.legacy.events
	}
	h.mu.Unlock()
	switch {
	case r.events != nil:
		return nil
	case h.memory != nil:
		return errSessionGone
	}
	if r.register(); !r.record(nil, false) {
		return errStoreDown
	}
	return h.forward(context.Background(), notice{Kind: noticeFollow, Session: r.from.session, Stream: r.stream})
}

// carry passes on a reply that another replica writes. If it cannot, it ends
// the stream, which is how a legacy client learns that its calls have failed.
// The caller holds Handler.mu.
func (l *listener) carry(stream string) {
	events := l.legacy.events
	l.legacy.followers.Add(1)
	l.h.spawnLocked(func() {
		defer l.legacy.followers.Done()
		f, err := l.h.newFollower(l.ctx, l.session, stream, 1)
		done := false
		if err == nil {
			done, err = f.catchUp(l.ctx, events) // A short call is over, and needs no probe.
		}
		if err == nil && !done {
			err = f.follow(l.ctx, events)
		}
		if err != nil {
			l.end()
		}
	})
}
