package server

import (
	"context"
	"net/http"
	"slices"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	metaRevision     = "io.modelcontextprotocol/protocolVersion"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
)

func mismatchf(format string, args ...any) error {
	return &refusal{status: http.StatusBadRequest, cause: jsonrpc.Errorf(jsonrpc.CodeHeaderMismatch, format, args...)}
}

// checkRevision refuses an MCP-Protocol-Version that the server does not speak.
func (h *Handler) checkRevision(rev wire.Revision) error {
	if rev == "" || slices.Contains(h.revisions, rev) {
		return nil
	}
	if !slices.ContainsFunc(h.revisions, mcpserver.Stateless) {
		// The code below would tell a client not to fall back to initialize.
		return refusalf(http.StatusBadRequest, "protocol version %.80q is not supported: use one of %s", rev, h.revisions)
	}
	cause := jsonrpc.Errorf(jsonrpc.CodeUnsupportedRevision, "protocol version %.80q is not supported", rev)
	cause.Data, _ = wire.RawOf(struct {
		Supported []wire.Revision `json:"supported"`
		Requested wire.Revision   `json:"requested"`
	}{h.revisions, rev})
	return &refusal{status: http.StatusBadRequest, cause: cause}
}

// mirrored is what headers repeat of a message's params, and the state that routes it.
type mirrored struct{ revision, name, arguments, state wire.Raw }

// mirroredIn reads the params once.
func mirroredIn(m *jsonrpc.Message) (found mirrored) {
	named := header.NameMember(m.Method)
	for member, value := range m.Params.Members() {
		switch member {
		case "_meta":
			found.revision = value.Get(metaRevision)
		case "arguments":
			found.arguments = value
		case "requestState":
			found.state = value
		case named:
			found.name = value
		}
	}
	return found
}

// checkHeaders holds a stateless request's headers against its body, so that a
// proxy which goes by the headers cannot be misled.
func (h *Handler) checkHeaders(r *http.Request, method string, body mirrored) error {
	if err := checkMirror(r, header.Method, method, false); err != nil || header.NameMember(method) == "" {
		return err
	}
	name, ok := body.name.Text()
	if !ok && len(r.Header[header.Name]) == 0 {
		return nil // the server reports the faulty params
	}
	if err := checkMirror(r, header.Name, name, true); err != nil || method != "tools/call" {
		return err
	}
	params, err := h.mirroredBy(r.Context(), name)
	if err != nil {
		return err
	}
	for _, p := range params {
		if err := checkParam(r, p, body.arguments); err != nil {
			return err
		}
	}
	return nil
}

func checkParam(r *http.Request, p header.Param, arguments wire.Raw) error {
	want, present := p.Value(arguments)
	if !present {
		if len(r.Header[p.Header]) > 0 {
			return mismatchf("the %s header has no counterpart in the arguments", p.Header)
		}
		return nil
	}
	if values := r.Header[p.Header]; len(values) == 1 && p.Argument(arguments).Kind() == wire.KindNumber {
		text, _ := header.DecodeValue(values[0])
		if number, err := wire.ParseRaw([]byte(text)); err == nil && number.Equal(p.Argument(arguments)) {
			return nil
		}
	}
	return checkMirror(r, p.Header, want, true)
}

// checkMirror demands one header of this canonical name, with the body's value.
// Its errors quote neither value, since an argument or a URI can hold a secret.
func checkMirror(r *http.Request, name, want string, mayBeEncoded bool) error {
	values := r.Header[name]
	if len(values) == 0 {
		return mismatchf("the %s header is missing", name)
	}
	if len(values) > 1 {
		return mismatchf("the %s header is repeated", name)
	}
	got := values[0]
	if mayBeEncoded {
		var err error
		if got, err = header.DecodeValue(got); err != nil {
			return mismatchf("the %s header is malformed: %v", name, err)
		}
	}
	if got != want {
		return mismatchf("the %s header does not agree with the body", name)
	}
	return nil
}

// mirroredBy returns the arguments of a tool that headers mirror.
func (h *Handler) mirroredBy(ctx context.Context, name string) ([]header.Param, error) {
	tool, ok := h.server.Tool(ctx, name)
	if !ok {
		return nil, nil
	}
	params, err := h.mirrors.Params(tool.Name, tool.InputSchema)
	if err != nil {
		h.log.Error("a tool's input schema is invalid over HTTP", "tool", name, "error", err)
		return nil, refusalf(http.StatusInternalServerError, "the input schema of tool %q is invalid: %v", name, err)
	}
	return params, nil
}
