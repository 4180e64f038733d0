package endurance

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

func TestACutBetweenTwoRoundsIsALostConnection(t *testing.T) {
	w, reconnected := newWires(newServer()), make(chan struct{}, 1)
	c, err := mcpclient.Connect(t.Context(), w, info, mcpclient.WithRevision(mcp.Revision20260728), mcpclient.WithLogger(quiet),
		mcpclient.OnReconnect(func() { reconnected <- struct{}{} }),
		mcpclient.OnCreateMessage(func(ctx context.Context, p *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
			// The client has gone to another process, which has never heard of the call.
			w.server = newServer()
			w.cut()
			<-reconnected
			return shout(ctx, p)
		}))
	require.NoError(t, err)
	defer func() {
		c.Close()
		w.cut()
		w.serving.Wait()
	}()
	_, err = mcpclient.CallTool(t.Context(), c, askTool, message{"hello"})
	assert.ErrorIs(t, err, mcpclient.ErrConnectionLost)
	assert.ErrorContains(t, err, "between two rounds")
}
