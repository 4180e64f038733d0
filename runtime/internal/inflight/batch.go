package inflight

import "sync"

// Batch gathers the responses to a batch, in the order of its messages.
type Batch struct {
	mu        sync.Mutex
	responses []string
	missing   int
}

// NewBatch returns a batch that is complete after n calls of [Batch.Set].
func NewBatch(n int) *Batch { return &Batch{responses: make([]string, n), missing: n} }

// Set takes a copy of the response to message i, which is empty if there is none.
// The last call returns the array to send, which is empty if all responses were.
func (b *Batch) Set(i int, response []byte) (array []byte, last bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.responses[i] = string(response)
	if b.missing--; b.missing > 0 {
		return nil, false
	}
	for _, response := range b.responses {
		if response != "" {
			array = append(append(array, ','), response...)
		}
	}
	if array == nil {
		return nil, true
	}
	array[0] = '['
	return append(array, ']'), true
}
