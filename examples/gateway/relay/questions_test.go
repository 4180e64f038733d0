package relay

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

// user is a client of the gateway that counts its questions.
type user struct {
	*mcpclient.Client
	asked atomic.Int32
}

func newUser(t *testing.T, transport mcpclient.Transport, rev mcp.Revision) *user {
	u := new(user)
	var err error
	u.Client, err = mcpclient.Connect(t.Context(), transport, mcp.Implementation{Name: "user", Version: "1"}, mcpclient.WithRevision(rev),
		mcpclient.OnListRoots(func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
			u.asked.Add(1)
			return &mcp.ListRootsResult{Roots: []mcp.Root{{URI: "file:///work"}}}, nil
		}),
		mcpclient.OnCreateMessage(func(context.Context, *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
			u.asked.Add(1)
			return decoded(mcp.MethodCreateMessage.Result, answer(wire.MustRaw(`{"method":"sampling/createMessage"}`))), nil
		}))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, u.Close()) })
	return u
}

func (u *user) interview(t *testing.T) error {
	result, err := u.CallRaw(t.Context(), "tools/call", wire.MustRaw(`{"name":"ask"}`))
	if err == nil {
		assert.Equal(t, "file:///work m", text(result, "content/0/text"))
	}
	return err
}

// wait keeps a call running upstream until the test ends.
func (u *user) wait(t *testing.T, up *upstream, method string) {
	var call sync.WaitGroup
	call.Go(func() {
		_, err := u.CallRaw(t.Context(), method, wire.MustRaw(`{"name":"wait"}`))
		assert.ErrorIs(t, err, context.Canceled)
	})
	t.Cleanup(call.Wait)
	linepeer.Wait(t, up.waiting)
}

func TestAQuestionOfUnknownOriginReachesTheOnlyClient(t *testing.T) {
	named := func(t *testing.T, g *Gateway) mcpclient.Transport {
		p := linepeer.Dial(OneClient(context.WithoutCancel(t.Context()), "stdio"), t, g.server, stdio.WithShutdownGrace(time.Millisecond))
		return stdio.Streams(p.Out, p.In)
	}
	for name, c := range map[string]struct {
		serve func(*testing.T, *Gateway) mcpclient.Transport
		rev   mcp.Revision
	}{
		"stdio":           {named, mcp.Revision20251125},
		"stateless stdio": {named, mcp.Revision20260728},
		"HTTP session":    {func(t *testing.T, g *Gateway) mcpclient.Transport { return overHTTP(t, g.server) }, mcp.Revision20251125},
	} {
		t.Run(name, func(t *testing.T) {
			up := newUpstream(t, mcp.Revision20251125)
			u := newUser(t, c.serve(t, start(t, overPipes(t, up.Server))), c.rev)
			u.wait(t, up, "x/wait")
			require.NoError(t, u.interview(t))
			assert.EqualValues(t, 2, u.asked.Load())
			var calls sync.WaitGroup
			for range 8 {
				calls.Go(func() { assert.NoError(t, u.interview(t)) })
			}
			calls.Wait()
			assert.EqualValues(t, 18, u.asked.Load())
			assert.EqualValues(t, 9, up.requests.Load())
		})
	}
}

func TestAQuestionOfUnknownOriginIsRefusedAmongSeveralClients(t *testing.T) {
	for name, serve := range transports {
		for _, rev := range []mcp.Revision{mcp.Revision20251125, mcp.Revision20260728} {
			for _, method := range []string{"tools/call", "x/wait"} {
				t.Run(fmt.Sprintf("%s %s beside %s", name, rev, method), func(t *testing.T) {
					up := newUpstream(t, mcp.Revision20251125)
					g := start(t, overPipes(t, up.Server))
					ann, bo := newUser(t, serve(t, g.server), rev), newUser(t, serve(t, g.server), rev)
					bo.wait(t, up, method)
					require.ErrorContains(t, ann.interview(t), errWhoseQuestion.Error())
					assert.Zero(t, ann.asked.Load()+bo.asked.Load())
				})
			}
		}
	}
}

func TestAQuestionOfKnownOriginReachesItsClientAmongSeveral(t *testing.T) {
	for rev, serve := range map[mcp.Revision]server{mcp.Revision20251125: overHTTP, mcp.Revision20260728: overPipes} {
		t.Run(string(rev), func(t *testing.T) {
			up := newUpstream(t, rev)
			transport := overHTTP(t, start(t, serve(t, up.Server)).server)
			ann, bo := newUser(t, transport, mcp.Revision20251125), newUser(t, transport, mcp.Revision20251125)
			bo.wait(t, up, "tools/call")
			require.NoError(t, ann.interview(t))
			assert.Equal(t, []int32{2, 0}, []int32{ann.asked.Load(), bo.asked.Load()})
		})
	}
}
