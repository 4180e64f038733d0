// Package transporttest is one suite for the server's side of every transport.
// It sends raw messages, and demands the same answer to each everywhere.
package transporttest

import (
	"bufio"
	"context"
	"io"
	"iter"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

// Limits are what the suite asks a transport to be configured with.
type Limits struct{ InFlight, MessageBytes int }

var limits = Limits{InFlight: 4, MessageBytes: 100_000}

// Transport is a transport under test, together with its client's framing.
type Transport struct {
	// Serve serves one client. It carries each line of in to s, and writes each
	// message that comes back to out as a line. The client leaves when in ends.
	// When ctx ends, the transport shuts down in an orderly way.
	Serve func(ctx context.Context, s *mcpserver.Server, limits Limits, in io.Reader, out io.Writer) error
	// SessionsOnly says that it cannot carry a stateless revision.
	SessionsOnly bool
}

// Lines yields the lines of r, without their endings.
func Lines(r io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		for in := bufio.NewReader(r); ; {
			if line, err := in.ReadString('\n'); err != nil || !yield(strings.TrimSuffix(line, "\n")) {
				return
			}
		}
	}
}

// Run runs each case in each revision that it applies to. A case fails too if the
// server has anything left to say when it is shut down afterwards.
func Run(t *testing.T, transport Transport) {
	for _, c := range cases {
		for _, revision := range mcp.Revisions() {
			if !c.appliesTo(revision) || transport.SessionsOnly && mcpserver.Stateless(revision) {
				continue
			}
			t.Run(c.name+"/"+string(revision), func(t *testing.T) {
				r := newRig(t, transport)
				r.Start(revision)
				c.test(t, r)
				r.shutDown()
				rest, err := r.Rest()
				require.NoError(t, err)
				require.Empty(t, rest)
			})
		}
	}
}

// rig is a server and its one client.
type rig struct {
	*linepeer.Peer
	server   *mcpserver.Server
	shutDown func()

	// The tool "wait" reports its start, and ends when release is closed or it is cancelled.
	started   chan running
	release   chan struct{}
	cancelled chan error
	sessions  chan mcpserver.SessionEvent
}

type running struct {
	ctx  context.Context
	call *mcpserver.Call
}

func newRig(t *testing.T, transport Transport) *rig {
	r := &rig{
		server:  mcpserver.New(mcp.Implementation{Name: "rig", Version: "1"}, mcpserver.WithLogger(slog.New(slog.DiscardHandler))),
		started: make(chan running, 16), release: make(chan struct{}), cancelled: make(chan error, 16), sessions: make(chan mcpserver.SessionEvent, 16),
	}
	r.server.OnSession(func(_ context.Context, event mcpserver.SessionEvent) { r.sessions <- event })
	r.server.AddResource(mcp.Resource{URI: "a://x/y", Name: "y"}, func(context.Context, *mcpserver.Call, string) (*mcp.ReadResourceResult, error) {
		return mcpserver.ResourceText("", "y"), nil
	})
	r.addTool("echo", func(_ context.Context, _ *mcpserver.Call, in wire.Raw) (*mcp.CallToolResult, error) {
		return mcpserver.Text(linepeer.Text(in, "text")), nil
	})
	r.addTool("wait", func(ctx context.Context, call *mcpserver.Call, _ wire.Raw) (*mcp.CallToolResult, error) {
		r.started <- running{ctx, call}
		select {
		case <-r.release:
			return mcpserver.Text("released"), nil
		case <-ctx.Done():
			_ = call.Progress(context.WithoutCancel(ctx), &mcp.ProgressNotificationParams{Progress: 1})
			r.cancelled <- context.Cause(ctx)
			return nil, ctx.Err()
		}
	})
	r.addTool("roots", func(ctx context.Context, call *mcpserver.Call, _ wire.Raw) (*mcp.CallToolResult, error) {
		answer, err := call.ListRoots(ctx, "roots")
		if err != nil {
			return nil, err
		}
		return mcpserver.Text(answer.Roots[0].URI), nil
	})

	var ctx context.Context
	ctx, r.shutDown = context.WithCancel(t.Context())
	r.Peer = linepeer.Over(t, func(in io.Reader, out io.Writer) error { return transport.Serve(ctx, r.server, limits, in, out) })
	return r
}

func (r *rig) addTool(name string, h func(context.Context, *mcpserver.Call, wire.Raw) (*mcp.CallToolResult, error)) {
	mcpserver.AddTool(r.server, tool.Unchecked(mcp.Tool{Name: name, InputSchema: wire.MustRaw(`{"type":"object"}`)}), h)
}

// wait calls the tool "wait", and returns once its handler is running.
func (r *rig) wait(t *testing.T) (id string, handler running) {
	id = r.Request("tools/call", `{"name":"wait","_meta":{"progressToken":1}}`)
	return id, linepeer.Wait(t, r.started)
}

// finish releases n calls of "wait", and reads their results.
func (r *rig) finish(t *testing.T, n int) {
	close(r.release)
	for range n {
		require.Equal(t, "released", resultText(r.Next()))
	}
}

// outcomes sends a batch, and returns the id and the error code of each response.
func (r *rig) outcomes(messages ...string) (all []string) {
	r.Send("[" + strings.Join(messages, ",") + "]")
	for response := range r.Next().Items() {
		all = append(all, response.Get("id").String()+linepeer.Text(response, "error/code"))
	}
	return all
}

func resultText(response wire.Raw) string { return linepeer.Text(response, "result/content/0/text") }
