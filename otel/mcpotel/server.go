package mcpotel

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// maxTimedSessions bounds the record of open sessions. One that ends on another
// replica would stay in it for ever.
const maxTimedSessions = 100_000

// callersFaults are the codes that the conventions do not count as a server's errors.
var callersFaults = []int64{
	jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams, jsonrpc.CodeResourceNotFound,
}

// Server returns the option that instruments a server. Give it before other
// middleware, so that what those refuse is seen too. Handlers' contexts have the span.
func Server(opts ...Option) mcpserver.Option {
	s := &server{instruments: newInstruments("server", opts), open: map[string]openSession{}}
	return mcpserver.WithExtension(mcpserver.Extension{
		Middleware: []mcpserver.Middleware{s.wrap},
		Register:   func(to *mcpserver.Server) { to.OnSession(s.timeSession) },
	})
}

type server struct {
	*instruments
	mu   sync.Mutex
	open map[string]openSession
}

type openSession struct {
	began      time.Time
	attributes []attribute.KeyValue
}

func (s *server) wrap(next mcpserver.Handler) mcpserver.Handler {
	return func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
		kind := trace.SpanKindServer
		if call.IsDetached() {
			kind = trace.SpanKindConsumer // This is a task's work, and its request has a span already.
		}
		start := []trace.SpanStartOption{trace.WithSpanKind(kind)}
		ambient := trace.SpanContextFromContext(ctx)
		ctx = s.currentPropagator().Extract(ctx, &carrier{params.Get("_meta")})
		if ambient.IsValid() && !ambient.Equal(trace.SpanContextFromContext(ctx)) {
			start = append(start, trace.WithLinks(trace.Link{SpanContext: ambient})) // as of the HTTP request
		}
		if id := call.SessionID(); id != "" {
			start = append(start, trace.WithAttributes(keySession.String(wirelog.Label(id))))
		}
		ctx, op := s.begin(ctx, call.Method(), params, serverNetwork(ctx), start...)
		o := outcome{code: jsonrpc.CodeInternalError, errorType: s.codeName(jsonrpc.CodeInternalError)} // if next panics
		defer func() {
			o.id, o.revision, o.unmeasured = call.ID(), call.Revision(), call.IsDetached()
			op.end(ctx, o)
		}()
		result, err := next(ctx, call, params)
		if o = (outcome{result: result}); err != nil {
			o = s.failure(ctx, call, err)
		}
		return result, err
	}
}

func (s *server) failure(ctx context.Context, call *mcpserver.Call, err error) outcome {
	if cause := interruption(ctx.Err()); cause != "" {
		return outcome{errorType: cause}
	}
	o := outcome{code: call.ErrorCode(err)}
	if !slices.Contains(callersFaults, o.code) {
		o.errorType = s.codeName(o.code)
	}
	if e := jsonrpc.Own(err); e != nil {
		o.description = e.Message
	}
	return o
}

// serverNetwork knows only HTTP. Other transports say nothing about themselves.
func serverNetwork(ctx context.Context) []attribute.KeyValue {
	if local, ok := ctx.Value(http.LocalAddrContextKey).(net.Addr); ok {
		return []attribute.KeyValue{keyTransport.String(local.Network()), keyProtocol.String("http")}
	}
	return nil
}

func (s *server) timeSession(ctx context.Context, event mcpserver.SessionEvent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if event.Ended {
		if session, ok := s.open[event.ID]; ok {
			delete(s.open, event.ID)
			s.sessions.Record(ctx, time.Since(session.began).Seconds(), metric.WithAttributes(session.attributes...))
		}
		return
	}
	if len(s.open) >= maxTimedSessions {
		for id := range s.open {
			delete(s.open, id)
			break
		}
	}
	attributes := append(serverNetwork(ctx), keyRevision.String(string(event.Session.Revision)))
	s.open[event.ID] = openSession{time.Now(), append(attributes, s.attributes...)}
}
