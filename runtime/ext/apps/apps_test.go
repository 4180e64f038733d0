package apps_test

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ui "github.com/mcpgen/mcpgen/generated/ext/apps"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/apps"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const html = "<!doctype html><title>Gauge</title>"

var (
	refreshTool = tool.For[struct{}, level]("refresh", "")
	brokenTool  = tool.For[struct{}, level]("broken", "")
	plainTool   = tool.For[struct{}, level]("plain", "")
)

func newServer(t *testing.T) *mcpserver.Server {
	// This text is JSON too, and must not be taken for the result.
	percent := func(l level) string { return strconv.Itoa(l.Percent) }
	views, err := apps.Extension(apps.View{
		URI: "ui://gauge", HTML: "\ufeff" + html,
		Meta:  ui.ResourceMeta{CSP: &ui.ResourceCSP{ConnectDomains: []string{"https://example.com"}}},
		Tools: []apps.Link{apps.Shows(batteryTool, percent), apps.Shows(brokenTool, percent), apps.Calls(refreshTool)},
	})
	require.NoError(t, err)
	s := mcpserver.New(mcp.Implementation{Name: "test", Version: "1"}, mcpserver.WithExtension(views))
	for _, each := range []tool.Tool[struct{}, level]{batteryTool, refreshTool, plainTool} {
		mcpserver.AddTool(s, each, battery)
	}
	mcpserver.AddTool(s, brokenTool, func(context.Context, *mcpserver.Call, struct{}) (level, error) {
		return level{}, errors.New("no battery")
	})
	return s
}

func hostOf(mediaType string) mcpclient.Option {
	host := mcpclient.Extension{ID: apps.ID}
	host.Settings.Extra.Set("mimeTypes", wire.ArrayOf(wire.StringOf(mediaType)))
	return mcpclient.WithExtension(host)
}

// listed returns the link of each tool, by name.
func listed(t *testing.T, c *mcpclient.Client) map[string]string {
	result, err := c.CallRaw(t.Context(), "tools/list", wire.Raw{})
	require.NoError(t, err)
	links := map[string]string{}
	for definition := range result.Get("tools").Items() {
		name, _ := definition.Get("name").Text()
		links[name] = definition.Get("_meta").Get("ui").String()
	}
	return links
}

func TestAHostFindsTheViewThroughItsTools(t *testing.T) {
	mcptest.Each(t, newServer(t), func(t *testing.T, c *mcpclient.Client) {
		links := listed(t, c)
		assert.Empty(t, links["plain"])
		if c.Revision() < mcp.Revision20250618 { // Tools and resources have no _meta there.
			assert.Equal(t, map[string]string{"battery": "", "broken": "", "plain": ""}, links)
			return
		}
		assert.JSONEq(t, `{"resourceUri":"ui://gauge"}`, links["battery"])
		assert.JSONEq(t, `{"resourceUri":"ui://gauge","visibility":["app"]}`, links["refresh"])
		result, err := c.CallRaw(t.Context(), "resources/read", wire.MustRaw(`{"uri":"ui://gauge"}`))
		require.NoError(t, err)
		assert.JSONEq(t, `[{"uri":"ui://gauge","mimeType":"text/html;profile=mcp-app","text":"`+html+`",
			"_meta":{"ui":{"csp":{"connectDomains":["https://example.com"]}}}}]`, result.Get("contents").String())
	}, hostOf(apps.MIMEType))
}

func TestAHostWithoutAppsGetsText(t *testing.T) {
	for _, opts := range [][]mcpclient.Option{nil, {hostOf("text/uri-list")}} {
		mcptest.Each(t, newServer(t), func(t *testing.T, c *mcpclient.Client) {
			assert.NotContains(t, listed(t, c), "refresh")
			result, err := c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: "battery"})
			require.NoError(t, err)
			assert.Contains(t, result.Content, &mcp.TextContent{Text: "80"})
			out, err := batteryTool.DecodeResult(result)
			require.NoError(t, err)
			assert.Equal(t, level{80}, out)

			result, err = c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: "broken"})
			require.NoError(t, err)
			assert.Equal(t, "no battery", mcpclient.Text(result))
		}, opts...)
	}
}

func TestABadViewIsRefused(t *testing.T) {
	good := apps.View{URI: "ui://a", HTML: html, Tools: []apps.Link{{Tool: "t"}}}
	for want, view := range map[string]apps.View{
		`must be "ui://"`:       {URI: "https://b", HTML: html},
		"must be a document":    {URI: "ui://b"},
		"another view":          {URI: "ui://a", HTML: html},
		"/preferredDisplayMode": {URI: "ui://b", HTML: html, Meta: ui.ResourceMeta{PreferredDisplayMode: new(ui.DisplayMode("huge"))}},
		"linked twice":          {URI: "ui://b", HTML: html, Tools: good.Tools},
		"names no tool":         {URI: "ui://b", HTML: html, Tools: []apps.Link{{}}},
		"/visibility/0":         {URI: "ui://b", HTML: html, Tools: []apps.Link{{Tool: "u", Meta: ui.ToolMeta{Visibility: []ui.ToolVisibility{"user"}}}}},
	} {
		_, err := apps.Extension(good, view)
		assert.ErrorContains(t, err, want)
	}
}
