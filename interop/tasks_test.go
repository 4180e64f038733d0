package interop

import (
	"context"
	"errors"
	"net/http/httptest"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

// Version 1 of the TypeScript SDK has the tasks of 2025-11-25, and version 2 the extension.
var taskWires = map[string]mcp.Revision{"1": mcp.Revision20251125, "2": mcp.Revision20260728}

type chore struct {
	// Kind is "ask" (greet whoever answers), "fail" (report an error) or "hang".
	Kind string `json:"kind"`
}

var choreTool = tool.For[chore, string]("chore", "")

func doChore(ctx context.Context, call *mcpserver.Call, in chore) (string, error) {
	switch in.Kind {
	case "ask":
		form, err := mcpserver.AskForm[struct {
			Name string `json:"name"`
		}](ctx, call, "who", "Who is there?")
		return "Hello, " + form.Name, err
	case "hang":
		<-ctx.Done()
	}
	return "", errors.New("no luck")
}

func TestTypeScriptClientsWithOurTasks(t *testing.T) {
	modules := nodeModules(t)
	for major, revision := range taskWires {
		t.Run(string(revision), func(t *testing.T) {
			ctx, runner := deadline(t), tasks.NewRunner()
			s := mcpserver.New(mcp.Implementation{Name: "mcpgen", Version: "1"}, mcpserver.WithExtension(runner.Extension()))
			mcpserver.AddTool(s, choreTool, doChore)
			runner.Allow("chore", tasks.Policy{Required: true})
			web := httptest.NewServer(mcphttp.NewHandler(s))
			defer web.Close()

			cmd := exec.CommandContext(ctx, "node", "testdata/tasks-client.mjs", modules, major, web.URL)
			cmd.Stderr, cmd.WaitDelay = t.Output(), 5*time.Second
			output, err := cmd.Output()
			require.NoError(t, err)
			assert.JSONEq(t, `{"ask":"Hello, Ada","fail":{"isError":true,"text":"no luck"},"hang":"cancelled"}`, string(output))
			require.NoError(t, runner.Shutdown(ctx))
		})
	}
}

func TestOurClientWithTypeScriptTasks(t *testing.T) {
	modules := nodeModules(t)
	for major, revision := range taskWires {
		t.Run(string(revision), func(t *testing.T) {
			ctx := deadline(t)
			at := endpoint{Transport: overStdio, Command: []string{"node", "testdata/tasks-server.mjs", modules, major}}
			c := connect(ctx, t, at, revision, mcpclient.WithExtension(tasks.ClientExtension()))

			greeting, err := mcpclient.CallTool(ctx, c, choreTool, chore{"ask"})
			require.NoError(t, err)
			assert.Equal(t, "Hello, Ada", greeting)

			_, err = mcpclient.CallTool(ctx, c, choreTool, chore{"fail"})
			require.ErrorAs(t, err, new(*tool.ResultError))
			require.ErrorContains(t, err, "no luck")

			handle, err := tasks.Start(ctx, c, choreTool, chore{"hang"})
			require.NoError(t, err)
			task, err := tasks.Get(ctx, c, handle)
			require.NoError(t, err)
			assert.Equal(t, mcp.TaskStatusWorking, task.Status)
			require.NoError(t, tasks.Cancel(ctx, c, handle))
			_, err = tasks.Wait(ctx, c, choreTool, handle)
			require.ErrorIs(t, err, tasks.ErrCancelled)

			handle.ID = "none"
			_, err = tasks.Get(ctx, c, handle)
			require.ErrorIs(t, err, tasks.ErrNotFound)
		})
	}
}
