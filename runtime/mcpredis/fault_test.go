package mcpredis_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
	"github.com/mcpgen/mcpgen/test/redisrig"
)

// With these set, the test binary is a replica, which can be killed like a real one.
const (
	replicaVariable = "MCPGEN_TEST_REPLICA_OF"
	journalVariable = "MCPGEN_TEST_JOURNAL"
)

type job struct {
	Name string `json:"name"`
	// Style is 0 for a plain call, 1 with progress, 2 with polling and 3 with a question.
	Style int `json:"style"`
}

var work = tool.For[job, *mcp.CallToolResult]("work", "Writes its name in the journal.")

func serveReplica(redisURL string) {
	store, err := mcpredis.Open(redisURL)
	if err != nil {
		log.Fatal(err)
	}
	journal, err := os.OpenFile(os.Getenv(journalVariable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	s := raw.NewServer(mcpserver.WithStateKeys(oldKey))
	mcpserver.AddTool(s.Server, work, func(ctx context.Context, call *mcpserver.Call, in job) (*mcp.CallToolResult, error) {
		switch in.Style {
		case 1:
			_ = call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1})
		case 2:
			call.CloseStream()
		case 3:
			if _, err := call.ListRoots(ctx, "roots"); err != nil {
				return nil, err
			}
		}
		_, err := fmt.Fprintln(journal, in.Name)
		time.Sleep(20 * time.Millisecond) // so that a fault finds calls that have run and are not answered
		return mcpserver.Text(in.Name), err
	})
	h := mcphttp.NewHandler(s.Server, mcphttp.WithStore(store), mcphttp.WithPollInterval(10*time.Millisecond), mcphttp.WithReplicaTimeout(6*time.Second))
	http.Handle("/mcp", h)
	http.Handle("/sse", h.SSE())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1))
		os.Exit(0) // the test has gone
	}()
	log.Fatal(http.Serve(listener, nil))
}

func startReplicaProcess(t *testing.T, redisURL, journal string) (process *exec.Cmd, address string) {
	process = exec.Command(os.Args[0])
	process.Env = append(os.Environ(), replicaVariable+"="+redisURL, journalVariable+"="+journal, "GORACE=halt_on_error=1")
	var complaints strings.Builder
	process.Stderr = &complaints
	_, err := process.StdinPipe()
	require.NoError(t, err)
	out, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	t.Cleanup(func() {
		redisrig.Kill(process)
		assert.Empty(t, complaints.String())
	})
	address, err = bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return process, strings.TrimSpace(address)
}

// roundRobin is a load balancer. Like nginx, it tries the next replica only if
// it could not connect.
type roundRobin struct {
	http.Transport
	addresses []string
	turn      atomic.Uint32
}

func (b *roundRobin) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	first := int(b.turn.Add(1))
	for i := range b.addresses {
		attempt := req.Clone(req.Context())
		attempt.URL.Host = b.addresses[(first+i)%len(b.addresses)]
		if i > 0 && req.GetBody != nil {
			attempt.Body, _ = req.GetBody()
		}
		if resp, err = b.Transport.RoundTrip(attempt); err == nil {
			resp.Request = req
		}
		if op, ok := errors.AsType[*net.OpError](err); !ok || op.Op != "dial" {
			break
		}
	}
	return resp, err
}

func (b *roundRobin) connect(t *testing.T, revision mcp.Revision) *mcpclient.Client {
	url, opts := "http://"+b.addresses[0]+"/mcp", []mcphttp.TransportOption{mcphttp.WithHTTPClient(&http.Client{Transport: b})}
	if revision == mcp.Revision20241105 {
		url, opts = "http://"+b.addresses[0]+"/sse", append(opts, mcphttp.WithLegacySSE())
	}
	c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(url, opts...), mcp.Implementation{Name: "faults", Version: "1"},
		mcpclient.WithRevision(revision),
		mcpclient.WithTimeout(0), // a call has to end by itself
		mcpclient.WithLogger(slog.New(slog.DiscardHandler)),
		mcpclient.OnProgress(func(context.Context, *mcp.ProgressNotificationParams) {}),
		mcpclient.OnListRoots(func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
			return &mcp.ListRootsResult{}, nil
		}))
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// doJob returns the error with which a call ended, and fails the test if it
// hangs or gets another's answer.
func doJob(t *testing.T, c *mcpclient.Client, j job) error {
	ctx, cancel := context.WithTimeout(t.Context(), raw.Patience)
	defer cancel()
	result, err := mcpclient.CallTool(ctx, c, work, j)
	assert.NoError(t, ctx.Err(), "call %+v in %s hung: %v", j, c.Revision(), err)
	if err == nil {
		assert.Equal(t, j.Name, result.Content[0].(*mcp.TextContent).Text)
	}
	return err
}

func TestCallsEndWhileAReplicaDiesAndRedisRestarts(t *testing.T) {
	t.Run("Redis keeps its data", func(t *testing.T) { testFaults(t, true) })
	t.Run("Redis loses its data", func(t *testing.T) { testFaults(t, false) })
}

func testFaults(t *testing.T, durable bool) {
	const clients, callsEach = 100, 100
	r := startRedis(t, durable)
	journal := filepath.Join(t.TempDir(), "journal")
	balancer := &roundRobin{Transport: http.Transport{MaxIdleConnsPerHost: 2 * clients}}
	t.Cleanup(balancer.CloseIdleConnections)
	var victim *exec.Cmd
	for range 3 {
		process, address := startReplicaProcess(t, r.URL, journal)
		victim, balancer.addresses = process, append(balancer.addresses, address)
	}
	all := make([]*mcpclient.Client, clients)
	for i := range all {
		all[i] = balancer.connect(t, mcp.Revisions()[i%len(mcp.Revisions())])
	}

	var (
		mu       sync.Mutex
		answered []string
		failures = map[string]int{}
		ended    atomic.Int64
		callers  sync.WaitGroup
	)
	defer callers.Wait()
	for i, c := range all {
		callers.Go(func() {
			for n := 0; n < callsEach && !t.Failed(); n++ {
				j := job{fmt.Sprintf("%d.%d", i, n), (i + n) % 4}
				err := doJob(t, c, j)
				ended.Add(1)
				mu.Lock()
				if err == nil {
					answered = append(answered, j.Name)
				} else {
					failures[strings.Map(withoutDigits, err.Error())]++
				}
				mu.Unlock()
				if err != nil {
					time.Sleep(200 * time.Millisecond) // or a short outage would use up all calls
				}
			}
		})
	}
	eventually(t, "2,000 calls have ended", func() bool { return ended.Load() >= 2000 })
	redisrig.Kill(victim)
	eventually(t, "4,000 calls have ended", func() bool { return ended.Load() >= 4000 })
	r.Kill()
	outage := ended.Load() + 500
	eventually(t, "500 calls have ended without Redis", func() bool { return ended.Load() >= outage })
	r.Restart()
	callers.Wait()
	require.EqualValues(t, clients*callsEach, ended.Load())

	for i, c := range all {
		callers.Go(func() {
			for style := range 4 {
				assert.NoError(t, doJob(t, c, job{fmt.Sprintf("%d.after%d", i, style), style}), c.Revision())
			}
		})
	}
	callers.Wait()

	text, err := os.ReadFile(journal)
	require.NoError(t, err)
	runs := map[string]int{}
	for _, name := range strings.Fields(string(text)) {
		runs[name]++
		assert.Equal(t, 1, runs[name], "call %s ran twice", name)
	}
	for _, name := range answered {
		assert.Equal(t, 1, runs[name], "call %s was answered without running", name)
	}
	assert.NotEmpty(t, failures, "the faults hit nothing")
	t.Logf("%d calls were answered, and %d failed:", len(answered), clients*callsEach-len(answered))
	for message, n := range failures {
		t.Logf("%5d %s", n, message)
	}
}

func withoutDigits(r rune) rune {
	if '0' <= r && r <= '9' {
		return '#'
	}
	return r
}
