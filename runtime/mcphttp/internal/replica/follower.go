package replica

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// ErrNotStored means that a stream has expired, or never was one of the session's.
var ErrNotStored = errors.New("the stream has expired or was not of this session")

var errSuperseded = errors.New("the client has resumed the stream elsewhere")

// Follower passes a stored stream on to a client, while some replica writes it.
// It probes for that replica through the feed, once a beat.
type Follower struct {
	r               *Replica
	session, stream string
	seq             uint64      // of the last event that the client has
	latest          storedEvent // that event, without its message
	withIDs         bool

	cancel     context.CancelFunc
	wake       chan struct{}
	unread     atomic.Int32  // own probes since the last that came back through the feed
	unanswered atomic.Int32  // own probes that came back since the writer last spoke
	written    atomic.Bool   // the writer has said that it will add nothing
	superseded atomic.Uint64 // the first probe of the latest follower on another replica
}

// Resume returns a follower for a client that has a stream's events up to seq,
// or nil if those are all.
func (r *Replica) Resume(ctx context.Context, session, stream string, seq uint64) (*Follower, error) {
	f, err := r.newFollower(ctx, session, stream, seq)
	if err != nil || f.latest.last {
		return nil, err
	}
	f.withIDs = true
	return f, nil
}

func (r *Replica) newFollower(ctx context.Context, session, stream string, seq uint64) (*Follower, error) {
	events, err := r.store.Events(ctx, streamKey(session, stream), seq)
	if err != nil {
		return nil, r.clientError(err)
	}
	if len(events) == 0 {
		return nil, ErrNotStored
	}
	// The event seq itself may be gone. Any later one names the same requests.
	first := decodeEvent(events[0].Data)
	latest := storedEvent{ids: strings.Clone(first.ids), last: first.last && events[0].Seq == seq}
	return &Follower{r: r, session: session, stream: stream, seq: seq, latest: latest, wake: make(chan struct{}, 1)}, nil
}

func (f *Follower) key() string { return streamKey(f.session, f.stream) }

// register takes the place of an earlier follower, and returns its own undoing.
func (f *Follower) register() (remove func()) {
	r := f.r
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier := r.followers[f.key()]; earlier != nil {
		earlier.cancel()
	}
	r.followers[f.key()] = f
	// A client can fetch another replica's response elsewhere, so only ours holds up a shutdown.
	ours := r.owns(f.stream)
	if ours {
		r.enterLocked()
	}
	return func() {
		f.cancel()
		if ours {
			defer r.Leave()
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.followers[f.key()] == f {
			delete(r.followers, f.key())
		}
	}
}

func (f *Follower) sawProbe(seq uint64, probe notice) {
	if probe.From == f.r.name {
		f.unread.Store(0)
		f.unanswered.Add(1)
	} else if probe.First {
		f.superseded.Store(seq)
		wake(f.wake)
	}
}

func (f *Follower) sawAnswer(answer notice) {
	f.unanswered.Store(0)
	if answer.Kind == noticeWritten {
		f.written.Store(true)
	}
	wake(f.wake)
}

func (f *Follower) probe(ctx context.Context, first bool) (uint64, error) {
	// A follower that cannot read the feed knows nothing about the writer.
	if f.unread.Add(1) > beatsUntilLost {
		return 0, ErrStoreDown
	}
	return f.r.publish(ctx, notice{Kind: noticeProbe, Session: f.session, Stream: f.stream, First: first})
}

// Run returns nil once the client has its response, or an error response in its place.
func (f *Follower) Run(ctx context.Context, out Sink) error {
	r := f.r
	ctx, f.cancel = context.WithCancel(ctx)
	defer f.register()()
	beat, keepAlive := time.NewTicker(r.beat()), time.NewTicker(r.config.KeepAlive)
	defer beat.Stop()
	defer keepAlive.Stop()

	// The first probe precedes the first event, and so that of any later resumption.
	opened, probeErr := f.probe(ctx, true)
	for silent := false; ctx.Err() == nil; {
		if probeErr == nil && f.superseded.Load() > opened {
			return errSuperseded
		}
		// Both are read first, since all that was stored before them must go out.
		written, closed := f.written.Load(), isClosed(r.Closed())
		switch done, err := f.catchUp(ctx, out); {
		case done || err != nil:
			return err
		case written:
			return out.Message("", f.latest.failure("the replica that served it gave it up or could not store it"), true)
		case silent:
			return out.Message("", f.latest.failure("the replica that served it has stopped or is cut off"), true)
		case closed:
			return mcpserver.ErrShuttingDown
		case probeErr != nil:
			return probeErr
		}
		select {
		case <-f.wake:
		case <-r.Closed():
		case <-ctx.Done():
		case <-beat.C:
			if silent = f.unanswered.Load() >= beatsUntilLost; !silent {
				_, probeErr = f.probe(ctx, false)
			}
		case <-keepAlive.C:
			if err := out.KeepAlive(); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// catchUp sends the stored events that the client lacks, and reports whether
// the stream is over.
func (f *Follower) catchUp(ctx context.Context, out Sink) (bool, error) {
	for {
		events, err := f.r.store.Events(ctx, f.key(), f.seq+1)
		if err != nil || len(events) == 0 {
			return false, f.r.clientError(err)
		}
		for _, event := range events {
			if event.Seq != f.seq+1 {
				return true, out.Message("", f.latest.failure("its events are no longer stored"), true)
			}
			stored, id := decodeEvent(event.Data), ""
			if f.seq++; f.withIDs {
				id = EventID(f.stream, f.seq)
			}
			if err = ctx.Err(); err == nil && stored.message != "" {
				err = out.Message(id, []byte(stored.message), stored.last)
			}
			if err != nil {
				return true, err
			}
			if f.r.sent(f.key(), f.seq, stored.last); stored.last {
				return true, nil
			}
		}
	}
}
