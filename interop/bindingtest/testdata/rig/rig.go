// Package rig gives the tests one untyped view of every generated package.
package rig

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A Package is a catalogue, generated for an SDK.
type Package struct {
	SDK, Catalogue string
	Register       func(server any)
	NewClient      func(connection any) any
	Tools          map[string]Tool
}

// Packages holds all that are linked.
var Packages []Package

// Add is called by each generated package.
func Add[S, C, Client any](sdk, catalogue string, register func(S), newClient func(C) Client, tools ...Tool) {
	p := Package{sdk, catalogue, func(s any) { register(s.(S)) }, func(c any) any { return newClient(c.(C)) }, map[string]Tool{}}
	for _, t := range tools {
		p.Tools[t.Name] = t
	}
	Packages = append(Packages, p)
}

// A Tool is a descriptor and its method of the Client.
type Tool struct {
	Name  string
	Typed bool
	// Arguments and Result take JSON through the descriptor alone, with no SDK.
	Arguments, Result func(wire.Raw) (wire.Raw, error)
	// Call returns the structured content of a typed result, and else the whole result.
	Call func(ctx context.Context, client any, arguments wire.Raw) (wire.Raw, error)
}

// Bind makes a Tool.
func Bind[In, Out, Client, Option, R any](t tool.Tool[In, Out], call func(Client, context.Context, In, ...Option) (R, error)) Tool {
	encode := func(out Out) (wire.Raw, error) {
		result, err := t.EncodeResult(out)
		return result.GetStructuredContent(), err
	}
	return Tool{
		Name: t.Name(), Typed: isTyped[Out](),
		Arguments: func(arguments wire.Raw) (wire.Raw, error) {
			in, err := t.DecodeArguments(arguments)
			if err != nil {
				return wire.Raw{}, err
			}
			return t.EncodeArguments(in)
		},
		Result: func(content wire.Raw) (wire.Raw, error) {
			out, err := t.DecodeResult(&mcp.CallToolResult{StructuredContent: content})
			if err != nil {
				return wire.Raw{}, err
			}
			return encode(out)
		},
		Call: func(ctx context.Context, client any, arguments wire.Raw) (wire.Raw, error) {
			in, err := t.DecodeArguments(arguments)
			if err != nil {
				panic(err)
			}
			result, err := call(client.(Client), ctx, in)
			if !isTyped[Out]() {
				return wire.MustRaw(string(must(json.Marshal(result)))), err
			}
			if err != nil {
				return wire.Raw{}, err
			}
			return encode(any(result).(Out))
		},
	}
}

func isTyped[Out any]() bool {
	_, plain := any(new(Out)).(**mcp.CallToolResult)
	return !plain
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A Reply is what a handler does. The zero Reply returns nil and no error.
type Reply struct {
	// JSON is the structured content of a typed result, and else the whole result.
	JSON  string
	Err   error
	Panic bool
}

var script struct {
	sync.Mutex
	reply     Reply
	tool      string
	arguments wire.Raw
}

// Expect sets the reply of every handler, and forgets the last call.
func Expect(reply Reply) {
	script.Lock()
	defer script.Unlock()
	script.reply, script.tool, script.arguments = reply, "", wire.Raw{}
}

// Received returns the call that reached a handler since [Expect], if one did.
func Received() (tool string, arguments wire.Raw) {
	script.Lock()
	defer script.Unlock()
	return script.tool, script.arguments
}

// Handle is the body of every method of every Server.
func Handle[R, In, Out any](t tool.Tool[In, Out], in In) (result R, err error) {
	script.Lock()
	defer script.Unlock()
	script.tool, script.arguments = t.Name(), must(t.EncodeArguments(in))
	switch reply := script.reply; {
	case reply.Panic:
		panic("a secret")
	case reply.JSON == "":
		return result, reply.Err
	case isTyped[Out]():
		// Results are decoded leniently, so this can give a value that breaks the schema.
		return any(must(t.DecodeResult(&mcp.CallToolResult{StructuredContent: wire.MustRaw(reply.JSON)}))).(R), nil
	default:
		err = json.Unmarshal([]byte(reply.JSON), &result)
		return result, err
	}
}
