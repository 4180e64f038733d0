package endurance

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

// The call has run, so it must not get the refusal of one that has not, which
// invites a client to send it again.
func TestCallWhoseSessionIsDeletedIsLost(t *testing.T) {
	server := newServer()
	url := serveHTTP(t, server).URL + "/mcp"
	for _, revision := range []mcp.Revision{mcp.Revision20250326, mcp.Revision20251125} {
		w := newWires(server)
		c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(url, mcphttp.WithHTTPClient(&http.Client{Transport: w})), info,
			mcpclient.WithRevision(revision), mcpclient.WithLogger(quiet),
			mcpclient.OnCreateMessage(func(ctx context.Context, _ *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
				assert.True(t, w.forget())
				<-ctx.Done()
				return nil, ctx.Err()
			}))
		require.NoError(t, err)
		_, err = mcpclient.CallTool(t.Context(), c, askTool, message{})
		assert.ErrorIs(t, err, mcpclient.ErrConnectionLost, revision)
		assert.NoError(t, c.Ping(t.Context()))
		assert.NoError(t, c.Close())
		w.cut()
	}
}
