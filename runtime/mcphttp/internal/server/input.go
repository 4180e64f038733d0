package server

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
)

// An oversized body is read on, and not kept, for its id and because many
// clients look at no response until they have sent everything.
const (
	drainTime  = 2 * time.Second
	drainBytes = 256 << 20
)

// headerValue is Header.Get for a name that is canonical already.
func headerValue(r *http.Request, name string) string {
	if values := r.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// accepted says which forms of response a client takes.
type accepted struct{ json, events bool }

func acceptedBy(r *http.Request) accepted {
	lines := r.Header["Accept"]
	if len(lines) == 0 || lines[0] == "" || lines[0] == header.MediaJSON+", "+header.MediaEvents {
		return accepted{true, true}
	}
	var a accepted
	for _, line := range lines {
		for item := range strings.SplitSeq(line, ",") {
			name, params := splitMediaType(item)
			if refusedByWeight(params) {
				continue
			}
			a.json = a.json || name == header.MediaJSON || name == "application/*" || name == "*/*"
			a.events = a.events || name == header.MediaEvents || name == "text/*" || name == "*/*"
		}
	}
	return a
}

func splitMediaType(text string) (name, params string) {
	if text == header.MediaJSON {
		return text, ""
	}
	name, params, _ = strings.Cut(strings.ToLower(text), ";")
	return strings.TrimSpace(name), params
}

func refusedByWeight(params string) bool {
	for param := range strings.SplitSeq(params, ";") {
		if weight, ok := strings.CutPrefix(strings.TrimSpace(param), "q="); ok {
			q, err := strconv.ParseFloat(weight, 64)
			return err == nil && q == 0
		}
	}
	return false
}

// readMessage reads a POST's body. The message that comes with an error may
// still have an id.
func (h *Handler) readMessage(w http.ResponseWriter, r *http.Request) (jsonrpc.Message, error) {
	if coding := headerValue(r, "Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return jsonrpc.Message{}, refusalf(http.StatusUnsupportedMediaType, "Content-Encoding %.80q is not supported", coding)
	}
	if limit := h.config.MaxMessageBytes; r.ContentLength > int64(limit) {
		// A client that expects a 100 Continue has sent nothing, and is not asked to.
		return h.tooLarge(w, r, &frame.TooLargeError{Limit: limit}, headerValue(r, "Expect") == "")
	}
	body, err := frame.ReadBody(r.Body, r.ContentLength, h.config.MaxMessageBytes)
	defer body.Release()
	if err != nil {
		if excess, ok := errors.AsType[*frame.TooLargeError](err); ok {
			return h.tooLarge(w, r, excess, true)
		}
		if outer, ok := errors.AsType[*http.MaxBytesError](err); ok {
			m := jsonrpc.TooLarge(body.Bytes, int(outer.Limit))
			h.chooseLogConnection(r, &m).TooLarge(body.Bytes)
			return m, &refusal{status: http.StatusRequestEntityTooLarge, cause: m.Error}
		}
	}

	m := h.server.Parse(body.Bytes)
	h.chooseLogConnection(r, &m).In(body.Bytes)
	if err != nil {
		return m, jsonrpc.Errorf(jsonrpc.CodeParseError, "reading the body: %v", err)
	}
	if name, _ := splitMediaType(headerValue(r, "Content-Type")); name != header.MediaJSON && name != "" && !strings.HasSuffix(name, "+json") {
		return m, refusalf(http.StatusUnsupportedMediaType, "Content-Type must be %s, not %.80q", header.MediaJSON, name)
	}
	if m.Kind == jsonrpc.Invalid {
		return m, m.Error
	}
	return m, nil
}

func (h *Handler) tooLarge(w http.ResponseWriter, r *http.Request, excess *frame.TooLargeError, readOn bool) (jsonrpc.Message, error) {
	if readOn {
		control, rest := http.NewResponseController(w), &io.LimitedReader{R: r.Body, N: drainBytes}
		_ = control.SetReadDeadline(time.Now().Add(drainTime))
		if excess.Skip(rest) == nil && rest.N > 0 {
			_ = control.SetReadDeadline(time.Time{})
		}
	}
	m := jsonrpc.TooLarge(excess.Head(), excess.Limit)
	h.chooseLogConnection(r, &m).TooLarge(excess.Head())
	return m, &refusal{status: http.StatusRequestEntityTooLarge, cause: m.Error}
}
