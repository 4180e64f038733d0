package server

import (
	"sync"
	"time"
)

// sweepsPerTick is how often in a keep-alive interval the open replies are looked at.
const sweepsPerTick = 4

// openReplies has the replies that are under way, and ticks each once an
// interval. They share one timer, because most end long before their first tick.
type openReplies struct {
	interval time.Duration

	mu       sync.Mutex
	replies  []*reply
	sweeping bool            // the timer is set
	waiting  []chan struct{} // to be closed when no reply is left
}

func (o *openReplies) add(r *reply) {
	o.mu.Lock()
	defer o.mu.Unlock()
	r.slot, o.replies = int32(len(o.replies)), append(o.replies, r)
	if !o.sweeping {
		o.sweeping = true
		time.AfterFunc(o.interval/sweepsPerTick, o.sweep)
	}
}

func (o *openReplies) remove(r *reply) {
	o.mu.Lock()
	defer o.mu.Unlock()
	last := len(o.replies) - 1
	o.replies[r.slot], o.replies[last].slot = o.replies[last], r.slot
	o.replies[last], o.replies = nil, o.replies[:last]
	o.tellIfNone()
}

// none returns a channel that is closed as soon as no reply is under way.
func (o *openReplies) none() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	done := make(chan struct{})
	o.waiting = append(o.waiting, done)
	o.tellIfNone()
	return done
}

func (o *openReplies) tellIfNone() {
	if len(o.replies) == 0 {
		for _, done := range o.waiting {
			close(done)
		}
		o.waiting = nil
	}
}

func (o *openReplies) sweep() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range o.replies {
		// A tick can wait for a slow reader, and is then not started twice.
		if r.age++; r.age%sweepsPerTick == 0 && !r.ticking.Swap(true) {
			go r.tick()
		}
	}
	if o.sweeping = len(o.replies) > 0; o.sweeping {
		time.AfterFunc(o.interval/sweepsPerTick, o.sweep)
	}
}
