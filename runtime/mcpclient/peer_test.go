package mcpclient_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// These tests play the server by hand, on a stream that all calls share. They
// run in synctest bubbles, so their minutes take no time.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	session = mcp.Revision20251125
	modern  = mcp.Revision20260728

	offers     = `{"tools":{"listChanged":true},"resources":{"subscribe":true},"logging":{}}`
	discovered = `{"supportedVersions":["2026-07-28"],"capabilities":` + offers + `,"instructions":"hello","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"peer","version":"1"}}}`
	done       = `{"content":[{"type":"text","text":"done"}]}`
	form       = `{"message":"?","requestedSchema":{"type":"object","properties":{"name":{"type":"string","default":"Ann"},"n":{"type":"integer","default":9007199254740993}}}}`
	metaKey    = "io.modelcontextprotocol/"
)

var (
	info  = mcp.Implementation{Name: "test", Version: "1"}
	aTool = &mcp.CallToolRequestParams{Name: "t"}
)

func initialized(rev mcp.Revision) string {
	return `{"protocolVersion":"` + string(rev) + `","capabilities":` + offers + `,"instructions":"hello","serverInfo":{"name":"peer","version":"1"}}`
}

// peer is a transport whose other end is the test.
type peer struct {
	t      *testing.T
	frames chan frame

	mu      sync.Mutex
	opened  int
	closed  int
	openErr error
	refused []error // for the next responses
	// sent, if it is set, runs after a message has been handed to the test, and its result is Send's.
	sent func(context.Context, *mcpclient.Message) error
	log  bytes.Buffer
}

// frame is a message from the client, and the way to write back on its connection.
type frame struct {
	wire.Raw
	in   *mcpclient.Inbox
	conn int
	own  *mcpclient.Message
}

func run(t *testing.T, test func(t *testing.T, p *peer)) {
	synctest.Test(t, func(t *testing.T) { test(t, &peer{t: t, frames: make(chan frame, 3000)}) })
}

func runIn(t *testing.T, revisions []mcp.Revision, test func(t *testing.T, p *peer, rev mcp.Revision)) {
	for _, rev := range revisions {
		t.Run(string(rev), func(t *testing.T) { run(t, func(t *testing.T, p *peer) { test(t, p, rev) }) })
	}
}

var eras = []mcp.Revision{session, modern}

func (p *peer) Open(_ context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.openErr != nil {
		return mcpclient.Conn{}, p.openErr
	}
	p.opened++
	conn := p.opened
	return mcpclient.Conn{
		Send: func(ctx context.Context, m *mcpclient.Message) error {
			if err := p.refusal(m); err != nil {
				return err
			}
			p.mu.Lock()
			sent := p.sent
			p.mu.Unlock()
			p.frames <- frame{wire.MustRaw(string(m.Data)), in, conn, m}
			if sent != nil {
				return sent(ctx, m)
			}
			return nil
		},
		Close: func() error {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.closed++
			return nil
		},
	}, nil
}

func (p *peer) afterSending(f func(context.Context, *mcpclient.Message) error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent = f
}

// stall keeps each Send of the method from returning, as when the server does not read.
func (p *peer) stall(method string) {
	p.afterSending(func(ctx context.Context, m *mcpclient.Message) error {
		if m.Method != method {
			return nil
		}
		<-ctx.Done()
		return ctx.Err()
	})
}

func (p *peer) refuseAnswers(errs ...error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refused = errs
}

func (p *peer) refusal(m *mcpclient.Message) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.Method == "" && len(p.refused) > 0 {
		err, p.refused = p.refused[0], p.refused[1:]
	}
	return err
}

func (p *peer) refuseToOpen(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.openErr = err
}

func (p *peer) Write(entry []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(entry)
}

func (p *peer) logged() string {
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// expect returns the client's next message; the method of a response is "".
func (p *peer) expect(method string) frame {
	p.t.Helper()
	f := <-p.frames
	got, _ := f.Get("method").Text()
	require.Equal(p.t, method, got, "%s", f.Raw)
	return f
}

func (p *peer) expectSilence() {
	p.t.Helper()
	synctest.Wait()
	if len(p.frames) > 0 {
		p.t.Fatalf("the client sent %s", (<-p.frames).Raw)
	}
}

// dial starts Connect, and closes the client when the test ends.
func (p *peer) dial(opts ...mcpclient.Option) *future[*mcpclient.Client] {
	opts = append(slices.Clone(opts), mcpclient.WithLogger(slog.New(slog.NewTextHandler(p, nil))))
	f := start(func() (*mcpclient.Client, error) { return mcpclient.Connect(p.t.Context(), p, info, opts...) })
	p.t.Cleanup(func() {
		if c, err := f.wait(); err == nil {
			require.NoError(p.t, c.Close())
		}
		require.Equal(p.t, p.opened, p.closed, "connections closed")
	})
	return f
}

func (p *peer) greet(rev mcp.Revision) frame {
	p.t.Helper()
	if rev >= modern {
		return p.expect("server/discover").result(strings.Replace(discovered, string(modern), string(rev), 1))
	}
	p.expect("initialize").result(initialized(rev))
	return p.expect("notifications/initialized")
}

// connect returns a client, and a frame with which to write to it.
func (p *peer) connect(rev mcp.Revision, opts ...mcpclient.Option) (*mcpclient.Client, frame) {
	p.t.Helper()
	c := p.dial(append(opts, mcpclient.WithRevision(rev))...)
	f := p.greet(rev)
	return c.must(p.t), f
}

func (f frame) send(format string, args ...any) frame {
	f.in.Deliver(fmt.Appendf(nil, format, args...))
	return f
}

func (f frame) result(result string) frame {
	return f.send(`{"jsonrpc":"2.0","id":%s,"result":%s}`, f.Get("id"), result)
}

func (f frame) fail(code int, data string) frame {
	return f.send(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"refused","data":%s}}`, f.Get("id"), code, data)
}

func (f frame) notify(method, params string) frame {
	return f.send(`{"jsonrpc":"2.0","method":"notifications/%s","params":%s}`, method, params)
}

func (f frame) ask(id, method, params string) frame {
	return f.send(`{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`, id, method, params)
}

func (f frame) progress(n int) frame {
	return f.notify("progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d}`, f.at("params", "_meta", "progressToken"), n))
}

// subscription returns the _meta member that ties a notification to this listen.
func (f frame) subscription() string {
	return fmt.Sprintf(`"_meta":{"%ssubscriptionId":%s}`, metaKey, f.Get("id"))
}

func (f frame) acknowledge() frame {
	return f.notify("subscriptions/acknowledged", `{`+f.subscription()+`,"notifications":`+f.at("params", "notifications")+`}`)
}

// at returns the JSON text at a path, or "".
func (f frame) at(path ...string) string {
	raw := f.Raw
	for _, name := range path {
		raw = raw.Get(name)
	}
	return raw.String()
}

type future[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func start[T any](f func() (T, error)) *future[T] {
	r := &future[T]{done: make(chan struct{})}
	go func() {
		defer close(r.done)
		r.value, r.err = f()
	}()
	return r
}

func startErr(f func() error) *future[bool] {
	return start(func() (bool, error) { return true, f() })
}

func (f *future[T]) wait() (T, error) {
	<-f.done
	return f.value, f.err
}

func (f *future[T]) failure() error {
	<-f.done
	return f.err
}

func (f *future[T]) must(t *testing.T) T {
	t.Helper()
	require.NoError(t, f.failure())
	return f.value
}

func (f *future[T]) pending() bool {
	synctest.Wait()
	select {
	case <-f.done:
		return false
	default:
		return true
	}
}

// call starts a tool call, and returns it with its request.
func (p *peer) call(ctx context.Context, c *mcpclient.Client, opts ...mcpclient.CallOption) (*future[*mcp.CallToolResult], frame) {
	p.t.Helper()
	f := start(func() (*mcp.CallToolResult, error) { return c.CallTool(ctx, aTool, opts...) })
	return f, p.expect("tools/call")
}

// works checks that the client can still make a call.
func (p *peer) works(c *mcpclient.Client) {
	p.t.Helper()
	call, request := p.call(p.t.Context(), c)
	request.result(done)
	require.Len(p.t, call.must(p.t).Content, 1)
}

func accept(context.Context, *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
	return &mcp.ElicitResult{Action: mcp.ElicitActionAccept, Content: map[string]mcp.FormValue{"name": mcp.FormValueString("Bo")}}, nil
}
