package inflight

import (
	"hash/maphash"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// CancelledID returns the id in the params of notifications/cancelled, or the
// zero id if they have none.
func CancelledID(params wire.Raw) (id wire.RequestID) {
	if params.Get("requestId").Decode(&id) != nil {
		return wire.RequestID{}
	}
	return id
}

// Cancellation returns the notification that cancels a request.
func Cancellation(id wire.RequestID, reason string) []byte {
	// An id and a string always encode.
	params, _ := wire.RawOf(&mcp.CancelledNotificationParams{RequestID: id, Reason: &reason})
	message, _ := jsonrpc.AppendNotification(nil, mcp.NotificationCancelled.Name, params)
	return message
}

// Withdraw cancels a request at its peer's wish, and reports whether it was running.
func (t *Table[T]) Withdraw(peer string, id wire.RequestID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.withdraw(peer, id.Key())
}

// WithdrawOrRemember is [Table.Withdraw] for a transport on which a cancellation
// can overtake its request. That request is then refused when it arrives.
func (t *Table[T]) WithdrawOrRemember(peer string, id wire.RequestID) bool {
	key := id.Key()
	t.mu.Lock()
	defer t.mu.Unlock()
	found := t.withdraw(peer, key)
	if !found {
		t.early.add(peer, key)
	}
	return found
}

func (t *Table[T]) withdraw(name, key string) bool {
	p := t.peers[peerKey{name: name}]
	if p == nil || p.named[key] == nil {
		return false
	}
	p.named[key].stop(ErrWithdrawn, true)
	return true
}

// CancelPeer cancels all of a peer's requests. If withdraw is set, they are not
// to be answered.
func (t *Table[T]) CancelPeer(peer string, cause error, withdraw bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.peers[peerKey{name: peer}]; p != nil {
		p.stop(cause, withdraw)
	}
}

// CancelAll cancels every request, and lets nothing begin from now on.
func (t *Table[T]) CancelAll(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.advance(stopped)
	for _, p := range t.peers {
		p.stop(cause, false)
	}
}

func (p *peer) stop(cause error, withdraw bool) {
	for _, r := range p.named {
		r.stop(cause, withdraw)
	}
	for r := range p.unnamed {
		r.stop(cause, withdraw)
	}
}

func (r *Request) stop(cause error, withdraw bool) {
	if withdraw {
		r.withdrawn.Store(true)
	}
	r.Cancel(cause)
}

// A cancellation is remembered for at least earlyLifetime, unless more than
// maxEarly follow it in that time.
const (
	earlyLifetime = 30 * time.Second
	maxEarly      = 32 << 10
)

// earlyCancellations remembers the cancellations that matched no request. Most
// of them came too late and not too early, so they have to be forgotten: a
// generation at a time, which needs no timer. Hashes keep the entries small.
type earlyCancellations struct {
	newer, older map[uint64]bool
	since        time.Time // when newer was begun
}

var earlySeed = maphash.MakeSeed()

func earlyHash(peer, key string) uint64 { return maphash.Comparable(earlySeed, callKey{peer, key}) }

func (e *earlyCancellations) add(peer, key string) {
	if e.expire(); e.newer == nil {
		e.newer = map[uint64]bool{}
	}
	e.newer[earlyHash(peer, key)] = true
}

// take reports whether the request has been cancelled, and forgets that.
func (e *earlyCancellations) take(peer, key string) bool {
	if len(e.newer)+len(e.older) == 0 {
		return false
	}
	e.expire()
	hash := earlyHash(peer, key)
	found := e.newer[hash] || e.older[hash]
	delete(e.newer, hash)
	delete(e.older, hash)
	return found
}

func (e *earlyCancellations) expire() {
	switch age := time.Since(e.since); {
	case age >= 2*earlyLifetime:
		*e = earlyCancellations{since: time.Now()}
	case age >= earlyLifetime:
		*e = earlyCancellations{older: e.newer, since: e.since.Add(earlyLifetime)}
	case len(e.newer) >= maxEarly:
		*e = earlyCancellations{older: e.newer, since: time.Now()}
	}
}
