package mcpotel

import (
	"strings"
	"sync"
)

const (
	// other stands for a value that a vocabulary does not have.
	other = "_OTHER"

	maxWords     = 512
	maxWordBytes = 128
)

// A vocabulary is a bounded set of the values that an attribute may have.
type vocabulary struct {
	mu    sync.RWMutex
	words map[string]string
}

// lookUp returns the vocabulary's own copy of a word, or else [other]. If genuine
// is set, a new word is added while there is room.
func (v *vocabulary) lookUp(word string, genuine bool) string {
	v.mu.RLock()
	own, known := v.words[word]
	v.mu.RUnlock()
	if known {
		return own
	}
	if !genuine || len(word) > maxWordBytes {
		return other
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.words) >= maxWords {
		return other
	}
	if v.words == nil {
		v.words = map[string]string{}
	}
	word = strings.Clone(word) // It would otherwise keep its whole message in memory.
	v.words[word] = word
	return word
}
