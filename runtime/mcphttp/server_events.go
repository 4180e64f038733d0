package mcphttp

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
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

	mu  sync.Mutex
	err error
}

func (h *Handler) beginEvents(w http.ResponseWriter) *eventWriter {
	header := w.Header()
	header.Set("Content-Type", mediaEvents)
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	return &eventWriter{h: h, w: w, control: http.NewResponseController(w)}
}

func eventID(stream string, seq uint64) string {
	return stream + "-" + strconv.FormatUint(seq, 10)
}

func parseEventID(id string) (stream string, seq uint64, ok bool) {
	stream, number, _ := strings.Cut(id, "-")
	seq, err := strconv.ParseUint(number, 10, 63)
	return stream, seq, err == nil && seq > 0 && wellFormedID(stream)
}

// message writes one JSON-RPC message, which the encoder has kept to one line.
func (e *eventWriter) message(id string, message []byte) error {
	head := "event: message\ndata: "
	if id != "" {
		head = "id: " + id + "\n" + head
	}
	return e.write(head, message, "\n\n")
}

// prime gives a 2025-11-25 client an id to resume from. Older ones would take
// its empty data for a broken message.
func (e *eventWriter) prime(id string) error {
	retry := strconv.FormatInt(e.h.config.retry.Milliseconds(), 10)
	return e.write("id: "+id+"\nretry: "+retry+"\ndata: \n\n", nil, "")
}

func (e *eventWriter) keepAlive() error { return e.write(": keep-alive\n\n", nil, "") }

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
		e.h.log.Error("cannot stream: middleware has wrapped the http.ResponseWriter without a Flush or an Unwrap method")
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
		_ = e.control.SetWriteDeadline(time.Now().Add(e.h.config.writeTimeout)) // for the response's last bytes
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
				_ = control.SetWriteDeadline(time.Now().Add(h.config.writeTimeout))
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
