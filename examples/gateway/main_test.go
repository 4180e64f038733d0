package main

import (
	"context"
	"log"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

// TestMain also serves as the gateway and as its upstream, in TestTheProgram.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 2 && os.Args[1] == "upstream":
		s := mcpserver.New(mcp.Implementation{Name: "child", Version: "1"}, mcpserver.WithRevisions(mcp.Revision20241105))
		s.AddPrompt(mcp.Prompt{Name: "from the child"}, func(context.Context, *mcpserver.Call, map[string]string) (*mcp.GetPromptResult, error) {
			return nil, nil
		})
		if err := stdio.Serve(context.Background(), s); err != nil {
			log.Fatal(err)
		}
	case len(os.Args) == 3 && os.Args[2] == "upstream":
		main()
	default:
		goleak.VerifyTestMain(m)
	}
}

func TestTheProgram(t *testing.T) {
	c, err := mcpclient.Connect(t.Context(), stdio.Command(os.Args[0], os.Args[0], "upstream"), mcp.Implementation{Name: "c", Version: "1"})
	require.NoError(t, err)
	assert.True(t, mcpserver.Stateless(c.Revision()))
	assert.Nil(t, c.Server().Capabilities.Tools)
	list, err := c.ListPrompts(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, "from the child", list.Prompts[0].Name)
	assert.NoError(t, c.Close())
}
