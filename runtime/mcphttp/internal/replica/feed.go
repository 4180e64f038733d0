package replica

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// notice is the data of a Notice: what one replica tells all. A replica skips a
// kind that it does not know, so a new format must be a new kind.
type notice struct {
	Kind    string           `json:"kind"`
	From    string           `json:"from"`
	Session string           `json:"session,omitempty"`
	Stream  string           `json:"stream,omitempty"`
	Data    string           `json:"data,omitempty"`
	First   bool             `json:"first,omitempty"` // of a follower's probes
	Change  mcpserver.Change `json:"change,omitzero"`
}

const (
	noticeChange    = "change"    // a list or a resource has changed
	noticeOverflow  = "overflow"  // changes were too many to publish
	noticeListening = "listening" // the session has a new stream for changes
	noticeUpdated   = "updated"   // the session's record has changed
	noticeEnded     = "ended"     // the session is over
	noticeCancelled = "cancelled" // Data is the id of a request to cancel
	noticeAnswer    = "answer"    // Data is the client's response
	noticeFollow    = "follow"    // the session's legacy stream should carry Stream
	noticeProbe     = "probe"     // somebody follows Stream, and asks after its writer
	noticeWriting   = "writing"   // Stream is being written, and may have new events
	noticeWritten   = "written"   // Stream will get no more events
	noticeRound     = "round"     // a round is stored for the replica that Stream names
	noticeHungUp    = "hung-up"   // the client of that round has disconnected
	noticeHeartbeat = "heartbeat" // the sender checks that it is not cut off
)

var errAnswerLost = errors.New("the client's answer may have been lost: the session store was interrupted")

func (r *Replica) publish(ctx context.Context, n notice) (uint64, error) {
	n.From = r.name
	data, _ := json.Marshal(n) // Strings always encode.
	seq, err := r.store.Publish(ctx, string(data))
	return seq, r.clientError(err)
}

// receive acts on what the store reports, and never blocks.
func (r *Replica) receive(entry Notice) {
	if entry.Err != nil {
		_ = r.clientError(fmt.Errorf("reading the notices of other replicas: %w", entry.Err))
		return
	}
	if entry.Expired != "" {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.spawnLocked(func() { r.reportEnd(context.Background(), entry.Expired) })
		return
	}
	var n notice
	if err := json.Unmarshal([]byte(entry.Data), &n); err != nil {
		r.log.Warn("skipped a notice of the session store", "error", err)
		n = notice{}
	}
	if entry.Gap {
		r.recoverFromGap(entry.Seq)
	}
	if n.From != r.name {
		r.tellServer(n)
	}
	r.tellStreams(entry.Seq, n)
}

// tellServer passes on what another replica has heard from a client or a program.
func (r *Replica) tellServer(n notice) {
	switch n.Kind {
	case noticeChange, noticeOverflow: // The second has the zero Change, which stands for all.
		r.server.Deliver(n.Change)
	case noticeEnded:
		r.EndSessionHere(n.Session)
	case noticeCancelled:
		var id wire.RequestID
		if n.Session != "" && wire.Unmarshal([]byte(n.Data), &id) == nil {
			r.calls.Cancel(n.Session, id)
		}
	case noticeAnswer:
		r.calls.Answer(n.Session, r.server.Parse([]byte(n.Data)))
	}
}

// tellStreams passes a notice to the listeners, writers and followers that it concerns.
func (r *Replica) tellStreams(seq uint64, n notice) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes.see(seq)
	if n.From == r.name {
		r.unheard = 0
	}
	key := streamKey(n.Session, n.Stream)
	l, w, f := r.listeners[n.Session], r.writers[key], r.followers[key]
	switch {
	case n.Kind == noticeChange:
		r.changes.add(seq, n.Change)
		r.wakeListenersLocked()
	case n.Kind == noticeOverflow:
		r.changes.forget(seq)
		r.wakeListenersLocked()
	case n.Kind == noticeListening && l != nil:
		l.supersede(seq)
	case n.Kind == noticeUpdated && l != nil:
		l.stale.Store(true)
	case n.Kind == noticeFollow && l != nil && l.legacy != nil:
		l.carryLocked(n.Stream)
	case n.Kind == noticeProbe:
		if f != nil {
			f.sawProbe(seq, n)
		}
		if r.owns(n.Stream) {
			r.answerProbeLocked(n, w)
		}
	case (n.Kind == noticeWriting || n.Kind == noticeWritten) && f != nil:
		f.sawAnswer(n)
	case n.Kind == noticeRound && r.owns(n.Stream) && w == nil:
		r.takeRoundLocked(n.Stream)
	case n.Kind == noticeHungUp && w != nil:
		r.spawnLocked(func() { w.call.Cancel(context.Canceled) })
	}
}

// recoverFromGap ends whatever might wait for ever for a notice before seq.
func (r *Replica) recoverFromGap(seq uint64) {
	r.log.Warn("notices between replicas were lost: the session store was restarted or out of reach")
	r.server.Deliver(mcpserver.Change{})
	r.calls.FailQuestions(errAnswerLost)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes.forget(seq - 1)
	for _, l := range r.listeners {
		l.stale.Store(true)
		if l.legacy != nil {
			l.supersede(seq)
		}
	}
	r.wakeListenersLocked()
}
