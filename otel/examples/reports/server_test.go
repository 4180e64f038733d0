package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/otel/mcpotel"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// site is the example with an authorization server, whose tokens are users' names.
type site struct {
	url     string
	spans   *tracetest.SpanRecorder
	tracers trace.TracerProvider
}

func newSite(t *testing.T) *site {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s := &site{url: server.URL + "/mcp", spans: tracetest.NewSpanRecorder()}
	s.tracers = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(s.spans))
	mux.HandleFunc("POST /introspect", func(w http.ResponseWriter, r *http.Request) {
		user := r.PostFormValue("token")
		if _, secret, _ := r.BasicAuth(); secret != "secret" || user == "outage" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		scope, known := map[string]string{"ann": "reports", "bo": "reports", "root": "reports reports:admin", "guest": ""}[user]
		_, _ = fmt.Fprintf(w, `{"active":%t,"sub":%q,"scope":%q,"aud":%q,"exp":%d}`, known, user, scope, s.url, time.Now().Add(time.Hour).Unix())
	})
	shutdown, err := mount(mux, server.URL, authority{server.URL, server.URL + "/introspect", "reports", "secret"}, s.tracers)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, shutdown(context.Background())) })
	return s
}

func (s *site) dial(t *testing.T, user string, revision mcp.Revision) (*mcpclient.Client, error) {
	return mcpclient.Connect(t.Context(), mcphttp.NewTransport(s.url, mcphttp.WithHeader("Authorization", "Bearer "+user)),
		mcp.Implementation{Name: "test", Version: "1"}, mcpclient.WithRevision(revision),
		mcpotel.Client(mcpotel.WithTracerProvider(s.tracers)), mcpclient.WithExtension(tasks.ClientExtension()))
}

func (s *site) connect(t *testing.T, user string, revision mcp.Revision) *mcpclient.Client {
	c, err := s.dial(t, user, revision)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

func TestOnlyUsersGetIn(t *testing.T) {
	s := newSite(t)
	for token, status := range map[string]int{"stranger": 401, "guest": 403, "outage": 503} {
		_, err := s.dial(t, token, mcp.Revision20260728)
		var refusal *mcphttp.StatusError
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, status, refusal.StatusCode)
	}
}

func TestEachUserHasTheirOwnToolsAndData(t *testing.T) {
	for _, revision := range mcp.Revisions() {
		t.Run(string(revision), func(t *testing.T) {
			s, ctx := newSite(t), t.Context()
			ann, bo, root := s.connect(t, "ann", revision), s.connect(t, "bo", revision), s.connect(t, "root", revision)
			for c, want := range map[*mcpclient.Client]int{ann: 2, root: 3} {
				list, err := c.ListTools(ctx, nil)
				require.NoError(t, err)
				assert.Len(t, list.Tools, want)
			}
			_, err := mcpclient.CallTool(ctx, ann, recordTool, expense{250})
			require.NoError(t, err)
			for c, want := range map[*mcpclient.Client]report{ann: {1, 250}, bo: {}} {
				got, err := mcpclient.CallTool(ctx, c, reportTool, struct{}{})
				require.NoError(t, err)
				assert.Equal(t, want, got)
			}
			_, err = mcpclient.CallTool(ctx, ann, overviewTool, struct{}{})
			require.ErrorContains(t, err, "no tool")
			all, err := mcpclient.CallTool(ctx, root, overviewTool, struct{}{})
			require.NoError(t, err)
			assert.Equal(t, map[string]report{"ann": {1, 250}}, all.Users)
		})
	}
}

func TestATaskIsItsOwnersAndStaysInTheirTrace(t *testing.T) {
	for _, revision := range []mcp.Revision{mcp.Revision20251125, mcp.Revision20260728} {
		t.Run(string(revision), func(t *testing.T) {
			s := newSite(t)
			ann := s.connect(t, "ann", revision)
			ctx, turn := s.tracers.Tracer("test").Start(t.Context(), "turn")
			defer turn.End()
			handle, err := tasks.Start(ctx, ann, reportTool, struct{}{})
			require.NoError(t, err)
			_, err = tasks.Get(t.Context(), s.connect(t, "bo", revision), handle)
			require.ErrorIs(t, err, tasks.ErrNotFound)
			_, err = tasks.Wait(t.Context(), ann, reportTool, handle)
			require.NoError(t, err)

			var inTrace []string
			for _, span := range s.spans.Ended() {
				if span.SpanContext().TraceID() == turn.SpanContext().TraceID() {
					inTrace = append(inTrace, span.SpanKind().String()+" "+span.Name())
				}
			}
			assert.Subset(t, inTrace, []string{"client tools/call report", "server tools/call report", "consumer tools/call report", "internal read the ledger"})
		})
	}
}

func TestOneUsersFloodCostsNoOther(t *testing.T) {
	s := newSite(t)
	ann, bo := s.connect(t, "ann", mcp.Revision20260728), s.connect(t, "bo", mcp.Revision20260728)
	var err error
	for calls := 0; err == nil && calls < 10*burst; calls++ {
		_, err = mcpclient.CallTool(t.Context(), ann, recordTool, expense{1})
	}
	var refusal *jsonrpc.Error
	require.ErrorAs(t, err, &refusal)
	assert.EqualValues(t, jsonrpc.CodeTryLater, refusal.Code)
	_, err = mcpclient.CallTool(t.Context(), bo, recordTool, expense{1})
	assert.NoError(t, err)
}
