package interop

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
)

// nodeModules returns the folder that holds the Node peers, or skips the test.
func nodeModules(t *testing.T) string {
	dir := os.Getenv("MCPGEN_NODE_MODULES")
	if dir == "" {
		t.Skip("needs Node and MCPGEN_NODE_MODULES: run .ci/checks/interop")
	}
	dir, err := filepath.Abs(dir)
	require.NoError(t, err)
	return dir
}

func TestTypeScriptV1ClientWithOurServer(t *testing.T) {
	c := typeScriptClient(nodeModules(t), "1")
	for _, over := range transports { // It cannot be pinned.
		pairing{over, "", mcp.Revision20251125}.run(t, c, "mcpgen", script)
	}
}

func TestTypeScriptV2ClientWithOurServer(t *testing.T) {
	c := typeScriptClient(nodeModules(t), "2")
	for _, p := range pairings(mcp.Revision20260728, mcp.Revision20260728) {
		p.run(t, c, "mcpgen", script)
	}
}

func typeScriptClient(modules, major string) client {
	return func(ctx context.Context, t *testing.T, at endpoint, revision mcp.Revision, steps []step) (o outcome) {
		input, err := json.Marshal(map[string]any{"at": at, "revision": revision, "steps": steps})
		require.NoError(t, err)
		cmd := exec.CommandContext(ctx, "node", "testdata/client.mjs", modules, major)
		cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(input), t.Output(), 5*time.Second
		output, err := cmd.Output()
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(output, &o))
		return o
	}
}
