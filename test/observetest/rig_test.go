package observetest

import (
	"context"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

// TestMain also serves as a server over stdio, and as a host that starts one.
func TestMain(m *testing.M) {
	var err error
	switch os.Args[len(os.Args)-1] {
	case "server":
		err = stdio.Serve(context.Background(), newServer())
	case "host":
		err = runHost()
	default:
		slog.SetDefault(slog.New(slog.DiscardHandler))
		goleak.VerifyTestMain(m)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runHost() error {
	ctx, child := context.Background(), stdio.Command(os.Args[0], "server")
	child.Env = os.Environ()
	c, err := mcpclient.Connect(ctx, child, info)
	if err != nil {
		return err
	}
	if _, err := mcpclient.CallTool(ctx, c, double, number{2}); err != nil {
		return err
	}
	return c.Close()
}

type number struct {
	N int `json:"n"`
}

var (
	info   = mcp.Implementation{Name: "test", Version: "1"}
	double = tool.For[number, number]("double", "")
	ask    = tool.For[struct{}, string]("ask", "")
	crash  = tool.For[struct{}, string]("crash", "")
)

func newServer(opts ...mcpserver.Option) *mcpserver.Server {
	s := mcpserver.New(info, opts...)
	mcpserver.AddTool(s, double, func(ctx context.Context, call *mcpserver.Call, in number) (number, error) {
		return number{2 * in.N}, call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1})
	})
	mcpserver.AddTool(s, ask, func(ctx context.Context, call *mcpserver.Call, _ struct{}) (string, error) {
		_, err := call.ListRoots(ctx, "roots")
		if mcpserver.HeaderFrom(ctx, "Content-Type") == "" {
			return "asked", err
		}
		return "asked in " + call.SessionID(), err // Over HTTP the id is a credential, which no log may show.
	})
	mcpserver.AddTool(s, crash, func(context.Context, *mcpserver.Call, struct{}) (string, error) {
		os.Exit(3)
		return "", nil
	})
	return s
}

// buffer is a log that may be read while it is written.
type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *buffer) logger() *slog.Logger { return slog.New(slog.NewTextHandler(b, nil)) }

// listen serves Streamable HTTP at the URL that it returns, and legacy SSE at /sse.
func listen(t *testing.T, s *mcpserver.Server, opts ...mcphttp.HandlerOption) string {
	h, mux := mcphttp.NewHandler(s, opts...), http.NewServeMux()
	mux.Handle("/", h)
	mux.Handle("/sse", h.SSE())
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		assert.NoError(t, h.Shutdown(context.Background()))
		server.Close()
		assert.NoError(t, s.Shutdown(context.Background()))
	})
	return server.URL
}

// overPipes serves s on a [mcpserver.Conn], as any transport over a stream does.
func overPipes(t *testing.T, s *mcpserver.Server) mcpclient.Transport {
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		toClient.CloseWithError(stdio.ServeStreams(context.Background(), s, fromClient, toClient))
	}()
	t.Cleanup(func() { <-served })
	return stdio.Streams(fromServer, toServer)
}

func connect(t *testing.T, transport mcpclient.Transport, opts ...mcpclient.Option) *mcpclient.Client {
	c, err := mcpclient.Connect(t.Context(), transport, info, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}
