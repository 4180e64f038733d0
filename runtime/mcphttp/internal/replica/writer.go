package replica

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// A replica that has died and one that is cut off from the store look the same
// to the others: both leave probes unanswered. So the second must have cancelled
// its calls by the time that a follower reports them as lost. Both sides count
// in beats, which are parts of the replica timeout.
const (
	beatsUntilCancelled = 4
	beatsUntilLost      = 6
)

func (r *Replica) beat() time.Duration {
	return max(time.Millisecond, r.config.ReplicaTimeout/beatsUntilLost)
}

var errCutOff = fmt.Errorf("the replica is cut off from the store, its only way to the client: %w", context.Canceled)

// Call is the request, or the batch, whose response stream a [Writer] stores.
type Call interface {
	// Connected reports whether the client is reached without the store.
	Connected() bool
	// Disconnect gives up that connection, since the client has come back on another.
	Disconnect()
	// Cancel ends the contexts of the call's handlers.
	Cancel(cause error)
}

// Writer stores the events of one response stream, from which a [Follower] on any
// replica can send them. Only LastFollowed may overlap with another method.
type Writer struct {
	r               *Replica
	session, stream string
	ids             string
	call            Call

	followed atomic.Int64 // when a follower last asked for news, in Unix nanoseconds
	seq      uint64
	broken   bool // an event could not be stored, so no later one is
}

// NewWriter begins the stream that answers the request with this id, or the
// batch with this array of ids. The caller must close it.
func (r *Replica) NewWriter(session, ids string, call Call) *Writer {
	w := &Writer{r: r, session: session, stream: r.newID(), ids: ids, call: call}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addWriterLocked(w)
	return w
}

func (r *Replica) addWriterLocked(w *Writer) {
	r.writers[w.key()] = w
	if r.Shared() && !r.beating {
		r.beating, r.unheard = true, 0
		time.AfterFunc(r.beat(), r.heartbeat)
	}
}

func (w *Writer) key() string { return streamKey(w.session, w.stream) }

// Close tells followers that the stream will get no more events.
func (w *Writer) Close() {
	w.r.mu.Lock()
	defer w.r.mu.Unlock()
	delete(w.r.writers, w.key())
}

// ID returns the id of the latest event.
func (w *Writer) ID() string { return EventID(w.stream, w.seq) }

// Resumable reports whether the stream has events, and all are stored.
func (w *Writer) Resumable() bool { return w.seq > 0 && !w.broken }

// LastFollowed returns when a follower last showed that a client waits.
func (w *Writer) LastFollowed() time.Time { return time.Unix(0, w.followed.Load()) }

// Write numbers and stores the next event, and reports whether it could store it.
// One that failed keeps its number: it may have arrived after all, and must not
// be replayed to a client that has it.
func (w *Writer) Write(message []byte, last bool) bool {
	r := w.r
	if w.seq++; w.broken {
		return false
	}
	if last && len(message) > 0 && !r.Shared() {
		r.awaitClient(w.key())
	}
	event := Event{Seq: w.seq, Data: encodeEvent(w.ids, message, last)}
	// An event that only the store can carry waits for the store to return.
	for deadline := time.Now().Add(beatsUntilCancelled * r.beat()); ; {
		err := r.store.Append(context.Background(), w.key(), r.config.ReplayWindow, event)
		if err == nil {
			break
		}
		if w.call.Connected() || w.seq == 1 || time.Now().After(deadline) || !pause(r.Closed()) {
			_ = r.clientError(fmt.Errorf("a response stream cannot be resumed: %w", err))
			w.broken = true
			return false
		}
	}
	if w.followed.Load() != 0 {
		// A follower that misses this reads the event after its next probe.
		_, _ = r.publish(context.Background(), notice{Kind: noticeWriting, Session: w.session, Stream: w.stream})
	}
	return true
}

// Sent notes that the latest event has gone out on the call's own connection.
func (w *Writer) Sent(last bool) { w.r.sent(w.key(), w.seq, last) }

// Renew keeps the stored events from expiring.
func (w *Writer) Renew() {
	if w.Resumable() {
		_ = w.r.store.Append(context.Background(), w.key(), w.r.config.ReplayWindow)
	}
}

// JoinLegacyStream has the replica that holds the session's legacy stream follow w.
func (w *Writer) JoinLegacyStream() error {
	if !w.Write(nil, false) {
		return ErrStoreDown
	}
	_, err := w.r.publish(context.Background(), notice{Kind: noticeFollow, Session: w.session, Stream: w.stream})
	return err
}

// awaitClient holds up Settle until a response has been sent, or its client has
// had the time to come back for it. A store in memory ends with the process.
func (r *Replica) awaitClient(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.enterLocked()
	r.awaited[key] = time.AfterFunc(r.ReturnTime(), func() { r.stopAwaiting(key) })
}

func (r *Replica) stopAwaiting(key string) {
	r.mu.Lock()
	timer := r.awaited[key]
	delete(r.awaited, key)
	r.mu.Unlock()
	if timer != nil {
		timer.Stop()
		r.Leave()
	}
}

// sent notes that a stream's events up to seq have been written to a connection.
func (r *Replica) sent(key string, seq uint64, last bool) {
	if r.Shared() {
		return
	}
	if last {
		r.stopAwaiting(key)
		seq++ // Until then the latest event stays, for the client to resume from.
	}
	r.memory.release(key, seq)
}

// answerProbeLocked tells a stream's follower whether w still writes it.
func (r *Replica) answerProbeLocked(probe notice, w *Writer) {
	answer := notice{Kind: noticeWritten, Session: probe.Session, Stream: probe.Stream}
	if w != nil {
		answer.Kind = noticeWriting
		w.followed.Store(time.Now().UnixNano())
	}
	r.spawnLocked(func() {
		_, _ = r.publish(context.Background(), answer)
		if w != nil {
			w.call.Disconnect() // A message must not go out on two connections.
		}
	})
}

// heartbeat runs while there are writers. It cancels the calls that can reach no
// client: because this replica is cut off, or a round's sender has fallen silent.
func (r *Replica) heartbeat() {
	r.mu.Lock()
	if r.beating = len(r.writers) > 0 && !isClosed(r.Closed()); !r.beating {
		r.mu.Unlock()
		return
	}
	r.unheard++
	for _, w := range r.writers {
		switch {
		case r.unheard > beatsUntilCancelled && !w.call.Connected():
			go w.call.Cancel(errCutOff)
		case w.session == "" && time.Since(w.LastFollowed()) > beatsUntilCancelled*r.beat():
			go w.call.Cancel(context.Canceled)
		}
	}
	r.mu.Unlock()
	time.AfterFunc(r.beat(), r.heartbeat)
	_, _ = r.publish(r.life, notice{Kind: noticeHeartbeat})
}
