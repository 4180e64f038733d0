// Package pending matches responses to the calls that wait for them.
package pending

import (
	"fmt"
	"sync"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Table holds the calls that wait for a response on one connection.
// Ids match by value: 1.0 answers 1, and "1" does not. The zero value is empty
// and ready, and its methods may be called concurrently and never block.
type Table struct {
	mu     sync.Mutex
	calls  map[string]waiter
	closed error
}

type waiter struct {
	id           wire.RequestID
	reply        chan<- jsonrpc.Reply
	acknowledged bool
}

// Add registers a call, before its request is sent. The channel gets one reply,
// unless the call is removed first. Add fails if the id is in use, and after
// [Table.Close] with the error given there.
func (p *Table) Add(id wire.RequestID) (<-chan jsonrpc.Reply, error) {
	reply := make(chan jsonrpc.Reply, 1)
	return reply, p.AddWith(id, reply)
}

// AddWith is [Table.Add] with the caller's channel, which has room for a reply.
func (p *Table) AddWith(id wire.RequestID, reply chan<- jsonrpc.Reply) error {
	key := id.Key()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed != nil {
		return p.closed
	}
	if _, used := p.calls[key]; used || id.IsZero() {
		return fmt.Errorf("a call needs an id that is not in use, and has %q", id)
	}
	if p.calls == nil {
		p.calls = make(map[string]waiter)
	}
	p.calls[key] = waiter{id: id, reply: reply}
	return nil
}

// Remove forgets a call, and reports whether it was still waiting.
func (p *Table) Remove(id wire.RequestID) bool {
	key := id.Key()
	p.mu.Lock()
	defer p.mu.Unlock()
	_, ok := p.calls[key]
	delete(p.calls, key)
	return ok
}

// Acknowledge records that the peer has understood a long-lived call, so that
// an error without an id cannot be about it.
func (p *Table) Acknowledge(id wire.RequestID) {
	key := id.Key()
	p.mu.Lock()
	defer p.mu.Unlock()
	if w, ok := p.calls[key]; ok {
		w.acknowledged = true
		p.calls[key] = w
	}
}

// End gives a call its reply, and reports whether it was still waiting.
func (p *Table) End(id wire.RequestID, r jsonrpc.Reply) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.end(id.Key(), r).IsZero()
}

// Deliver ends the call that a [jsonrpc.Response] or an [jsonrpc.InvalidResponse] is about, and
// returns that call's id. It returns the zero id for a message that ended none.
//
// A response whose id differs from a call's only in its JSON type fails that
// call with an [jsonrpc.IDMismatchError]. A parse error or an invalid-request error
// with no id fails a call if it is the only one that it can be about.
func (p *Table) Deliver(m jsonrpc.Message) wire.RequestID {
	if m.Kind != jsonrpc.Response && m.Kind != jsonrpc.InvalidResponse {
		return wire.RequestID{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.ID.IsZero() {
		return p.deliverWithoutID(m)
	}
	if id := p.end(m.ID.Key(), m.Reply()); !id.IsZero() {
		return id
	}
	if twin, ok := otherType(m.ID); ok {
		if w, ok := p.calls[twin.Key()]; ok {
			return p.end(twin.Key(), jsonrpc.Reply{Err: &jsonrpc.IDMismatchError{Sent: w.id, Received: m.ID.Clone()}})
		}
	}
	return wire.RequestID{}
}

func (p *Table) deliverWithoutID(m jsonrpc.Message) wire.RequestID {
	if m.Kind != jsonrpc.Response || m.Error == nil || m.Error.Code != jsonrpc.CodeParseError && m.Error.Code != jsonrpc.CodeInvalidRequest {
		return wire.RequestID{}
	}
	only, found := "", false
	for key, w := range p.calls {
		if w.acknowledged {
			continue
		}
		if found {
			return wire.RequestID{}
		}
		only, found = key, true
	}
	if !found {
		return wire.RequestID{}
	}
	return p.end(only, m.Reply())
}

func (p *Table) end(key string, r jsonrpc.Reply) wire.RequestID {
	w, ok := p.calls[key]
	if ok {
		delete(p.calls, key)
		w.reply <- r
	}
	return w.id
}

// otherType turns 1 into "1" and "1" into 1.
func otherType(id wire.RequestID) (wire.RequestID, bool) {
	text, isString := id.Raw().Text()
	if !isString {
		return wire.StringID(id.Raw().String()), true
	}
	var number wire.RequestID
	err := wire.Unmarshal([]byte(text), &number)
	return number, err == nil && number.Raw().Kind() == wire.KindNumber
}

// Close fails every call with err, which must not be nil, and every later Add.
func (p *Table) Close(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed == nil {
		p.closed = err
	}
	for key := range p.calls {
		p.end(key, jsonrpc.Reply{Err: err})
	}
}
