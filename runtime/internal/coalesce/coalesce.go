// Package coalesce queues news for a reader that may be slow.
package coalesce

import "sync"

// Queue holds each distinct item once, in order of arrival. Adding never blocks,
// and the queue never outgrows the number of distinct items.
type Queue[T comparable] struct {
	ready chan struct{}

	mu     sync.Mutex
	items  []T
	queued map[T]bool
}

// NewQueue returns an empty queue.
func NewQueue[T comparable]() *Queue[T] { return &Queue[T]{ready: make(chan struct{}, 1)} }

// Add queues item, unless it is waiting already.
func (q *Queue[T]) Add(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.queued[item] {
		return
	}
	if q.queued == nil {
		q.queued = map[T]bool{}
	}
	q.queued[item] = true
	q.items = append(q.items, item)
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// Len returns how many items are waiting.
func (q *Queue[T]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.items)
}

// Ready receives when there may be something to take.
func (q *Queue[T]) Ready() <-chan struct{} { return q.ready }

// Take empties the queue.
func (q *Queue[T]) Take() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	items := q.items
	q.items, q.queued = nil, nil
	return items
}
