package mcphttp

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/workers"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// replicaIDLength is the length of the prefix by which a stream's id names the
// replica that writes it.
const replicaIDLength = 10

// Handler serves one server over Streamable HTTP, in every revision. It ignores
// the request's path, so it can be mounted anywhere.
//
// An idle session is only a record in the store. The handler's own tables hold
// what is under way on this replica.
type Handler struct {
	config    handlerConfig
	server    *mcpserver.Server
	revisions []wire.Revision
	sessions  bool // some of the revisions have them
	log       *slog.Logger
	store     Store
	memory    *memoryStore // the store, when it is the default one

	streamable, legacy http.Handler

	workers workers.Pool
	replica string
	serial  atomic.Uint64
	warned  atomic.Int64 // the second in which a failure of the store was last logged
	mirrors sync.Map     // a tool's name to its *mirroredParams

	draining chan struct{}   // closed when Shutdown begins
	idle     chan struct{}   // closed when, after that, busy reaches zero
	life     context.Context // ends when Shutdown has waited enough
	stop     func()

	// mu is never held across I/O or a call of the store or the server.
	mu        sync.Mutex
	closing   bool
	busy      int                  // calls and background work that Shutdown waits for
	active    map[string]*activity // by session; "" has the calls without one
	listeners map[string]*listener // by session
	writers   map[string]*reply    // by the stream's key in the store
	followers map[string]*follower // likewise
	changes   changeLog
	unsent    []notice // local changes that wait to be published
	sending   bool     // a goroutine is publishing them
}

// NewHandler returns a handler for s. Call [Handler.Shutdown] when it is no
// longer needed.
func NewHandler(s *mcpserver.Server, opts ...HandlerOption) *Handler {
	life, end := context.WithCancel(context.Background())
	h := &Handler{
		life:      life,
		config:    newHandlerConfig(opts),
		server:    s,
		revisions: s.Revisions(),
		log:       s.Logger(),
		replica:   rand.Text()[:replicaIDLength],
		draining:  make(chan struct{}),
		idle:      make(chan struct{}),
		active:    map[string]*activity{},
		listeners: map[string]*listener{},
		writers:   map[string]*reply{},
		followers: map[string]*follower{},
	}
	h.sessions = slices.ContainsFunc(h.revisions, func(r wire.Revision) bool { return !mcpserver.Stateless(r) })
	if h.store = h.config.store; h.store == nil {
		h.memory = &memoryStore{maxSessions: h.config.maxSessions}
		h.store = h.memory
	}
	h.streamable, h.legacy = h.guard(h.serveStreamable), h.guard(h.serveLegacy)
	unsubscribe, unwatch := h.store.Subscribe(h.receive), s.Watch(h.announce)
	h.stop = sync.OnceFunc(func() {
		end()
		h.cancelAll()
		h.workers.Close()
		unwatch()
		unsubscribe()
		if h.memory != nil {
			h.memory.clear()
		}
	})
	return h
}

// ServeHTTP serves the Streamable HTTP endpoint.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.streamable.ServeHTTP(w, r)
}

// SSE returns the endpoint of the HTTP+SSE transport of 2024-11-05. One path
// serves both the stream and the client's messages.
func (h *Handler) SSE() http.Handler { return h.legacy }

// Shutdown refuses new requests with status 503, waits for the calls in flight
// and ends all streams. If ctx ends first, it cancels those calls and returns
// the context's error.
//
// Call it before [http.Server.Shutdown], which would wait for open streams for
// ever, and whose closed listener would keep out the answers that calls need.
func (h *Handler) Shutdown(ctx context.Context) error {
	h.mu.Lock()
	if !h.closing {
		h.closing = true
		close(h.draining)
		if h.busy == 0 {
			close(h.idle)
		}
	}
	idle := h.busy == 0
	h.mu.Unlock()

	defer h.stop()
	if idle {
		return nil
	}
	select {
	case <-h.idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// enter begins one unit of h.busy, for work that may join the calls that Shutdown
// waits for. It reports false if the wait is over.
func (h *Handler) enter() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if isClosed(h.idle) || isClosed(h.life.Done()) {
		return false
	}
	h.busy++
	return true
}

// leave ends one unit of h.busy.
func (h *Handler) leave() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.busy--; h.busy == 0 && h.closing && !isClosed(h.idle) {
		close(h.idle)
	}
}

// spawnLocked runs work in the background, where Shutdown waits for it.
func (h *Handler) spawnLocked(work func()) {
	h.busy++
	go func() {
		defer h.leave()
		work()
	}()
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// newID returns a name that no other stream or question of any replica has.
func (h *Handler) newID() string {
	return h.replica + strconv.FormatUint(h.serial.Add(1), 36)
}

func (h *Handler) serveStreamable(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		h.post(w, r)
		return
	}
	id := ""
	if h.sessions {
		id = headerValue(r, headerSession)
	}
	if id == "" || r.Method != http.MethodGet && r.Method != http.MethodDelete {
		w.Header().Set("Allow", "POST")
		if id != "" {
			w.Header().Set("Allow", "GET, POST, DELETE")
		}
		refuse(w, wire.RequestID{}, refusalf(http.StatusMethodNotAllowed,
			"this endpoint takes POST, and GET or DELETE with an %s header", headerSession))
		return
	}
	if err := h.serveSession(w, r, id); err != nil {
		refuse(w, wire.RequestID{}, err)
	}
}

// serveSession serves a GET or a DELETE. An error means that nothing was written.
func (h *Handler) serveSession(w http.ResponseWriter, r *http.Request, id string) error {
	if err := h.checkRevision(wire.Revision(headerValue(r, headerRevision))); err != nil {
		return err
	}
	_, err := h.load(r, id, false)
	switch {
	case err != nil:
		return err
	case r.Method == http.MethodDelete:
		if err := h.endSession(id); err != nil {
			return h.storeRefusal(err)
		}
		w.WriteHeader(http.StatusNoContent)
		return nil
	case !acceptedBy(r).events:
		return refusalf(http.StatusNotAcceptable, "a GET must accept %s", mediaEvents)
	}
	last := headerValue(r, headerLastEvent)
	if last == "" {
		return h.listen(w, r, id, 0)
	}
	stream, seq, ok := parseEventID(last)
	switch {
	case !ok:
		return refusalf(http.StatusBadRequest, "Last-Event-ID %.80q is not the id of an event of this server", last)
	case stream == changeStream:
		return h.listen(w, r, id, seq)
	}
	return h.resume(w, r, id, stream, seq)
}

// refusal is a JSON-RPC error and the HTTP status that goes with it.
type refusal struct {
	status int
	cause  *jsonrpc.Error
}

func (r *refusal) Error() string { return r.cause.Message }
func (r *refusal) Unwrap() error { return r.cause }

func refusalf(status int, format string, args ...any) *refusal {
	code := int64(jsonrpc.CodeInvalidRequest)
	if status >= http.StatusInternalServerError {
		code = jsonrpc.CodeInternalError
	}
	return &refusal{status, jsonrpc.Errorf(code, format, args...)}
}

var (
	errShuttingDown = refusalf(http.StatusServiceUnavailable, "the server is shutting down")
	errStoreDown    = refusalf(http.StatusServiceUnavailable, "the session store is unavailable; try again")
	errSessionGone  = refusalf(http.StatusNotFound, "the session has ended or never existed; initialize a new one")
)

// storeRefusal turns a store's error into what the client may know of it.
func (h *Handler) storeRefusal(err error) *refusal {
	if errors.Is(err, ErrNoSession) {
		return errSessionGone
	}
	if limit, ok := errors.AsType[sessionLimitError](err); ok {
		return refusalf(http.StatusServiceUnavailable, "%v", limit)
	}
	if now := time.Now().Unix(); !errors.Is(err, context.Canceled) && h.warned.Swap(now) != now {
		h.log.Warn("the session store failed", "error", err)
	}
	return errStoreDown
}

func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	return refusalf(http.StatusInternalServerError, "%v", err)
}

func refuse(w http.ResponseWriter, id wire.RequestID, err error) {
	r := asRefusal(err)
	beginJSON(w, r.status)
	_, _ = w.Write(appendError(nil, id, r.cause))
}

// appendError appends an error of the transport's own making, which always encodes.
func appendError(dst []byte, id wire.RequestID, cause *jsonrpc.Error) []byte {
	dst, _ = jsonrpc.AppendError(dst, id, cause)
	return dst
}

// jsonContentType is shared between responses. It has no spare capacity, so
// Header.Add copies it.
var jsonContentType = []string{mediaJSON}

func beginJSON(w http.ResponseWriter, status int) {
	header := w.Header()
	header["Content-Type"] = jsonContentType
	if status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
		header.Set("Retry-After", "1")
	}
	w.WriteHeader(status)
}
