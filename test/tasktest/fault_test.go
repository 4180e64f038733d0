package tasktest

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpredis/redistasks"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/test/redisrig"
)

// replicaArgument makes the test binary a replica. The URL of Redis and the path of the ledger follow.
const replicaArgument = "serve-replica"

// faultTools has the tool for even numbers, which is repeatable, and the one for odd numbers.
var faultTools = [2]tool.Tool[input, string]{tool.For[input, string]("repeatable", ""), tool.For[input, string]("once", "")}

// serveReplica serves on the listener that it inherits, until it is killed or its
// standard input closes. Each run of a handler adds a line to the ledger, outside Redis.
func serveReplica(redisURL, ledgerPath string) {
	ledger := must(os.OpenFile(ledgerPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	r := buildReplica(tasks.WithStore(redistasks.New(must(mcpredis.Open(redisURL)))), tasks.WithLimits(roomy))
	for i, t := range faultTools {
		mcpserver.AddTool(r.Server, t, func(_ context.Context, _ *mcpserver.Call, in input) (string, error) {
			must(fmt.Fprintln(ledger, in.Text, time.Now().UnixMilli()))
			time.Sleep(200 * time.Millisecond) // This is its work, which a kill interrupts.
			return in.Text, nil
		})
		r.runner.Allow(t.Definition().Name, tasks.Policy{Repeatable: i == 0})
	}
	r.runner.Start()
	go func() {
		log.Fatal(http.Serve(must(net.FileListener(os.NewFile(3, "listener"))), mcphttp.NewHandler(r.Server)))
	}()
	_, _ = os.Stdin.Read(make([]byte, 1))
	os.Exit(0)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// process is a replica that can be killed and started again, and a client of it.
type process struct {
	*mcpclient.Client
	restart func()
}

func startProcess(t *testing.T, redisURL, ledger string) process {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	socket, err := listener.File()
	require.NoError(t, err)
	var cmd *exec.Cmd
	restart := func() {
		redisrig.Kill(cmd)
		cmd = exec.Command(must(os.Executable()), replicaArgument, redisURL, ledger)
		cmd.ExtraFiles, cmd.Stderr = []*os.File{socket}, os.Stderr
		must(cmd.StdinPipe())
		require.NoError(t, cmd.Start())
	}
	restart()
	t.Cleanup(func() {
		redisrig.Kill(cmd)
		assert.NoError(t, socket.Close())
	})
	c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport("http://"+listener.Addr().String()), mcp.Implementation{Name: "load", Version: "1"},
		mcpclient.WithRevision(stateless), mcpclient.WithExtension(tasks.ClientExtension()), mcpclient.WithLogger(slog.New(slog.DiscardHandler)))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return process{c, restart}
}

// concurrently calls f for each index below n, on 32 goroutines.
func concurrently(n int, f func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range 32 {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				f(i)
			}
		})
	}
	workers.Wait()
}

// runsIn returns when each number's handler began, in milliseconds.
func runsIn(t *testing.T, ledger string) map[int][]int64 {
	text, err := os.ReadFile(ledger)
	require.NoError(t, err)
	runs := map[int][]int64{}
	for line := range strings.Lines(string(text)) {
		var number int
		var at int64
		_, err := fmt.Sscan(line, &number, &at)
		require.NoError(t, err)
		runs[number] = append(runs[number], at)
	}
	return runs
}

// TestFaultRun has the default lease, so it also shows how soon a task resumes.
func TestFaultRun(t *testing.T) {
	if testing.Short() {
		t.Skip("takes half a minute")
	}
	const total = 10_000
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	server, ledger := startRedis(t, "--appendonly", "yes", "--appendfsync", "no"), filepath.Join(t.TempDir(), "ledger")
	var replicas [3]process
	for i := range replicas {
		replicas[i] = startProcess(t, server.URL, ledger)
	}

	// A call that fails may have made a task, so each try has a number of its own.
	var tries, started atomic.Int64
	numbers, handles, loaded := make([]int, total), make([]tasks.Handle, total), make(chan struct{})
	go func() {
		defer close(loaded)
		concurrently(total, func(i int) {
			for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
				n := int(tries.Add(1))
				if h, err := tasks.Start(ctx, replicas[n%3].Client, faultTools[n%2], input{strconv.Itoa(n)}); err == nil {
					numbers[i], handles[i] = n, h
					started.Add(1)
					return
				}
			}
		})
	}()
	restartRedis := func() {
		server.Kill()
		server.Restart()
	}
	faults := []func(){replicas[0].restart, restartRedis, replicas[1].restart, replicas[2].restart, restartRedis, replicas[0].restart}
	for i, fault := range faults {
		eventually(t, "more tasks have started", func() bool { return int(started.Load()) >= (i+1)*total/(len(faults)+1) })
		fault()
	}
	<-loaded

	results, failures := make([]string, total), make([]error, total)
	concurrently(total, func(i int) { // Another replica than the one that made the task answers for it.
		results[i], failures[i] = tasks.Wait(ctx, replicas[(numbers[i]+1)%3].Client, faultTools[numbers[i]%2], handles[i])
	})
	require.NoError(t, ctx.Err(), "some task hangs")
	eventually(t, "the queue is empty", func() bool { return server.XLen(ctx, "mcp:tasks:queue").Val() == 0 })

	runs, failed, resumed, slowest := runsIn(t, ledger), 0, 0, int64(0)
	for i, n := range numbers {
		if n%2 == 1 && failures[i] != nil {
			require.ErrorContains(t, failures[i], "the replica that had the task was lost")
			failed++
			continue
		}
		require.NoError(t, failures[i])
		require.Equal(t, strconv.Itoa(n), results[i])
		require.NotEmpty(t, runs[n])
	}
	for n, times := range runs {
		for i := 1; i < len(times); i++ {
			require.Zero(t, n%2, "task %d is not repeatable, and ran at %v", n, times)
			resumed, slowest = resumed+1, max(slowest, times[i]-times[i-1])
		}
	}
	t.Logf("%d tasks in %d calls: %d failed with their replica, %d resumed, the slowest after %d ms", total, tries.Load(), failed, resumed, slowest)
	assert.NotZero(t, failed, "the kills must hit tasks")
	assert.NotZero(t, resumed, "the kills must hit tasks")
	assert.Less(t, slowest, int64(30_000))
}
