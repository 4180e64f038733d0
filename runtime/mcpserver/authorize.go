package mcpserver

import (
	"context"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/abandon"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Operation is something that a client asks for, as authorization sees it.
type Operation struct {
	// Method is the MCP method, such as "tools/call".
	Method string
	// Name is the tool or prompt that it is about, if there is one.
	Name string
	// URI is the resource or template that it is about, if there is one.
	URI string
	// Params are the parameters as they came.
	Params wire.Raw
}

// Operations returns what a request or notification asks for. That is one
// operation, and for subscriptions/listen one more for each resource. A resource
// whose URI has needless or lower-case escapes counts once more without them. It fails
// if a member that it reads is there twice, since a handler might read the other.
func Operations(method string, params wire.Raw) (operations []Operation, err error) {
	member := func(object wire.Raw, name string) (found wire.Raw) {
		for key, value := range object.Members() {
			if key == name {
				if !found.IsZero() {
					err = fmt.Errorf("the member %q is there twice", name)
				}
				found = value
			}
		}
		return found
	}
	// A member that the method ignores is left out, or it could pass for the target.
	var name, uri, subscriptions wire.Raw
	switch method {
	case abandon.Method: // It only ends a call that was authorized.
		return nil, nil
	case mcp.MethodCallTool.Name, mcp.MethodGetPrompt.Name:
		name = member(params, "name")
	case mcp.MethodReadResource.Name, mcp.MethodSubscribe.Name, mcp.MethodUnsubscribe.Name:
		uri = member(params, "uri")
	case mcp.MethodSubscriptionsListen.Name:
		subscriptions = member(member(params, "notifications"), "resourceSubscriptions")
	case mcp.MethodComplete.Name:
		ref := member(params, "ref")
		if kind, _ := member(ref, "type").Text(); kind == "ref/prompt" {
			name = member(ref, "name")
		} else {
			uri = member(ref, "uri")
		}
	default:
		name, uri = member(params, "name"), member(params, "uri")
	}
	if err != nil {
		return nil, err
	}
	op := Operation{Method: method, Params: params}
	op.Name, _ = name.Text()
	op.URI, _ = uri.Text()
	add := func() {
		operations = append(operations, op)
		if tidy := tidyEscapes(op.URI); tidy != op.URI && method != mcp.MethodComplete.Name {
			operations = append(operations, Operation{method, op.Name, tidy, params})
		}
	}
	add()
	for uri := range subscriptions.Items() {
		op.URI, _ = uri.Text()
		add()
	}
	return operations, nil
}

type authorizerKey struct{}

// ContextWithAuthorizer is for middleware that has checked a request's
// [Operations]. The server calls allow for what the request reaches without naming
// it: a sub-resource of a subscription, and the other spellings of a URI. Those are
// the URI of a registered resource that means the same, the template's own expansion
// of the variables, and that with all or none of their punctuation escaped. An error
// for any of them refuses the operation.
func ContextWithAuthorizer(ctx context.Context, allow func(Operation) error) context.Context {
	return context.WithValue(ctx, authorizerKey{}, allow)
}

func authorizerFrom(ctx context.Context) func(Operation) error {
	allow, _ := ctx.Value(authorizerKey{}).(func(Operation) error)
	return allow
}

// Authorize returns the verdict of the authorizer in ctx, or nil if there is none.
func Authorize(ctx context.Context, op Operation) error {
	if allow := authorizerFrom(ctx); allow != nil {
		return allow(op)
	}
	return nil
}
