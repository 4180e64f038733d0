package endurance

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

// wires is the connections of one client, which can be cut.
type wires struct {
	server  *mcpserver.Server
	serving sync.WaitGroup
	pool    *http.Transport
	session atomic.Pointer[http.Request] // the latest with a session id

	mu   sync.Mutex
	open map[*line]struct{}
}

type line struct {
	net.Conn
	of *wires
}

func (l *line) Close() error {
	l.of.mu.Lock()
	delete(l.of.open, l)
	l.of.mu.Unlock()
	return l.Conn.Close()
}

func newWires(s *mcpserver.Server) *wires {
	w := &wires{server: s, open: map[*line]struct{}{}}
	w.pool = &http.Transport{MaxIdleConnsPerHost: 2 * workers, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return w.track(conn), nil
	}}
	return w
}

func (w *wires) track(conn net.Conn) net.Conn {
	l := &line{conn, w}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open[l] = struct{}{}
	return l
}

// Open is a stdio transport in memory that can reconnect, as one that starts a process can.
func (w *wires) Open(ctx context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	near, far := net.Pipe()
	w.serving.Go(func() {
		defer far.Close()
		_ = stdio.ServeStreams(context.Background(), w.server, far, far, stdio.WithShutdownGrace(time.Nanosecond))
	})
	conn := w.track(near)
	return stdio.Streams(conn, conn).Open(ctx, in)
}

func (w *wires) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Mcp-Session-Id") != "" {
		w.session.Store(r)
	}
	return w.pool.RoundTrip(r)
}

// cut closes every connection, with whatever is in flight.
func (w *wires) cut() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for l := range w.open {
		l.Conn.Close()
	}
	clear(w.open)
}

// forget ends the client's session behind its back, and reports whether it did.
func (w *wires) forget() bool {
	latest := w.session.Swap(nil)
	if latest == nil {
		return false
	}
	response, err := w.pool.RoundTrip(&http.Request{Method: http.MethodDelete, URL: latest.URL, Header: latest.Header})
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode/100 == 2
}
