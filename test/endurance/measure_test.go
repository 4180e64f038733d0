package endurance

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

var (
	size  = os.Getenv("MCPGEN_ENDURANCE")
	info  = mcp.Implementation{Name: "endurance", Version: "1"}
	quiet = slog.New(slog.DiscardHandler)
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(100) // The caps on memory assume the default, whatever GOGC says.
	if size != "" && size != "full" {
		fmt.Fprintf(os.Stderr, "MCPGEN_ENDURANCE is %q: leave it empty, or set it to \"full\"\n", size)
		os.Exit(2)
	}
	if len(os.Args) == 4 && os.Args[1] == holdArgument {
		if err := hold(os.Args[2], os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

func sized[T any](small, full T) T {
	if size == "full" {
		return full
	}
	return small
}

// capped ends the process if the test takes too long, or if the Go runtime holds
// more memory than this. Client and server both count.
func capped(t *testing.T, memory int, limit time.Duration) {
	debug.FreeOSMemory()
	began, peak, done := time.Now(), 0, make(chan struct{})
	go func() {
		defer close(done)
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		tick := time.NewTicker(10 * time.Millisecond)
		defer tick.Stop()
		for t.Context().Err() == nil {
			<-tick.C
			metrics.Read(samples)
			if peak = max(peak, int(samples[0].Value.Uint64()-samples[1].Value.Uint64())); peak > memory {
				panic(fmt.Sprintf("%s holds %s, over its cap of %s", t.Name(), bytesText(peak), bytesText(memory)))
			}
		}
	}()
	overdue := time.AfterFunc(limit, func() {
		debug.SetTraceback("all")
		panic(fmt.Sprintf("%s took over %s", t.Name(), limit))
	})
	t.Cleanup(func() {
		overdue.Stop()
		<-done
		t.Logf("took %s of %s; the process held at most %s of %s",
			time.Since(began).Round(100*time.Millisecond), limit, bytesText(peak), bytesText(memory))
	})
}

func bytesText(n int) string { return fmt.Sprintf("%.2f MiB", float64(n)/mib) }

// usage is what survives collection.
type usage struct{ heap, stacks, goroutines int }

func measure() usage {
	runtime.GC()
	runtime.GC() // The first only marks what is in a sync.Pool.
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return usage{int(m.HeapAlloc), int(m.StackInuse), runtime.NumGoroutine()}
}

func (u usage) String() string {
	return fmt.Sprintf("heap %s, stacks %s, %d goroutines", bytesText(u.heap), bytesText(u.stacks), u.goroutines)
}

// serveHTTP serves s on loopback, at /mcp and /sse, until the test ends.
func serveHTTP(t *testing.T, s *mcpserver.Server, opts ...mcphttp.HandlerOption) *httptest.Server {
	h := mcphttp.NewHandler(s, opts...)
	mux := http.NewServeMux()
	mux.Handle("/mcp", h)
	mux.Handle("/sse", h.SSE())
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		assert.NoError(t, h.Shutdown(ctx))
		server.CloseClientConnections()
		server.Close()
	})
	return server
}
