package mcpserver

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ErrMethodCannotAsk is returned for a question during any method but
// tools/call, prompts/get and resources/read.
var ErrMethodCannotAsk = errors.New("the client can be asked only during tools/call, prompts/get and resources/read")

// ErrMissingCapability matches the error for a question that this client cannot
// be asked, because it has not declared the capability or its revision has none.
// That error is also a [*jsonrpc.Error]: a handler that returns it fails the
// request, and tells the client which capability it needs.
var ErrMissingCapability = errors.New("the client lacks a capability")

// question is a request to the client, in the form of each era.
type question struct {
	method   string
	params   wire.Raw
	embedded mcp.InputRequest

	// Only a repeatable handler's questions have these.
	digest  string // of what the client shows
	changed bool   // its key had an answer, to another question
}

// Elicit asks the user to fill in a form or to visit a URL, and blocks until the
// answer comes. An accepted form has been checked against its schema. The key names
// the question to a stateless client.
//
// It fails when ctx ends, when the call is cancelled, and when the client does not
// answer in time ([WithAnswerTimeout]). See also [ErrMissingCapability],
// [ErrMethodCannotAsk] and [Call.DeclareRepeatable].
func (c *Call) Elicit(ctx context.Context, key string, params mcp.ElicitRequestParams) (*mcp.ElicitResult, error) {
	result, _, err := c.elicit(ctx, key, params)
	return result, err
}

func (c *Call) elicit(ctx context.Context, key string, params mcp.ElicitRequestParams) (*mcp.ElicitResult, wire.Raw, error) {
	_, byURL := params.(*mcp.ElicitRequestURLParams)
	if err := c.mayElicit(byURL); err != nil {
		return nil, wire.Raw{}, err
	}
	params = c.fitElicitation(params)
	return ask(ctx, c, key, mcp.MethodElicit, params, &mcp.ElicitRequest{Params: params}, elicitationCheck)
}

// CreateMessage asks the client's language model for a message (sampling). It
// works as [Call.Elicit] does.
func (c *Call) CreateMessage(ctx context.Context, key string, params *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
	if params == nil {
		return nil, errors.New("CreateMessage needs params")
	}
	if err := c.maySample(params.Tools != nil || params.ToolChoice != nil); err != nil {
		return nil, err
	}
	params = c.fitSampling(params)
	result, _, err := ask(ctx, c, key, mcp.MethodCreateMessage, params, &mcp.CreateMessageRequest{Params: *params}, nil)
	return result, err
}

// ListRoots asks the client for its roots. It works as [Call.Elicit] does.
func (c *Call) ListRoots(ctx context.Context, key string) (*mcp.ListRootsResult, error) {
	if err := c.mayListRoots(); err != nil {
		return nil, err
	}
	params := &mcp.ListRootsRequestParams{}
	result, _, err := ask(ctx, c, key, mcp.MethodListRoots, params, &mcp.ListRootsRequest{Params: params}, nil)
	return result, err
}

// ask returns the answer to a question, decoded and as it came. Unless checkFor is
// nil, it makes the check that the answer must pass from the encoded question.
func ask[P, R any](ctx context.Context, c *Call, key string, m wire.Method[P, R], params P, embedded mcp.InputRequest,
	checkFor func(question wire.Raw) (func(answer wire.Raw) error, error),
) (none R, raw wire.Raw, err error) {
	if !c.canAsk() {
		return none, raw, fmt.Errorf("%s during %s: %w", m.Name, c.x.Method, ErrMethodCannotAsk)
	}
	var check func(wire.Raw) error
	encoded, err := m.Params.ToRaw(params, c.encode...)
	if err == nil && checkFor != nil {
		check, err = checkFor(encoded)
	}
	if err != nil {
		return none, raw, fmt.Errorf("the question %q cannot be asked: %w", key, err)
	}
	if raw, err = c.answer(ctx, key, question{method: m.Name, params: encoded, embedded: embedded}); err != nil {
		return none, raw, err
	}
	result, err := m.Result.FromRaw(raw, c.decode...)
	if err == nil && check != nil {
		err = check(raw)
	}
	if err != nil {
		return none, raw, misfit(key, err)
	}
	return result, raw, nil
}

func misfit(key string, cause error) error {
	return invalidParams("the answer to %q does not fit the question: %v", key, cause)
}

func (c *Call) canAsk() bool {
	switch c.x.Method {
	case mcp.MethodCallTool.Name, mcp.MethodGetPrompt.Name, mcp.MethodReadResource.Name:
		return !c.x.ID.IsZero()
	}
	return false
}

// answer puts a question to the client, in the way that suits the call.
func (c *Call) answer(ctx context.Context, key string, q question) (wire.Raw, error) {
	if !c.asking.TryRLock() {
		return wire.Raw{}, ErrCallEnded
	}
	defer c.asking.RUnlock()
	if peer, ok := c.x.Peer.(relayPeer); ok && !c.ended.Load() {
		result, err := peer.relay.Ask(ctx, key, q.method, q.params)
		if err != nil {
			return wire.Raw{}, &unanswered{q.method, err}
		}
		return result, nil
	}
	if !c.hasRounds {
		return c.askInSession(ctx, q)
	}
	c.mu.Lock()
	if c.mode == modeRepeatable {
		defer c.mu.Unlock()
		return c.recall(key, q)
	}
	if c.mode != modeReturned {
		c.mode = modeBlocking
	}
	result, ok := c.takeAdvanceAnswer(key)
	c.mu.Unlock()
	if ok {
		return result, nil
	}
	return c.await(ctx, key, q)
}

// askInSession sends the question as a request. Questions that overlap count as
// one round.
func (c *Call) askInSession(ctx context.Context, q question) (wire.Raw, error) {
	defer c.openRequests.Add(-1)
	if c.openRequests.Add(1) == 1 {
		c.mu.Lock()
		c.state.Round++
		over := c.state.Round > c.server.maxRounds
		c.mu.Unlock()
		if over {
			return wire.Raw{}, c.server.tooManyRounds()
		}
	}
	return c.request(ctx, q.method, q.params)
}

// AllowAdvanceAnswer lets a stateless client answer the question of this key in
// its first request, without having been shown it. Use it only for a question whose
// wording never changes. Otherwise such an answer is ignored, and the client is asked.
func (c *Call) AllowAdvanceAnswer(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.advanceAnswers[key]; !known && isAbsent(c.sealed) {
		put(&c.advanceAnswers, key, c.responses.Get(key))
	}
}

// takeAdvanceAnswer returns an allowed answer, once. The caller holds c.mu.
func (c *Call) takeAdvanceAnswer(key string) (wire.Raw, bool) {
	result := c.advanceAnswers[key]
	if result.IsZero() {
		return result, false
	}
	c.advanceAnswers[key] = wire.Raw{}
	return result, true
}

// inputRequired returns the result that ends a round with some questions.
func (c *Call) inputRequired(questions wire.Map[question], state string) (wire.Raw, error) {
	result := &mcp.InputRequiredResult{Meta: c.server.identity, InputRequests: mcp.InputRequests{}, RequestState: &state}
	for key, q := range questions.All() {
		result.InputRequests[key] = q.embedded
	}
	raw, err := wire.ToRaw(result, c.encode...)
	if err != nil {
		return wire.Raw{}, invalidResult(err)
	}
	return raw, nil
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

// put sets an entry of a map, which it makes if that is nil.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
