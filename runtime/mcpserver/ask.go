package mcpserver

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ErrInputRequired means that a question has been recorded and has no answer
// yet. A handler returns it, wrapped or not, and runs again from the start once
// the client has answered. Questions recorded before it returns go out together.
var ErrInputRequired = errors.New("input required: return this error, and the handler will run again")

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
	digest   string // of what the client shows
	changed  bool   // its key had an answer, to another question
}

// Elicit asks the user to fill in a form or to visit a URL. Until there is an
// answer, the error is [ErrInputRequired]. An accepted form has been checked
// against its schema.
//
// The key names the question within this call, and two questions need two keys.
// An answer counts only for the params that the client was shown: if they differ
// when the handler runs again, the client is asked again. Use [Remember] for
// what must not change between runs. A 2026-07-28 client may also answer in
// advance, with no request state, and that counts for whatever is asked first.
//
// See also [ErrMissingCapability] and [ErrMethodCannotAsk].
func (c *Call) Elicit(ctx context.Context, key string, params mcp.ElicitRequestParams) (*mcp.ElicitResult, error) {
	_, byURL := params.(*mcp.ElicitRequestURLParams)
	if err := c.mayElicit(byURL); err != nil {
		return nil, err
	}
	params = c.fitElicitation(params)
	return ask(ctx, c, key, mcp.MethodElicit, params, &mcp.ElicitRequest{Params: params}, checkElicited)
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
	return ask(ctx, c, key, mcp.MethodCreateMessage, params, &mcp.CreateMessageRequest{Params: *params}, nil)
}

// ListRoots asks the client for its roots. It works as [Call.Elicit] does.
func (c *Call) ListRoots(ctx context.Context, key string) (*mcp.ListRootsResult, error) {
	if err := c.mayListRoots(); err != nil {
		return nil, err
	}
	params := &mcp.ListRootsRequestParams{}
	return ask(ctx, c, key, mcp.MethodListRoots, params, &mcp.ListRootsRequest{Params: params}, nil)
}

func ask[P, R any](ctx context.Context, c *Call, key string, m wire.Method[P, R], params P, embedded mcp.InputRequest, check func(question, answer wire.Raw) error) (R, error) {
	var none R
	if !c.canAsk() {
		return none, fmt.Errorf("%s during %s: %w", m.Name, c.x.Method, ErrMethodCannotAsk)
	}
	encoded, err := m.Params.ToRaw(params, c.encode...)
	if err != nil {
		return none, fmt.Errorf("encoding the question %q: %w", key, err)
	}
	q := question{method: m.Name, params: encoded, embedded: embedded}
	// Nobody is shown these two members, and they may be new in each run.
	q.digest = stateEncoding.EncodeToString(digest(m.Name, encoded, "_meta", "elicitationId"))
	var raw wire.Raw
	if c.work != nil {
		raw, err = c.work.ask(ctx, key, q)
	} else {
		raw, err = c.answer(key, q)
	}
	if err != nil {
		return none, err
	}
	result, err := m.Result.FromRaw(raw, c.decode...)
	if err == nil && check != nil {
		err = check(encoded, raw)
	}
	if err != nil {
		return none, invalidParams("the answer to %q does not fit the question: %v", key, err)
	}
	return result, nil
}

func (c *Call) canAsk() bool {
	switch c.x.Method {
	case mcp.MethodCallTool.Name, mcp.MethodGetPrompt.Name, mcp.MethodReadResource.Name:
		return !c.x.ID.IsZero()
	}
	return false
}

// answer returns the answer to a question, or records the question.
func (c *Call) answer(key string, q question) (wire.Raw, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier, ok := c.reached[key]; ok && earlier != q.digest {
		return wire.Raw{}, fmt.Errorf("the key %q names two different questions: give each its own", key)
	}
	put(&c.reached, key, q.digest)
	if a, ok := c.state.Answers[key]; ok {
		if a.Question == q.digest {
			return a.Result, a.refusal
		}
		q.changed = true
	} else if raw, ok := c.offered[key]; ok {
		put(&c.state.Answers, key, answer{Question: q.digest, Result: raw})
		return raw, nil
	}
	c.questions.Set(key, q)
	return wire.Raw{}, ErrInputRequired
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
