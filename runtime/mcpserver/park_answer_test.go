package mcpserver_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

// A gateway lets one call carry a question that belongs to another.
func TestAParkedCallWaitsForAQuestionThatItCarries(t *testing.T) {
	linepeer.Each(t, mcp.Revision20250618, func(t *testing.T, rev mcp.Revision) {
		shown, returned, carried := make(chan struct{}), make(chan struct{}), make(chan string, 1)
		s := withTool(t, func(ctx context.Context, c call) (result, error) {
			defer close(returned)
			return mcpserver.Park(ctx, c, "", func(context.Context, call) (result, error) {
				go func() {
					name, err := askName(t.Context(), c, "name")
					assert.NoError(t, err)
					carried <- name
				}()
				<-shown
				return mcpserver.Text("done"), nil
			})
		})
		linepeer.Open(t, s, rev).Converse("tools/call", `{"name":"t"}`, func(wire.Raw) string {
			close(shown)
			<-returned
			return accept("Ann")
		})
		assert.Equal(t, "Ann", linepeer.Wait(t, carried))
	})
}
