package matrix

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var newest = slices.Max(mcp.Revisions())

// A cell is a revision on a transport.
type cell struct {
	revision  mcp.Revision
	transport string
}

func (c cell) String() string  { return string(c.revision) + "/" + c.transport }
func (c cell) stateless() bool { return mcpserver.Stateless(c.revision) }

func cells() (all []cell) {
	for _, revision := range mcp.Revisions() {
		all = append(all, cell{revision, "stdio"}, cell{revision, "http"})
		if !mcpserver.Stateless(revision) {
			all = append(all, cell{revision, "sse"})
		}
	}
	return all
}

// A feature has a connection of its own in each cell.
type feature struct {
	name string
	// frames labels all that must cross the wire after the handshake, and nothing
	// else may. It returns nil where the feature does not exist.
	frames func(cell) []string
	run    func(*run)
}

var features = slices.Concat(callFeatures, askFeatures, streamFeatures)

func (c cell) handshake() []string {
	if c.stateless() {
		return exchange("server/discover")
	}
	return append(exchange("initialize"), "> notifications/initialized")
}

// exchange labels the client's requests and their results.
func exchange(methods ...string) (labels []string) {
	for _, method := range methods {
		labels = append(labels, "> "+method, "< "+method+" result")
	}
	return labels
}

func everywhere(labels ...string) func(cell) []string {
	return func(cell) []string { return labels }
}

func between(first, last mcp.Revision, frames func(cell) []string) func(cell) []string {
	return func(c cell) []string {
		if c.revision < first || c.revision > last {
			return nil
		}
		return frames(c)
	}
}

func TestMatrix(t *testing.T) {
	for _, f := range features {
		for _, c := range cells() {
			if want := f.frames(c); want != nil {
				t.Run(f.name+"/"+c.String(), func(t *testing.T) { play(t, f, c, slices.Concat(c.handshake(), want)) })
			}
		}
	}
}

func play(t *testing.T, f feature, c cell, want []string) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	r := &run{T: t, cell: c, ctx: ctx, tape: newTape()}
	r.server = mcpserver.New(implementation("server"), mcpserver.WithInstructions("Be brief."),
		mcpserver.WithPageSize(2), mcpserver.WithLogger(slog.New(slog.DiscardHandler)))
	defer r.hangUp()
	f.run(r)
	r.await(want...)
	r.hangUp()

	labels, err := read(c.revision, r.tape.all())
	assert.NoError(t, err)
	extra := without(labels, want)
	if slices.Contains(want, "> subscriptions/listen") { // Either side may be the first to end it.
		extra = without(extra, []string{"> notifications/cancelled", "< notifications/cancelled", "< subscriptions/listen result"})
	}
	assert.Empty(t, extra, "frames that were not expected")
}

// without takes each of the second list away from the first, once.
func without(labels, others []string) []string {
	labels = slices.Clone(labels)
	for _, other := range others {
		if i := slices.Index(labels, other); i >= 0 {
			labels = slices.Delete(labels, i, i+1)
		}
	}
	return labels
}

// TestMatrixCoversEveryMethod holds the features to each revision's method table,
// so that a method of a new revision cannot go untested.
func TestMatrixCoversEveryMethod(t *testing.T) {
	for _, c := range cells() {
		labels := c.handshake()
		for _, f := range features {
			labels = append(labels, f.frames(c)...)
		}
		for _, m := range mcp.Methods() {
			use, _ := m.In(c.revision)
			for direction, from := range map[wire.Direction]side{wire.ClientToServer: fromClient, wire.ServerToClient: fromServer} {
				sent := string(from) + " " + m.Name
				var want []string
				switch {
				case use.Direction&direction == 0:
				case strings.Contains(m.Name, "tasks/"): // The runtime does not serve tasks.
				case c.stateless() && m.Name == "notifications/cancelled" && c.transport == "http": // Closing the stream says it.
				case use.Embedded:
					want = []string{sent + " embedded"}
				case m.Notification:
					want = []string{sent}
				default:
					want = []string{sent, string(from.other()) + " " + m.Name + " result"}
				}
				assert.Empty(t, without(want, labels), "no feature has these in %s", c)
			}
		}
	}
}

// run is a feature in a cell. The feature adds its handlers to the server, and connects.
type run struct {
	*testing.T
	cell
	ctx    context.Context
	tape   *tape
	server *mcpserver.Server
	wrap   func(mcpclient.Transport) mcpclient.Transport // optional
	stops  []func()
}

func (r *run) connect(opts ...mcpclient.Option) *mcpclient.Client {
	transport := r.serve()
	if r.wrap != nil {
		transport = r.wrap(transport)
	}
	c, err := mcpclient.Connect(r.ctx, transport, implementation("client"), append(opts, mcpclient.WithRevision(r.revision))...)
	require.NoError(r, err)
	r.stops = append(r.stops, func() { assert.NoError(r, c.Close()) })
	return c
}

func (r *run) serve() mcpclient.Transport {
	if r.transport == "stdio" {
		serverIn, clientOut := io.Pipe()
		clientIn, serverOut := io.Pipe()
		done := make(chan struct{})
		go func() {
			defer close(done)
			// It fails when the client closes first, which is no fault.
			_ = stdio.ServeStreams(r.ctx, r.server,
				io.TeeReader(serverIn, r.tape.lines(fromClient)), io.MultiWriter(r.tape.lines(fromServer), serverOut))
		}()
		r.stops = append(r.stops, func() {
			clientIn.Close()
			clientOut.Close()
			<-done
		})
		return stdio.Streams(clientIn, clientOut)
	}
	h := mcphttp.NewHandler(r.server, mcphttp.WithPollInterval(time.Millisecond))
	var endpoint http.Handler = h
	var opts []mcphttp.TransportOption
	if r.transport == "sse" {
		endpoint, opts = h.SSE(), append(opts, mcphttp.WithLegacySSE())
	}
	s := httptest.NewServer(r.tape.http(endpoint))
	r.stops = append(r.stops, func() {
		assert.NoError(r, h.Shutdown(r.ctx))
		s.Close()
	})
	return mcphttp.NewTransport(s.URL, append(opts, mcphttp.WithHTTPClient(s.Client()))...)
}

func (r *run) hangUp() {
	for _, stop := range slices.Backward(r.stops) {
		stop()
	}
	r.stops = nil
}

// await returns once the tape has all of these.
func (r *run) await(want ...string) {
	r.Helper()
	for {
		labels, err := read(r.revision, r.tape.all())
		missing := without(want, labels)
		if len(missing) == 0 {
			return
		}
		select {
		case <-r.tape.grew:
		case <-r.ctx.Done():
			r.Fatalf("never saw %q, only %q (%v)", missing, labels, err)
		}
	}
}

func receive[T any](r *run, c <-chan T) (v T) {
	r.Helper()
	select {
	case v = <-c:
	case <-r.ctx.Done():
		r.Fatalf("waited in vain for a %T", v)
	}
	return v
}
