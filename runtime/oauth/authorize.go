package oauth

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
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
		return &denial{http.StatusUnauthorized, "invalid_token", tokenExpired, s.config.Scopes}
	case !covers(p.Scopes, needed):
		return &denial{http.StatusForbidden, "insufficient_scope", "the token lacks a scope", union(needed)}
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
	text := func(object wire.Raw, name string) string {
		s, _ := member(object, name).Text()
		return s
	}

	// Only the member that selects the handler counts. A stray name beside a URI
	// must not make the request look like one for a harmless tool.
	op := Operation{Method: m.Method, Params: m.Params}
	switch m.Method {
	case mcp.MethodCallTool.Name, mcp.MethodGetPrompt.Name:
		op.Name = text(m.Params, "name")
	case mcp.MethodReadResource.Name, mcp.MethodSubscribe.Name, mcp.MethodUnsubscribe.Name:
		op.URI = text(m.Params, "uri")
	case mcp.MethodComplete.Name:
		if ref := member(m.Params, "ref"); text(ref, "type") == "ref/prompt" {
			op.Name = text(ref, "name")
		} else {
			op.URI = text(ref, "uri")
		}
	case mcp.MethodSubscriptionsListen.Name:
		for item := range member(member(m.Params, "notifications"), "resourceSubscriptions").Items() {
			subscription := op
			subscription.URI, _ = item.Text()
			operations = appendSpellings(operations, subscription)
		}
	default:
		op.Name, op.URI = text(m.Params, "name"), text(m.Params, "uri")
	}
	return appendSpellings(operations, op), err
}

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// appendSpellings appends the operation as it came and, if that differs, with
// its URI's escapes in their normal form (RFC 3986, section 6.2.2).
func appendSpellings(operations []Operation, op Operation) []Operation {
	operations = append(operations, op)
	normal := percentEscape.ReplaceAllStringFunc(op.URI, func(escape string) string {
		if c, _ := url.PathUnescape(escape); url.QueryEscape(c) == c {
			return c
		}
		return strings.ToUpper(escape)
	})
	if normal != op.URI {
		op.URI = normal
		operations = append(operations, op)
	}
	return operations
}
