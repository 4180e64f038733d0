package mcptest_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEachFollowsTheServersRevisions(t *testing.T) {
	want := []mcp.Revision{mcp.Revision20250326, mcp.Revision20260728}
	var got []mcp.Revision
	mcptest.Each(t, newServer(mcpserver.WithRevisions(want...)), func(_ *testing.T, c *mcpclient.Client) { got = append(got, c.Revision()) })
	assert.Equal(t, want, got)
}

func TestDialFailsForARevisionThatIsNotServed(t *testing.T) {
	_, _, err := mcptest.Dial(t.Context(), newServer(mcpserver.WithRevisions(mcp.Revision20260728)), mcpclient.WithRevision(mcp.Revision20241105))
	assert.ErrorContains(t, err, "2026-07-28")
}

func TestStopWaitsForHandlersWhichSeeThePrincipal(t *testing.T) {
	s := newServer()
	caller := make(chan string)
	var returned atomic.Bool
	s.HandleUnknown(func(ctx context.Context, _ *mcpserver.Call, _ wire.Raw) (wire.Raw, error) {
		defer returned.Store(true)
		caller <- mcpserver.PrincipalFrom(ctx).Subject
		<-ctx.Done()
		return wire.Raw{}, ctx.Err()
	})
	c, stop, err := mcptest.Dial(mcpserver.ContextWithPrincipal(t.Context(), &mcpserver.Principal{Subject: "ada"}), s)
	require.NoError(t, err)
	ended := make(chan error)
	go func() {
		_, err := c.CallRaw(t.Context(), "x/wait", wire.Raw{})
		ended <- err
	}()
	assert.Equal(t, "ada", <-caller)
	require.NoError(t, stop())
	assert.True(t, returned.Load())
	assert.Error(t, <-ended)
}
