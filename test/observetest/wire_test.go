package observetest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// validate checks a log as "mcpgen validate" does with no flag.
func validate(t *testing.T, log string) (findings []string) {
	v, err := gen.NewValidator(gen.ValidateConfig{})
	require.NoError(t, err)
	tally, err := v.Check("log", strings.NewReader(log), func(f gen.Finding) { findings = append(findings, f.String()) })
	require.NoError(t, err)
	assert.Equal(t, strings.Count(log, "\n"), tally.Messages)
	return findings
}

// messages returns the messages that a side has logged in one direction.
func messages(log, side, direction string) (all []string) {
	for line := range strings.Lines(log) {
		if record := wire.MustRaw(line); record.Get("side") == wire.StringOf(side) && record.Get("direction") == wire.StringOf(direction) {
			all = append(all, record.Get("message").String())
		}
	}
	return all
}

func assertBothSidesAgree(t *testing.T, log string) {
	assert.NotEmpty(t, messages(log, "client", "out"))
	assert.ElementsMatch(t, messages(log, "client", "out"), messages(log, "server", "in"))
	assert.ElementsMatch(t, messages(log, "server", "out"), messages(log, "client", "in"))
}

const secret = "a-secret-of-the-callers"

var transports = map[string]func(*testing.T, *mcpserver.Server) func() mcpclient.Transport{
	"stream": func(t *testing.T, s *mcpserver.Server) func() mcpclient.Transport {
		return func() mcpclient.Transport { return overPipes(t, s) }
	},
	"HTTP":                  overHTTP("", nil),
	"HTTP without sessions": overHTTP("", []mcphttp.HandlerOption{mcphttp.WithoutSessions()}),
	"legacy SSE":            overHTTP("/sse", nil, mcphttp.WithLegacySSE()),
}

func overHTTP(path string, handler []mcphttp.HandlerOption, opts ...mcphttp.TransportOption) func(*testing.T, *mcpserver.Server) func() mcpclient.Transport {
	opts = append(opts, mcphttp.WithHeader("Authorization", "Bearer "+secret))
	return func(t *testing.T, s *mcpserver.Server) func() mcpclient.Transport {
		url := listen(t, s, handler...) + path + "?key=" + secret
		return func() mcpclient.Transport { return mcphttp.NewTransport(url, opts...) }
	}
}

// Clients of all revisions take turns, with the same ids, and both sides share one log.
func TestValidateReadsTheLogOfEveryTransport(t *testing.T) {
	roots := mcpclient.OnRequest(mcp.MethodListRoots, func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
		return &mcp.ListRootsResult{}, nil
	})
	for name, serve := range transports {
		t.Run(name, func(t *testing.T) {
			var log buffer
			var sessions sync.Map
			s := newServer(mcpserver.WithWireLog(&log))
			s.OnSession(func(_ context.Context, e mcpserver.SessionEvent) { sessions.Store(e.ID, true) })
			transport := serve(t, s)
			var clients []*mcpclient.Client
			for _, revision := range mcp.Revisions() {
				if name != "legacy SSE" || !mcpserver.Stateless(revision) {
					clients = append(clients, connect(t, transport(), mcpclient.WithRevision(revision), mcpclient.WithWireLog(&log), roots))
				}
			}
			for _, c := range clients {
				_, err := c.ListTools(t.Context(), nil)
				require.NoError(t, err)
			}
			for _, c := range clients {
				_, err := mcpclient.CallTool(t.Context(), c, double, number{2}, mcpclient.OnProgress(func(context.Context, *mcp.ProgressNotificationParams) {}))
				require.NoError(t, err)
				if name != "HTTP without sessions" {
					_, err = mcpclient.CallTool(t.Context(), c, ask, struct{}{})
					require.NoError(t, err)
				}
				_, err = c.CallRaw(t.Context(), "prompts/list", wire.Raw{})
				require.Error(t, err)
			}
			assert.Empty(t, validate(t, log.String()))
			assert.NotContains(t, log.String(), secret)
			for id := range sessions.Range {
				assert.NotContains(t, log.String(), id)
				assert.Contains(t, log.String(), wirelog.Label(id.(string)))
			}
			assertBothSidesAgree(t, log.String())

			for _, c := range clients {
				_, _ = c.CallRaw(t.Context(), "tools/call", wire.MustRaw(`{"name":"double","arguments":{"n":"two"}}`)) // Revisions refuse it in different ways.
			}
			findings := validate(t, log.String())
			assert.Len(t, findings, 2*len(clients), "one for each client, on each side")
			for _, finding := range findings {
				assert.Contains(t, finding, `/params/arguments/n: expected an integer`)
			}
		})
	}
}

func TestTheVariableLogsAHostAndItsChild(t *testing.T) {
	path := filepath.Join(t.TempDir(), "wire.jsonl")
	host := exec.CommandContext(t.Context(), os.Args[0], "host")
	host.Env = append(os.Environ(), wirelog.Variable+"="+path)
	output, err := host.CombinedOutput()
	require.NoError(t, err, string(output))
	log, err := os.ReadFile(path)
	require.NoError(t, err)
	assertBothSidesAgree(t, string(log))
	assert.Empty(t, validate(t, string(log)))
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func TestAFailingWriterBreaksNoCall(t *testing.T) {
	for name, serve := range transports {
		t.Run(name, func(t *testing.T) {
			c := connect(t, serve(t, newServer(mcpserver.WithWireLog(brokenWriter{})))(), mcpclient.WithWireLog(brokenWriter{}))
			out, err := mcpclient.CallTool(t.Context(), c, double, number{2})
			require.NoError(t, err)
			assert.Equal(t, 4, out.N)
		})
	}
}

func TestBadInputIsLoggedAndExplained(t *testing.T) {
	var log, diagnostics buffer
	input := "not JSON\n" + `{"jsonrpc":"2.0","id":7,"method":"ping","params":{"a":"` + strings.Repeat("x", 500) + "\"}}\n"
	s := newServer(mcpserver.WithWireLog(&log), mcpserver.WithLogger(diagnostics.logger()))
	require.NoError(t, stdio.ServeStreams(t.Context(), s, strings.NewReader(input), new(buffer), stdio.WithMaxMessageBytes(200)))
	in := messages(log.String(), "server", "in")
	require.Len(t, in, 2)
	assert.Equal(t, `"not JSON"`, in[0])
	assert.Contains(t, in[1], "over the size limit")
	assert.Len(t, messages(log.String(), "server", "out"), 2)
	assert.Regexp(t, `^.*not JSON.*code=-32700.*\n.*size limit of 200 bytes.*id=7.*\n$`, diagnostics.String())
}
