package oauth_test

import (
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/oauth"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestRequestStateBelongsToItsPrincipal(t *testing.T) {
	info := mcp.Implementation{Name: "test", Version: "1"}
	s := mcpserver.New(info)
	s.AddPrompt(mcp.Prompt{Name: "p"}, func(ctx context.Context, call *mcpserver.Call, _ map[string]string) (*mcp.GetPromptResult, error) {
		first, err := mcpserver.Remember(call, "first", func() (string, error) { return mcpserver.PrincipalFrom(ctx).Subject, nil })
		if err == nil {
			_, err = call.ListRoots(ctx, "roots")
		}
		return &mcp.GetPromptResult{Description: &first}, err
	})
	config := serverConfig(nil)
	config.Verify = func(_ context.Context, token string) (*mcpserver.Principal, error) {
		p, parts := alice("read"), strings.Split(token, ".")
		p.Subject, p.ClientID = parts[0], parts[1]
		return p, nil
	}
	guard, err := oauth.NewResourceServer(config)
	require.NoError(t, err)
	handler := mcphttp.NewHandler(s, mcphttp.WithAuthentication(guard.Protect))
	web := httptest.NewServer(handler)
	defer web.Close()
	defer func() { assert.NoError(t, handler.Shutdown(context.Background())) }()

	get := func(token, params string) (wire.Raw, error) {
		c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(web.URL, mcphttp.WithHeader("Authorization", "Bearer "+token)), info,
			mcpclient.WithRevision(mcp.Revision20260728), mcpclient.OnListRoots(nil), mcpclient.WithResultTypes("input_required"))
		require.NoError(t, err)
		defer c.Close()
		return c.CallRaw(t.Context(), "prompts/get", wire.MustRaw(params))
	}
	question, err := get("alice.app.1", `{"name":"p"}`)
	require.NoError(t, err)
	retry := fmt.Sprintf(`{"name":"p","inputResponses":{"roots":{"roots":[]}},"requestState":%s}`, question.Get("requestState"))

	for _, other := range []string{"bob.app.1", "alice.other-app.1"} {
		_, err = get(other, retry)
		require.ErrorIs(t, err, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams}, other)
		require.ErrorContains(t, err, "requestState")
	}
	result, err := get("alice.app.refreshed", retry)
	require.NoError(t, err)
	assert.Equal(t, `"alice"`, result.Get("description").String())
}

func TestNoSpellingOfAURIGetsAroundItsScope(t *testing.T) {
	info := mcp.Implementation{Name: "test", Version: "1"}
	s := mcpserver.New(info)
	for _, template := range []string{"notes:///{name}", "files:///{+name}"} {
		s.AddResourceTemplate(mcp.ResourceTemplate{Name: template, URITemplate: template},
			func(_ context.Context, _ *mcpserver.Call, _ string, variables map[string]string) (*mcp.ReadResourceResult, error) {
				return mcpserver.ResourceText("", variables["name"]), nil
			})
	}
	guarded := map[string]string{"notes:///pay": "pay", "notes:///a%2Cb": "a,b", "notes:///c,d": "c,d", "files:///hr/pay": "hr/pay"}
	config := serverConfig(alice("read"))
	config.ScopesFor = func(op oauth.Operation) []string {
		if guarded[op.URI] != "" {
			return []string{"hr"}
		}
		return nil
	}
	guard, err := oauth.NewResourceServer(config)
	require.NoError(t, err)
	handler := mcphttp.NewHandler(s, mcphttp.WithAuthentication(guard.Protect))
	web := httptest.NewServer(handler)
	defer web.Close()
	defer func() { assert.NoError(t, handler.Shutdown(context.Background())) }()

	for _, revision := range []mcp.Revision{mcp.Revision20251125, mcp.Revision20260728} {
		c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(web.URL, mcphttp.WithHeader("Authorization", "Bearer good")), info, mcpclient.WithRevision(revision))
		require.NoError(t, err)
		_, err = c.ReadResource(t.Context(), &mcp.ReadResourceRequestParams{URI: "notes:///menu"})
		require.NoError(t, err)
		for _, uri := range []string{"notes:///pay", "notes:///%70ay", "notes:///a,b", "notes:///a%2cb", "notes:///c%2Cd", "files:///hr/%70ay", "files:///hr%2Fpay"} {
			if result, err := c.ReadResource(t.Context(), &mcp.ReadResourceRequestParams{URI: uri}); err == nil {
				assert.NotContains(t, slices.Collect(maps.Values(guarded)), result.Contents[0].(*mcp.TextResourceContents).Text, "%s in %s", uri, revision)
			}
		}
		require.NoError(t, c.Close())
	}
}
