package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/backoff"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxPoll is the longest wait before a request that only has state is retried.
const maxPoll = time.Second

// input is what the next attempt carries in answer to an input-required result.
type input struct{ responses, state wire.Raw }

func (in input) addTo(params wire.Raw) wire.Raw {
	if in == (input{}) {
		return params
	}
	return params.With("inputResponses", in.responses).With("requestState", in.state)
}

// gatherInput answers the questions of an input-required result, one at a time
// and in the server's order, since a person may be reading them. It reads the
// result as raw JSON, so that the state goes back byte for byte and an extension
// can add kinds of question.
func (k *call) gatherInput(d dialect, result wire.Raw) error {
	k.noteOffer(result)
	if k.rounds++; k.rounds > k.cfg.maxRounds {
		return fmt.Errorf("%w: the limit is %d", ErrTooManyRounds, k.cfg.maxRounds)
	}
	ctx, cancel := context.WithCancel(k.ctx)
	defer cancel()
	defer context.AfterFunc(k.client.ctx, cancel)()
	defer context.AfterFunc(k.ctx, k.waiting.abandon)() // A handler may be slow to notice.

	var answers wire.Map[wire.Raw]
	for key, request := range result.Get("inputRequests").Members() {
		method, _ := request.Get("method").Text()
		answer, err := k.client.answer(ctx, k.cfg, d, method, request.Get("params"))
		if err != nil {
			return fmt.Errorf("answering %.80q: %w", key, err)
		}
		answers = append(answers, wire.Entry[wire.Raw]{Key: key, Value: answer})
	}
	k.input = input{}
	if state := result.Get("requestState"); state.Kind() == wire.KindString {
		k.input.state = state
	}
	if len(answers) > 0 {
		k.input.responses = wire.ObjectOf(answers)
		return nil
	}
	if k.input.state.IsZero() {
		return fmt.Errorf("%w: the result requires input, but has neither inputRequests nor requestState", jsonrpc.ErrInvalidResponse)
	}
	// State alone means "not yet", so do not spin. Close fails the next attempt.
	if backoff.Sleep(ctx, min(k.delay.Next(), maxPoll)) != nil {
		return k.ctx.Err()
	}
	return nil
}

// answer runs the handler for one of the server's requests.
func (c *Client) answer(ctx context.Context, cfg *callConfig, d dialect, method string, params wire.Raw) (result wire.Raw, err error) {
	handler, ok := cfg.answerer(method, params)
	switch {
	case !ok:
		err = fmt.Errorf("%w for %.80q (see mcpclient.%s)", ErrNoHandler, method, optionFor(method, params))
		if method == mcp.MethodElicit.Name && cfg.capabilities(c.declared).Elicitation != nil {
			err = badParams{err} // the method is known, and the mode is not
		}
		return wire.Raw{}, err
	case method == mcp.MethodCreateMessage.Name && (c.declared.Sampling == nil || c.declared.Sampling.Tools == nil) &&
		(params.Get("tools").Kind() == wire.KindArray || params.Get("toolChoice").Kind() == wire.KindObject):
		return wire.Raw{}, badParams{errors.New("the client has not declared sampling with tools")}
	}
	defer func() {
		if p := recover(); p != nil {
			c.logPanic(p)
			err = fmt.Errorf("the handler for %s panicked", method)
		}
	}()
	return handler.answer(ctx, d, params)
}

func (c *Client) logPanic(p any) {
	c.logger.Error("mcpclient: a handler panicked", "panic", p, "stack", string(debug.Stack()))
}
