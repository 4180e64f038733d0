package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/examples/echo/tools"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphost"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

func echoServer(prefix string, opts ...mcpserver.Option) *mcpserver.Server {
	s := mcpserver.New(info, opts...)
	mcpserver.AddTool(s, tools.EchoTool, func(_ context.Context, _ *mcpserver.Call, in *tools.EchoArgs) (*mcp.CallToolResult, error) {
		return mcpserver.Text(prefix + in.Text), nil
	})
	return s
}

// TestMain lets the test binary stand in for a local server.
func TestMain(m *testing.M) {
	if prefix := os.Getenv("ECHO_PREFIX"); prefix != "" {
		_ = stdio.Serve(context.Background(), echoServer(prefix))
		return
	}
	os.Exit(m.Run())
}

func TestAHostWithSeveralServers(t *testing.T) {
	handler := mcphttp.NewHandler(echoServer("web: ", mcpserver.WithRevisions(mcp.Revision20251125)))
	web := httptest.NewServer(handler)
	defer web.Close()
	defer func() { _ = handler.Shutdown(context.Background()) }()
	t.Setenv("ECHO_URL", web.URL)
	self, err := os.Executable()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "mcp.json")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `{"mcpServers": {
		"broken": {"command": "./missing"},
		"local": {"command": %q, "env": {"ECHO_PREFIX": "local: "}},
		"web": {"url": "${ECHO_URL}"},
	}}`, self), 0o600))

	var out strings.Builder
	require.NoError(t, run(t.Context(), path, strings.NewReader(`broken echo {}
		local echo {"text": "a"}

		web echo {"text": "b"}`), &out))
	for text, times := range map[string]int{
		`server "broken": `:                     3,
		`server "local" has the tools ["echo"]`: 2,
		`server "web" has the tools ["echo"]`:   2,
		`"local: a"`:                            1,
		`"web: b"`:                              1,
	} {
		assert.Equal(t, times, strings.Count(out.String(), text), "%s in:\n%s", text, &out)
	}
}

func TestTheSampleFileIsInOrder(t *testing.T) {
	file, err := mcphost.Load("mcp.json", mcphost.Variables{})
	require.NoError(t, err)
	require.Len(t, file.Servers, 2)
	for _, entry := range file.Servers {
		_, err := entry.Resolve(t.Context())
		assert.NoError(t, err)
	}
}
