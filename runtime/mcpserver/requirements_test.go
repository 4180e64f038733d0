package mcpserver_test

// These tests hold requirements of the specification that no feature's own tests touch.

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestCacheableResultsCarryTheirHints(t *testing.T) {
	s := withTool(t, returning(nil), mcpserver.WithPageSize(1))
	addTool(s, "u", returning(nil))
	s.AddPrompt(mcp.Prompt{Name: "p"}, promptHi)
	s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, readText)
	s.AddResource(mcp.Resource{URI: "a:negative", Name: "negative"}, func(context.Context, call, string) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{TTLMs: new(int64(-1))}, nil
	})
	p := linepeer.Open(t, s, mcp.Revision20260728)
	secondPage := `{"cursor":` + p.Result("tools/list", "{}").Get("nextCursor").String() + `}`
	for _, request := range [][2]string{
		{"server/discover", "{}"}, {"tools/list", "{}"}, {"tools/list", secondPage}, {"prompts/list", "{}"},
		{"resources/list", "{}"}, {"resources/templates/list", "{}"}, {"resources/read", `{"uri":"a:b"}`},
	} {
		got := p.Result(request[0], request[1])
		assert.Equal(t, []string{"complete", "0", "private"}, []string{text(got, "resultType"), text(got, "ttlMs"), text(got, "cacheScope")}, request)
	}
	failed(t, p.Call("resources/read", `{"uri":"a:negative"}`), -32603, "not valid")
}

func TestAStatelessRequestInheritsNothingFromItsConnection(t *testing.T) {
	p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		assert.Nil(t, c.ClientInfo())
		assert.NoError(t, c.Log(ctx, mcp.LoggingLevelError, "not asked for"))
		return greet(ctx, c)
	}), mcp.Revision20251125)
	p.Result("logging/setLevel", `{"level":"debug"}`)

	p.Revision = mcp.Revision20260728
	assert.Equal(t, "input_required", text(p.Result("tools/call", callT), "resultType"))
	p.Capabilities = "{}"
	failed(t, p.Call("tools/call", callT), -32021, "elicitation")
}

func TestListsAreTheSameOnEveryConnection(t *testing.T) {
	s := withTool(t, greet)
	s.AddPrompt(mcp.Prompt{Name: "p"}, promptHi)
	s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, readText)
	used, fresh := linepeer.Open(t, s, mcp.Revision20260728), linepeer.Open(t, s, mcp.Revision20260728)
	fresh.Capabilities = "{}"
	used.Converse("tools/call", callT, names("Ada"))
	used.Result("resources/read", `{"uri":"a:b"}`)
	for method, list := range map[string]string{"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources"} {
		want := at(fresh.Result(method, "{}"), list)
		require.NotEmpty(t, text(want, "0/name"))
		assert.JSONEq(t, want.String(), text(used.Result(method, "{}"), list))
	}
}

func TestListensOnOneConnectionAreApartAndEndWhenCancelled(t *testing.T) {
	const subscription = "io.modelcontextprotocol/subscriptionId"
	s := withTool(t, returning(nil))
	s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, readText)
	p := linepeer.Open(t, s, mcp.Revision20260728)
	next := func() [2]string {
		m := p.Next()
		return [2]string{text(m, "method"), at(m, "params/_meta").Get(subscription).String()}
	}
	addTool(s, "before any listen", returning(nil))

	tools := p.Request("subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`)
	require.Equal(t, [2]string{"notifications/subscriptions/acknowledged", tools}, next())
	resources := p.Request("subscriptions/listen", `{"notifications":{"resourcesListChanged":true}}`)
	require.Equal(t, [2]string{"notifications/subscriptions/acknowledged", resources}, next())
	addTool(s, "heard", returning(nil))
	assert.Equal(t, [2]string{"notifications/tools/list_changed", tools}, next())

	p.Cancel(tools)
	p.Quiet()
	addTool(s, "unheard", returning(nil))
	s.RemoveResource("a:b")
	assert.Equal(t, [2]string{"notifications/resources/list_changed", resources}, next())
	p.Quiet()
	p.Cancel(resources)
}

func TestSamplingNeedsItsCapabilityInEveryRevision(t *testing.T) {
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Dial(t.Context(), t, withTool(t, func(ctx context.Context, c call) (result, error) {
			_, err := c.CreateMessage(ctx, "k", &mcp.CreateMessageRequestParams{MaxTokens: 1})
			return nil, err
		}))
		p.Capabilities = `{"roots":{}}`
		p.Start(rev)
		assert.JSONEq(t, `{"sampling":{}}`, text(p.Call("tools/call", callT), "error/data/requiredCapabilities"))
	})
}

func TestTheKeysOfARoundAreUnique(t *testing.T) {
	twice := func(ctx context.Context, c call) (result, error) {
		first, err1 := askName(ctx, c, "who")
		second, err2 := askName(ctx, c, "who")
		return mcpserver.Text(first + second), errors.Join(err1, err2)
	}
	got := as(t, withTool(t, repeatable(twice)), "").Converse("tools/call", callT, names("Ada"))
	assert.Equal(t, "AdaAda", text(got.Response, "result/content/0/text"), "to a repeatable handler, a key is one question")
	got = as(t, withTool(t, twice), "").Converse("tools/call", callT, names("Ada", "Bo"))
	assert.Equal(t, "AdaBo", text(got.Response, "result/content/0/text"))
}

func TestABlobThatIsNotBase64IsNotSent(t *testing.T) {
	s := newServer(t)
	s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, func(_ context.Context, _ call, uri string) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{&mcp.BlobResourceContents{URI: uri, Blob: "not base64!"}}}, nil
	})
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		failed(t, linepeer.Open(t, s, rev).Call("resources/read", `{"uri":"a:b"}`), -32603, "not valid")
	})
}

func TestCompletionParamsAreCheckedBeforeTheHandler(t *testing.T) {
	s := newServer(t)
	mcpserver.Handle(s, mcp.MethodComplete, func(context.Context, call, *mcp.CompleteRequestParams) (*mcp.CompleteResult, error) {
		return nil, errors.New("the handler ran")
	})
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, s, rev)
		failed(t, p.Call("completion/complete", `{"ref":{"type":"ref/prompt","name":"p"},"argument":{"name":"a","value":1}}`), -32602, "/argument/value")
		failed(t, p.Call("completion/complete", `{"argument":{"name":"a","value":""}}`), -32602, "/ref")
	})
}
