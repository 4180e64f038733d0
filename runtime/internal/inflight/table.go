// Package inflight keeps track of what is under way between one end of MCP and
// its peers: their requests, our calls, and the limits, cancellation and
// draining of both. Servers and clients use it on every transport. It does no
// I/O, runs no handler and starts no goroutine.
package inflight

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxUnsent is how many responses may wait for a peer that does not read.
const maxUnsent = 1024

// The reasons for a [Refusal].
var (
	ErrDraining   = errors.New("shutting down")
	ErrOverloaded = errors.New("too many requests")
	ErrIDInUse    = errors.New("the id is in use")
	// ErrWithdrawn is also the cause with which the context of a request ends
	// when its peer cancels it.
	ErrWithdrawn = fmt.Errorf("the peer cancelled the request: %w", context.Canceled)
)

// Refusal is the error for a request that is not taken on. It wraps both fields.
type Refusal struct {
	Reason   error
	Response *jsonrpc.Error // what the peer is to be told
}

func (r *Refusal) Error() string   { return r.Response.Message }
func (r *Refusal) Unwrap() []error { return []error{r.Reason, r.Response} }

func overloaded(format string, limit int) error {
	return &Refusal{ErrOverloaded, jsonrpc.Errorf(jsonrpc.CodeInternalError, format, limit)}
}

// Limits bounds the requests in flight. Listens last as long as their peer likes,
// so they are counted apart, against the same numbers, and cannot starve calls.
type Limits struct {
	InFlight    int // of one peer
	Sessionless int // of all that have no session, together
}

// Table is all that is in flight at one end. Peers are told apart by name, and
// those with nothing in flight take no memory. Each of our own calls has an
// owner of type T. The methods may be called concurrently and never block.
type Table[T any] struct {
	limits   Limits
	draining chan struct{} // closed when the phase is no longer serving
	drained  chan struct{} // closed when the table is stopping or stopped, and not busy

	mu          sync.Mutex
	phase       phase
	peers       map[peerKey]*peer // those that are busy, and recent
	recent      *peer             // of the latest request; kept when idle, since it is likely to send the next
	busy        int               // requests between Begin and Release
	sessionless [classes]int
	early       earlyCancellations
	calls       map[callKey]call[T]
	callsClosed error
}

// phase only ever moves forward.
type phase uint8

const (
	serving  phase = iota
	draining       // only what earlier requests may need begins: notifications and continuations
	stopping       // the same, until the table is empty
	stopped        // nothing begins
)

// class says against which limit a request counts.
type class uint8

const (
	ordinary class = iota
	listening
	unlimited
	classes
)

var classNames = [classes]string{ordinary: "requests", listening: "listens"}

type peerKey struct {
	name        string
	sessionless bool
}

type peer struct {
	key     peerKey
	named   map[string]*Request // running, by the key of their id
	unnamed map[*Request]bool   // running, and with no id by which to cancel them
	running [classes]int
	unsent  int // between End and Release
}

var sparePeers = sync.Pool{New: func() any {
	return &peer{named: map[string]*Request{}, unnamed: map[*Request]bool{}}
}}

// New returns an empty table.
func New[T any](limits Limits) *Table[T] {
	return &Table[T]{
		limits: limits, draining: make(chan struct{}), drained: make(chan struct{}),
		peers: map[peerKey]*peer{}, calls: map[callKey]call[T]{},
	}
}

// Arrival describes a peer's request, or its notification if ID is zero.
type Arrival struct {
	Peer string
	ID   wire.RequestID
	// Listen is set for a request that lasts until it is cancelled.
	Listen bool
	// Unlimited exempts a request from [Limits], as a notification always is.
	Unlimited bool
	// Continues is set for a request that earlier work waits for. It may begin
	// while the table drains.
	Continues bool
	// Sessionless says that ID may also be another client's, so that it names
	// nothing. Peer then only selects a limit, and the empty name has none.
	Sessionless bool
	// Detached says that the end of the context in which it came does not cancel it.
	Detached bool
}

// Request is the entry of a peer's request or notification. After
// [Table.Begin] has taken it, the caller owes [Table.End] and [Table.Release].
type Request struct {
	peer      *peer
	key       string // empty if it is unnamed
	class     class
	withdrawn atomic.Bool
	ctx       *lazyContext // apart, so that a context which is kept keeps no message
}

// Cancel ends the request's context. The request is still to be answered.
func (r *Request) Cancel(cause error) { r.ctx.cancel(cause) }

// Withdrawn reports whether the peer wants to hear no more of the request.
func (r *Request) Withdrawn() bool { return r.withdrawn.Load() }

// Begin enters r and returns the context for its handler, or a [*Refusal].
func (t *Table[T]) Begin(ctx context.Context, r *Request, a Arrival) (context.Context, error) {
	switch {
	case a.Unlimited || a.ID.IsZero():
		r.class = unlimited
	case a.Listen:
		r.class = listening
	}
	if !a.Sessionless && !a.ID.IsZero() {
		r.key = a.ID.Key()
	}
	r.ctx = &lazyContext{parent: ctx, detached: a.Detached}

	t.mu.Lock()
	defer t.mu.Unlock()
	key := peerKey{a.Peer, a.Sessionless}
	p := t.recent
	if p == nil || p.key != key {
		p = t.peers[key]
	}
	if err := t.refusal(p, r, a); err != nil {
		r.Cancel(err)
		return nil, err
	}
	if p == nil {
		p = sparePeers.Get().(*peer)
		p.key, t.peers[key] = key, p
	}
	if earlier := t.recent; earlier != p {
		t.recent = p
		t.dropIfIdle(earlier)
	}
	t.busy++
	if r.peer = p; r.key != "" {
		p.named[r.key] = r
	} else {
		p.unnamed[r] = true
	}
	if p.running[r.class]++; a.Sessionless {
		t.sessionless[r.class]++
	}
	return r.ctx, nil
}

// refusal says why r cannot begin. The peer may be nil if it has nothing in flight.
func (t *Table[T]) refusal(p *peer, r *Request, a Arrival) error {
	limited := r.class != unlimited
	switch {
	case t.phase == stopped || t.phase != serving && !a.ID.IsZero() && !a.Continues:
		return &Refusal{ErrDraining, jsonrpc.Errorf(jsonrpc.CodeInternalError, "the server is shutting down")}
	case r.key != "" && t.early.take(a.Peer, r.key):
		// Silence would leave a peer that reuses its ids waiting for ever.
		return &Refusal{ErrWithdrawn, jsonrpc.Errorf(jsonrpc.CodeInternalError, "a request with this id has already been cancelled")}
	case limited && a.Sessionless && t.sessionless[r.class] >= t.limits.Sessionless:
		return overloaded("the server is at its limit of %d "+classNames[r.class]+" without a session", t.limits.Sessionless)
	case p == nil || a.Sessionless && a.Peer == "":
		return nil
	case p.named[r.key] != nil:
		return &Refusal{ErrIDInUse, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "a request with this id is still in flight")}
	case p.unsent > maxUnsent && (!a.ID.IsZero() || a.Unlimited): // A notification adds no response.
		return overloaded("the limit of %d responses that wait to be read is reached", maxUnsent)
	case limited && p.running[r.class] >= t.limits.InFlight:
		return overloaded("the limit of %d "+classNames[r.class]+" in flight is reached", t.limits.InFlight)
	}
	return nil
}

// End records that the handler has returned. It comes before the response is
// sent, so that the id and the room are free before the peer can know it.
func (t *Table[T]) End(r *Request) {
	r.Cancel(nil)
	t.Detach(r)
}

// Detach is [Table.End] for a handler that goes on after its response. Only
// [Request.Cancel] can end its context from now on.
func (t *Table[T]) Detach(r *Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := r.peer
	if r.key != "" {
		delete(p.named, r.key)
	} else {
		delete(p.unnamed, r)
	}
	p.running[r.class]--
	p.unsent++
}

// Release records that the response has been sent, or never will be.
func (t *Table[T]) Release(r *Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := r.peer
	if r.peer = nil; p.key.sessionless {
		t.sessionless[r.class]--
	}
	p.unsent--
	t.dropIfIdle(p)
	t.busy--
	t.checkDrained()
}

func (t *Table[T]) dropIfIdle(p *peer) {
	if p != nil && p != t.recent && p.unsent == 0 && p.running == [classes]int{} {
		delete(t.peers, p.key)
		sparePeers.Put(p)
	}
}

// RefuseNew lets no request begin from now on, unless it continues another.
func (t *Table[T]) RefuseNew() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.advance(draining)
}

// Drain is [Table.RefuseNew] with an end. The channel is closed once all that
// has begun is released, and after that nothing begins.
func (t *Table[T]) Drain() <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.advance(stopping)
	return t.drained
}

// Draining returns a channel that is closed when new requests are first refused.
func (t *Table[T]) Draining() <-chan struct{} { return t.draining }

// Drained returns the channel of [Table.Drain], without beginning to drain.
func (t *Table[T]) Drained() <-chan struct{} { return t.drained }

func (t *Table[T]) advance(to phase) {
	from := t.phase
	if t.phase = max(from, to); from == serving {
		close(t.draining)
	}
	if from < stopping {
		t.checkDrained()
	}
}

// checkDrained closes drained only once, because nothing begins after that.
func (t *Table[T]) checkDrained() {
	if t.phase >= stopping && t.busy == 0 {
		t.phase = stopped
		close(t.drained)
	}
}
