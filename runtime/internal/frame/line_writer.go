package frame

import (
	"context"
	"io"
	"sync"
)

// backlog is how many bytes may wait for a slow reader before Write blocks.
const backlog = 1 << 20

// LineWriter writes whole lines, in order, for any number of goroutines. Lines that
// arrive during a write go out together in the next. A peer that stops reading
// blocks only the writer's own goroutine, which exists while there is output.
type LineWriter struct {
	out       io.Writer
	failed    func(error)
	drainFunc func() // drain, bound once so that starting it allocates nothing

	mu      sync.Mutex
	queue   *Buffer // nil if nothing waits
	spare   *Buffer // a small one, which saves a trip to the pool for each line
	writing bool
	changed chan struct{} // closed when the queue is taken or done; nil if nobody waits
	err     error
}

// NewLineWriter returns a writer to out. It calls failed, unless that is nil, with
// the first error from out.
func NewLineWriter(out io.Writer, failed func(error)) *LineWriter {
	w := &LineWriter{out: out, failed: failed}
	w.drainFunc = w.drain
	return w
}

// Write queues a copy of line, which has no newline, and an LF. While the
// backlog is full it waits, until ctx ends. After an error nothing of the line
// is written.
func (w *LineWriter) Write(ctx context.Context, line []byte) error { return w.write(ctx, line, false) }

// WriteOrTake is Write for a caller that will not look at line again. If ctx has an
// [Offer] of the line's memory, that may be queued in place of a copy.
func (w *LineWriter) WriteOrTake(ctx context.Context, line []byte) error {
	return w.write(ctx, line, true)
}

func (w *LineWriter) write(ctx context.Context, line []byte, mayTake bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.err == nil && w.queue != nil && len(w.queue.Bytes) >= backlog {
		if err := w.wait(ctx); err != nil {
			return err
		}
	}
	if w.err != nil {
		return w.err
	}
	if w.queue == nil && len(line) < smallestBuffer {
		w.queue, w.spare = w.spare, nil
	}
	if w.queue == nil && mayTake {
		if w.queue = takeOffered(ctx, line); w.queue != nil {
			line = nil
		}
	}
	if w.queue == nil {
		w.queue = NewBuffer(len(line) + 1)
	}
	w.queue.Bytes = append(append(w.queue.Bytes, line...), '\n')
	if !w.writing {
		w.writing = true
		go w.drainFunc()
	}
	return nil
}

// Flush waits until all that is queued has been written, or ctx ends.
func (w *LineWriter) Flush(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.writing {
		if err := w.wait(ctx); err != nil {
			return err
		}
	}
	return w.err
}

func (w *LineWriter) wait(ctx context.Context) error {
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	changed := w.changed
	w.mu.Unlock()
	defer w.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (w *LineWriter) wake() {
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

func (w *LineWriter) drain() {
	var err error
	w.mu.Lock()
	for w.queue != nil && err == nil {
		batch := w.queue
		w.queue = nil
		w.wake()
		w.mu.Unlock()
		_, err = w.out.Write(batch.Bytes)
		w.mu.Lock()
		if batch.Bytes = batch.Bytes[:0]; w.spare == nil && cap(batch.Bytes) <= largestPiece {
			w.spare = batch
		} else {
			batch.Release()
		}
	}
	w.writing, w.err = false, err
	w.wake()
	w.mu.Unlock()
	if err != nil && w.failed != nil {
		w.failed(err)
	}
}
