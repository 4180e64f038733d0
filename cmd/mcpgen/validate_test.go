package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/skills"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

// extensionTraffic returns both sides' wire log of a task that asks a question, and of a look at skills.
func extensionTraffic(t *testing.T, revision mcp.Revision) string {
	t.Helper()
	type total struct {
		Sum int64 `json:"sum"`
	}
	log, err := os.Create(filepath.Join(t.TempDir(), "wire.jsonl"))
	require.NoError(t, err)
	defer log.Close()
	offered, err := skills.Extension(fstest.MapFS{"review/SKILL.md": {Data: []byte("---\nname: review\ndescription: Reviews.\n---\nRead.\n")}})
	require.NoError(t, err)
	runner, count := tasks.NewRunner(), tool.For[struct{}, total]("count", "")
	s := mcpserver.New(mcp.Implementation{Name: "extended", Version: "1"},
		mcpserver.WithExtension(runner.Extension()), mcpserver.WithExtension(offered), mcpserver.WithWireLog(log))
	mcpserver.AddTool(s, count, func(ctx context.Context, c *mcpserver.Call, _ struct{}) (total, error) {
		_, err := mcpserver.AskForm[struct{}](ctx, c, "go", "Go on?")
		return total{Sum: 7}, err
	})
	runner.Allow("count", tasks.Policy{Required: true, PollInterval: 10 * time.Millisecond})
	accept := func(context.Context, *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
		result := new(mcp.ElicitResult)
		return result, result.UnmarshalJSON([]byte(`{"action":"accept","content":{}}`))
	}
	ctx := t.Context()
	c, stop, err := mcptest.Dial(ctx, s, mcpclient.WithRevision(revision), mcpclient.WithExtension(tasks.ClientExtension()),
		mcpclient.OnElicit(accept), mcpclient.WithWireLog(log))
	require.NoError(t, err)
	_, err = c.ListTools(ctx, &mcp.ListToolsRequestParams{})
	require.NoError(t, err)
	_, err = mcpclient.CallTool(ctx, c, count, struct{}{})
	require.NoError(t, err)
	for _, err := range skills.List(ctx, c) {
		require.NoError(t, err)
	}
	_, err = skills.Get(ctx, c, "skill://review/SKILL.md")
	require.NoError(t, err)
	require.NoError(t, runner.Shutdown(ctx))
	require.NoError(t, stop())
	text, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	return string(text)
}

func TestValidateReadsTheTrafficOfExtensions(t *testing.T) {
	validate := func(traffic string) (int, string) {
		var out strings.Builder
		status := run(t.Context(), []string{"validate", "--strict"}, &env{stdin: strings.NewReader(traffic), stdout: &out, stderr: &out})
		return status, out.String()
	}
	for _, revision := range []mcp.Revision{"2025-11-25", "2026-07-28"} {
		traffic := extensionTraffic(t, revision)
		status, out := validate(traffic)
		assert.Zero(t, status, "%s: %s", revision, out)
		for _, fault := range []struct{ old, planted, want string }{
			{`"structuredContent":{"sum":7}`, `"structuredContent":{"sum":"7"}`, `/structuredContent/sum: .*by the output schema of the tool "count"`},
			{`"createdAt":`, `"created":`, `/createdAt: required member is missing \(response to tools/call`},
			{`"lastUpdatedAt":`, `"updated":`, `/lastUpdatedAt: required member is missing \(response to tasks/get`},
			{`"digest":`, `"hash":`, `/digest: required member is missing \(response to skills/list`},
			{`"params":{"uri":`, `"params":{"url":`, `/params/uri: required member is missing \(skills/get request`},
		} {
			status, out := validate(strings.ReplaceAll(traffic, fault.old, fault.planted))
			assert.Equal(t, 1, status, "%s: %s", revision, fault.planted)
			assert.Regexp(t, fault.want, out, revision)
		}
	}
}
