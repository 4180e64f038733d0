package mcphttp

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/chunks"
	"github.com/mcpgen/mcpgen/runtime/internal/outline"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
)

// An oversized body is read on, and not kept, for its id and because many
// clients look at no response until they have sent everything.
const (
	drainTime  = 2 * time.Second
	drainBytes = 256 << 20
)

// readPiece is how much of a large body is read at a time.
const readPiece = 64 << 10

var scratchPool = sync.Pool{New: func() any { return new(make([]byte, 0, 4<<10)) }}

func getScratch() *[]byte { return scratchPool.Get().(*[]byte) }

// putScratch returns a buffer to the pool, in the form to which it has grown.
func putScratch(p *[]byte, grown []byte) {
	if cap(grown) > cap(*p) && cap(grown) <= 256<<10 {
		*p = grown[:0]
	}
	scratchPool.Put(p)
}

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
	if len(lines) == 0 || lines[0] == "" || lines[0] == mediaJSON+", "+mediaEvents {
		return accepted{true, true}
	}
	var a accepted
	for _, line := range lines {
		for item := range strings.SplitSeq(line, ",") {
			name, params := splitMediaType(item)
			if refusedByWeight(params) {
				continue
			}
			a.json = a.json || name == mediaJSON || name == "application/*" || name == "*/*"
			a.events = a.events || name == mediaEvents || name == "text/*" || name == "*/*"
		}
	}
	return a
}

func splitMediaType(text string) (name, params string) {
	if text == mediaJSON {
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
	limit := h.config.maxMessageBytes
	if r.ContentLength > int64(limit) {
		return h.tooLarge(w, r, nil)
	}
	scratch := getScratch()
	buffer := *scratch
	defer func() { putScratch(scratch, buffer) }()
	// Memory follows what has arrived, not what Content-Length promises.
	var overflow chunks.Buffer
	body := buffer
	for {
		if len(body) == cap(body) {
			overflow.Append(body)
			buffer = slices.Grow(buffer, readPiece)
			body = buffer
		}
		n, err := r.Body.Read(body[len(body):cap(body)])
		if body = body[:len(body)+n]; overflow.Len()+len(body) > limit {
			return h.tooLarge(w, r, append(overflow.Chunks(), body))
		}
		if err == nil {
			continue
		}
		if overflow.Len() > 0 {
			overflow.Append(body)
			body = overflow.Bytes()
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if outer, ok := errors.AsType[*http.MaxBytesError](err); ok {
			m := jsonrpc.TooLarge(body, int(outer.Limit))
			return m, &refusal{http.StatusRequestEntityTooLarge, m.Error}
		}
		return h.server.Parse(body),
			&refusal{http.StatusBadRequest, jsonrpc.Errorf(jsonrpc.CodeParseError, "reading the body: %v", err)}
	}

	m := h.server.Parse(body)
	if name, _ := splitMediaType(headerValue(r, "Content-Type")); name != mediaJSON && name != "" && !strings.HasSuffix(name, "+json") {
		return m, refusalf(http.StatusUnsupportedMediaType, "Content-Type must be %s, not %.80q", mediaJSON, name)
	}
	if m.Kind == jsonrpc.Invalid {
		return m, &refusal{http.StatusBadRequest, m.Error}
	}
	return m, nil
}

func (h *Handler) tooLarge(w http.ResponseWriter, r *http.Request, head [][]byte) (jsonrpc.Message, error) {
	var o outline.Outline
	for _, piece := range head {
		o.Scan(piece)
	}
	if len(head) > 0 || headerValue(r, "Expect") == "" {
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Now().Add(drainTime))
		if _, err := io.CopyN(outlineWriter{&o}, r.Body, drainBytes); errors.Is(err, io.EOF) {
			_ = control.SetReadDeadline(time.Time{})
		}
	}
	m := jsonrpc.TooLarge(o.Head(), h.config.maxMessageBytes)
	return m, &refusal{http.StatusRequestEntityTooLarge, m.Error}
}

type outlineWriter struct{ *outline.Outline }

func (o outlineWriter) Write(p []byte) (int, error) {
	o.Scan(p)
	return len(p), nil
}
