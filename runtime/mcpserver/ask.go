package mcpserver

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ErrInputRequired means that a question has been recorded and has no answer
// yet. A handler returns it, wrapped or not, and runs again from the start once
// the client has answered. Questions recorded before it returns go out together.
var ErrInputRequired = errors.New("input required: return this error, and the handler will run again")

// ErrCannotAsk is returned for a question during any method but tools/call,
// prompts/get and resources/read.
var ErrCannotAsk = errors.New("the client can be asked only during tools/call, prompts/get and resources/read")

// question is a request to the client, in the form of each era.
type question struct {
	method   string
	params   wire.Raw
	embedded mcp.InputRequest
}

// Elicit asks the user to fill in a form or to visit a URL. The key names the
// question within this call: once it has an answer, the same key gives the same
// answer. Before that the error is [ErrInputRequired].
//
// An accepted form has been checked against its schema. A client without the
// capability gives a [*jsonrpc.Error] with [jsonrpc.CodeMissingCapability].
// See also [ErrCannotAsk].
func (c *Call) Elicit(ctx context.Context, key string, params mcp.ElicitRequestParams) (*mcp.ElicitResult, error) {
	declared := c.capabilities.Get("elicitation")
	can := isObject(declared) && c.revision >= mcp.Revision20250618
	hasModes := c.revision >= mcp.Revision20251125 && isObject(declared.Get("url"))
	if _, isURL := params.(*mcp.ElicitRequestURLParams); isURL && (!can || !hasModes) {
		return nil, missingCapability("elicitation by URL", `{"elicitation":{"url":{}}}`)
	} else if !isURL && (!can || hasModes && !isObject(declared.Get("form"))) {
		return nil, missingCapability("elicitation by form", `{"elicitation":{"form":{}}}`)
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
	declared := c.capabilities.Get("sampling")
	if params.Tools != nil || params.ToolChoice != nil {
		if !isObject(declared.Get("tools")) {
			return nil, missingCapability("sampling with tools", `{"sampling":{"tools":{}}}`)
		}
	} else if !isObject(declared) {
		return nil, missingCapability("sampling", `{"sampling":{}}`)
	}
	params = c.fitSampling(params)
	return ask(ctx, c, key, mcp.MethodCreateMessage, params, &mcp.CreateMessageRequest{Params: *params}, nil)
}

// ListRoots asks the client for its roots. It works as [Call.Elicit] does.
func (c *Call) ListRoots(ctx context.Context, key string) (*mcp.ListRootsResult, error) {
	if !isObject(c.capabilities.Get("roots")) {
		return nil, missingCapability("roots", `{"roots":{}}`)
	}
	params := &mcp.ListRootsRequestParams{}
	return ask(ctx, c, key, mcp.MethodListRoots, params, &mcp.ListRootsRequest{Params: params}, nil)
}

func missingCapability(what, required string) error {
	e := jsonrpc.Errorf(jsonrpc.CodeMissingCapability, "the client has not declared the capability for %s", what)
	e.Data = wire.MustRaw(`{"requiredCapabilities":` + required + `}`)
	return e
}

func ask[P, R any](ctx context.Context, c *Call, key string, m wire.Method[P, R], params P, embedded mcp.InputRequest, check func(question, answer wire.Raw) error) (R, error) {
	var none R
	if !c.canAsk() {
		return none, fmt.Errorf("%s during %s: %w", m.Name, c.x.Method, ErrCannotAsk)
	}
	encoded, err := m.Params.ToRaw(params, c.encode...)
	if err != nil {
		return none, fmt.Errorf("encoding the question %q: %w", key, err)
	}
	var raw wire.Raw
	if q := (question{m.Name, encoded, embedded}); c.work != nil {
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
	if err := c.state.refusals[key]; err != nil {
		return wire.Raw{}, err
	}
	if raw, ok := c.state.Answers[key]; ok {
		return raw, nil
	}
	if raw, ok := c.offered[key]; ok {
		put(&c.state.Answers, key, raw)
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

// Remember runs compute the first time that a handler reaches it with this key,
// and returns the same value each time the handler runs again. The value travels
// as JSON (see [wire.RawOf]) in sealed request state, so keep it small. An error
// is not remembered.
//
// A client that sends one round twice makes what is first reached in that round
// run twice. What must happen at most once needs a record of its own.
func Remember[T any](call *Call, key string, compute func() (T, error)) (T, error) {
	var none, value T
	call.mu.Lock()
	raw, ok := call.state.Memory[key]
	call.mu.Unlock()
	if !ok {
		fresh, err := compute()
		if err != nil {
			return none, err
		}
		if raw, err = wire.RawOf(fresh); err != nil {
			return none, fmt.Errorf("remembering %q: %w", key, err)
		}
		call.mu.Lock()
		put(&call.state.Memory, key, raw)
		call.mu.Unlock()
	}
	// The first run gets a decoded value too, so that all runs see the same.
	if err := raw.Decode(&value); err != nil {
		return none, fmt.Errorf("recalling %q: %w", key, err)
	}
	return value, nil
}
