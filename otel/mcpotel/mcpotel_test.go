package mcpotel_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgen/mcpgen/examples/gateway/relay"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/otel/mcpotel"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

var info = mcp.Implementation{Name: "test", Version: "1"}

// recorder keeps the spans and metrics of all that is given its options.
type recorder struct {
	*tracetest.SpanRecorder
	tracer  trace.Tracer
	metrics *sdkmetric.ManualReader
	options []mcpotel.Option
}

func newRecorder(more ...mcpotel.Option) *recorder {
	r := &recorder{SpanRecorder: tracetest.NewSpanRecorder(), metrics: sdkmetric.NewManualReader()}
	tracers := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(r))
	r.tracer = tracers.Tracer("test")
	r.options = append(more, mcpotel.WithTracerProvider(tracers), mcpotel.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.metrics))))
	return r
}

// calls returns the ended spans whose names have a prefix, innermost first.
func (r *recorder) calls(prefix string) (spans []sdktrace.ReadOnlySpan) {
	for _, span := range r.Ended() {
		if strings.HasPrefix(span.Name(), prefix) {
			spans = append(spans, span)
		}
	}
	return spans
}

// series returns the attributes of each series of a histogram.
func (r *recorder) series(t *testing.T, name string) (all []map[string]string) {
	var collected metricdata.ResourceMetrics
	require.NoError(t, r.metrics.Collect(t.Context(), &collected))
	for _, m := range collected.ScopeMetrics[0].Metrics {
		if m.Name == name {
			assert.Equal(t, "s", m.Unit)
			for _, point := range m.Data.(metricdata.Histogram[float64]).DataPoints {
				all = append(all, byKey(point.Attributes.ToSlice()))
			}
		}
	}
	return all
}

func byKey(attributes []attribute.KeyValue) map[string]string {
	values := map[string]string{}
	for _, a := range attributes {
		values[string(a.Key)] = fmt.Sprint(a.Value.AsInterface())
	}
	return values
}

type order struct {
	Do string `json:"do"`
}

var act = tool.For[order, string]("act", "")

func (r *recorder) newServer(opts ...mcpserver.Option) *mcpserver.Server {
	s := mcpserver.New(info, append(opts, mcpotel.Server(r.options...))...)
	mcpserver.AddTool(s, act, func(ctx context.Context, call *mcpserver.Call, in order) (string, error) {
		switch in.Do {
		case "fail":
			return "", errors.New("a private failure")
		case "refuse":
			return "", jsonrpc.Errorf(7, "no")
		case "panic":
			panic("a private panic")
		case "session":
			return call.SessionID(), nil
		case "baggage":
			return baggage.FromContext(ctx).String(), nil
		}
		_, span := r.tracer.Start(ctx, "tools/call's work")
		span.End()
		return "a private result", nil
	})
	return s
}

// overHTTP serves s under HTTP spans, as otelhttp would.
func (r *recorder) overHTTP(t *testing.T, s *mcpserver.Server) mcpclient.Transport {
	h := mcphttp.NewHandler(s)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		ctx, span := r.tracer.Start(request.Context(), request.Method)
		defer span.End()
		h.ServeHTTP(w, request.WithContext(ctx))
	}))
	t.Cleanup(func() {
		assert.NoError(t, h.Shutdown(context.Background()))
		server.Close()
	})
	return mcphttp.NewTransport(server.URL)
}

func TestOneTraceLeadsThroughTheGateway(t *testing.T) {
	revisions := []mcp.Revision{mcp.Revision20241105, mcp.Revision20251125, mcp.Revision20260728}
	for _, below := range revisions {
		for _, above := range revisions {
			t.Run(string(below+" to "+above), func(t *testing.T) {
				r := newRecorder()
				g, err := relay.Connect(t.Context(), r.overHTTP(t, r.newServer(mcpserver.WithRevisions(above))), relay.Config{
					Server:   []mcpserver.Option{mcpotel.Server(r.options...)},
					Upstream: []mcpclient.Option{mcpotel.Client(r.options...)},
				})
				require.NoError(t, err)
				t.Cleanup(func() { assert.NoError(t, g.Close()) })
				c := mcptest.Connect(t, g.Server(), below, mcpotel.Client(r.options...))

				ctx, turn := r.tracer.Start(t.Context(), "turn")
				defer turn.End()
				_, err = mcpclient.CallTool(ctx, c, act, order{})
				require.NoError(t, err)

				spans, parent := r.calls("tools/call"), turn.SpanContext()
				require.Len(t, spans, 5)
				for i, kind := range []string{"client", "server", "client", "server", "internal"} {
					span := spans[len(spans)-1-i]
					assert.Equal(t, kind, span.SpanKind().String())
					assert.Equal(t, turn.SpanContext().TraceID(), span.SpanContext().TraceID())
					assert.Equal(t, parent.SpanID(), span.Parent().SpanID())
					parent = span.SpanContext()
				}
				assert.Len(t, spans[1].Links(), 1, "the server's span links that of its HTTP request")
			})
		}
	}
}

func TestAttributesFollowTheConventions(t *testing.T) {
	r := newRecorder(mcpotel.WithAttributes(attribute.String("tenant", "a")))
	transport := r.overHTTP(t, r.newServer())
	c, err := mcpclient.Connect(t.Context(), transport, info, mcpclient.WithRevision(mcp.Revision20251125), mcpotel.Client(r.options...))
	require.NoError(t, err)
	session, err := mcpclient.CallTool(t.Context(), c, act, order{"session"})
	require.NoError(t, err)
	require.NoError(t, c.Close())

	host, port := transport.(*mcphttp.Transport).Address()
	for i, side := range []string{"server", "client"} {
		want := map[string]string{"mcp.protocol.version": "2025-11-25", "network.transport": "tcp", "network.protocol.name": "http", "tenant": "a"}
		if side == "client" {
			want["server.address"], want["server.port"] = host, port
		}
		assert.Equal(t, []map[string]string{want}, r.series(t, "mcp."+side+".session.duration"))
		want["mcp.method.name"], want["gen_ai.tool.name"], want["gen_ai.operation.name"] = "tools/call", "act", "execute_tool"
		assert.Contains(t, r.series(t, "mcp."+side+".operation.duration"), want)
		if want["jsonrpc.request.id"] = "2"; side == "server" {
			want["mcp.session.id"] = wirelog.Label(session)
		}
		span := r.calls("tools/call")[i]
		assert.Equal(t, "tools/call act", span.Name())
		assert.Equal(t, want, byKey(span.Attributes()))
	}
}

func TestErrorsAreClassified(t *testing.T) {
	for _, c := range []struct{ name, do, code, onServer, onClient string }{
		{"act", "fail", "", "tool_error", "tool_error"},
		{"act", "refuse", "7", "7", "7"},
		{"act", "panic", "-32603", "-32603", "-32603"},
		{"missing", "", "-32602", "", "-32602"},
	} {
		t.Run(c.name+" "+c.do, func(t *testing.T) {
			r := newRecorder()
			client := mcptest.Connect(t, r.newServer(), mcp.Revision20260728, mcpotel.Client(r.options...))
			_, err := mcpclient.CallTool(t.Context(), client, tool.For[order, string](c.name, ""), order{c.do})
			require.Error(t, err)
			for i, errorType := range []string{c.onServer, c.onClient} {
				span := r.calls("tools/call")[i]
				assert.Equal(t, errorType, byKey(span.Attributes())["error.type"])
				assert.Equal(t, c.code, byKey(span.Attributes())["rpc.status_code"])
				assert.Equal(t, errorType != "", span.Status().Code == codes.Error)
				assert.NotContains(t, span.Status().Description, "private")
			}
		})
	}
}

func TestContentIsRecordedOnlyOnRequest(t *testing.T) {
	for want, opts := range map[int][]mcpotel.Option{0: nil, 2: {mcpotel.WithContent()}} {
		r := newRecorder(opts...)
		c := mcptest.Connect(t, r.newServer(), mcp.Revision20260728, mcpotel.Client(r.options...))
		_, err := mcpclient.CallTool(t.Context(), c, act, order{"a private argument"})
		require.NoError(t, err)
		_, err = c.ReadResource(t.Context(), &mcp.ReadResourceRequestParams{URI: "db://ann:private@host/a@b?key=private"})
		require.Error(t, err)
		for _, span := range r.calls("tools/call act") {
			assert.Equal(t, want, strings.Count(fmt.Sprint(byKey(span.Attributes())), "private"))
		}
		assert.Len(t, r.calls("tools/call act"), 2)
		assert.Equal(t, "db://host/a@b", byKey(r.calls("resources/read")[0].Attributes())["mcp.resource.uri"])
	}
}

func TestBaggageTravelsOnlyWithItsPropagator(t *testing.T) {
	bag, err := baggage.Parse("user=ann")
	require.NoError(t, err)
	for want, opts := range map[string][]mcpotel.Option{"": nil, "user=ann": {mcpotel.WithPropagator(propagation.Baggage{})}} {
		r := newRecorder(opts...)
		c := mcptest.Connect(t, r.newServer(), mcp.Revision20250618, mcpotel.Client(r.options...))
		got, err := mcpclient.CallTool(baggage.ContextWithBaggage(t.Context(), bag), c, act, order{"baggage"})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestABadContextStartsANewTrace(t *testing.T) {
	r := newRecorder()
	c := mcptest.Connect(t, r.newServer(), mcp.Revision20250618)
	for _, meta := range []string{`{"traceparent":5}`, `{"traceparent":"00-x"}`, `{"tracestate":"a=b"}`} {
		_, err := c.CallRaw(t.Context(), "tools/list", wire.MustRaw(`{"_meta":`+meta+`}`))
		require.NoError(t, err)
	}
	require.Len(t, r.calls("tools/list"), 3)
	for _, span := range r.calls("tools/list") {
		assert.False(t, span.Parent().IsValid())
	}
}

func TestMadeUpNamesMakeNoSeries(t *testing.T) {
	r := newRecorder()
	c := mcptest.Connect(t, r.newServer(), mcp.Revision20260728, mcpotel.Client(r.options...))
	for i := range 50 {
		_, err := c.CallRaw(t.Context(), fmt.Sprint("made/up", i), wire.Raw{})
		require.Error(t, err)
		_, err = c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: fmt.Sprint("up", i)})
		require.Error(t, err)
	}
	assert.Len(t, r.series(t, "mcp.client.operation.duration"), 2)
	assert.Len(t, r.series(t, "mcp.server.operation.duration"), 3) // with server/discover
	assert.Len(t, r.calls("_OTHER"), 100)
	assert.Empty(t, r.calls("tools/call "))
}

func TestEvenNamesThatSucceedAreBounded(t *testing.T) {
	r := newRecorder()
	s := r.newServer()
	mcpserver.Handle(s, mcp.MethodCallTool, func(context.Context, *mcpserver.Call, *mcp.CallToolRequestParams) (*mcp.CallToolResult, error) {
		return mcpserver.Text(""), nil
	})
	c := mcptest.Connect(t, s, mcp.Revision20260728, mcpotel.Client(r.options...))
	for i := range 600 {
		_, err := c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: fmt.Sprint("tool", i)})
		require.NoError(t, err)
	}
	assert.Len(t, r.series(t, "mcp.client.operation.duration"), 512+1)
}
