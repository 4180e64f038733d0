package httppeer

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Server has these tools:
//
//	echo {text}            returns the text
//	whoami {}              returns the principal's subject
//	ask {}                 returns the URI of the client's first root
//	steps {count, close}   logs 1 to count, closes its stream if told to, waits
//	                       for Proceed, logs as many again, and returns "done"
//	flood {count}          logs count messages of 64 KiB, and signals Ended
//	mirror {region, n}     has arguments that headers mirror
type Server struct {
	*mcpserver.Server
	// Waiting gets a value when steps begins to wait, and Proceed lets one go on.
	Waiting, Proceed chan struct{}
	// Ended gets nil when steps or flood has run to its end, or else the cause.
	Ended chan error
}

type (
	textInput struct {
		Text string `json:"text"`
	}
	stepsInput struct {
		Count int  `json:"count,omitempty"`
		Close bool `json:"close,omitempty"`
	}
	result = *mcp.CallToolResult
)

// NewServer returns a server that logs nothing.
func NewServer(opts ...mcpserver.Option) *Server {
	opts = append([]mcpserver.Option{mcpserver.WithLogger(slog.New(slog.DiscardHandler))}, opts...)
	s := &Server{
		Server:  mcpserver.New(mcp.Implementation{Name: "fixture", Version: "1"}, opts...),
		Waiting: make(chan struct{}, 1000),
		Proceed: make(chan struct{}, 1000),
		Ended:   make(chan error, 1000),
	}
	mcpserver.AddTool(s.Server, tool.For[textInput, result]("echo", "Echoes."),
		func(_ context.Context, _ *mcpserver.Call, in textInput) (result, error) {
			return mcpserver.Text(in.Text), nil
		})
	mcpserver.AddTool(s.Server, tool.For[struct{}, result]("whoami", "Names the caller."),
		func(ctx context.Context, _ *mcpserver.Call, _ struct{}) (result, error) {
			return mcpserver.Text(mcpserver.PrincipalFrom(ctx).Subject), nil
		})
	mcpserver.AddTool(s.Server, tool.For[struct{}, result]("ask", "Asks for roots."),
		func(ctx context.Context, call *mcpserver.Call, _ struct{}) (result, error) {
			answer, err := call.ListRoots(ctx, "roots")
			if err != nil {
				return nil, err
			}
			return mcpserver.Text(answer.Roots[0].URI), nil
		})
	mcpserver.AddTool(s.Server, tool.For[stepsInput, result]("steps", "Logs and waits."), s.steps)
	mcpserver.AddTool(s.Server, tool.For[stepsInput, result]("flood", "Logs a lot."),
		func(ctx context.Context, call *mcpserver.Call, in stepsInput) (result, error) {
			s.Waiting <- struct{}{}
			for range in.Count {
				_ = call.Log(ctx, mcp.LoggingLevelInfo, strings.Repeat("x", 64<<10))
			}
			s.Ended <- nil
			return mcpserver.Text("done"), nil
		})
	mcpserver.AddTool(s.Server, tool.Unchecked(mcp.Tool{Name: "mirror", InputSchema: wire.MustRaw(`{"type":"object","properties":{` +
		`"region":{"type":"string","x-mcp-header":"region"},` +
		`"page":{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}}`)}),
		func(context.Context, *mcpserver.Call, wire.Raw) (result, error) {
			return mcpserver.Text("mirrored"), nil
		})
	s.AddResource(mcp.Resource{Name: "a", URI: "test:a"},
		func(context.Context, *mcpserver.Call, string) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{}, nil
		})
	s.HandleSubscribe(func(context.Context, *mcpserver.Call, string) error { return nil })
	return s
}

func (s *Server) steps(ctx context.Context, call *mcpserver.Call, in stepsInput) (result, error) {
	for i := range in.Count {
		_ = call.Log(ctx, mcp.LoggingLevelInfo, i+1)
	}
	if in.Close {
		call.CloseStream()
	}
	s.Waiting <- struct{}{}
	select {
	case <-s.Proceed:
	case <-ctx.Done():
		s.Ended <- context.Cause(ctx)
		return nil, context.Cause(ctx)
	}
	for i := range in.Count {
		_ = call.Log(ctx, mcp.LoggingLevelInfo, in.Count+i+1)
	}
	s.Ended <- nil
	return mcpserver.Text("done"), nil
}

// SessionEvents returns a channel that gets each session's opening and end.
func (s *Server) SessionEvents() <-chan mcpserver.SessionEvent {
	events := make(chan mcpserver.SessionEvent, 100)
	s.OnSession(func(_ context.Context, event mcpserver.SessionEvent) { events <- event })
	return events
}

// Replica is a Server on loopback. A request's User header names its principal.
type Replica struct {
	*Server
	Handler *mcphttp.Handler
	// MCP and SSE are the URLs of the two transports.
	MCP, SSE string
}

// Start serves s until the test ends.
func Start(t testing.TB, s *Server, opts ...mcphttp.HandlerOption) *Replica {
	h := mcphttp.NewHandler(s.Server, append([]mcphttp.HandlerOption{mcphttp.WithAuthentication(trustUserHeader)}, opts...)...)
	mux := http.NewServeMux()
	mux.Handle("/mcp", h)
	mux.Handle("/sse", h.SSE())
	mux.Handle("/team/a/", http.StripPrefix("/team/a", mux))
	web := httptest.NewServer(mux)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), Patience)
		defer cancel()
		assert.NoError(t, h.Shutdown(ctx), "a call was left running")
		web.Close()
	})
	return &Replica{Server: s, Handler: h, MCP: web.URL + "/mcp", SSE: web.URL + "/sse"}
}

func trustUserHeader(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user := r.Header.Get("User"); user != "" {
			r = r.WithContext(mcpserver.ContextWithPrincipal(r.Context(), &mcpserver.Principal{Subject: user}))
		}
		next.ServeHTTP(w, r)
	})
}
