package mcpserver_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func ExampleWithVisibility() {
	s := mcpserver.New(mcp.Implementation{Name: "tickets", Version: "1.0.0"},
		mcpserver.WithVisibility(func(ctx context.Context, offer mcpserver.Offer) bool {
			return !strings.HasPrefix(offer.Name, "admin_") || mcpserver.PrincipalFrom(ctx).HasScope("admin")
		}))
	for _, name := range []string{"search", "admin_purge"} {
		mcpserver.AddTool(s, tool.For[struct{}, string](name, ""), func(context.Context, *mcpserver.Call, struct{}) (string, error) { return "Done.", nil })
	}

	ctx := context.Background()
	c, stop, err := mcptest.Dial(ctx, s)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = stop() }()
	for t, err := range c.Tools(ctx) {
		fmt.Println(t.Name, err)
	}
	// Output: search <nil>
}

var secretsAreForAnn = mcpserver.WithVisibility(func(ctx context.Context, offer mcpserver.Offer) bool {
	p := mcpserver.PrincipalFrom(ctx)
	return !strings.Contains(offer.Name, "secret") || p != nil && p.Subject == "ann"
})

// offer adds one of each kind under each name.
func offer(s *mcpserver.Server, names ...string) *mcpserver.Server {
	for _, name := range names {
		addTool(s, name, returning(mcpserver.Text("ran")))
		s.AddPrompt(mcp.Prompt{Name: name}, func(context.Context, call, map[string]string) (*mcp.GetPromptResult, error) {
			return mcpserver.PromptText("ran"), nil
		})
		s.AddResource(mcp.Resource{Name: name, URI: "r://" + name}, readText)
		s.AddResourceTemplate(mcp.ResourceTemplate{Name: name, URITemplate: "t://" + name[:1] + "/{" + name + "}"},
			func(ctx context.Context, c call, uri string, _ map[string]string) (*mcp.ReadResourceResult, error) {
				return readText(ctx, c, uri)
			})
	}
	return s
}

func openAs(t *testing.T, s *mcpserver.Server, rev mcp.Revision, user string) *linepeer.Peer {
	p := linepeer.Dial(mcpserver.ContextWithPrincipal(t.Context(), &mcpserver.Principal{Subject: user}), t, s)
	p.Start(rev)
	return p
}

func TestWhatIsHiddenLooksMissing(t *testing.T) {
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		s := offer(newServer(t, secretsAreForAnn, mcpserver.WithPageSize(1)), "a", "secret")
		ann, bob := openAs(t, s, rev, "ann"), openAs(t, s, rev, "bob")
		without := openAs(t, offer(newServer(t, mcpserver.WithPageSize(1)), "a"), rev, "bob")
		for _, request := range [][2]string{
			{"tools/list", `{}`},
			{"prompts/list", `{}`},
			{"resources/list", `{}`},
			{"resources/templates/list", `{}`},
			{"tools/call", `{"name":"secret"}`},
			{"prompts/get", `{"name":"secret"}`},
			{"resources/read", `{"uri":"r://secret"}`},
			{"resources/read", `{"uri":"t://s/x"}`},
		} {
			method, params := request[0], request[1]
			hidden := bob.Call(method, params).String()
			assert.Equal(t, without.Call(method, params).String(), hidden)
			shown := ann.Call(method, params)
			assert.NotEqual(t, hidden, shown.String())
			assert.False(t, shown.Get("result").IsZero(), shown)
		}
		assert.Contains(t, bob.Call("resources/read", `{"uri":"t://a/secret"}`).String(), "has no resource")
		_, found := s.Tool(t.Context(), "secret")
		assert.False(t, found)
	})
}

func TestVisibilityCoversAProgramsOwnHandlers(t *testing.T) {
	s := newServer(t, secretsAreForAnn)
	mcpserver.Handle(s, mcp.MethodListTools, func(context.Context, call, *mcp.ListToolsRequestParams) (*mcp.ListToolsResult, error) {
		schema := wire.MustRaw(`{"type":"object"}`)
		return &mcp.ListToolsResult{CacheScope: new(mcp.CacheScopePublic), Tools: []mcp.Tool{{Name: "a", InputSchema: schema}, {Name: "secret", InputSchema: schema}}}, nil
	})
	mcpserver.Handle(s, mcp.MethodCallTool, func(context.Context, call, *mcp.CallToolRequestParams) (result, error) {
		return mcpserver.Text("ran"), nil
	})
	mcpserver.Handle(s, mcp.MethodComplete, func(context.Context, call, *mcp.CompleteRequestParams) (*mcp.CompleteResult, error) {
		return nil, nil
	})
	ann, bob := openAs(t, s, mcp.Revision20260728, "ann"), openAs(t, s, mcp.Revision20260728, "bob")

	list := ann.Result("tools/list", "{}")
	assert.Contains(t, list.String(), "secret")
	assert.Equal(t, "private", text(list, "cacheScope"))
	assert.JSONEq(t, `[{"name":"a","inputSchema":{"type":"object"}}]`, bob.Result("tools/list", "{}").Get("tools").String())

	assert.Contains(t, ann.Result("tools/call", `{"name":"secret"}`).String(), "ran")
	failed(t, bob.Call("tools/call", `{"name":"secret"}`), -32602, "has no tool")
	for _, ref := range []string{`{"type":"ref/prompt","name":"secret"}`, `{"type":"ref/resource","uri":"t://{secret}"}`} {
		params := `{"ref":` + ref + `,"argument":{"name":"x","value":""}}`
		assert.False(t, ann.Result("completion/complete", params).Get("completion").IsZero())
		failed(t, bob.Call("completion/complete", params), -32602, "has no")
	}
}

func TestAHiddenResourceSendsNoUpdates(t *testing.T) {
	s := offer(newServer(t, secretsAreForAnn), "a", "secret")
	inSession, stateless := openAs(t, s, mcp.Revision20251125, "bob"), openAs(t, s, mcp.Revision20260728, "bob")
	for _, uri := range []string{"r://a", "r://secret", "t://s/x"} {
		inSession.Result("resources/subscribe", `{"uri":"`+uri+`"}`)
	}
	stateless.Request("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["r://a","r://secret","t://s/x"]}}`)
	stateless.Next()
	for _, uri := range []string{"r://secret", "r://a/secret", "t://s/x", "r://a"} {
		s.ResourceUpdated(uri)
	}
	assert.Equal(t, "r://a", text(inSession.Next(), "params/uri"))
	assert.Equal(t, "r://a", text(stateless.Next(), "params/uri"))
}
