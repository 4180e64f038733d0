package mcphttp

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// changeStream is the stream in the event ids of a session's GET stream.
const changeStream = "changes"

// listener is the stream on which a session hears of changes: its GET stream,
// or its legacy stream. A session has one, so a newer one ends an older one.
type listener struct {
	h       *Handler
	session string
	legacy  *legacyStream // nil for a GET stream

	ctx        context.Context
	end        context.CancelFunc
	wake       chan struct{}
	stale      atomic.Bool   // state must be loaded again
	superseded atomic.Uint64 // a listener that opened before this notice must end

	opened uint64
	cursor uint64 // the last notice that has been looked at
	state  *mcpserver.Session
}

// addListener registers a session's listener, which the caller must remove.
func (h *Handler) addListener(ctx context.Context, session string, legacy *legacyStream) (*listener, error) {
	l := &listener{h: h, session: session, legacy: legacy, wake: make(chan struct{}, 1)}
	h.mu.Lock()
	if h.closing {
		h.mu.Unlock()
		return nil, errShuttingDown
	}
	l.ctx, l.end = context.WithCancel(ctx)
	if earlier := h.listeners[session]; earlier != nil {
		earlier.end()
	}
	h.listeners[session] = l
	h.mu.Unlock()

	// The state is loaded only now, so that no update falls between it and the notices.
	var err error
	if l.opened, err = h.publish(ctx, notice{Kind: noticeListening, Session: session}); err == nil {
		err = l.load()
	}
	if err != nil {
		l.remove()
		return nil, h.storeRefusal(err)
	}
	l.cursor = l.opened
	return l, nil
}

func (l *listener) remove() {
	l.end()
	l.h.mu.Lock()
	defer l.h.mu.Unlock()
	if l.h.listeners[l.session] == l {
		delete(l.h.listeners, l.session)
	}
}

func (l *listener) supersede(seq uint64) {
	l.superseded.Store(seq)
	wake(l.wake)
}

func (l *listener) load() error {
	l.stale.Store(false)
	record, err := l.h.renew(l.session)
	if err != nil {
		l.stale.Store(true)
		return err
	}
	l.state = &record.State
	return nil
}

// listen serves a session's GET stream, from after the given change or from now.
func (h *Handler) listen(w http.ResponseWriter, r *http.Request, session string, after uint64) error {
	l, err := h.addListener(r.Context(), session, nil)
	if err != nil {
		return err
	}
	defer l.remove()
	if after > 0 {
		l.cursor = min(after, l.opened)
	}
	events := h.beginEvents(w)
	defer events.close()
	if after == 0 && l.state.Revision == mcp.Revision20251125 {
		err = events.prime(eventID(changeStream, l.cursor))
	} else {
		err = events.flush()
	}
	if err == nil {
		l.run(events, h.draining)
	}
	return nil
}

// run sends changes until the client, the session or the handler is done.
func (l *listener) run(out *eventWriter, stop <-chan struct{}) {
	keepAlive := time.NewTicker(l.h.config.keepAlive)
	defer keepAlive.Stop()
	for l.superseded.Load() <= l.opened && l.sendChanges(out) == nil {
		select {
		case <-l.wake:
		case <-keepAlive.C:
			// The stream outlasts a store that is down, but not one that has lost the session.
			if out.keepAlive() != nil || errors.Is(l.load(), ErrNoSession) {
				return
			}
		case <-l.ctx.Done():
			return
		case <-stop:
			return
		}
	}
}

func (l *listener) sendChanges(out *eventWriter) error {
	l.h.mu.Lock()
	changes, missing, next := l.h.changes.after(l.cursor)
	l.h.mu.Unlock()
	if l.superseded.Load() > l.opened || len(changes) == 0 && !missing {
		return nil
	}
	if l.stale.Load() && l.load() != nil {
		return nil // the cursor stays, for the next change or keep-alive
	}
	if missing {
		changes = everyChange(l.state, next)
	} else {
		changes = latestWanted(l.state, changes)
	}
	for _, change := range changes {
		message, err := change.Notification()
		if err != nil {
			l.h.log.Error("skipped a change that cannot be encoded", "method", change.Method, "error", err)
			continue
		}
		id := ""
		if l.legacy == nil && change.seq > 0 {
			id = eventID(changeStream, change.seq)
		}
		if err := out.message(id, message); err != nil {
			return err
		}
	}
	l.cursor = next
	return nil
}
