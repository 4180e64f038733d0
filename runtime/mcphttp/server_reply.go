package mcphttp

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// appendPatience is how long an event that only the store can carry waits for it.
const appendPatience = 10 * time.Second

// checkIDs bounds an id, or an array of them, since each stored event repeats it.
func checkIDs(ids wire.Raw) error {
	limit := 1 << 10
	if ids.Kind() == wire.KindArray {
		limit = 64 << 10
	}
	if len(ids.String()) > limit {
		return refusalf(http.StatusBadRequest, "the message is over the limit of %d bytes for request ids", limit)
	}
	return nil
}

// reply is everything that goes back for one POST. It is plain JSON unless
// something must precede the response, and then it becomes an event stream. In
// a session, a stream's events are stored before they are sent, and are the
// only way to a client whose connection is gone or is on another replica.
type reply struct {
	h       *Handler
	from    caller
	client  context.Context // ends when the client disconnects
	ids     wire.Raw        // the request's id, or an array of a batch's ids
	accepts accepted
	quiet   bool // nothing may precede the response
	paced   bool // the http.Server's own write deadline has been lifted

	held     sync.WaitGroup // done when w is given up
	followed atomic.Bool    // a follower wants to hear of each stored event
	heard    atomic.Int64   // when the client was last known to wait, in Unix nanoseconds

	mu       sync.Mutex
	w        http.ResponseWriter // nil once the POST is no longer ours to answer
	events   *eventWriter        // of the POST, or the legacy stream if it is on this replica
	stream   string              // set once events are stored
	seq      uint64
	broken   bool // an event could not be stored, so no later one is
	finished bool
	timer    *time.Timer
}

func (r *reply) init(h *Handler, w http.ResponseWriter, req *http.Request, from caller, ids wire.Raw) error {
	r.h, r.from, r.client, r.ids = h, from, req.Context(), ids
	if err := checkIDs(ids); err != nil && from.session != "" {
		return err
	}
	if from.legacy {
		return nil
	}
	if r.w, r.accepts = w, acceptedBy(req); !r.accepts.json && !r.accepts.events {
		return refusalf(http.StatusNotAcceptable, "the Accept header must allow %s or %s", mediaJSON, mediaEvents)
	}
	if server, ok := r.client.Value(http.ServerContextKey).(*http.Server); ok && server.WriteTimeout > 0 {
		// That deadline counts from the request, so it would lose a long call's response.
		r.paced = http.NewResponseController(w).SetWriteDeadline(time.Time{}) == nil
	}
	r.held.Add(1)
	return nil
}

// start comes before the request is served. After an error, nothing was written.
func (r *reply) start() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.from.legacy {
		if err := r.joinLegacyStream(); err != nil {
			r.unregister()
			return err
		}
	}
	r.timer = time.AfterFunc(r.h.config.keepAlive, r.tick)
	return nil
}

// polls reports whether the client can be told to come back for the rest.
func (r *reply) polls() bool {
	return r.from.state != nil && !r.from.legacy && r.from.state.Revision == mcp.Revision20251125
}

// run does the work, which ends with finish, and then leaves the handler. It
// returns when the POST has been answered. That can be before the work is done
// only if the work has a goroutine of its own.
func (r *reply) run(w http.ResponseWriter, inline bool, work func()) {
	if inline || !r.from.legacy && !r.polls() {
		defer r.h.leave()
		work()
	} else {
		r.h.workers.Go(func() {
			defer r.h.leave()
			work()
			r.release()
		})
		r.held.Wait()
	}
	if r.from.legacy {
		w.WriteHeader(http.StatusAccepted)
	}
}

func (r *reply) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.releaseLocked()
}

// releaseLocked gives up the POST's connection.
func (r *reply) releaseLocked() {
	if r.w == nil {
		return
	}
	if r.events != nil {
		r.events.close()
	}
	r.w, r.events = nil, nil
	r.held.Done()
}

func (r *reply) setHeader(name, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.w != nil {
		r.w.Header().Set(name, value)
	}
}

// disconnected reports whether the POST's connection has closed. A deadline that
// middleware has set is not that.
func (r *reply) disconnected() bool { return errors.Is(r.client.Err(), context.Canceled) }

// beginStream turns the POST's response into an event stream, if it can be one.
func (r *reply) beginStream() {
	if r.w != nil && r.disconnected() {
		r.releaseLocked()
	}
	if r.w == nil || r.events != nil || r.quiet || !r.accepts.events {
		return
	}
	r.events = r.h.beginEvents(r.w)
	if r.from.session == "" {
		return
	}
	r.register()
	if r.polls() && r.record(nil, false) && r.events.prime(eventID(r.stream, r.seq)) != nil {
		r.releaseLocked()
	}
}

func (r *reply) key() string { return streamKey(r.from.session, r.stream) }

func (r *reply) register() {
	r.stream = r.h.newID()
	r.h.mu.Lock()
	defer r.h.mu.Unlock()
	r.h.writers[r.key()] = r
}

func (r *reply) unregister() {
	if r.stream != "" {
		r.h.mu.Lock()
		defer r.h.mu.Unlock()
		delete(r.h.writers, r.key())
	}
}

// record numbers and stores the stream's next event, and reports whether it
// could store it. One that failed keeps its number: it may have arrived after
// all, and must not be replayed to a client that has it.
func (r *reply) record(message []byte, final bool) bool {
	if r.stream == "" {
		return false
	}
	if r.seq++; r.broken {
		return false
	}
	event := Event{Seq: r.seq, Data: storedEvent{r.ids.String(), string(message), final}.encode()}
	for deadline := time.Now().Add(appendPatience); ; {
		err := r.h.store.Append(context.Background(), r.key(), r.h.config.replay, event)
		if err == nil {
			break
		}
		if r.events != nil || r.seq == 1 || time.Now().After(deadline) || !r.h.pause(r.h.life.Done()) {
			r.h.log.Warn("a response stream cannot be resumed: the session store failed", "error", err)
			r.broken = true
			return false
		}
	}
	if r.followed.Load() {
		// A follower that misses this reads the event after its next probe.
		_, _ = r.h.publish(context.Background(), notice{Kind: noticeWriting, Session: r.from.session, Stream: r.stream})
	}
	return true
}

// send passes on a message that precedes the response. It reports whether the
// client has a way to get it.
func (r *reply) send(message []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished {
		return false
	}
	r.beginStream()
	return r.emit(message, false)
}

func (r *reply) emit(message []byte, final bool) bool {
	stored := r.record(message, final)
	if r.events == nil || len(message) == 0 {
		return stored
	}
	id := ""
	if r.stream != "" {
		id = eventID(r.stream, r.seq)
	}
	if r.events.message(id, message) != nil {
		r.releaseLocked()
		return stored
	}
	return true
}

// CloseStream implements [mcpserver.StreamCloser].
func (r *reply) CloseStream() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished || !r.polls() {
		return
	}
	if r.beginStream(); r.seq > 0 && !r.broken {
		r.releaseLocked()
	}
}

// finish sends the response. A request that was cancelled has none, and gets an
// empty stream.
func (r *reply) finish(response []byte, status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	r.timer.Stop()
	defer r.unregister()

	if r.w != nil && r.events == nil {
		switch {
		case len(response) > 0 && (r.accepts.json || status != http.StatusOK):
			r.writeJSON(response, status)
			return
		case !r.accepts.events:
			r.w.WriteHeader(http.StatusNoContent)
			return
		}
		r.events = r.h.beginEvents(r.w)
	}
	r.emit(response, true)
}

func (r *reply) writeJSON(response []byte, status int) {
	// net/http buffers this much, and then sets Content-Length by itself.
	if len(response) <= 2<<10 && !r.paced {
		beginJSON(r.w, status)
		_, _ = r.w.Write(response)
		return
	}
	r.w.Header().Set("Content-Length", strconv.Itoa(len(response)))
	beginJSON(r.w, status)
	_ = r.h.writePaced(r.w, response)
}

// tick keeps the connection, the session and the stored events of a long call
// alive, for as long as somebody may still want its response.
func (r *reply) tick() {
	h, now := r.h, time.Now()
	r.mu.Lock()
	if r.finished {
		r.mu.Unlock()
		return
	}
	if r.beginStream(); r.w != nil && r.events != nil && r.events.keepAlive() != nil {
		r.releaseLocked()
	}
	if r.w != nil || r.events != nil || r.heard.Load() == 0 {
		r.heard.Store(now.UnixNano())
	}
	if r.seq > 0 && !r.broken {
		_ = h.store.Append(context.Background(), r.key(), h.config.replay)
	}
	r.timer.Reset(h.config.keepAlive)
	r.mu.Unlock()

	switch {
	case r.from.session == "":
	case now.Sub(time.Unix(0, r.heard.Load())) > h.config.sessionTimeout:
		h.cancelCalls(r.from.session, errAbandoned, func(c *call) bool { return c.reply == r })
	default:
		_, _ = h.renew(r.from.session)
	}
}
