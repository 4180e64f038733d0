package matrix

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// tape records frames at the server's edge, each before its receiver can see it.
// It shares no framing code with the runtime.
type tape struct {
	mu     sync.Mutex
	frames []frame

	grew      chan struct{}
	streaming chan struct{} // a GET has been answered
}

func newTape() *tape {
	return &tape{grew: make(chan struct{}, 1), streaming: make(chan struct{}, 1)}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (t *tape) add(from side, text string) {
	if text == "" {
		return
	}
	t.mu.Lock()
	t.frames = append(t.frames, frame{from, text})
	t.mu.Unlock()
	signal(t.grew)
}

func (t *tape) all() []frame {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.frames)
}

// splitter is a writer that passes on each piece that ends in the separator.
type splitter struct {
	separator string
	piece     func(string)
	rest      string
}

func (s *splitter) Write(p []byte) (int, error) {
	pieces := strings.Split(s.rest+string(p), s.separator)
	s.rest = pieces[len(pieces)-1]
	for _, piece := range pieces[:len(pieces)-1] {
		s.piece(piece)
	}
	return len(p), nil
}

func (t *tape) lines(from side) io.Writer {
	return &splitter{separator: "\n", piece: func(line string) { t.add(from, line) }}
}

func (t *tape) event(event string) {
	var data []string
	for line := range strings.SplitSeq(event, "\n") {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		if field == "event" && value == "endpoint" {
			return
		}
		if field == "data" {
			data = append(data, value)
		}
	}
	t.add(fromServer, strings.Join(data, "\n"))
}

func (t *tape) http(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client has gone.
		}
		t.add(fromClient, string(body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(&tapedResponse{w, t, r.Method, splitter{separator: "\n\n", piece: t.event}}, r)
	})
}

type tapedResponse struct {
	http.ResponseWriter
	tape   *tape
	method string
	events splitter
}

func (w *tapedResponse) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *tapedResponse) FlushError() error {
	if w.method == http.MethodGet {
		signal(w.tape.streaming)
	}
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *tapedResponse) Write(p []byte) (int, error) {
	if strings.HasPrefix(w.Header().Get("Content-Type"), "text/event-stream") {
		_, _ = w.events.Write(p)
	} else { // A body that came in pieces would fail the check, and not escape it.
		w.tape.add(fromServer, strings.TrimSpace(string(p)))
	}
	return w.ResponseWriter.Write(p)
}
