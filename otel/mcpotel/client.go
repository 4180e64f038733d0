package mcpotel

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Client returns the option that instruments a client. A call is one span, however
// many rounds and retries it takes. Several clients may share the option.
func Client(opts ...Option) mcpclient.Option {
	c := client{newInstruments("client", opts)}
	return mcpclient.WithExtension(mcpclient.Extension{Middleware: []mcpclient.Middleware{c.wrap}, OnSessionEnd: c.timeSession})
}

type client struct{ *instruments }

func (c client) wrap(next mcpclient.Handler) mcpclient.Handler {
	return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
		ctx, op := c.begin(ctx, r.Method(), params, clientNetwork(r.Client()), trace.WithSpanKind(trace.SpanKindClient))
		o := outcome{errorType: "panic"} // unless next returns
		defer func() {
			o.id, o.revision = r.ID(), r.Revision()
			op.end(ctx, o)
		}()
		result, err := next(ctx, r, c.inject(ctx, params))
		if o = (outcome{result: result}); err != nil {
			o = c.failure(err)
		}
		return result, err
	}
}

func (c client) failure(err error) outcome {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return outcome{code: e.Code, errorType: c.codeName(e.Code), description: e.Message}
	}
	if e, ok := errors.AsType[*mcphttp.StatusError](err); ok {
		return outcome{errorType: c.codeName(int64(e.StatusCode))}
	}
	for _, known := range []struct {
		err  error
		name string
	}{
		{mcpclient.ErrTimeout, "timeout"},
		{mcpclient.ErrSessionLost, "session_lost"},
		{mcpclient.ErrConnectionLost, "connection_lost"},
		{mcpclient.ErrUnavailable, "unavailable"},
		{mcpclient.ErrClosed, "closed"},
		{jsonrpc.ErrInvalidResponse, "invalid_response"},
	} {
		if errors.Is(err, known.err) {
			return outcome{errorType: known.name}
		}
	}
	return outcome{errorType: cmp.Or(interruption(err), other)}
}

func clientNetwork(c *mcpclient.Client) []attribute.KeyValue {
	switch t := c.Transport().(type) {
	case *stdio.Process:
		return []attribute.KeyValue{keyTransport.String("pipe")}
	case *mcphttp.Transport:
		host, port := t.Address()
		number, _ := strconv.Atoi(port)
		return []attribute.KeyValue{keyTransport.String("tcp"), keyProtocol.String("http"), keyServerAddress.String(host), keyServerPort.Int(number)}
	}
	return nil
}

func (c client) timeSession(from *mcpclient.Client, session mcpclient.EndedSession) {
	attributes := append(slices.Concat(clientNetwork(from), c.attributes), keyRevision.String(string(session.Revision)))
	if !errors.Is(session.Cause, mcpclient.ErrClosed) {
		attributes = append(attributes, keyErrorType.String(c.failure(session.Cause).errorType))
	}
	c.sessions.Record(context.Background(), session.Duration.Seconds(), metric.WithAttributes(attributes...))
}
