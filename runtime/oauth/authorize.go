package oauth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// An Operation is a request or notification whose scopes are to be decided. A
// subscriptions/listen is one operation for itself and one for each resource.
type Operation = mcpserver.Operation

// callerContext gives handlers the principal. It also lets the server ask about
// resources that a request reaches without naming them.
func (s *ResourceServer) callerContext(ctx context.Context, p *mcpserver.Principal) context.Context {
	ctx = mcpserver.ContextWithPrincipal(ctx, p)
	if s.config.ScopesFor == nil {
		return ctx
	}
	return mcpserver.ContextWithAuthorizer(ctx, func(op Operation) error {
		if needed := s.config.ScopesFor(op); !covers(p.Scopes, needed) {
			return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the token lacks one of the scopes %q", strings.Join(needed, " "))
		}
		return nil
	})
}

// authorize decides whether the principal may make the request.
func (s *ResourceServer) authorize(w http.ResponseWriter, r *http.Request, p *mcpserver.Principal) *denial {
	// A stream ends when its token expires, so within Leeway it would end at once.
	// The refusal makes the client fetch a new token.
	expired := !time.Now().Before(p.Expiry)
	opensStream := r.Method == http.MethodGet

	needed := slices.Clone(s.config.Scopes)
	if s.config.ScopesFor != nil || expired {
		operations, denied := s.readOperations(w, r)
		if denied != nil && (s.config.ScopesFor != nil || denied.status != http.StatusBadRequest) {
			return denied
		}
		for _, op := range operations {
			opensStream = opensStream || op.Method == mcp.MethodSubscriptionsListen.Name
			if s.config.ScopesFor != nil {
				needed = append(needed, s.config.ScopesFor(op)...)
			}
		}
	}
	switch {
	case expired && opensStream:
		return &denial{status: http.StatusUnauthorized, code: "invalid_token", reason: tokenExpired, scopes: s.config.Scopes}
	case !covers(p.Scopes, needed):
		return &denial{status: http.StatusForbidden, code: "insufficient_scope", reason: "the token lacks a scope", scopes: union(needed), found: p.Scopes}
	}
	return nil
}

// readOperations returns the operations of a message or a batch, and leaves the
// body to be read again. It reads the body, not the Mcp-Method and Mcp-Name
// headers, because only the newest revision holds a client to those.
func (s *ResourceServer) readOperations(w http.ResponseWriter, r *http.Request) ([]Operation, *denial) {
	if r.Body == nil || r.Body == http.NoBody {
		return nil, nil
	}
	limit := s.config.MaxMessageBytes
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, &denial{status: http.StatusRequestEntityTooLarge, reason: fmt.Sprintf("the message is over the limit of %d bytes", limit)}
	}
	var operations []Operation
	if err == nil {
		r.Body = io.NopCloser(bytes.NewReader(data))
	}
	if err == nil && len(data) > 0 {
		operations, err = appendOperations(nil, jsonrpc.Parse(data, 0))
	}
	if err != nil {
		// What cannot be read here might still be understood further on.
		return nil, &denial{status: http.StatusBadRequest, reason: "the message cannot be read: " + err.Error()}
	}
	return operations, nil
}

func appendOperations(operations []Operation, m jsonrpc.Message) (_ []Operation, err error) {
	switch m.Kind {
	case jsonrpc.Response:
		return operations, nil
	case jsonrpc.Invalid, jsonrpc.InvalidResponse:
		return nil, errors.New(m.Error.Message)
	case jsonrpc.Batch:
		for _, item := range m.Batch {
			if operations, err = appendOperations(operations, item); err != nil {
				return nil, err
			}
		}
		return operations, nil
	}
	more, err := mcpserver.Operations(m.Method, m.Params)
	return append(operations, more...), err
}
