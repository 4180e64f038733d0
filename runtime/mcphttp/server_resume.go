package mcphttp

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// probeTimeout is how long a replica has to say that it still writes a stream.
const probeTimeout = 5 * time.Second

// streamKey puts the session into a stream's key, so that an event id is of no
// use in any other session.
func streamKey(session, stream string) string { return session + ":" + stream }

// storedEvent is the data of an Event. Each one names the requests that the
// stream answers, so that whoever reads it can fail them if the rest is lost.
type storedEvent struct {
	ids     string
	message string // empty in a stream's first event, and in the last one of a cancelled request
	final   bool
}

func (e storedEvent) encode() string {
	mark := "more"
	if e.final {
		mark = "last"
	}
	return mark + "\n" + e.ids + "\n" + e.message
}

func decodeStoredEvent(data string) storedEvent {
	mark, rest, _ := strings.Cut(data, "\n")
	ids, message, _ := strings.Cut(rest, "\n")
	return storedEvent{ids, message, mark == "last"}
}

// failure returns the error response that stands in for the rest of the stream.
func (e storedEvent) failure(reason string) []byte {
	cause := jsonrpc.Errorf(jsonrpc.CodeInternalError, "the response was lost, and the request may have run: %s", reason)
	answer := func(text wire.Raw) []byte {
		var id wire.RequestID
		_ = text.Decode(&id)
		return appendError(nil, id, cause)
	}
	ids, _ := wire.ParseRaw([]byte(e.ids))
	if ids.Kind() != wire.KindArray {
		return answer(ids)
	}
	var responses [][]byte
	for id := range ids.Items() {
		responses = append(responses, answer(id))
	}
	return joinResponses(responses)
}

// follower passes a stored stream on to a client, while some replica writes it.
type follower struct {
	h               *Handler
	session, stream string
	seq             uint64      // of the last event that the client has
	last            storedEvent // that event
	withIDs         bool

	cancel context.CancelFunc
	wake   chan struct{}
	heard  atomic.Bool // the writer has spoken since the last probe
	gone   atomic.Bool // the writer will add nothing

	superseded atomic.Uint64 // the first probe of the latest follower on another replica
}

var (
	errNotStored  = errors.New("the event is not stored")
	errSuperseded = errors.New("the client has resumed the stream elsewhere")
)

// newFollower returns a follower for a client that has the events up to seq.
func (h *Handler) newFollower(ctx context.Context, session, stream string, seq uint64) (*follower, error) {
	events, err := h.store.Events(ctx, streamKey(session, stream), seq)
	if err != nil {
		return nil, err
	}
	if len(events) == 0 || events[0].Seq != seq {
		return nil, errNotStored
	}
	last := decodeStoredEvent(events[0].Data)
	return &follower{h: h, session: session, stream: stream, seq: seq, last: last, wake: make(chan struct{}, 1)}, nil
}

// resume serves a GET whose Last-Event-ID is of a response stream.
func (h *Handler) resume(w http.ResponseWriter, r *http.Request, session, stream string, seq uint64) error {
	f, err := h.newFollower(r.Context(), session, stream, seq)
	switch {
	case errors.Is(err, errNotStored):
		return refusalf(http.StatusBadRequest, "cannot resume after event %s: it has expired or was not of this session", eventID(stream, seq))
	case err != nil:
		return h.storeRefusal(err)
	case f.last.final:
		w.WriteHeader(http.StatusNoContent) // tells an SSE client not to come back
		return nil
	}
	// A client can get another replica's response elsewhere, so Shutdown waits only for ours.
	if strings.HasPrefix(stream, h.replica) && h.enter() {
		defer h.leave()
	}
	events := h.beginEvents(w)
	defer events.close()
	if f.withIDs = true; events.flush() == nil {
		// After an error the client resumes once more, and gets a status that explains it.
		_ = f.follow(r.Context(), events)
	}
	return nil
}

// follow returns nil once the client has its response, or an error in its place.
func (f *follower) follow(ctx context.Context, out *eventWriter) error {
	h, key := f.h, streamKey(f.session, f.stream)
	ctx, f.cancel = context.WithCancel(ctx)
	defer f.cancel()
	h.mu.Lock()
	if earlier := h.followers[key]; earlier != nil {
		earlier.cancel()
	}
	h.followers[key] = f
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.followers[key] == f {
			delete(h.followers, key)
		}
	}()

	probe := time.NewTimer(probeTimeout)
	defer probe.Stop()
	keepAlive := time.NewTicker(h.config.keepAlive)
	defer keepAlive.Stop()
	// The first probe precedes the first event, and so that of any later resumption.
	ask := notice{Kind: noticeProbe, Session: f.session, Stream: f.stream, First: true}
	opened, unasked := h.publish(ctx, ask)
	for ask.First = false; ; {
		if unasked == nil && f.superseded.Load() > opened {
			return errSuperseded
		}
		// Both are read first, since all that was stored before them must go out.
		gone, stopped := f.gone.Load(), isClosed(h.life.Done())
		if done, err := f.catchUp(ctx, out); done || err != nil {
			return err
		}
		if gone {
			return out.message("", f.last.failure("the replica that served it has stopped or could not store it"))
		}
		if stopped {
			return errShuttingDown
		}
		if unasked != nil {
			return unasked
		}
		select {
		case <-f.wake:
		case <-h.life.Done():
		case <-probe.C:
			if f.heard.Swap(false) {
				_, unasked = h.publish(ctx, ask)
				probe.Reset(probeTimeout)
			} else {
				f.gone.Store(true)
			}
		case <-keepAlive.C:
			if err := out.keepAlive(); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// catchUp sends the stored events that the client lacks, and reports whether
// the stream is over.
func (f *follower) catchUp(ctx context.Context, out *eventWriter) (bool, error) {
	for {
		events, err := f.h.store.Events(ctx, streamKey(f.session, f.stream), f.seq+1)
		if err != nil || len(events) == 0 {
			return false, err
		}
		for _, event := range events {
			if event.Seq != f.seq+1 {
				return true, out.message("", f.last.failure("its events are no longer stored"))
			}
			f.seq, f.last = event.Seq, decodeStoredEvent(event.Data)
			id := ""
			if f.withIDs {
				id = eventID(f.stream, f.seq)
			}
			if f.last.message != "" {
				err = out.message(id, []byte(f.last.message))
			}
			if err != nil || f.last.final {
				return true, err
			}
		}
	}
}

// probedLocked tells a stream's follower whether this replica still writes it.
// A replica that has died says nothing, which the follower takes for a no.
func (h *Handler) probedLocked(n notice) {
	if !strings.HasPrefix(n.Stream, h.replica) {
		return
	}
	answer := notice{Kind: noticeWritten, Session: n.Session, Stream: n.Stream}
	writer := h.writers[streamKey(n.Session, n.Stream)]
	if writer != nil {
		answer.Kind = noticeWriting
		writer.followed.Store(true)
		writer.heard.Store(time.Now().UnixNano())
	}
	h.spawnLocked(func() {
		_, _ = h.publish(context.Background(), answer)
		if writer != nil {
			writer.release() // a message must not go out on two connections
		}
	})
}

func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
