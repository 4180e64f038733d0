package transporttest_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/test/transporttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestStdio(t *testing.T) {
	transporttest.Run(t, transporttest.Transport{Serve: func(ctx context.Context, s *mcpserver.Server, limits transporttest.Limits, in io.Reader, out io.Writer) error {
		return stdio.ServeStreams(ctx, s, in, out, stdio.WithMaxInFlight(limits.InFlight), stdio.WithMaxMessageBytes(limits.MessageBytes))
	}})
}

func TestStreamableHTTP(t *testing.T) {
	transporttest.Run(t, transporttest.Transport{Serve: func(ctx context.Context, s *mcpserver.Server, limits transporttest.Limits, in io.Reader, out io.Writer) error {
		return (&bridge{out: out}).serve(ctx, s, limits, in)
	}})
}

func TestLegacySSE(t *testing.T) {
	transporttest.Run(t, transporttest.Transport{SessionsOnly: true, Serve: func(ctx context.Context, s *mcpserver.Server, limits transporttest.Limits, in io.Reader, out io.Writer) error {
		return (&bridge{out: out, legacy: true}).serve(ctx, s, limits, in)
	}})
}

// bridge is an HTTP client that turns lines into requests, and responses into lines.
type bridge struct {
	legacy  bool
	client  *http.Client
	url     string
	session string
	hangUp  map[string]context.CancelFunc // by the id of a stateless request
	readers sync.WaitGroup

	writing sync.Mutex
	out     io.Writer
}

func (b *bridge) serve(ctx context.Context, s *mcpserver.Server, limits transporttest.Limits, in io.Reader) error {
	h := mcphttp.NewHandler(s, mcphttp.WithMaxInFlight(limits.InFlight), mcphttp.WithMaxMessageBytes(limits.MessageBytes),
		mcphttp.WithAuthentication(func(next http.Handler) http.Handler {
			// Without a session, only a principal makes requests one client's.
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				next.ServeHTTP(w, r.WithContext(mcpserver.ContextWithPrincipal(r.Context(), &mcpserver.Principal{Subject: "suite"})))
			})
		}))
	var handler http.Handler = h
	if b.legacy {
		handler = h.SSE()
	}
	web := httptest.NewServer(handler)
	defer web.Close()
	b.client, b.url, b.hangUp = web.Client(), web.URL, map[string]context.CancelFunc{}

	present, leave := context.WithCancel(context.Background())
	defer leave()
	if b.legacy {
		endpoint := make(chan string, 1)
		b.readers.Go(b.do(present, http.MethodGet, "", nil, endpoint))
		b.url += "/" + <-endpoint
	}
	var sending sync.Mutex // held while a line may start a reader
	go func() {
		defer leave()
		for line := range transporttest.Lines(in) {
			sending.Lock()
			b.send(present, line)
			sending.Unlock()
		}
		if b.session != "" {
			b.do(present, http.MethodDelete, "", nil, nil)
		}
	}()
	select {
	case <-ctx.Done():
	case <-present.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	err := h.Shutdown(grace)
	sending.Lock()
	defer sending.Unlock()
	b.readers.Wait()
	return err
}

// send posts a message. It waits for the POST only where that has no handler to
// wait for, so that what is not answered keeps its order.
func (b *bridge) send(ctx context.Context, line string) {
	m := jsonrpc.Parse([]byte(line), 0)
	header := http.Header{}
	if revision, ok := m.Params.Get("_meta").Get("io.modelcontextprotocol/protocolVersion").Text(); ok {
		header.Set("MCP-Protocol-Version", revision)
		header.Set("Mcp-Method", m.Method)
		if name, ok := m.Params.Get("name").Text(); ok {
			header.Set("Mcp-Name", name)
		}
		ctx, b.hangUp[m.ID.String()] = context.WithCancel(ctx)
	}
	switch {
	case m.Method == "notifications/cancelled" && len(b.hangUp) > 0:
		if hangUp := b.hangUp[m.Params.Get("requestId").String()]; hangUp != nil {
			hangUp()
		}
	case m.Method == "initialize" && !b.legacy:
		read := b.do(ctx, http.MethodPost, line, header, nil)
		b.readers.Go(b.do(ctx, http.MethodGet, "", nil, nil))
		b.readers.Go(read)
	case m.Kind == jsonrpc.Notification || m.Kind == jsonrpc.Response || m.Kind == jsonrpc.Batch && !strings.Contains(line, `"id"`):
		if resp, err := b.request(ctx, http.MethodPost, line, header); err == nil {
			_ = resp.Body.Close() // Its refusal is HTTP's, and no message.
		}
	default:
		b.readers.Go(func() { b.do(ctx, http.MethodPost, line, header, nil)() })
	}
}

func (b *bridge) request(ctx context.Context, method, body string, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, b.url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		req.Header = header
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if b.session != "" {
		req.Header.Set("Mcp-Session-Id", b.session)
	}
	return b.client.Do(req)
}

// do sends a request, and returns the function that passes its response on.
func (b *bridge) do(ctx context.Context, method, body string, header http.Header, endpoint chan<- string) (read func()) {
	resp, err := b.request(ctx, method, body, header) //nolint:bodyclose // The function that is returned closes it.
	if err != nil {
		return func() {
			if !errors.Is(err, context.Canceled) {
				b.write("the request failed: " + err.Error())
			}
		}
	}
	if session := resp.Header.Get("Mcp-Session-Id"); session != "" && b.session == "" {
		b.session = session
	}
	return func() {
		defer resp.Body.Close()
		if resp.Header.Get("Content-Type") != "text/event-stream" {
			message, _ := io.ReadAll(resp.Body)
			b.write(string(message))
			return
		}
		for line := range transporttest.Lines(resp.Body) {
			if data, ok := strings.CutPrefix(line, "data: "); ok && endpoint != nil {
				endpoint <- data
				endpoint = nil
			} else if ok {
				b.write(data)
			}
		}
	}
}

func (b *bridge) write(message string) {
	b.writing.Lock()
	defer b.writing.Unlock()
	if message != "" {
		_, _ = io.WriteString(b.out, message+"\n")
	}
}
