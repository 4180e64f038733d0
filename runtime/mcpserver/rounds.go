package mcpserver

import (
	"context"
	"errors"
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
		if err == nil || !errors.Is(err, ErrInputRequired) || chosen(err) != nil {
			return result, err
		}
		c.mu.Lock()
		questions := c.questions
		c.questions = nil
		c.state.Round++
		round := c.state.Round
		c.mu.Unlock()
		switch {
		case len(questions) == 0:
			return wire.Raw{}, invalidResult(errors.New("ErrInputRequired was returned, but nothing was asked"))
		case round > c.server.maxRounds:
			return wire.Raw{}, jsonrpc.Errorf(jsonrpc.CodeInternalError, "the call is over the limit of %d rounds of questions", c.server.maxRounds)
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

// askAll asks in order, one at a time, as a user would meet the questions.
func (c *Call) askAll(ctx context.Context, questions wire.Map[question]) error {
	for key, q := range questions.All() {
		answer, err := c.request(ctx, q.method, q.params)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		c.mu.Lock()
		if err != nil {
			put(&c.state.refusals, key, err)
		} else {
			put(&c.state.Answers, key, answer)
		}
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
	var offered map[string]wire.Raw
	for key, answer := range c.responses.Members() {
		put(&offered, key, answer)
	}
	// An answer that was asked for is kept even if this run stops short of it.
	for _, key := range st.Asked {
		if answer, ok := offered[key]; ok {
			put(&st.Answers, key, answer)
		}
	}
	if st.Progress != nil {
		c.sendMu.Lock()
		c.progress = st.Progress
		c.sendMu.Unlock()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state, c.offered, c.questions = st, offered, nil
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
		c.state.Asked = append(c.state.Asked, key)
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
