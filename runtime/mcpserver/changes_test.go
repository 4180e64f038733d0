package mcpserver_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

const subscriptionID = "io.modelcontextprotocol/subscriptionId"

func withResources(t *testing.T) *mcpserver.Server {
	s := withTool(t, returning(nil))
	s.AddResource(mcp.Resource{URI: "a:1", Name: "one"}, readText)
	s.HandleSubscribe(func(_ context.Context, _ call, uri string) error {
		if uri == "a:secret" {
			return mcpserver.ResourceNotFound(uri)
		}
		return nil
	})
	return s
}

func TestSubscriptionsInASession(t *testing.T) {
	s := withResources(t)
	p := linepeer.Open(t, s, mcp.Revision20250618)
	for _, uri := range []string{"a:2", "a:1", "a:1"} {
		p.Result("resources/subscribe", `{"uri":"`+uri+`"}`)
	}
	failed(t, p.Call("resources/subscribe", `{"uri":"a:secret"}`), -32002, "a:secret")
	p.Result("resources/unsubscribe", `{"uri":"a:1"}`)
	s.AddPrompt(mcp.Prompt{Name: "not offered to this session"}, promptHi)
	for _, uri := range []string{"a:1", "a:secret", "a:2"} {
		s.ResourceUpdated(uri)
	}
	assert.JSONEq(t, `{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":"a:2"}}`, p.Next().String())
	p.Quiet()
}

func TestListen(t *testing.T) {
	s := withResources(t)
	p := linepeer.Open(t, s, mcp.Revision20260728)
	id := p.Request("subscriptions/listen", `{"notifications":{"toolsListChanged":true,"promptsListChanged":true,"resourceSubscriptions":["a:secret","a:1"]}}`)
	meta := `"_meta":{"` + subscriptionID + `":` + id + `}`
	assert.JSONEq(t, `{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged",
		"params":{`+meta+`,"notifications":{"toolsListChanged":true,"resourceSubscriptions":["a:1"]}}}`, p.Next().String())

	s.RemoveResource("a:1")
	s.ResourceUpdated("a:secret")
	s.ResourceUpdated("a:1")
	s.RemoveTool("t")
	assert.JSONEq(t, `{`+meta+`,"uri":"a:1"}`, text(p.Next(), "params"))
	assert.JSONEq(t, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed","params":{`+meta+`}}`, p.Next().String())

	require.NoError(t, s.Shutdown(t.Context()))
	assert.JSONEq(t, `{"resultType":"complete","_meta":{"`+subscriptionID+`":`+id+`,"io.modelcontextprotocol/serverInfo":{"name":"test","version":"1"}}}`, text(p.Next(), "result"))
	assert.Equal(t, id, text(p.Next(), "params/requestId"))
}

func TestChangesCrossReplicasOnce(t *testing.T) {
	here, there := withResources(t), withResources(t)
	var carried atomic.Int32
	carry := func(to *mcpserver.Server) func(mcpserver.Change) {
		return func(c mcpserver.Change) {
			carried.Add(1)
			to.Deliver(c)
		}
	}
	stop := here.Watch(carry(there))
	defer there.Watch(carry(here))()
	p := linepeer.Open(t, there, mcp.Revision20260728)
	p.Request("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["a:1"]}}`)
	p.Next()
	here.ResourceUpdated("a:1")
	assert.Equal(t, "a:1", text(p.Next(), "params/uri"))
	stop()
	here.ResourceUpdated("a:1")
	assert.EqualValues(t, 1, carried.Load())
}
