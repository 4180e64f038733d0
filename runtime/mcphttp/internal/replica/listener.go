package replica

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// ChangeStream is the stream in the event ids of a session's GET stream.
const ChangeStream = "changes"

// Listener is the stream on which a session hears of changes: its GET stream,
// or its legacy stream. A session has one, so a newer one ends an older one.
type Listener struct {
	r       *Replica
	session string

	// A legacy stream carries responses too. Followers pass on those that other replicas write.
	legacy    Sink
	followers sync.WaitGroup
	calls     int // that it owes a response; under the replica's lock

	ctx        context.Context
	end        context.CancelFunc
	wake       chan struct{}
	stale      atomic.Bool   // record must be loaded again
	superseded atomic.Uint64 // a listener that opened before this notice must end
	told       atomic.Uint64 // where the next listener starts, unless its client says

	opened uint64
	cursor uint64 // the last notice that has been looked at
	record *SessionRecord
	hasID  bool // the client has an event id with which to resume
}

// Listen registers a session's listener, which the caller must close. It starts
// after the given change. If that is zero, it starts where the session's last
// listener stopped, so that a change between two streams is not lost.
func (r *Replica) Listen(ctx context.Context, session string, after uint64) (*Listener, error) {
	if isClosed(r.calls.Draining()) {
		return nil, mcpserver.ErrShuttingDown
	}
	l := &Listener{r: r, session: session, wake: make(chan struct{}, 1), hasID: after > 0}
	l.ctx, l.end = context.WithCancel(ctx)
	r.mu.Lock()
	earlier := r.listeners[session]
	r.listeners[session] = l
	r.mu.Unlock()
	if earlier != nil {
		earlier.end()
		l.told.Store(earlier.told.Load())
	}

	// The record is loaded only now, so that no update falls between it and the notices.
	var err error
	if l.opened, err = r.publish(ctx, notice{Kind: noticeListening, Session: session}); err == nil {
		err = l.load()
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	switch {
	case l.record.Legacy:
		after = l.opened
	case after == 0:
		after = max(l.record.Told, l.told.Load(), feedStart)
	}
	l.cursor = min(after, l.opened)
	l.told.Store(l.cursor)
	return l, nil
}

// Revision returns the session's revision.
func (l *Listener) Revision() mcp.Revision { return l.record.State.Revision }

// StartID returns the event id with which the client can resume from the start
// of this stream. The caller sends it.
func (l *Listener) StartID() string {
	l.hasID = true
	return EventID(ChangeStream, l.cursor)
}

// Close notes how far the client has been told, and waits until nothing more is sent.
func (l *Listener) Close() {
	l.end()
	if told := l.told.Load(); l.record != nil && !l.record.Legacy && told > max(l.record.Told, feedStart) {
		// If this fails, the next listener only repeats some changes.
		_ = l.r.store.Update(context.Background(), l.session, func(s *SessionRecord) { s.Told = max(s.Told, told) })
	}
	l.r.mu.Lock()
	if l.r.listeners[l.session] == l {
		delete(l.r.listeners, l.session)
	}
	l.r.mu.Unlock()
	l.followers.Wait()
}

func (r *Replica) endListener(session string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.listeners[session]; l != nil {
		l.end()
	}
}

func (r *Replica) wakeListenersLocked() {
	for _, l := range r.listeners {
		wake(l.wake)
	}
}

func (l *Listener) supersede(seq uint64) {
	l.superseded.Store(seq)
	wake(l.wake)
}

func (l *Listener) load() error {
	l.stale.Store(false)
	record, err := l.r.RenewSession(l.session)
	if err != nil {
		l.stale.Store(true)
		return err
	}
	l.record = record
	return nil
}

// Run sends changes until stop is closed, or the client or its session is gone. Once
// a legacy session's token has expired, it holds changes back for a newer token, and
// ends with the last call.
func (l *Listener) Run(out Sink, stop <-chan struct{}) {
	keepAlive := time.NewTicker(l.r.config.KeepAlive)
	defer keepAlive.Stop()
	for l.ctx.Err() == nil && l.superseded.Load() <= l.opened {
		var expiry <-chan time.Time
		if l.tokenExpired() {
			l.endIfIdle()
		} else if l.sendChanges(out) != nil {
			return
		} else if !l.record.TokenExpiry.IsZero() {
			expiry = time.After(time.Until(l.record.TokenExpiry))
		}
		select {
		case <-l.wake:
		case <-keepAlive.C:
			// The stream outlasts a store that is down, but not one that has lost the session.
			if out.KeepAlive() != nil || errors.Is(l.load(), ErrNoSession) {
				return
			}
		case <-expiry:
		case <-l.ctx.Done():
		case <-stop:
			return
		}
	}
}

func (l *Listener) sendChanges(out Sink) error {
	l.r.mu.Lock()
	changes, missing, next := l.r.changes.after(l.cursor)
	l.r.mu.Unlock()
	if l.superseded.Load() > l.opened || len(changes) == 0 && !missing {
		return nil
	}
	if l.stale.Load() && l.load() != nil {
		return nil // The cursor stays, for the next change or keep-alive.
	}
	if missing {
		changes = everyChange(&l.record.State, next)
	} else {
		changes = latestWanted(&l.record.State, changes)
	}
	for _, change := range changes {
		// Noted first, since the client may open its next stream as soon as it has the change.
		if l.hasID && change.seq > 0 {
			l.told.Store(change.seq)
		}
		if err := l.sendChange(out, change); err != nil {
			l.told.Store(l.cursor)
			return err
		}
	}
	// A write can succeed on a connection that is dead. A client that has an event
	// id says what it got; one that comes back without any may have got nothing.
	if l.cursor = next; l.hasID {
		l.told.Store(next)
	}
	return nil
}

func (l *Listener) sendChange(out Sink, change loggedChange) error {
	if !l.r.server.Allows(l.ctx, &l.record.State, change.Change) {
		return nil
	}
	message, err := change.Notification()
	if err != nil {
		l.r.log.Error("skipped a change that cannot be encoded", "method", change.Method, "error", err)
		return nil
	}
	id := ""
	if l.legacy == nil && change.seq > 0 {
		id = EventID(ChangeStream, change.seq)
	}
	return out.Message(id, message, false)
}
