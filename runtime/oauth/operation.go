package oauth

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// An Operation is a request or notification whose scopes are to be decided.
type Operation struct {
	// Method is the MCP method, such as "tools/call".
	Method string
	// Name is the tool or prompt that it is about, if there is one.
	Name string
	// URI is the resource or template that it is about, if there is one. A
	// subscriptions/listen is one operation for itself and one for each resource.
	URI string
	// Params are the parameters as they came.
	Params wire.Raw
}

// neededScopes returns all the scopes that the request needs, and leaves its
// body to be read again. It reads the body, not the Mcp-Method and Mcp-Name
// headers, because only the newest revision holds a client to those.
func (s *ResourceServer) neededScopes(w http.ResponseWriter, r *http.Request) ([]string, *denial) {
	if s.config.ScopesFor == nil || r.Body == nil || r.Body == http.NoBody {
		return s.config.Scopes, nil
	}
	limit := s.config.MaxMessageBytes
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, &denial{status: http.StatusRequestEntityTooLarge, reason: fmt.Sprintf("the message is over the limit of %d bytes", limit)}
	}
	r.Body = io.NopCloser(bytes.NewReader(data))
	if err == nil && len(data) == 0 {
		return s.config.Scopes, nil
	}
	needed := slices.Clone(s.config.Scopes)
	if err == nil {
		err = eachOperation(data, func(op Operation) {
			for _, scope := range s.config.ScopesFor(op) {
				if !slices.Contains(needed, scope) {
					needed = append(needed, scope)
				}
			}
		})
	}
	if err != nil {
		// What cannot be read here might still be understood further on.
		return nil, &denial{status: http.StatusBadRequest, reason: "the message cannot be read: " + err.Error()}
	}
	return needed, nil
}

// eachOperation visits the operation of a message, or those of a batch.
func eachOperation(data []byte, visit func(Operation)) error {
	body, err := wire.ParseRaw(trimJSON(data))
	if err != nil {
		return err
	}
	messages := slices.Values([]wire.Raw{body})
	if body.Kind() == wire.KindArray {
		messages = body.Items()
	}
	for message := range messages {
		if err := operationsOf(message, visit); err != nil {
			return err
		}
	}
	return nil
}

func operationsOf(message wire.Raw, visit func(Operation)) (err error) {
	// A member that is there twice is refused, since a handler might read the other one.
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
	method, op := member(message, "method"), Operation{Params: member(message, "params")}
	op.Method, _ = method.Text()
	target, resources := op.Params, wire.Raw{}
	switch op.Method {
	case mcp.MethodComplete.Name:
		target = member(op.Params, "ref")
	case mcp.MethodSubscriptionsListen.Name:
		resources = member(member(op.Params, "notifications"), "resourceSubscriptions")
	}
	op.Name, _ = member(target, "name").Text()
	op.URI, _ = member(target, "uri").Text()
	if err != nil || method.IsZero() {
		return err
	}
	visit(op)
	for uri := range resources.Items() {
		op.URI, _ = uri.Text()
		visit(op)
	}
	return nil
}
