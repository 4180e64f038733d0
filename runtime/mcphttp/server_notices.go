package mcphttp

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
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
)

var errAnswerLost = errors.New("the client's answer may have been lost: the session store was interrupted")

func (h *Handler) publish(ctx context.Context, n notice) (uint64, error) {
	n.From = h.replica
	data, err := json.Marshal(n)
	if err != nil {
		return 0, err
	}
	return h.store.Publish(ctx, string(data))
}

// forward publishes what a client sent for another replica.
func (h *Handler) forward(ctx context.Context, n notice) error {
	if h.memory != nil {
		return nil
	}
	if _, err := h.publish(ctx, n); err != nil {
		return h.storeRefusal(err)
	}
	return nil
}

// pause waits before the store is tried again. It reports false if giveUp closes.
func (h *Handler) pause(giveUp <-chan struct{}) bool {
	select {
	case <-time.After(200 * time.Millisecond):
		return true
	case <-giveUp:
		return false
	}
}

// receive acts on a notice of the feed, and never blocks.
func (h *Handler) receive(entry Notice) {
	var n notice
	if err := json.Unmarshal([]byte(entry.Data), &n); err != nil {
		h.log.Warn("skipped a notice of the session store", "error", err)
		n = notice{}
	}
	switch n.Kind {
	case noticeChange:
		if n.From != h.replica {
			h.server.Deliver(n.Change)
		}
	case noticeEnded:
		h.sessionEnded(n.Session, errSessionEnded)
	case noticeCancelled:
		if n.Session != "" {
			h.cancelRequest(n.Session, n.Data)
		}
	case noticeAnswer:
		if h.questionsOf(n.Session) != nil {
			h.deliverAnswer(n.Session, new(h.server.Parse([]byte(n.Data))))
		}
	}
	if entry.Gap || n.Kind == noticeOverflow && n.From != h.replica {
		h.server.Deliver(mcpserver.Change{})
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	if entry.Gap {
		h.missedNoticesLocked(entry.Seq)
	}
	h.changes.see(entry.Seq)
	l := h.listeners[n.Session]
	switch n.Kind {
	case noticeChange:
		h.changes.add(entry.Seq, n.Change)
		h.wakeListenersLocked()
	case noticeOverflow:
		h.changes.forget(entry.Seq)
		h.wakeListenersLocked()
	case noticeListening:
		if l != nil {
			l.supersede(entry.Seq)
		}
	case noticeUpdated:
		if l != nil {
			l.stale.Store(true)
		}
	case noticeFollow:
		if l != nil && l.legacy != nil {
			l.carry(n.Stream)
		}
	case noticeProbe:
		if f := h.followers[streamKey(n.Session, n.Stream)]; f != nil && n.First && n.From != h.replica {
			f.superseded.Store(entry.Seq)
			wake(f.wake)
		}
		h.probedLocked(n)
	case noticeWriting, noticeWritten:
		if f := h.followers[streamKey(n.Session, n.Stream)]; f != nil {
			f.heard.Store(true)
			f.gone.CompareAndSwap(false, n.Kind == noticeWritten)
			wake(f.wake)
		}
	}
}

// missedNoticesLocked ends whatever might wait for ever for a notice before seq.
func (h *Handler) missedNoticesLocked(seq uint64) {
	h.log.Warn("notices between replicas were lost: the session store was restarted or out of reach")
	h.changes.forget(seq - 1)
	for _, a := range h.active {
		if a.questions != nil {
			a.questions.Close(errAnswerLost)
			a.questions = nil
		}
	}
	for _, l := range h.listeners {
		l.stale.Store(true)
		if l.legacy != nil {
			l.supersede(seq)
		}
	}
	h.wakeListenersLocked()
}

func (h *Handler) wakeListenersLocked() {
	for _, l := range h.listeners {
		wake(l.wake)
	}
}
