package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The causes with which the server gives up on a waiting handler.
var (
	errShutDown  = jsonrpc.Errorf(jsonrpc.CodeInternalError, "the server has shut down")
	errAbandoned = errors.New("the client did not answer in time")
	errEvicted   = errors.New("the client has too many unanswered questions, and the server needs the room")
)

// A ticket is the request state of a waiting handler:
//
//	base64url(ticketVersion ‖ 16 random bytes ‖ the replica's name)
//
// It is good for one round. It is not sealed, so that any replica can route it.
const (
	ticketVersion     = 2
	ticketHeaderBytes = 1 + 16
	maxReplicaBytes   = 256
)

func newTicket(replica string) string {
	header := make([]byte, ticketHeaderBytes)
	_, _ = rand.Read(header) // Documented never to fail.
	header[0] = ticketVersion
	return stateEncoding.EncodeToString(append(header, replica...))
}

// ticketReplica returns the replica that a request state names, if it is a ticket.
func ticketReplica(state wire.Raw) (replica string, ok bool) {
	if state.IsZero() || len(state.String()) > 2*(ticketHeaderBytes+maxReplicaBytes) {
		return "", false
	}
	text, _ := state.Text()
	data, err := stateEncoding.DecodeString(text)
	if err != nil || len(data) < ticketHeaderBytes || len(data) > ticketHeaderBytes+maxReplicaBytes || data[0] != ticketVersion {
		return "", false
	}
	return string(data[ticketHeaderBytes:]), true
}

// WaitingAt is for transports with several replicas. It returns the
// [Delivery.Replica] whose handler waits for the request with these params, which
// must be served there. It returns "" if any replica will do. The name comes from
// the client, and nothing has verified it.
func WaitingAt(params wire.Raw) (replica string) {
	replica, _ = ticketReplica(params.Get("requestState"))
	return replica
}

// placeBytes is how much of a request one place in the waiting room holds.
const placeBytes = 32 << 10

// waitingRoom holds the handlers that wait between rounds. When it is full, the
// client that takes up the most of it loses its oldest.
type waitingRoom struct {
	mu      sync.Mutex
	running map[*waiter]*seat  // the handlers that have asked and not returned, with their last seats
	offers  map[string]*waiter // the same handlers, by their offers
	empty   chan struct{}      // closed when running becomes empty
	closed  bool

	seats   map[string]*seat // by ticket
	taken   int              // places
	takenBy map[string]int   // places, by owner and by program
	entries uint64
}

// seat is one stay in the waiting room.
type seat struct {
	waiter *waiter
	ticket string
	// Owner is the principal, or else the client's host. Program adds what the
	// client says it is, which tells apart those who share an owner.
	owner, program string
	places         int
	entry          uint64 // orders the seats by age
	expiry         *time.Timer
}

func (r *waitingRoom) register(w *waiter) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return errShutDown
	}
	if len(r.running) == 0 {
		r.empty = make(chan struct{})
	}
	put(&r.running, w, nil)
	put(&r.offers, w.offer, w)
	return nil
}

// release notes that a handler has returned. If it was cancelled, it has no
// outcome that is worth a seat.
func (r *waitingRoom) release(w *waiter, cancelled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.running[w]; last != nil && cancelled {
		r.vacate(last)
	}
	delete(r.offers, w.offer)
	if delete(r.running, w); len(r.running) == 0 {
		close(r.empty)
	}
}

// enter seats a waiter until a round brings the ticket.
func (r *waitingRoom) enter(w *waiter, ticket string) error {
	c, limit := w.call, w.call.server.maxParked
	st := &seat{waiter: w, ticket: ticket, owner: PrincipalFrom(c.ctx).Key(), places: min(1+len(c.x.Params.String())/placeBytes, limit)}
	if address := deliveryFrom(c.ctx).Address; st.owner == "" {
		st.owner = address[:strings.LastIndexByte(address, ':')+1]
	}
	st.program = st.owner + "\n" + clip(c.client.String())

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return errShutDown
	}
	r.entries++
	st.entry, r.running[w] = r.entries, st
	st.expiry = time.AfterFunc(c.server.answerTimeout, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.dismiss(st, errAbandoned)
	})
	put(&r.seats, ticket, st)
	r.count(st, st.places)
	for r.taken > limit {
		victim := r.greediest()
		if victim == st {
			r.vacate(st)
			return jsonrpc.Errorf(jsonrpc.CodeInternalError, "the server is at its limit of %d waiting calls", limit)
		}
		r.dismiss(victim, errEvicted)
	}
	return nil
}

// greediest returns the oldest seat of the client that has the most places.
func (r *waitingRoom) greediest() (found *seat) {
	for _, st := range r.seats {
		if found == nil {
			found = st
		}
		order := cmp.Compare(st.entry, found.entry)
		if st.program != found.program {
			order = cmp.Or(r.takenBy[found.owner]-r.takenBy[st.owner], r.takenBy[found.program]-r.takenBy[st.program], order)
		}
		if order < 0 {
			found = st
		}
	}
	return found
}

func (r *waitingRoom) count(st *seat, places int) {
	r.taken += places
	for _, key := range []string{st.owner, st.program} {
		if put(&r.takenBy, key, r.takenBy[key]+places); r.takenBy[key] == 0 {
			delete(r.takenBy, key)
		}
	}
}

// vacate frees a seat, and reports whether it was taken.
func (r *waitingRoom) vacate(st *seat) bool {
	if r.seats[st.ticket] == nil {
		return false
	}
	delete(r.seats, st.ticket)
	r.count(st, -st.places)
	st.expiry.Stop()
	return true
}

// dismiss frees a seat and stops its handler. That takes the waiter's lock, which
// must not be taken under the room's.
func (r *waitingRoom) dismiss(st *seat, cause error) {
	if r.vacate(st) {
		go st.waiter.stop(cause)
	}
}

// take returns the waiter for which a round is meant. It does so once for a ticket.
func (r *waitingRoom) take(ctx context.Context, round *Call) (*waiter, error) {
	ticket, _ := round.sealed.Text()
	r.mu.Lock()
	st := r.seats[ticket]
	r.mu.Unlock()
	if st != nil && !bytes.Equal(st.waiter.binding, round.binding(ctx)) {
		return nil, invalidParams("invalid requestState: it was issued for another caller or for other arguments")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if st == nil || !r.vacate(st) {
		return nil, errNotWaiting
	}
	return st.waiter, nil
}

var errNotWaiting = invalidParams("invalid requestState: no call waits for it here: the round was already delivered, " +
	"or the call has ended, has expired or is on another replica; it may have done some or all of its work")

// abandon cancels the handler that made an offer, if the caller in ctx is its own.
func (r *waitingRoom) abandon(ctx context.Context, offer wire.Raw) {
	text, _ := offer.Text()
	r.mu.Lock()
	defer r.mu.Unlock()
	w := r.offers[text]
	if w == nil || PrincipalFrom(w.call.ctx).Key() != PrincipalFrom(ctx).Key() {
		return
	}
	if last := r.running[w]; last != nil {
		r.vacate(last)
	}
	go w.stop(ErrCancelled)
}

// close stops every handler that has asked, and refuses new ones.
func (r *waitingRoom) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for _, st := range r.seats {
		r.vacate(st)
	}
	for w := range r.running {
		go w.stop(errShutDown)
	}
}

// NoneWaiting is for transports that shut down. It returns a channel that is
// closed once every stateless handler that has blocked on a question has returned.
// A client that never answers holds that up for the time of [WithAnswerTimeout].
func (s *Server) NoneWaiting() <-chan struct{} {
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	if s.room.empty == nil {
		s.room.empty = make(chan struct{})
		close(s.room.empty)
	}
	return s.room.empty
}
