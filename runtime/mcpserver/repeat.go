package mcpserver

// This file is about handlers that run again for each round of a stateless call.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ErrInputRequired is the error of a question that a repeatable handler has no
// answer to yet. The handler returns it, wrapped or not, and runs again once the
// client has answered. See [Call.DeclareRepeatable].
var ErrInputRequired = errors.New("input required: return this error, and the handler will run again")

// askMode says how a call's questions are answered.
type askMode uint8

const (
	modeMiddleware askMode = iota // the handler has not started
	modeUndecided                 // the handler may still declare itself repeatable
	modeRepeatable
	modeBlocking
	modeReturned // nothing more can be asked
)

// DeclareRepeatable says that the handler may run again from its first line. It
// counts only before the call's first question.
//
// In a stateless revision, a question then does not block. Until there is an
// answer it gives [ErrInputRequired], and all that are asked before the handler
// returns that error share a round. Nothing waits on the server: the answers
// travel in sealed request state, and any replica that has the key
// ([WithStateKeys]) can serve the next round.
//
// Put side effects after the last question, and give each question its own key. A
// question whose params differ from those that the client was shown is asked
// again, so [Remember] what they depend on.
func (c *Call) DeclareRepeatable() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mode == modeUndecided {
		c.mode = modeRepeatable
	}
}

// Park runs fn with questions that block, even in a repeatable handler. From there
// on the handler is no longer repeatable, so fn runs once. If earlier questions
// still lack their answers, Park returns [ErrInputRequired] without running fn.
// The key is not used.
//
// The context of fn ends when it returns. A question that was put to the call under
// another context still gets its answer, and the call's response waits for that.
func Park[T any](ctx context.Context, call *Call, _ string, fn func(context.Context, *Call) (T, error)) (T, error) {
	call.mu.Lock()
	pending := len(call.questions) > 0
	if !pending && call.mode != modeReturned {
		call.mode = modeBlocking
	}
	call.mu.Unlock()
	if pending {
		var none T
		return none, ErrInputRequired
	}
	call.parked.Store(true)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return fn(ctx, call)
}

// recall returns the answer that an earlier round brought, or records the
// question for the next. The caller holds c.mu.
func (c *Call) recall(key string, q question) (wire.Raw, error) {
	// Nobody is shown these two members, and they may be new in each run.
	q.digest = stateEncoding.EncodeToString(digest(q.method, q.params, "_meta", "elicitationId"))
	if earlier, ok := c.reached[key]; ok && earlier != q.digest {
		return wire.Raw{}, fmt.Errorf("the key %q names two different questions: give each its own", key)
	}
	put(&c.reached, key, q.digest)
	if a, ok := c.state.Answers[key]; ok {
		if a.Question == q.digest {
			return a.Result, nil
		}
		q.changed = true
	} else if raw, ok := c.takeAdvanceAnswer(key); ok {
		put(&c.state.Answers, key, answer{Question: q.digest, Result: raw})
		return raw, nil
	}
	c.questions.Set(key, q)
	return wire.Raw{}, ErrInputRequired
}

// runRound runs the handler for a stateless request. If the handler is repeatable
// and needs input, the result asks for that.
func (c *Call) runRound(ctx context.Context, h Handler, params wire.Raw) (wire.Raw, error) {
	if err := c.resume(ctx); err != nil {
		return wire.Raw{}, err
	}
	result, err := h(ctx, c, params)
	c.mu.Lock()
	questions := c.questions
	c.questions, c.reached = nil, nil
	if c.mode == modeUndecided || c.mode == modeRepeatable {
		c.mode = modeMiddleware
	}
	c.mu.Unlock()
	if !errors.Is(err, ErrInputRequired) || len(questions) == 0 || c.protocolError(err) != nil {
		if len(questions) > 0 && !errors.Is(err, ErrInputRequired) && ctx.Err() == nil {
			c.server.logger.WarnContext(ctx, "a question was never asked, because the handler did not return ErrInputRequired",
				"key", questions[0].Key, "method", c.x.Method, "id", clip(c.x.ID.String()))
		}
		return result, err
	}
	return c.suspend(ctx, questions)
}

// resume takes up the sealed state and the answers that came with the request.
func (c *Call) resume(ctx context.Context) error {
	mode := modeUndecided
	if !isAbsent(c.sealed) {
		mode = modeRepeatable
		if err := c.openState(ctx); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mode == modeMiddleware {
		c.mode = mode
	}
	return nil
}

func (c *Call) openState(ctx context.Context) error {
	st, id, err := c.open(ctx)
	if err != nil {
		return err
	}
	if len(st.Parked) > 0 {
		return errNotWaiting
	}
	// Middleware may call the handler again, and that is still one delivery.
	if !c.claimed.Load() {
		if err := c.server.claim(ctx, id, st.Expires); err != nil {
			return err
		}
		c.claimed.Store(true)
	}
	// Only what was asked for counts, and it is kept even if this run stops short of it.
	for key, result := range c.responses.Members() {
		if shown, ok := st.Asked[key]; ok {
			put(&st.Answers, key, answer{Question: shown, Result: result})
		}
	}
	c.sendMu.Lock()
	c.progress = st.Progress
	c.sendMu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state = st
	return nil
}

// suspend returns the input-required result that ends a repeatable handler's round.
func (c *Call) suspend(ctx context.Context, questions wire.Map[question]) (wire.Raw, error) {
	c.sendMu.Lock()
	progress := c.progress
	c.sendMu.Unlock()

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state.Round++; c.state.Round > c.server.maxRounds {
		e := c.server.tooManyRounds()
		for key, q := range questions.All() {
			if q.changed {
				e.Message += fmt.Sprintf(": the question %q keeps changing between runs, so compute what it says inside Remember", key)
				break
			}
		}
		return wire.Raw{}, e
	}
	c.state.Asked, c.state.Progress = nil, progress
	c.state.Expires = time.Now().Add(c.server.answerTimeout).UnixMilli()
	for key, q := range questions.All() {
		put(&c.state.Asked, key, q.digest)
	}
	sealed, err := c.server.seal(c.state, c.binding(ctx))
	if err != nil {
		return wire.Raw{}, invalidResult(err)
	}
	c.withServerInfo, err = c.inputRequired(questions, sealed)
	return c.withServerInfo, err
}

func (s *Server) tooManyRounds() *jsonrpc.Error {
	return jsonrpc.Errorf(jsonrpc.CodeInternalError, "the call is over the limit of %d rounds of questions", s.maxRounds)
}
