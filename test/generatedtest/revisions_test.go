package generatedtest

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type revisions = []mcp.Revision

var (
	anyObject = wire.MustRaw(`{"type":"object"}`)
	known     = revisions{rev20241105, rev20250326, rev20250618, rev20251125, rev20260728}
)

func statelessMeta() *mcp.RequestMetaObject {
	return &mcp.RequestMetaObject{ProtocolVersion: new(string(rev20260728)), ClientCapabilities: &mcp.ClientCapabilities{}}
}

func TestMembersThatARevisionLacksAreLeftOut(t *testing.T) {
	tool := mcp.Tool{
		Name: "t", InputSchema: anyObject, OutputSchema: anyObject, Title: new(""), Icons: []mcp.Icon{},
		Annotations: &mcp.ToolAnnotations{}, Execution: &mcp.ToolExecution{}, Meta: &mcp.MetaObject{},
	}
	capabilities := mcp.ServerCapabilities{Completions: &mcp.CompletionsCapability{}, Tasks: &mcp.ServerTasksCapability{}, Extensions: map[string]mcp.JSONObject{}}
	page := mcp.ListToolsResult{TTLMs: new(int64(5)), CacheScope: new(mcp.CacheScopePublic), ResultType: new("complete")}
	for _, c := range []struct {
		value  wire.Encodable
		member string
		in     revisions
	}{
		{tool, "annotations", known[1:]},
		{tool, "title", known[2:]},
		{tool, "outputSchema", known[2:]},
		{tool, "_meta", known[2:]},
		{tool, "icons", known[3:]},
		{tool, "execution", revisions{rev20251125}},
		{capabilities, "completions", known[1:]},
		{capabilities, "tasks", revisions{rev20251125}},
		{capabilities, "extensions", known},
		{page, "ttlMs", revisions{rev20260728}},
		{page, "cacheScope", revisions{rev20260728}},
		{page, "resultType", revisions{rev20260728}},
		{mcp.CallToolResult{StructuredContent: anyObject}, "structuredContent", known[2:]},
		{mcp.ProgressNotificationParams{ProgressToken: wire.IntToken(1), Message: new("")}, "message", known[1:]},
		{statelessMeta(), "io.modelcontextprotocol/protocolVersion", revisions{rev20260728}},
		{mcp.ElicitRequestFormParams{}, "mode", known[3:]},
		{mcp.ListRootsRequest{ID: wire.IntID(1)}, "id", known[:4]},
		{mcp.ListRootsRequest{ID: wire.IntID(1)}, "jsonrpc", known[:4]},
	} {
		for _, revision := range known {
			if c.member == "mode" && revision < rev20250618 {
				continue // the whole type is refused
			}
			data, err := mcp.Marshal(revision, c.value)
			require.NoError(t, err)
			assert.Equal(t, slices.Contains(c.in, revision), !wire.MustRaw(string(data)).Get(c.member).IsZero(), "%s in %s: %s", c.member, revision, data)
		}
		data, err := wire.Marshal(c.value)
		require.NoError(t, err)
		assert.False(t, wire.MustRaw(string(data)).Get(c.member).IsZero(), "with no revision, %s is kept: %s", c.member, data)
	}
}

func TestWhatARevisionCannotSayIsRefused(t *testing.T) {
	blocks := func(block mcp.ContentBlock) wire.Encodable {
		return mcp.CallToolResult{Content: []mcp.ContentBlock{&mcp.TextContent{}, block}}
	}
	sampled := func(content ...mcp.SamplingMessageContentBlock) wire.Encodable {
		return mcp.SamplingMessage{Role: mcp.RoleUser, Content: content}
	}
	for _, c := range []struct {
		value         wire.Encodable
		pointer, what string
		refusedIn     revisions
	}{
		{blocks(&mcp.AudioContent{}), "/content/1", "AudioContent", known[:1]},
		{blocks(&mcp.ResourceLink{}), "/content/1", "ResourceLink", known[:2]},
		{sampled(&mcp.ToolUseContent{Input: anyObject}), "/content", "ToolUseContent", known[:3]},
		{sampled(&mcp.TextContent{}, &mcp.TextContent{}), "/content", "list", known[:3]},
		{mcp.CreateMessageRequestParams{Tools: []mcp.Tool{}}, "/tools", "tools", known[:3]},
		{mcp.CreateMessageRequestParams{ToolChoice: &mcp.ToolChoice{}}, "/toolChoice", "toolChoice", known[:3]},
		{mcp.CallToolRequestParams{Meta: statelessMeta(), Task: &mcp.TaskMetadata{}}, "/task", "task", revisions{rev20241105, rev20250326, rev20250618, rev20260728}},
		{mcp.CallToolRequestParams{Meta: statelessMeta(), RequestState: new("")}, "/requestState", "requestState", known[:4]},
		{mcp.GetPromptRequestParams{Meta: statelessMeta(), InputResponses: mcp.InputResponses{}}, "/inputResponses", "inputResponses", known[:4]},
		{mcp.CallToolResult{StructuredContent: wire.MustRaw(`[1]`)}, "/structuredContent", "", revisions{rev20250618, rev20251125}},
		{mcp.Tool{InputSchema: anyObject, OutputSchema: wire.MustRaw(`{"type":"array"}`)}, "/outputSchema/type", "", revisions{rev20250618, rev20251125}},
		{mcp.PingRequest{ID: wire.IntID(1)}, "", "PingRequest", known[4:]},
		{mcp.InputRequiredResult{}, "", "InputRequiredResult", known[:4]},
		{mcp.JSONRPCBatchRequest{&mcp.JSONRPCNotification{}}, "", "JSONRPCBatchRequest", revisions{rev20241105, rev20250618, rev20251125, rev20260728}},

		// Members that only some revisions require, and that have no default.
		{mcp.ListToolsRequest{ID: wire.IntID(1)}, "/params", "params", known[4:]},
		{mcp.ListToolsRequestParams{}, "/_meta", "_meta", known[4:]},
		{mcp.RequestMetaObject{ProtocolVersion: new("")}, "/io.modelcontextprotocol~1clientCapabilities", "clientCapabilities", known[4:]},
		{mcp.CancelledNotificationParams{}, "/requestId", "requestId", revisions{rev20241105, rev20250326, rev20250618, rev20260728}},
	} {
		assert.NoError(t, wire.Validate(c.value), "%T is fine for storage", c.value)
		for _, revision := range known {
			out, err := mcp.Append([]byte("before"), revision, c.value)
			if !slices.Contains(c.refusedIn, revision) {
				assert.NoError(t, err)
				continue
			}
			assert.Equal(t, "before", string(out))
			if refusal, ok := errors.AsType[*wire.RevisionError](err); assert.True(t, ok, "%T in %s: %v", c.value, revision, err) {
				assert.Equal(t, revision, refusal.Revision)
				assert.Equal(t, c.pointer, refusal.Pointer)
				assert.Contains(t, refusal.What, c.what)
			}
		}
	}
	_, err := mcp.Marshal(rev20251125, mcp.ElicitRequestURLParams{})
	assert.ErrorContains(t, err, "elicitationId")
	_, err = mcp.Marshal("2030-01-01", mcp.Result{})
	assert.ErrorContains(t, err, string(rev20260728), "an unknown revision lists the known ones")
}

func TestDefaultsAreWrittenOnlyWhereRequired(t *testing.T) {
	const cached = `"resultType":"complete","ttlMs":0,"cacheScope":"private"`
	for _, c := range []struct {
		value          wire.Encodable
		before, newest string
	}{
		{mcp.EmptyResult{}, `{}`, `{"resultType":"complete"}`},
		{mcp.CallToolResult{}, `{"content":[]}`, `{"content":[],"resultType":"complete"}`},
		{mcp.GetPromptResult{}, `{"messages":[]}`, `{"messages":[],"resultType":"complete"}`},
		{mcp.CompleteResult{}, `{"completion":{"values":[]}}`, `{"completion":{"values":[]},"resultType":"complete"}`},
		{mcp.ListToolsResult{}, `{"tools":[]}`, `{"tools":[],` + cached + `}`},
		{mcp.ListPromptsResult{}, `{"prompts":[]}`, `{"prompts":[],` + cached + `}`},
		{mcp.ListResourcesResult{}, `{"resources":[]}`, `{"resources":[],` + cached + `}`},
		{mcp.ListResourceTemplatesResult{}, `{"resourceTemplates":[]}`, `{"resourceTemplates":[],` + cached + `}`},
		{mcp.ReadResourceResult{}, `{"contents":[]}`, `{"contents":[],` + cached + `}`},
		{mcp.ReadResourceResult{TTLMs: new(int64(9))}, `{"contents":[]}`, `{"contents":[],"resultType":"complete","ttlMs":9,"cacheScope":"private"}`},
		{mcp.ListRootsResult{}, `{"roots":[]}`, `{"roots":[]}`},
	} {
		for _, revision := range known[:4] {
			assertEncodes(t, c.before, c.value, wire.ForRevision(revision))
		}
		assertEncodes(t, c.newest, c.value, wire.ForRevision(rev20260728))
	}
}

func TestAMemberThatTheSenderLacksIsAnExtra(t *testing.T) {
	const text = `{"name":"n","version":"1","title":7}`
	var v mcp.Implementation
	require.NoError(t, mcp.Unmarshal(rev20250326, []byte(text), &v))
	assert.Nil(t, v.Title)
	assert.Equal(t, "7", v.Extra.Get("title").String())
	assertEncodes(t, text, v, wire.ForRevision(rev20241105))
	assertEncodes(t, `{"name":"n","version":"1"}`, v, wire.ForRevision(rev20250618))
}

func TestOneSampledBlockKeepsItsForm(t *testing.T) {
	const block = `{"type":"text","text":""}`
	bare, array := `{"role":"user","content":`+block+`}`, `{"role":"user","content":[`+block+`]}`
	for _, text := range []string{bare, array} {
		var v mcp.SamplingMessage
		require.NoError(t, mcp.Unmarshal(rev20251125, []byte(text), &v))
		assert.Len(t, v.Content, 1)
		assertEncodes(t, text, v, wire.ForRevision(rev20251125))
		assertEncodes(t, bare, v, wire.ForRevision(rev20250618))
	}
}

func TestOrderThatPeopleSeeIsKept(t *testing.T) {
	for text, read := range map[string]reader{
		`{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"boolean"}}}`: structOf[mcp.FormSchema],
		`{"inputSchema":{"z":1.0,"type":"object","a":2},"name":"t","z":1,"a":2}`:        structOf[mcp.Tool],
	} {
		v, err := read([]byte(text), wire.ForRevision(rev20260728))
		require.NoError(t, err)
		data, err := mcp.Marshal(rev20250618, v)
		require.NoError(t, err)
		assert.Equal(t, text, string(data))
	}
}
