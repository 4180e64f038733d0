package mcphttp_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

// reusedResponse allocates nothing once it has been used.
type reusedResponse struct {
	bytes.Buffer
	header http.Header
}

func (w *reusedResponse) Header() http.Header { return w.header }
func (w *reusedResponse) WriteHeader(int)     {}

// servedEcho returns a function that serves one call, without a network.
func servedEcho(tb testing.TB, revision, text string) func() {
	h := mcphttp.NewHandler(raw.NewServer().Server)
	tb.Cleanup(func() { assert.NoError(tb, h.Shutdown(context.Background())) })
	r := httptest.NewRequest(http.MethodPost, "http://127.0.0.1:8080/mcp", nil)
	r.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {revision},
	}
	params := `"name":"echo","arguments":{"text":"` + text + `"}`
	if slices.Contains(sessionRevisions, revision) {
		r.Header.Set("Mcp-Session-Id", recordPost(h, "", raw.Initialize(revision)).Header().Get("Mcp-Session-Id"))
	} else {
		r.Header.Set("Mcp-Method", "tools/call")
		r.Header.Set("Mcp-Name", "echo")
		params += `,"_meta":{"io.modelcontextprotocol/protocolVersion":"` + revision + `",` +
			`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":"c","version":"1"}}`
	}
	message, body := raw.Request(1, "tools/call", "{"+params+"}"), new(strings.Reader)
	r.Body, r.ContentLength = io.NopCloser(body), int64(len(message))
	w := &reusedResponse{header: http.Header{}}
	return func() {
		body.Reset(message)
		w.Reset()
		// Like net/http, which spends four allocations here, give each request a new context.
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		if h.ServeHTTP(w, r.WithContext(ctx)); !bytes.Contains(w.Bytes(), []byte(`"hello`)) {
			tb.Fatalf("got %s", w)
		}
	}
}

func TestAllocationsOfAServedCall(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	for revision, limit := range map[string]float64{"2025-06-18": 12, "2025-11-25": 12, "2026-07-28": 17} {
		assert.LessOrEqual(t, testing.AllocsPerRun(200, servedEcho(t, revision, "hello")), limit, revision)
	}
}

func BenchmarkServedCall(b *testing.B) {
	for _, revision := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
		b.Run(revision, func(b *testing.B) { repeatCall(b, servedEcho(b, revision, "hello")) })
	}
}

func BenchmarkServedMegabyte(b *testing.B) {
	repeatCall(b, servedEcho(b, "2025-11-25", strings.Repeat("hello you ", 100_000)))
}

func repeatCall(b *testing.B, serve func()) {
	b.ReportAllocs()
	for b.Loop() {
		serve()
	}
}
