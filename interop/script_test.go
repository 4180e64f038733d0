package interop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A step is one call that a client makes through its SDK's typed API.
type step struct {
	Method string   `json:"method"`
	Params wire.Raw `json:"params"`

	name  string
	since mcp.Revision
	want  string // JSON that the client's view of the result contains
	fails bool   // the call ends in a protocol error
}

// awkward needs escapes in JSON, and would break a naive line or event framing.
const awkward = `a \"line\"\n\ndata: <é> \u2028 😀`

// script is what every client does with every server that is written here.
// The tool "count" reports progress three times and returns only after a call of
// "release", which the client makes on the third. So progress must arrive while
// the call is in flight, and cannot race with the result.
var script = []step{
	{name: "tools on pages", Method: "tools/list", Params: wire.MustRaw(`{}`), want: `{"tools":[
		{"name":"add","inputSchema":{"type":"object","required":["a","b"]}},
		{"name":"count"},{"name":"echo"},{"name":"fail"},{"name":"greet"},{"name":"release"}]}`},
	{name: "text", Method: "tools/call", Params: wire.MustRaw(`{"name":"echo","arguments":{"text":"` + awkward + `"}}`),
		want: `{"content":[{"type":"text","text":"` + awkward + `"}]}`},
	{name: "structured content as text", Method: "tools/call", Params: wire.MustRaw(`{"name":"add","arguments":{"a":2,"b":3}}`),
		want: `{"content":[{"type":"text","text":"{\"sum\":5}"}]}`},
	{name: "structured content", since: mcp.Revision20250618, Method: "tools/call",
		Params: wire.MustRaw(`{"name":"add","arguments":{"a":2,"b":40}}`), want: `{"structuredContent":{"sum":42}}`},
	{name: "failed tool", Method: "tools/call", Params: wire.MustRaw(`{"name":"fail","arguments":{}}`),
		want: `{"isError":true,"content":[{"text":"out of paper"}]}`},
	{name: "unknown prompt", Method: "prompts/get", Params: wire.MustRaw(`{"name":"absent"}`), fails: true},
	{name: "progress", Method: "tools/call", Params: wire.MustRaw(`{"name":"count","arguments":{}}`),
		want: `{"content":[{"text":"counted"}]}`},
	{name: "elicitation", since: mcp.Revision20250618, Method: "tools/call", Params: wire.MustRaw(`{"name":"greet","arguments":{}}`),
		want: `{"content":[{"text":"Hello, Ada"}]}`},
	{name: "resources", Method: "resources/list", Params: wire.MustRaw(`{}`),
		want: `{"resources":[{"uri":"note://logo","name":"logo"}]}`},
	{name: "blob", Method: "resources/read", Params: wire.MustRaw(`{"uri":"note://logo"}`),
		want: `{"contents":[{"uri":"note://logo","blob":"AP/+"}]}`},
	{name: "templates", Method: "resources/templates/list", Params: wire.MustRaw(`{}`),
		want: `{"resourceTemplates":[{"uriTemplate":"note://day/{day}"}]}`},
	{name: "templated resource", Method: "resources/read", Params: wire.MustRaw(`{"uri":"note://day/monday"}`),
		want: `{"contents":[{"uri":"note://day/monday","text":"notes at note://day/monday"}]}`},
	{name: "prompts", Method: "prompts/list", Params: wire.MustRaw(`{}`),
		want: `{"prompts":[{"name":"review","arguments":[{"name":"topic","required":true}]}]}`},
	{name: "prompt", Method: "prompts/get", Params: wire.MustRaw(`{"name":"review","arguments":{"topic":"tides"}}`),
		want: `{"messages":[{"role":"user","content":{"type":"text","text":"Review tides"}}]}`},
}

// The parts of the servers that do not depend on the SDK.
type (
	addends struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	sum struct {
		Sum int `json:"sum"`
	}
	message struct {
		Text string `json:"text"`
	}
	latch chan struct{}
)

const (
	pageSize   = 4
	countTo    = 3
	nameSchema = `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`
)

var errPaper = errors.New("out of paper")

func newLatch() latch { return make(latch, 1) }

func (l latch) release() { l <- struct{}{} }

func (l latch) wait(ctx context.Context) error {
	select {
	case <-l:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// outcome is what a client saw.
type outcome struct {
	Revision mcp.Revision `json:"revision"`
	Answers  []answer     `json:"answers"`
	Progress []float64    `json:"progress"`
}

type answer struct {
	Result wire.Raw `json:"result"`
	Error  string   `json:"error"`
}

func stepsFor(steps []step, revision mcp.Revision) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.since > revision })
}

func (o outcome) check(t *testing.T, revision mcp.Revision, steps []step) {
	t.Helper()
	assert.Equal(t, revision, o.Revision)
	assert.Equal(t, []float64{1, 2, 3}, o.Progress, "progress")
	require.Len(t, o.Answers, len(steps))
	for i, s := range steps {
		got := o.Answers[i]
		if s.fails {
			assert.Contains(t, got.Error, "absent", s.name)
		} else if assert.Empty(t, got.Error, s.name) && !contains(got.Result, wire.MustRaw(s.want)) {
			t.Errorf("%s: got %s, want it to contain %s", s.name, got.Result, s.want)
		}
	}
}

// contains is equality, except that got's objects may have more members.
func contains(got, want wire.Raw) bool {
	switch want.Kind() {
	case wire.KindObject:
		for name, value := range want.Members() {
			if !contains(got.Get(name), value) {
				return false
			}
		}
		return got.Kind() == wire.KindObject
	case wire.KindArray:
		return got.Kind() == wire.KindArray && slices.EqualFunc(slices.Collect(got.Items()), slices.Collect(want.Items()), contains)
	}
	return got.Equal(want)
}

// A caller makes one method's call with an SDK.
type caller func(ctx context.Context, params wire.Raw) (wire.Raw, error)

// typed passes params and result through an SDK's own types.
func typed[P, R any](call func(context.Context, *P) (R, error)) caller {
	return func(ctx context.Context, raw wire.Raw) (wire.Raw, error) {
		var params P
		if err := json.Unmarshal(raw.Bytes(), &params); err != nil {
			return wire.Raw{}, err
		}
		result, err := call(ctx, &params)
		if err != nil {
			return wire.Raw{}, err
		}
		return wire.RawOf(result)
	}
}

// listed gathers an SDK's iterator into a list result with this member.
func listed[T any](member string, all func(func(T, error) bool)) caller {
	return func(context.Context, wire.Raw) (wire.Raw, error) {
		var items []T
		for item, err := range all {
			if err != nil {
				return wire.Raw{}, err
			}
			items = append(items, item)
		}
		return wire.RawOf(map[string][]T{member: items})
	}
}

// player runs steps with a client that is written in Go.
type player struct {
	callers map[string]caller

	mu       sync.Mutex
	progress []float64
	releases sync.WaitGroup
	failure  error
}

func (p *player) progressed(value float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress = append(p.progress, value)
}

// counted notes the progress of "count", and releases it after the last.
func (p *player) counted(ctx context.Context, value float64) {
	p.progressed(value)
	if value == countTo {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.releases.Go(func() {
			if _, err := p.callers["tools/call"](ctx, wire.MustRaw(`{"name":"release","arguments":{}}`)); err != nil {
				p.failure = fmt.Errorf("release: %w", err)
			}
		})
	}
}

func (p *player) play(ctx context.Context, t *testing.T, revision string, steps []step) outcome {
	o := outcome{Revision: mcp.Revision(revision)}
	for _, s := range steps {
		result, err := p.callers[s.Method](ctx, s.Params)
		a := answer{Result: result}
		if err != nil {
			a.Error = err.Error()
		}
		o.Answers = append(o.Answers, a)
	}
	p.mu.Lock()
	o.Progress = slices.Clone(p.progress)
	p.mu.Unlock()
	p.releases.Wait()
	assert.NoError(t, p.failure)
	return o
}
