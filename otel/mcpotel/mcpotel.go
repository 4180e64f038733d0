// Package mcpotel gives servers and clients OpenTelemetry spans and metrics, by the
// semantic conventions for MCP. The trace's context travels in a request's _meta, so
// it works on every transport.
package mcpotel

import (
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const scope = "github.com/mcpgen/mcpgen/otel/mcpotel"

// Option configures [Server] or [Client].
type Option func(*config)

type config struct {
	tracers    trace.TracerProvider
	meters     metric.MeterProvider
	propagator propagation.TextMapPropagator
	attributes []attribute.KeyValue
	content    bool
}

// WithTracerProvider sets where spans go. The default is the global provider.
func WithTracerProvider(p trace.TracerProvider) Option { return func(c *config) { c.tracers = p } }

// WithMeterProvider sets where metrics go. The default is the global provider.
func WithMeterProvider(p metric.MeterProvider) Option { return func(c *config) { c.meters = p } }

// WithPropagator sets what is carried in _meta. The default is the global
// propagator if the program has set one, and otherwise W3C Trace Context.
func WithPropagator(p propagation.TextMapPropagator) Option {
	return func(c *config) { c.propagator = p }
}

// WithAttributes adds attributes to every span and measurement.
func WithAttributes(attributes ...attribute.KeyValue) Option {
	return func(c *config) { c.attributes = append(c.attributes, attributes...) }
}

// WithContent records the arguments and results of tools on spans, up to 16 KiB
// of each. They may hold anything that users have said.
func WithContent() Option { return func(c *config) { c.content = true } }

// instruments is what one side records with.
type instruments struct {
	config
	tracer               trace.Tracer
	operations, sessions metric.Float64Histogram
	// These bound the values that peers can put into metrics and span names.
	methods, targets, codes vocabulary
}

// newInstruments takes the side as the names of metrics spell it.
func newInstruments(side string, opts []Option) *instruments {
	in := new(instruments)
	for _, opt := range opts {
		opt(&in.config)
	}
	if in.tracers == nil {
		in.tracers = otel.GetTracerProvider()
	}
	if in.meters == nil {
		in.meters = otel.GetMeterProvider()
	}
	histogram := func(name, description string) metric.Float64Histogram {
		h, err := in.meters.Meter(scope).Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(description),
			metric.WithExplicitBucketBoundaries(0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300))
		if err != nil {
			otel.Handle(err) // A meter returns a usable instrument all the same.
		}
		return h
	}
	in.tracer = in.tracers.Tracer(scope)
	in.operations = histogram("mcp."+side+".operation.duration", "How long a request or notification took on the "+side+".")
	in.sessions = histogram("mcp."+side+".session.duration", "How long a session lasted on the "+side+".")
	return in
}

func (in *instruments) currentPropagator() propagation.TextMapPropagator {
	if in.propagator != nil {
		return in.propagator
	}
	if global := otel.GetTextMapPropagator(); len(global.Fields()) > 0 {
		return global
	}
	return propagation.TraceContext{}
}
