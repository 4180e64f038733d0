package mcphttp

import (
	"context"
	"net/http"
	"slices"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	metaRevision     = "io.modelcontextprotocol/protocolVersion"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
)

func mismatchf(format string, args ...any) error {
	return &refusal{http.StatusBadRequest, jsonrpc.Errorf(jsonrpc.CodeHeaderMismatch, format, args...)}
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
	return &refusal{http.StatusBadRequest, cause}
}

// mirrored is what headers repeat of a message's params.
type mirrored struct{ revision, name, arguments wire.Raw }

// mirroredIn reads the params once.
func mirroredIn(m *jsonrpc.Message) (found mirrored) {
	named := nameMember(m.Method)
	for member, value := range m.Params.Members() {
		switch member {
		case "_meta":
			found.revision = value.Get(metaRevision)
		case "arguments":
			found.arguments = value
		case named:
			found.name = value
		}
	}
	return found
}

// checkHeaders holds a stateless request's headers against its body, so that a
// proxy which goes by the headers cannot be misled.
func (h *Handler) checkHeaders(r *http.Request, method string, body mirrored) error {
	if err := checkMirror(r, headerMethod, method, false); err != nil || nameMember(method) == "" {
		return err
	}
	name, ok := body.name.Text()
	if !ok && len(r.Header[headerName]) == 0 {
		return nil // the server reports the faulty params
	}
	if err := checkMirror(r, headerName, name, true); err != nil || method != "tools/call" {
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

func checkParam(r *http.Request, p headerParam, arguments wire.Raw) error {
	want, present := p.value(arguments)
	if !present {
		if len(r.Header[p.header]) > 0 {
			return mismatchf("the %s header has no counterpart in the arguments", p.header)
		}
		return nil
	}
	if values := r.Header[p.header]; len(values) == 1 && p.argument(arguments).Kind() == wire.KindNumber {
		text, _ := decodeHeaderValue(values[0])
		if number, err := wire.ParseRaw([]byte(text)); err == nil && number.Equal(p.argument(arguments)) {
			return nil
		}
	}
	return checkMirror(r, p.header, want, true)
}

// checkMirror demands one header of this canonical name, with the body's value.
func checkMirror(r *http.Request, name, want string, mayBeEncoded bool) error {
	values := r.Header[name]
	if len(values) == 0 {
		return mismatchf("the %s header is missing; the body has %.200q", name, want)
	}
	if len(values) > 1 {
		return mismatchf("the %s header is repeated", name)
	}
	got := values[0]
	if mayBeEncoded {
		var err error
		if got, err = decodeHeaderValue(got); err != nil {
			return mismatchf("the %s header is malformed: %v", name, err)
		}
	}
	if got != want {
		return mismatchf("the %s header has %.200q, but the body has %.200q", name, got, want)
	}
	return nil
}

// mirroredParams is what headerParams made of one schema.
type mirroredParams struct {
	schema wire.Raw
	params []headerParam
}

// mirroredBy returns the arguments of a tool that headers mirror.
func (h *Handler) mirroredBy(ctx context.Context, name string) ([]headerParam, error) {
	tool, ok := h.server.Tool(ctx, name)
	if !ok {
		return nil, nil
	}
	if cached, ok := h.mirrors.Load(tool.Name); ok && cached.(*mirroredParams).schema == tool.InputSchema {
		return cached.(*mirroredParams).params, nil
	}
	params, err := headerParams(tool.InputSchema)
	if err != nil {
		h.log.Error("a tool's input schema is invalid over HTTP", "tool", name, "error", err)
		return nil, refusalf(http.StatusInternalServerError, "the input schema of tool %q is invalid: %v", name, err)
	}
	if len(params) > 0 {
		h.mirrors.Store(tool.Name, &mirroredParams{tool.InputSchema, params})
	}
	return params, nil
}
