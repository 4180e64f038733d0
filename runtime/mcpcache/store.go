package mcpcache

import (
	"container/list"
	"crypto/sha256"
	"sync"
	"time"
	"weak"

	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// entryOverhead is about what an entry costs besides the text of its result.
const entryOverhead = 512

// topic is what one notification makes stale: a client's results of one method.
type topic struct {
	client weak.Pointer[mcpclient.Client] // so that results keep no closed client alive
	method string
}

// key finds a result within its topic. A public result has zero credentials.
type key struct{ request, credentials [sha256.Size]byte }

// shelf holds a topic's results. Dropping the topic discards its shelf, so a fetch
// that began before that finds that it has nowhere to put its result.
type shelf struct {
	topic   topic
	entries map[key]*list.Element
	fetches int
}

type entry struct {
	shelf   *shelf
	key     key
	result  wire.Raw // immutable, so each caller decodes a value of its own
	expires time.Time
}

func size(result wire.Raw) int { return entryOverhead + len(result.String()) }

// store holds results within a limit. A shelf stays in it only while it has
// entries or fetches.
type store struct {
	maxBytes int

	mu      sync.Mutex
	shelves map[topic]*shelf
	byUse   list.List // of *entry, the most recently used first
	bytes   int
}

// get returns the first fresh result that one of the keys has, and its time left.
func (s *store) get(t topic, keys ...key) (wire.Raw, time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shelf := s.shelves[t]
	if shelf == nil {
		return wire.Raw{}, 0
	}
	for _, k := range keys {
		element := shelf.entries[k]
		if element == nil {
			continue
		}
		e := element.Value.(*entry)
		// The monotonic clock may stop while the machine sleeps, and the other be set back.
		if left := min(time.Until(e.expires), time.Until(e.expires.Round(0))); left > 0 {
			s.byUse.MoveToFront(element)
			return e.result, left
		}
		s.remove(element)
	}
	return wire.Raw{}, 0
}

func (s *store) drop(t topic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if shelf := s.shelves[t]; shelf != nil {
		for _, element := range shelf.entries {
			s.remove(element)
		}
		delete(s.shelves, t)
	}
}

// remove and discardIfIdle are called with s.mu held.
func (s *store) remove(element *list.Element) {
	e := s.byUse.Remove(element).(*entry)
	s.bytes -= size(e.result)
	delete(e.shelf.entries, e.key)
	s.discardIfIdle(e.shelf)
}

func (s *store) discardIfIdle(shelf *shelf) {
	if len(shelf.entries) == 0 && shelf.fetches == 0 && s.shelves[shelf.topic] == shelf {
		delete(s.shelves, shelf.topic)
	}
}

// fetch is a request on its way to the server.
type fetch struct {
	store *store
	shelf *shelf
}

// begin comes before a request is sent, and [fetch.end] must follow.
func (s *store) begin(t topic) fetch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shelves[t] == nil {
		s.shelves[t] = &shelf{topic: t, entries: map[key]*list.Element{}}
	}
	s.shelves[t].fetches++
	return fetch{s, s.shelves[t]}
}

// keep stores the result, unless its topic was dropped since the fetch began.
func (f fetch) keep(k key, result wire.Raw, expires time.Time) {
	s := f.store
	if size(result) > s.maxBytes {
		return
	}
	result = result.Clone()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shelves[f.shelf.topic] != f.shelf {
		return
	}
	if old := f.shelf.entries[k]; old != nil {
		s.remove(old)
	}
	f.shelf.entries[k] = s.byUse.PushFront(&entry{f.shelf, k, result, expires})
	for s.bytes += size(result); s.bytes > s.maxBytes; {
		s.remove(s.byUse.Back())
	}
}

func (f fetch) end() {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	f.shelf.fetches--
	f.store.discardIfIdle(f.shelf)
}
