package mcpserver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/internal/abandon"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// waiter carries a running handler through the rounds of a stateless call. Each
// round is a request, which is attached to the waiter until the handler asks a
// question or returns. Between rounds the waiter is in the server's waiting room.
type waiter struct {
	call    *Call                // the handler's, which is also the first round
	binding []byte               // every round must have the same
	offer   string               // with which the client can abandon the call, in any round
	round   atomic.Pointer[Call] // nil between rounds; changed under mu
	early   sync.WaitGroup       // counts an early response that is being sent

	mu        sync.Mutex
	responses chan<- outcome // of the attached round; nil for a first round that responds early
	cancel    context.CancelCauseFunc
	rounds    int
	open      []*openQuestion
	keys      map[string]bool // every key that was used
	final     *outcome        // what the handler returned
	stopped   error           // why no more can be asked
}

// openQuestion is a question for whose answer a handler waits.
type openQuestion struct {
	question
	key    string
	shown  bool
	answer chan outcome
}

// await blocks until a later round brings the answer to a question.
func (c *Call) await(ctx context.Context, key string, q question) (wire.Raw, error) {
	if ctx.Err() != nil {
		return wire.Raw{}, context.Cause(ctx)
	}
	w, err := c.startWaiting()
	if err != nil {
		return wire.Raw{}, err
	}
	asked := &openQuestion{question: q, key: key, answer: make(chan outcome, 1)}
	w.update(func() {
		for n := len(w.keys) + 1; w.keys[asked.key]; n++ {
			asked.key = fmt.Sprintf("%s.%d", key, n)
		}
		put(&w.keys, asked.key, true)
		w.open = append(w.open, asked)
	})
	select {
	case answer := <-asked.answer:
		return answer.result, answer.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-c.ctx.Done():
		err = context.Cause(c.ctx)
	}
	w.update(func() { w.open = slices.DeleteFunc(w.open, func(q *openQuestion) bool { return q == asked }) })
	return wire.Raw{}, err
}

// startWaiting returns the call's waiter, which its first question makes.
func (c *Call) startWaiting() (*waiter, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mode == modeReturned {
		return nil, ErrCallEnded
	}
	if w := c.waiter.Load(); w != nil {
		return w, nil
	}
	w := &waiter{call: c, binding: c.binding(c.ctx), offer: newTicket(deliveryFrom(c.ctx).Replica), rounds: c.state.Round}
	if c.aside != nil {
		w.responses, w.cancel = c.aside.responses, c.aside.cancel
	}
	w.round.Store(c)
	if err := c.server.room.register(w); err != nil {
		return nil, err
	}
	c.waiter.Store(w)
	return w, nil
}

// continueWaiting serves a later round: it gives the handler its answers, and
// waits for what that does next.
func (s *Server) continueWaiting(ctx context.Context, round *Call) (wire.Raw, error) {
	if !isAbsent(round.responses) && !isDeclared(round.responses) {
		return wire.Raw{}, invalidParams("invalid params: /inputResponses: expected an object, found %v", round.responses.Kind())
	}
	w, err := s.room.take(ctx, round)
	if err != nil {
		return wire.Raw{}, err
	}
	responses := make(chan outcome, 1)
	w.update(func() {
		w.responses = responses
		w.round.Store(round)
		unanswered := map[string]*openQuestion{}
		for _, q := range w.open {
			unanswered[q.key] = q
		}
		for key, result := range round.responses.Members() {
			if q := unanswered[key]; q != nil && q.shown {
				q.answer <- outcome{result: result.Clone()}
				delete(unanswered, key)
			}
		}
		w.open = slices.Collect(maps.Values(unanswered))
	})
	return awaitResponse(ctx, responses, w.stop)
}

// update makes a change to the waiter, and then responds to the attached round if
// there is now something to say. Every change goes through here.
func (w *waiter) update(change func()) {
	w.mu.Lock()
	change()
	if w.stopped == nil && w.call.ctx.Err() != nil {
		w.stopped = context.Cause(w.call.ctx)
	}
	if w.stopped != nil {
		w.failQuestions(w.stopped)
	}
	response, responses := w.nextResponse(), w.responses
	if response != nil {
		w.round.Store(nil)
		if responses == nil {
			w.early.Add(1)
		}
	}
	w.mu.Unlock()

	switch {
	case response == nil:
	case responses != nil:
		responses <- *response
	default:
		w.respondEarly(response.result)
	}
}

// nextResponse returns the response that the attached round is due, if any.
func (w *waiter) nextResponse() *outcome {
	round := w.round.Load()
	switch {
	case round == nil, w.final != nil && w.responses == nil:
		return nil
	case w.final != nil:
		return w.final
	case len(w.open) == 0:
		return nil
	}
	result, err := w.suspend(round)
	if err != nil {
		w.failQuestions(err)
		return nil
	}
	return &outcome{result: result}
}

// suspend puts the waiter in the waiting room, and returns the result that shows
// the client the open questions.
func (w *waiter) suspend(round *Call) (wire.Raw, error) {
	s := round.server
	if w.rounds++; w.rounds > s.maxRounds {
		return wire.Raw{}, s.tooManyRounds()
	}
	questions := make(wire.Map[question], len(w.open))
	for i, q := range w.open {
		questions[i], q.shown = wire.Entry[question]{Key: q.key, Value: q.question}, true
	}
	ticket := newTicket(deliveryFrom(round.ctx).Replica)
	result, err := round.inputRequired(questions, ticket)
	if err != nil {
		return wire.Raw{}, err
	}
	result = result.With("_meta", result.Get("_meta").With(abandon.Method, wire.StringOf(w.offer)))
	return result, s.room.enter(w, ticket)
}

func (w *waiter) respondEarly(result wire.Raw) {
	defer w.early.Done()
	c := w.call
	c.end()
	response, _ := jsonrpc.AppendResult(nil, c.x.ID, result) // The result is an object, and the id is a request's.
	cancel := c.x.Peer.(earlyResponder).RespondEarly(response)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel = cancel; w.stopped != nil {
		cancel(w.stopped)
	}
}

func (w *waiter) failQuestions(cause error) {
	for _, q := range w.open {
		q.answer <- outcome{err: cause}
	}
	w.open = nil
}

// stop cancels the handler and fails its questions, whatever context they wait under.
func (w *waiter) stop(cause error) {
	w.update(func() {
		if w.stopped == nil {
			w.stopped = cause
		}
		if w.cancel != nil {
			w.cancel(cause)
		}
	})
}

// finish passes on what the handler returned. Between rounds, that is kept for the
// next one. It reports whether the first round already has its response.
func (w *waiter) finish(final outcome) (responded bool) {
	c := w.call
	if final.err != nil && w.round.Load() == nil {
		final.err = c.server.failure(c.ctx, c, final.err) // This logs it, since no round may ever come.
	}
	cancelled := c.ctx.Err() != nil
	w.update(func() {
		responded = w.round.Load() != c
		w.final, w.stopped = &final, ErrCallEnded
	})
	w.early.Wait()
	c.server.room.release(w, cancelled)
	return responded
}
