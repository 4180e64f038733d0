package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/replica"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var errAbandoned = fmt.Errorf("the client never came back for the response: %w", context.Canceled)

// reply is everything that goes back for one POST. It is plain JSON unless
// something must precede the response, and then it becomes an event stream. In
// a session, a stream's events are stored before they are sent, and are the
// only way to a client whose connection is gone or is on another replica.
type reply struct {
	h        *Handler
	request  *http.Request
	from     sender
	delivery mcpserver.Delivery
	method   string
	params   wire.Raw
	ids      wire.Raw // the request's id, or an array of a batch's ids
	job      *mcpserver.Job

	accepts     accepted
	paced       bool  // the http.Server's own write deadline has been lifted
	age         uint8 // this and slot belong to openReplies
	slot        int32
	held        sync.WaitGroup // done when w is given up
	storeStatus atomic.Int32   // the status for a change of the session that the store did not take
	streaming   atomic.Bool    // sink is set
	ticking     atomic.Bool

	mu       sync.Mutex
	w        http.ResponseWriter // nil once the POST is no longer ours to answer
	events   *eventWriter        // the POST's own stream
	sink     replica.Sink        // that, or the legacy stream if it is on this replica
	stored   *replica.Writer
	leave    func()    // tells the legacy stream that it owes this reply nothing more
	heard    time.Time // when the client was last known to wait
	finished bool
}

func (h *Handler) newReply(r *http.Request, from sender, m *jsonrpc.Message) *reply {
	out := &reply{h: h, request: r, from: from, delivery: h.delivery, method: m.Method, params: m.Params}
	out.delivery.Header, out.delivery.Address = r.Header, r.RemoteAddr
	return out
}

// start readies the reply for a response, and adds it to the open ones. After an
// error, nothing was written.
func (r *reply) start(w http.ResponseWriter) error {
	if r.from.legacy {
		if err := r.joinLegacyStream(); err != nil {
			return err
		}
	} else {
		if r.accepts = acceptedBy(r.request); !r.accepts.json && !r.accepts.events {
			return refusalf(http.StatusNotAcceptable, "the Accept header must allow %s or %s", header.MediaJSON, header.MediaEvents)
		}
		if server, ok := r.request.Context().Value(http.ServerContextKey).(*http.Server); ok && server.WriteTimeout > 0 {
			// That deadline counts from the request, so it would lose a long call's response.
			r.paced = http.NewResponseController(w).SetWriteDeadline(time.Time{}) == nil
		}
		r.w = w
		r.held.Add(1)
	}
	r.h.open.add(r)
	return nil
}

// joinLegacyStream directs the reply to the session's stream: straight if that is
// on this replica, else through the store.
func (r *reply) joinLegacyStream() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sink, r.leave = r.h.replica.UseLegacyStream(r.from.SessionID); r.sink != nil {
		r.streaming.Store(true)
		return nil
	}
	if !r.h.replica.Shared() {
		return replica.ErrNoSession
	}
	r.stored = r.h.replica.NewWriter(r.from.SessionID, r.ids.String(), r)
	err := r.stored.JoinLegacyStream()
	if err != nil {
		r.stored.Close()
	}
	return err
}

// Run runs the job that the reply answers.
func (r *reply) Run() {
	defer r.h.open.remove(r)
	if r.from.legacy && r.method == mcp.MethodSubscriptionsListen.Name {
		// A listen never returns, so it would keep its stream open past any token.
		if expiry := replica.TokenExpiry(r.request.Context()); !expiry.IsZero() {
			defer time.AfterFunc(time.Until(expiry), func() { r.job.Cancel(context.Canceled) }).Stop()
		}
	}
	r.job.Run()
}

// polls reports whether the client can be told to come back for the rest.
func (r *reply) polls() bool {
	return r.from.SessionID != "" && !r.from.legacy && r.from.Session.Revision == mcp.Revision20251125
}

// clientGone reports whether the POST's connection has closed. A deadline that
// middleware has set is not that.
func (r *reply) clientGone() bool { return errors.Is(r.request.Context().Err(), context.Canceled) }

// release gives up the POST's connection. Like beginStream and emit, it needs r.mu.
func (r *reply) release() {
	if r.w == nil {
		return
	}
	if r.events != nil {
		r.events.close()
		r.streaming.Store(false)
	}
	r.w, r.events, r.sink = nil, nil, nil
	r.held.Done()
}

// beginStream turns the POST's response into an event stream, if it can be one.
// That of initialize cannot, since the session's id has to go into its header.
func (r *reply) beginStream() {
	if r.w != nil && r.clientGone() {
		r.release()
	}
	if r.w == nil || r.events != nil || !r.accepts.events || r.method == mcp.MethodInitialize.Name {
		return
	}
	r.events = r.h.beginEvents(r.w, r.h.logPlaceOf(r.request).log)
	r.sink = r.events
	if r.streaming.Store(true); r.from.SessionID == "" {
		return
	}
	r.stored = r.h.replica.NewWriter(r.from.SessionID, r.ids.String(), r)
	if r.polls() && r.stored.Write(nil, false) && r.events.prime(r.stored.ID()) != nil {
		r.release()
	}
}

// emit stores and sends a message, and reports whether the client has a way to get it.
func (r *reply) emit(message []byte, last bool) bool {
	id, stored := "", false
	if r.stored != nil {
		stored, id = r.stored.Write(message, last), r.stored.ID()
	}
	if r.sink == nil || len(message) == 0 {
		return stored
	}
	if r.sink.Message(id, message, last) != nil {
		r.release()
		return stored
	}
	if stored {
		r.stored.Sent(last)
	}
	return true
}

// finish sends the response, or the refusal of request id if the status is still ours to choose.
// A request that was cancelled has neither, and gets an empty stream.
func (r *reply) finish(response []byte, id wire.RequestID, refused error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished {
		return
	}
	r.finished = true
	defer r.release()
	if r.leave != nil {
		defer r.leave()
	}
	if r.stored != nil {
		defer r.stored.Close()
	}
	switch {
	case r.w == nil || r.events != nil:
		if r.stored != nil && r.w != nil && r.clientGone() {
			r.release() // A write might still succeed, and the response would then count as sent.
		}
		if len(response) == 0 && refused != nil {
			response, _ = jsonrpc.AppendError(nil, id, asRefusal(refused).cause)
		}
		r.emit(response, true)
	case refused != nil:
		r.h.writeRefusal(r.w, r.request, id, asRefusal(refused))
	case len(response) > 0 && r.accepts.json:
		r.writeJSON(response)
	case !r.accepts.events:
		r.w.WriteHeader(http.StatusNoContent)
	default:
		r.events = r.h.beginEvents(r.w, r.h.logPlaceOf(r.request).log)
		r.sink = r.events
		r.emit(response, true)
	}
}

func (r *reply) writeJSON(response []byte) {
	r.h.logPlaceOf(r.request).log.Out(response)
	// net/http buffers this much, and then sets Content-Length by itself.
	if len(response) <= 2<<10 && !r.paced {
		beginJSON(r.w, http.StatusOK)
		_, _ = r.w.Write(response)
		return
	}
	r.w.Header().Set("Content-Length", strconv.Itoa(len(response)))
	beginJSON(r.w, http.StatusOK)
	_ = r.h.writePaced(r.w, response)
}

// tick keeps the connection, the session and the stored events of a long call
// alive, for as long as somebody may still want its response.
func (r *reply) tick() {
	defer r.ticking.Store(false)
	r.mu.Lock()
	if r.finished {
		r.mu.Unlock()
		return
	}
	if r.beginStream(); r.events != nil && r.events.KeepAlive() != nil {
		r.release()
	}
	if r.w != nil || r.sink != nil || r.heard.IsZero() {
		r.heard = time.Now()
	}
	away := time.Since(r.heard)
	if r.stored != nil {
		r.stored.Renew()
		away = min(away, time.Since(r.stored.LastFollowed()))
	}
	r.mu.Unlock()

	switch {
	case r.from.SessionID == "":
	case away > r.h.config.SessionTimeout:
		r.job.Cancel(errAbandoned)
	default:
		_, _ = r.h.replica.RenewSession(r.from.SessionID)
	}
}
