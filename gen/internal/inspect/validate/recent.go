package validate

import (
	"container/list"
	"crypto/sha256"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A key stands for a text of any length within one connection.
type key struct {
	connection int
	sender     wire.Direction // of a request; zero if the capture does not say
	length     uint8
	text       [sha256.Size]byte // the text itself or, if that is too long, its hash
}

func keyOf(text string) (k key) {
	if len(text) > len(k.text) {
		return key{length: sha256.Size + 1, text: sha256.Sum256([]byte(text))}
	}
	k.length = uint8(copy(k.text[:], text))
	return k
}

// keyOf returns the key of a text in the connection at hand.
func (v *Validator) keyOf(text string) key {
	k := keyOf(text)
	k.connection = v.connection.number
	return k
}

// callerKey returns the key of a text among all the requests of the caller at hand.
func (v *Validator) callerKey(text string) key {
	k := keyOf(text)
	k.connection = v.connection.caller.number
	return k
}

// recent is a map that forgets the entries that were put longest ago.
type recent[V any] struct {
	limit   int
	entries map[key]*list.Element
	order   list.List // of *entry[V], oldest first
}

type entry[V any] struct {
	key   key
	value V
}

func newRecent[V any](limit int) *recent[V] {
	return &recent[V]{limit: limit, entries: map[key]*list.Element{}}
}

func (r *recent[V]) get(k key) (value V, ok bool) {
	if e := r.entries[k]; e != nil {
		return e.Value.(*entry[V]).value, true
	}
	return value, false
}

// put reports whether it forgot another entry to make room.
func (r *recent[V]) put(k key, value V) (forgot bool) {
	r.remove(k)
	r.entries[k] = r.order.PushBack(&entry[V]{k, value})
	if forgot = len(r.entries) > r.limit; forgot {
		r.remove(r.order.Front().Value.(*entry[V]).key)
	}
	return forgot
}

func (r *recent[V]) remove(k key) {
	if e := r.entries[k]; e != nil {
		r.order.Remove(e)
		delete(r.entries, k)
	}
}
