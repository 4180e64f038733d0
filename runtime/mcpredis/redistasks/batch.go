package redistasks

import (
	"context"
	"slices"
	"sync"

	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
)

// A batch has at most so many items, and is closed once it has so many bytes. That
// keeps each script short, and within the arguments that Lua can pass to a command.
const maxBatch, maxBatchBytes = 256, 1 << 20

// batcher sends writes one script at a time. Those that arrive meanwhile share the
// next, and with it a round trip and the upkeep of the counts. None waits for company.
type batcher struct {
	send func(context.Context, []tasks.Record) (indexesOfOutcomes []int64, err error)

	mu      sync.Mutex
	waiting []*batch // if there is any, a goroutine is sending the first
}

type batch struct {
	items  []tasks.Record
	bytes  int
	closed bool

	done     chan struct{}
	outcomes []int64
	err      error
}

// do returns the outcome of one write. If ctx ends first, the write may still happen.
func (b *batcher) do(ctx context.Context, item tasks.Record) error {
	b.mu.Lock()
	if len(b.waiting) == 0 {
		go b.drain()
	}
	if len(b.waiting) == 0 || b.waiting[len(b.waiting)-1].closed {
		b.waiting = append(b.waiting, &batch{done: make(chan struct{})})
	}
	last := b.waiting[len(b.waiting)-1]
	index := len(last.items)
	last.items, last.bytes = append(last.items, item), last.bytes+len(item.Request)+len(item.State)
	last.closed = len(last.items) == maxBatch || last.bytes >= maxBatchBytes
	b.mu.Unlock()

	select {
	case <-last.done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if last.err != nil {
		return last.err
	}
	return outcomes[last.outcomes[index]]
}

func (b *batcher) drain() {
	b.mu.Lock()
	defer b.mu.Unlock()
	var err error
	for len(b.waiting) > 0 {
		next := b.waiting[0]
		next.closed = true
		// After a failure the rest fail too, or each would wait for a timeout in turn.
		if err == nil {
			b.mu.Unlock()
			next.outcomes, err = b.send(context.Background(), next.items)
			b.mu.Lock()
		}
		next.err = err
		close(next.done)
		b.waiting = slices.Delete(b.waiting, 0, 1)
	}
}
