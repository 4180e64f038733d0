package oauth

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// An Operation is a request or notification whose scopes are to be decided.
type Operation struct {
	// Method is the MCP method, such as "tools/call".
	Method string
	// Name is the tool or prompt in Params, if there is one.
	Name string
	// URI is the resource in Params, if there is one. The several resources of
	// subscriptions/listen, and the one of completion/complete, are only in Params.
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
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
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
		method, params, err := twoMembers(message, "method", "params")
		if err != nil {
			return err
		}
		name, uri, err := twoMembers(params, "name", "uri")
		if err != nil {
			return err
		}
		if !method.IsZero() {
			op := Operation{Params: params}
			op.Method, _ = method.Text()
			op.Name, _ = name.Text()
			op.URI, _ = uri.Text()
			visit(op)
		}
	}
	return nil
}

// twoMembers refuses a member that is there twice, since a handler might read the other one.
func twoMembers(object wire.Raw, first, second string) (a, b wire.Raw, err error) {
	for name, value := range object.Members() {
		switch {
		case name == first && a.IsZero():
			a = value
		case name == second && b.IsZero():
			b = value
		case name == first || name == second:
			return a, b, fmt.Errorf("the member %q is there twice", name)
		}
	}
	return a, b, nil
}
