package inflight

import (
	"fmt"
	"iter"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Reply is how a call ended: with a result, or with an error.
type Reply struct {
	Result wire.Raw
	Err    error
}

// ReplyIn returns what a response, valid or not, means for its call.
func ReplyIn(m jsonrpc.Message) Reply { return Reply{m.Result, m.Err()} }

// callKey has the peer in it, so that no peer can answer for another. Ids match
// by value: 1.0 answers 1, and "1" does not.
type callKey struct{ peer, id string }

// call is a request of ours that waits for its response.
type call[T any] struct {
	id           wire.RequestID
	owner        T
	reply        chan<- Reply
	acknowledged bool
}

// Await enters a call, before its request is sent. The channel must have room
// for the one reply that it gets, unless the call is forgotten first. Await fails
// if the id is in use, and after [Table.CloseCalls] with the cause given there.
func (t *Table[T]) Await(peer string, id wire.RequestID, owner T, reply chan<- Reply) error {
	key := callKey{peer, id.Key()}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.callsClosed != nil {
		return t.callsClosed
	}
	if _, used := t.calls[key]; used || id.IsZero() {
		return fmt.Errorf("a call needs an id that is not in use, and has %q", id)
	}
	t.calls[key] = call[T]{id: id, owner: owner, reply: reply}
	return nil
}

// Forget removes a call, and reports whether it was still waiting.
func (t *Table[T]) Forget(peer string, id wire.RequestID) bool {
	key := callKey{peer, id.Key()}
	t.mu.Lock()
	defer t.mu.Unlock()
	_, ok := t.calls[key]
	delete(t.calls, key)
	return ok
}

// Acknowledge records that the peer has understood a long-lived call, so that
// an error without an id cannot be about it.
func (t *Table[T]) Acknowledge(peer string, id wire.RequestID) {
	key := callKey{peer, id.Key()}
	t.mu.Lock()
	defer t.mu.Unlock()
	if c, ok := t.calls[key]; ok {
		c.acknowledged = true
		t.calls[key] = c
	}
}

// Owner returns the owner of a call that is waiting.
func (t *Table[T]) Owner(peer string, id wire.RequestID) (T, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c, ok := t.calls[callKey{peer, id.Key()}]
	return c.owner, ok
}

// Owners yields the owner of each call that is waiting. The table is locked
// meanwhile, so the loop must not use it.
func (t *Table[T]) Owners() iter.Seq[T] {
	return func(yield func(T) bool) {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, c := range t.calls {
			if !yield(c.owner) {
				return
			}
		}
	}
}

// Finish gives a call its reply, and reports whether it was still waiting.
func (t *Table[T]) Finish(peer string, id wire.RequestID, r Reply) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, ok := t.finish(callKey{peer, id.Key()}, r)
	return ok
}

func (t *Table[T]) finish(key callKey, r Reply) (T, bool) {
	c, ok := t.calls[key]
	if ok {
		delete(t.calls, key)
		c.reply <- r
	}
	return c.owner, ok
}

// Deliver finishes the call that a [jsonrpc.Response] or an
// [jsonrpc.InvalidResponse] is about, if there is one, and returns its owner.
//
// A response whose id differs from a call's only in its JSON type fails that
// call with an [jsonrpc.IDMismatchError]. A parse error or an invalid-request error
// with no id fails a call if it is the only one that it can be about.
func (t *Table[T]) Deliver(peer string, m jsonrpc.Message) (owner T, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m.ID.IsZero() {
		return t.finish(t.onlySuspect(peer, m), ReplyIn(m))
	}
	if owner, ok = t.finish(callKey{peer, m.ID.Key()}, ReplyIn(m)); ok {
		return owner, true
	}
	twin := callKey{peer, otherType(m.ID).Key()}
	return t.finish(twin, Reply{Err: &jsonrpc.IDMismatchError{Sent: t.calls[twin].id, Received: m.ID.Clone()}})
}

// onlySuspect returns the one call that a response without an id can be about,
// or else a key that no call has.
func (t *Table[T]) onlySuspect(peer string, m jsonrpc.Message) (only callKey) {
	if m.Kind != jsonrpc.Response || m.Error == nil || m.Error.Code != jsonrpc.CodeParseError && m.Error.Code != jsonrpc.CodeInvalidRequest {
		return callKey{}
	}
	for key, c := range t.calls {
		if key.peer != peer || c.acknowledged {
			continue
		}
		if only.id != "" {
			return callKey{}
		}
		only = key
	}
	return only
}

// otherType turns 1 into "1" and "1" into 1. Any other string becomes the zero id.
func otherType(id wire.RequestID) (other wire.RequestID) {
	text, isString := id.Raw().Text()
	if !isString {
		return wire.StringID(id.Raw().String())
	}
	if wire.Unmarshal([]byte(text), &other) != nil || other.Raw().Kind() != wire.KindNumber {
		return wire.RequestID{}
	}
	return other
}

// FailCalls finishes every call with cause, which must not be nil.
func (t *Table[T]) FailCalls(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key := range t.calls {
		t.finish(key, Reply{Err: cause})
	}
}

// CloseCalls is [Table.FailCalls] for good: it fails every later call too.
func (t *Table[T]) CloseCalls(cause error) {
	t.mu.Lock()
	if t.callsClosed == nil {
		t.callsClosed = cause
	}
	t.mu.Unlock()
	t.FailCalls(cause)
}
