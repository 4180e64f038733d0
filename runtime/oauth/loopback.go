package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

const callbackPath = "/callback"

// A Loopback receives the browser's redirect on this machine (RFC 8252), for a
// program that has no web server of its own.
type Loopback struct {
	redirectURL string
	show        func(loginURL string) error
	server      http.Server
	stopped     chan struct{}

	mu      sync.Mutex
	waiting map[string]chan<- url.Values // by state
}

// ListenLoopback listens on a loopback address. "127.0.0.1:0" takes a free port;
// a client that was registered beforehand may need a fixed one. For each login,
// show is called to print the URL or open a browser on it.
func ListenLoopback(address string, show func(loginURL string) error) (*Loopback, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil || !isLoopbackHost(host) {
		return nil, fmt.Errorf("oauth: %q is not a loopback address with a port, such as 127.0.0.1:0", address)
	}
	if show == nil {
		return nil, errors.New("oauth: ListenLoopback needs a function that shows the login URL")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("oauth: %w", err)
	}
	l := &Loopback{
		redirectURL: "http://" + net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)) + callbackPath,
		show:        show,
		stopped:     make(chan struct{}),
		waiting:     map[string]chan<- url.Values{},
	}
	l.server.Handler = http.HandlerFunc(l.receive)
	l.server.ReadHeaderTimeout = 10 * time.Second
	go func() {
		defer close(l.stopped)
		_ = l.server.Serve(listener) // Authorize reports that it has stopped
	}()
	return l, nil
}

// RedirectURL is the value for [ClientConfig.RedirectURL]. Its path is /callback.
func (l *Loopback) RedirectURL() string { return l.redirectURL }

// Authorize is the value for [ClientConfig.Authorize]. It shows the URL and waits
// for a redirect with the same state; other requests do not disturb it.
func (l *Loopback) Authorize(ctx context.Context, loginURL string) (url.Values, error) {
	u, err := url.Parse(loginURL)
	if err != nil || u.Query().Get("state") == "" {
		return nil, errors.New("the login URL has no state")
	}
	state := u.Query().Get("state")
	answer := make(chan url.Values, 1)
	l.mu.Lock()
	l.waiting[state] = answer
	l.mu.Unlock()
	defer l.take(state)

	if err := l.show(loginURL); err != nil {
		return nil, err
	}
	select {
	case query := <-answer:
		return query, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-l.stopped:
		return nil, errors.New("the loopback listener is closed")
	}
}

func (l *Loopback) take(state string) chan<- url.Values {
	l.mu.Lock()
	defer l.mu.Unlock()
	answer := l.waiting[state]
	delete(l.waiting, state)
	return answer
}

func (l *Loopback) receive(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet || r.URL.Path != callbackPath {
		http.NotFound(w, r)
		return
	}
	query := r.URL.Query()
	answer := l.take(query.Get("state"))
	if answer == nil {
		http.Error(w, "No login is waiting for this answer.", http.StatusBadRequest)
		return
	}
	// The page repeats nothing from the query, which has not been checked yet.
	// It is sent whole first, since the program may exit once it has the answer.
	const page = "You can close this window and return to the program.\n"
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, page)
	_ = http.NewResponseController(w).Flush()
	answer <- query
}

// Close stops listening and fails the logins that are waiting.
func (l *Loopback) Close() error {
	err := l.server.Close()
	<-l.stopped
	return err
}
