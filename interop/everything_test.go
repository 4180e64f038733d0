package interop

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestOurClientWithServerEverything(t *testing.T) {
	program := filepath.Join(nodeModules(t), "@modelcontextprotocol/server-everything/dist/index.js")
	for _, over := range transports {
		t.Run(string(over), func(t *testing.T) {
			t.Parallel()
			at := startEverything(t, program, over)
			for _, p := range pairings(mcp.Revision20251125, mcp.Revision20251125) {
				if p.over == over {
					t.Run(strings.TrimPrefix(p.String(), string(over)+"/"), func(t *testing.T) { useEverything(t, at, p) })
				}
			}
		})
	}
}

func startEverything(t *testing.T, program string, over transport) endpoint {
	if over == overStdio {
		return endpoint{Transport: over, Command: []string{"node", program, "stdio"}}
	}
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Skip("the server listens on every interface, so it needs a network namespace: run .ci/checks/interop")
		}
	}
	// The server cannot report a port of its own choice. These are below the
	// range from which the other tests get theirs.
	mode, port, path := "streamableHttp", "3001", "/mcp"
	if over == overSSE {
		mode, port, path = "sse", "3002", "/sse"
	}
	cmd := exec.CommandContext(t.Context(), "node", program, mode)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PORT=" + port}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	}, 30*time.Second, 20*time.Millisecond, "nothing listens on port %s", port)
	return endpoint{Transport: over, URL: "http://127.0.0.1:" + port + path}
}

func useEverything(t *testing.T, at endpoint, p pairing) {
	ctx := deadline(t)
	c := connect(ctx, t, at, p.pinned,
		mcpclient.OnCreateMessage(func(context.Context, *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
			content := []mcp.SamplingMessageContentBlock{&mcp.TextContent{Text: "a sampled line"}}
			return &mcp.CreateMessageResult{Model: "none", Role: mcp.RoleAssistant, Content: content}, nil
		}))
	assert.Equal(t, p.agreed, c.Revision())

	for member, want := range map[string]struct {
		list caller
		item string
	}{
		"tools":             {listed("tools", c.Tools(ctx)), `"name":"get-sum"`},
		"prompts":           {listed("prompts", c.Prompts(ctx)), `"name":"args-prompt"`},
		"resources":         {listed("resources", c.Resources(ctx)), `"uri":"demo://resource/static/`},
		"resourceTemplates": {listed("resourceTemplates", c.ResourceTemplates(ctx)), `dynamic/text/{resourceId}`},
	} {
		got, err := want.list(ctx, wire.Raw{})
		require.NoError(t, err, member)
		assert.Contains(t, got.String(), want.item)
	}

	call := func(name, arguments string, opts ...mcpclient.CallOption) string {
		t.Helper()
		params := wire.MustRaw(fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments))
		result, err := ourCaller(c.CallTool, opts...)(ctx, params)
		require.NoError(t, err, name)
		return result.Canonical().String()
	}
	echoed := wire.MustRaw(`"Echo: ` + awkward + `"`).Canonical().String()
	assert.Contains(t, call("echo", `{"message":"`+awkward+`"}`), echoed)
	assert.Contains(t, call("get-tiny-image", `{}`), `"mimeType":"image/png"`)
	assert.Contains(t, call("get-structured-content", `{"location":"Chicago"}`), `"structuredContent":{`)
	assert.Contains(t, call("trigger-sampling-request", `{"prompt":"say something"}`), "a sampled line")
	if p.agreed >= mcp.Revision20251125 { // Its form has fields that are new in this revision.
		answer := call("trigger-elicitation-request", `{}`)
		assert.Contains(t, answer, "Name: Ada")
		assert.Contains(t, answer, "Favorite Number: 3.14", "the form's default")
	}

	var progress []float64
	call("trigger-long-running-operation", `{"duration":0.03,"steps":3}`,
		mcpclient.OnProgress(func(_ context.Context, n *mcp.ProgressNotificationParams) { progress = append(progress, n.Progress) }))
	assert.Equal(t, []float64{1, 2, 3}, progress)

	read, err := ourCaller(c.ReadResource)(ctx, wire.MustRaw(`{"uri":"demo://resource/dynamic/text/7"}`))
	require.NoError(t, err)
	assert.Contains(t, read.String(), "Resource 7")
	prompt, err := ourCaller(c.GetPrompt)(ctx, wire.MustRaw(`{"name":"args-prompt","arguments":{"city":"Oslo"}}`))
	require.NoError(t, err)
	assert.Contains(t, prompt.String(), "Oslo")
}
