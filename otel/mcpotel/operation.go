package mcpotel

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The conventions' attributes. OpenTelemetry's Go packages lack those of MCP.
const (
	keyMethod        attribute.Key = "mcp.method.name"
	keyRevision      attribute.Key = "mcp.protocol.version"
	keySession       attribute.Key = "mcp.session.id"
	keyResource      attribute.Key = "mcp.resource.uri"
	keyOperation     attribute.Key = "gen_ai.operation.name"
	keyTool          attribute.Key = "gen_ai.tool.name"
	keyPrompt        attribute.Key = "gen_ai.prompt.name"
	keyArguments     attribute.Key = "gen_ai.tool.call.arguments"
	keyResult        attribute.Key = "gen_ai.tool.call.result"
	keyRequestID     attribute.Key = "jsonrpc.request.id"
	keyStatusCode    attribute.Key = "rpc.status_code"
	keyErrorType     attribute.Key = "error.type"
	keyTransport     attribute.Key = "network.transport"
	keyProtocol      attribute.Key = "network.protocol.name"
	keyServerAddress attribute.Key = "server.address"
	keyServerPort    attribute.Key = "server.port"
)

const (
	maxTextBytes    = 512
	maxContentBytes = 16 << 10
)

var standardMethods = func() map[string]bool {
	names := map[string]bool{}
	for _, m := range mcp.Methods() {
		names[m.Name] = true
	}
	return names
}()

// An operation is a request or a notification that is being recorded.
type operation struct {
	*instruments
	span      trace.Span
	began     time.Time
	method    string
	targetKey attribute.Key // empty unless it is about a tool or a prompt
	target    string
	common    []attribute.KeyValue // for the span and the metric
}

// An outcome is how an operation ended.
type outcome struct {
	id       wire.RequestID
	revision mcp.Revision
	result   wire.Raw // zero after an error, and for a notification
	code     int64    // of a JSON-RPC error
	// errorType and description are set if the conventions count the outcome as an error.
	errorType, description string
	unmeasured             bool
}

func (in *instruments) begin(ctx context.Context, method string, params wire.Raw, network []attribute.KeyValue, opts ...trace.SpanStartOption) (context.Context, *operation) {
	op := &operation{instruments: in, began: time.Now(), method: method, common: slices.Concat(network, in.attributes)}
	details := []attribute.KeyValue{keyMethod.String(clip(method, maxTextBytes))}
	switch method {
	case mcp.MethodCallTool.Name:
		op.targetKey, op.common = keyTool, append(op.common, keyOperation.String("execute_tool"))
		if !in.content {
			break
		}
		if arguments := params.Get("arguments"); !arguments.IsZero() {
			details = append(details, keyArguments.String(clip(arguments.String(), maxContentBytes)))
		}
	case mcp.MethodGetPrompt.Name:
		op.targetKey = keyPrompt
	case mcp.MethodReadResource.Name, mcp.MethodSubscribe.Name, mcp.MethodUnsubscribe.Name:
		uri, _ := params.Get("uri").Text()
		details = append(details, keyResource.String(clip(withoutSecrets(uri), maxTextBytes)))
	}
	if op.targetKey != "" {
		op.target, _ = params.Get("name").Text()
		details = append(details, op.targetKey.String(clip(op.target, maxTextBytes)))
	}
	ctx, op.span = in.tracer.Start(ctx, spanName(op.names(false)), append(opts, trace.WithAttributes(append(details, op.common...)...))...)
	return ctx, op
}

// names returns the method and the target as metrics show them. Anyone can make up
// a name, so one is taken in only when an operation has shown it to be genuine.
func (op *operation) names(genuine bool) (method, target string) {
	if op.targetKey != "" {
		target = op.targets.lookUp(op.target, genuine)
	}
	return op.methods.lookUp(op.method, genuine || standardMethods[op.method]), target
}

func spanName(method, target string) string {
	if target == "" || target == other {
		return method
	}
	return method + " " + target
}

func (op *operation) end(ctx context.Context, o outcome) {
	defer op.span.End()
	// An internal error comes from a handler, so there is one of that name.
	method, target := op.names(!o.result.IsZero() || o.code == jsonrpc.CodeInternalError)
	op.span.SetName(spanName(method, target))
	if op.targetKey == keyTool && !o.result.IsZero() {
		if o.result.Get("isError").String() == "true" {
			o.errorType = "tool_error"
		} else if op.content {
			op.span.SetAttributes(keyResult.String(clip(o.result.String(), maxContentBytes)))
		}
	}
	if !o.id.IsZero() {
		id, isText := o.id.Raw().Text()
		if !isText {
			id = o.id.Raw().String()
		}
		op.span.SetAttributes(keyRequestID.String(clip(id, maxTextBytes)))
	}

	var attributes []attribute.KeyValue
	if o.revision != "" {
		attributes = append(attributes, keyRevision.String(string(o.revision)))
	}
	if o.code != 0 {
		attributes = append(attributes, keyStatusCode.String(op.codeName(o.code)))
	}
	if o.errorType != "" {
		attributes = append(attributes, keyErrorType.String(o.errorType))
		op.span.SetStatus(codes.Error, clip(o.description, maxTextBytes))
	}
	if op.span.SetAttributes(attributes...); o.unmeasured {
		return
	}
	attributes = append(append(attributes, op.common...), keyMethod.String(method))
	if op.targetKey != "" {
		attributes = append(attributes, op.targetKey.String(target))
	}
	op.operations.Record(ctx, time.Since(op.began).Seconds(), metric.WithAttributes(attributes...))
}

func (in *instruments) codeName(code int64) string {
	return in.codes.lookUp(strconv.FormatInt(code, 10), true)
}

// interruption returns the error.type of an error that a context caused, or else "".
func interruption(err error) string {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	}
	return ""
}

// clip returns a copy, since a span can outlive the message by far.
func clip(text string, n int) string { return strings.Clone(phrase.Clip(text, n)) }

// withoutSecrets drops the user info, query and fragment of a URI.
func withoutSecrets(uri string) string {
	if end := strings.IndexAny(uri, "?#"); end >= 0 {
		uri = uri[:end]
	}
	scheme, rest, _ := strings.Cut(uri, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		return scheme + "://" + rest[at+1:]
	}
	return uri
}
