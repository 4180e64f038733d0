package mcpserver_test

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const callT = `{"name":"t"}`

type (
	call   = *mcpserver.Call
	result = *mcp.CallToolResult
)

var (
	at     = linepeer.At
	text   = linepeer.Text
	failed = linepeer.Failed
)

func newServer(t *testing.T, opts ...mcpserver.Option) *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "test", Version: "1"}, append([]mcpserver.Option{mcpserver.WithLogger(slog.New(slog.DiscardHandler))}, opts...)...)
	t.Cleanup(func() { require.NoError(t, s.Shutdown(context.Background())) })
	return s
}

func addTool(s *mcpserver.Server, name string, h func(context.Context, call) (result, error)) {
	t := tool.Unchecked(mcp.Tool{Name: name, InputSchema: wire.MustRaw(`{"type":"object"}`)})
	mcpserver.AddTool(s, t, func(ctx context.Context, c call, _ wire.Raw) (result, error) { return h(ctx, c) })
}

// withTool returns a server whose one tool is called with callT.
func withTool(t *testing.T, h func(context.Context, call) (result, error), opts ...mcpserver.Option) *mcpserver.Server {
	s := newServer(t, opts...)
	addTool(s, "t", h)
	return s
}

func returning(r result) func(context.Context, call) (result, error) {
	return func(context.Context, call) (result, error) { return r, nil }
}

func readText(_ context.Context, _ call, uri string) (*mcp.ReadResourceResult, error) {
	return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{&mcp.TextResourceContents{URI: uri, Text: "text of " + uri}}}, nil
}

func form(schema string) *mcp.ElicitRequestFormParams {
	params := &mcp.ElicitRequestFormParams{Message: "Well?"}
	if err := wire.MustRaw(schema).Decode(&params.RequestedSchema); err != nil {
		panic(err)
	}
	return params
}

var nameForm = form(`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`)

func askName(ctx context.Context, c call, key string) (string, error) {
	answer, err := c.Elicit(ctx, key, nameForm)
	if err != nil {
		return "", err
	}
	name, _ := answer.Content["name"].(mcp.FormValueString)
	return string(name), nil
}

func greet(ctx context.Context, c call) (result, error) {
	name, err := askName(ctx, c, "who")
	return mcpserver.Text(name), err
}

func repeatable(h func(context.Context, call) (result, error)) func(context.Context, call) (result, error) {
	return func(ctx context.Context, c call) (result, error) {
		c.DeclareRepeatable()
		return h(ctx, c)
	}
}

func accept(name string) string { return `{"action":"accept","content":{"name":"` + name + `"}}` }

// names accepts each form with the next name.
func names(list ...string) func(wire.Raw) string {
	return func(wire.Raw) string {
		name := list[0]
		list = list[1:]
		return accept(name)
	}
}

type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBook) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBook) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *logBook) option() mcpserver.Option {
	return mcpserver.WithLogger(slog.New(slog.NewTextHandler(b, nil)))
}
