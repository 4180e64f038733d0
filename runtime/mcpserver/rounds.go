package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// replay runs a handler until it needs no more input. In a session it asks the
// client between runs. Otherwise it runs once, and the client drives the rounds.
func (c *Call) replay(ctx context.Context, h Handler, params wire.Raw) (wire.Raw, error) {
	if err := c.resume(ctx); err != nil {
		return wire.Raw{}, err
	}
	suspended := false
	defer func() { c.leaveParked(suspended) }()
	for {
		result, err := h(ctx, c, params)
		c.mu.Lock()
		questions := c.questions
		c.questions, c.reached = nil, nil
		c.state.Round++
		round := c.state.Round
		c.mu.Unlock()
		if !errors.Is(err, ErrInputRequired) {
			if len(questions) > 0 && ctx.Err() == nil {
				c.server.logger.WarnContext(ctx, "a question was never asked, because the handler did not return ErrInputRequired",
					"key", questions[0].Key, "method", c.x.Method, "id", clip(c.x.ID.String()))
			}
			return result, err
		}
		switch {
		case chosen(err) != nil:
			return result, err
		case len(questions) == 0:
			return wire.Raw{}, invalidResult(errors.New("ErrInputRequired was returned, but nothing was asked"))
		case round > c.server.maxRounds:
			return wire.Raw{}, c.tooManyRounds(questions)
		case c.stateless:
			result, err = c.suspend(ctx, questions)
			suspended = err == nil
			return result, err
		}
		if err := c.askAll(ctx, questions); err != nil {
			return wire.Raw{}, err
		}
	}
}

func (c *Call) tooManyRounds(questions wire.Map[question]) error {
	e := jsonrpc.Errorf(jsonrpc.CodeInternalError, "the call is over the limit of %d rounds of questions", c.server.maxRounds)
	for key, q := range questions.All() {
		if q.changed {
			e.Message += fmt.Sprintf(": the question %q keeps changing between runs, so compute what it says inside Remember", key)
			break
		}
	}
	return e
}

// askAll asks in order, one at a time, as a user would meet the questions.
func (c *Call) askAll(ctx context.Context, questions wire.Map[question]) error {
	for key, q := range questions.All() {
		result, err := c.request(ctx, q.method, q.params)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		c.mu.Lock()
		put(&c.state.Answers, key, answer{Question: q.digest, Result: result, refusal: err})
		c.mu.Unlock()
	}
	return nil
}

// resume takes up the state and the answers that came with the request.
func (c *Call) resume(ctx context.Context) error {
	var st state
	if !isAbsent(c.sealed) {
		text, ok := c.sealed.Text()
		if !ok {
			return invalidParams("invalid params: /requestState: expected a string")
		}
		var err error
		if st, err = c.server.open(text, c.binding(ctx)); err != nil {
			return err
		}
	}
	// With state, only what was asked for counts, and is kept even if this run
	// stops short of it. Without, the client answers a question that it knows.
	var offered map[string]wire.Raw
	for key, result := range c.responses.Members() {
		if shown, ok := st.Asked[key]; ok {
			put(&st.Answers, key, answer{Question: shown, Result: result})
		} else if isAbsent(c.sealed) {
			put(&offered, key, result)
		}
	}
	if st.Progress != nil {
		c.sendMu.Lock()
		c.progress = st.Progress
		c.sendMu.Unlock()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state, c.offered, c.questions, c.reached = st, offered, nil, nil
	return nil
}

// suspend returns the input-required result that ends a stateless round.
func (c *Call) suspend(ctx context.Context, questions wire.Map[question]) (wire.Raw, error) {
	c.sendMu.Lock()
	progress := c.progress
	c.sendMu.Unlock()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.Asked, c.state.Progress = nil, progress
	c.state.Expires = time.Now().Add(c.server.stateLifetime).UnixMilli()
	requests := mcp.InputRequests{}
	for key, q := range questions.All() {
		requests[key] = q.embedded
		put(&c.state.Asked, key, q.digest)
	}
	sealed, err := c.server.seal(c.state, c.binding(ctx))
	if err != nil {
		return wire.Raw{}, invalidResult(err)
	}
	result := &mcp.InputRequiredResult{Meta: c.server.identity, InputRequests: requests, RequestState: &sealed}
	if c.signed, err = structCodec[mcp.InputRequiredResult]().ToRaw(result, c.encode...); err != nil {
		return wire.Raw{}, invalidResult(err)
	}
	return c.signed, nil
}

// hideRound clears the members of params that are the runtime's, so that a
// handler sees the same params in every round and can pass them on.
func hideRound[P any](params P) {
	switch p := any(params).(type) {
	case *mcp.CallToolRequestParams:
		p.InputResponses, p.RequestState = nil, nil
	case *mcp.GetPromptRequestParams:
		p.InputResponses, p.RequestState = nil, nil
	case *mcp.ReadResourceRequestParams:
		p.InputResponses, p.RequestState = nil, nil
	}
}
