package server

import (
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// writePiece is how much a client must read within the write timeout.
const writePiece = 64 << 10

var errStreamClosed = errors.New("the event stream is closed")

// eventWriter writes server-sent events to a response. There is no queue: a
// slow reader holds up only its own writers, and for no longer than the timeout.
type eventWriter struct {
	h       *Handler
	w       http.ResponseWriter
	control *http.ResponseController
	wireLog *wirelog.Connection

	mu  sync.Mutex
	err error
}

var errCannotFlush = errors.New("the server cannot stream: middleware has wrapped its http.ResponseWriter without a Flush or an Unwrap method")

// checkFlush fails if what is written to w stays there until the response ends.
// That delays a call's notifications, but a question or an endless stream would
// never arrive.
func (h *Handler) checkFlush(w http.ResponseWriter) error {
	for {
		switch inner := w.(type) {
		case http.Flusher, interface{ FlushError() error }:
			return nil
		case interface{ Unwrap() http.ResponseWriter }:
			w = inner.Unwrap()
		default:
			h.flushWarning.Do(func() { h.log.Error(errCannotFlush.Error()) })
			return errCannotFlush
		}
	}
}

func (h *Handler) beginEvents(w http.ResponseWriter, wireLog *wirelog.Connection) *eventWriter {
	out := w.Header()
	out.Set("Content-Type", header.MediaEvents)
	out.Set("Cache-Control", "no-cache, no-transform")
	out.Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	return &eventWriter{h: h, w: w, control: http.NewResponseController(w), wireLog: wireLog}
}

// Message writes one JSON-RPC message, which the encoder has kept to one line.
func (e *eventWriter) Message(id string, message []byte, _ bool) error {
	head := "event: message\ndata: "
	if id != "" {
		head = "id: " + id + "\n" + head
	}
	e.wireLog.Out(message)
	return e.write(head, message, "\n\n")
}

// prime gives a 2025-11-25 client an id to resume from. Older ones would take
// its empty data for a broken message.
func (e *eventWriter) prime(id string) error {
	retry := strconv.FormatInt(e.h.config.PollInterval.Milliseconds(), 10)
	return e.write("id: "+id+"\nretry: "+retry+"\ndata: \n\n", nil, "")
}

// KeepAlive writes a comment.
func (e *eventWriter) KeepAlive() error { return e.write(": keep-alive\n\n", nil, "") }

// flush sends the response's header.
func (e *eventWriter) flush() error { return e.write("", nil, "") }

func (e *eventWriter) write(head string, data []byte, tail string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.err != nil {
		return e.err
	}
	if e.err = e.h.writePaced(e.w, []byte(head), data, []byte(tail)); e.err != nil {
		return e.err
	}
	if e.err = e.control.Flush(); errors.Is(e.err, http.ErrNotSupported) {
		e.err = nil // The events go out when the response ends.
	}
	if e.err == nil {
		// Over HTTP/2 a deadline that passes resets the stream even while it is idle.
		_ = e.control.SetWriteDeadline(time.Time{})
	}
	return e.err
}

// close must come before the HTTP handler returns: it waits for a write that is
// under way, and refuses later ones.
func (e *eventWriter) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.err == nil {
		e.err = errStreamClosed
		_ = e.control.SetWriteDeadline(time.Now().Add(e.h.config.WriteTimeout)) // for the response's last bytes
	}
}

// writePaced gives each piece its own deadline, so that a large message can
// reach a reader that is slow but steady.
func (h *Handler) writePaced(w http.ResponseWriter, parts ...[]byte) error {
	control := http.NewResponseController(w)
	written := writePiece
	for _, part := range parts {
		for first := true; first || len(part) > 0; first = false {
			if written >= writePiece {
				_ = control.SetWriteDeadline(time.Now().Add(h.config.WriteTimeout))
				written = 0
			}
			n, err := w.Write(part[:min(len(part), writePiece)])
			if err != nil {
				return err
			}
			part, written = part[n:], written+n
		}
	}
	return nil
}
