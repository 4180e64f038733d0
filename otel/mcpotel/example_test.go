package mcpotel_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/otel/mcpotel"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
)

func Example() {
	ctx, spans := context.Background(), tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))

	s := mcpserver.New(mcp.Implementation{Name: "weather", Version: "1.0.0"}, mcpotel.Server())
	c, stop, err := mcptest.Dial(ctx, s, mcpotel.Client())
	if err != nil {
		log.Fatal(err)
	}
	spans.Reset()
	_, err = c.ListPrompts(ctx, nil)
	fmt.Println(err != nil, stop())

	server, client := spans.Ended()[0], spans.Ended()[1]
	fmt.Println(client.Name(), client.Status().Code, server.Parent().SpanID() == client.SpanContext().SpanID())
	// Output:
	// true <nil>
	// prompts/list Error true
}
