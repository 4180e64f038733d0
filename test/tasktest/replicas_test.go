package tasktest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

var shortLease = tasks.WithLease(2 * time.Second)

// pausedReplica starts a task, and is cut off while its handler runs. The function
// that it returns lets the handler return, and waits until the replica has given up on it.
func pausedReplica(t *testing.T, server *redisServer, policy tasks.Policy) (_ tasks.Handle, wake func()) {
	begun, proceed, store := make(chan struct{}), make(chan struct{}), &severable{Store: server.store()}
	r := newReplica(t, policy, func(context.Context, *mcpserver.Call, input) (string, error) {
		close(begun)
		<-proceed
		return "stale", nil
	}, tasks.WithStore(store), shortLease, tasks.WithLimits(tasks.Limits{Running: 1}))
	h := start(t, r.connect(t, stateless, "ada"), "")
	linepeer.Wait(t, begun)
	store.cut.Store(true)
	return h, func() {
		store.cut.Store(false)
		close(proceed)
		require.NoError(t, r.runner.Shutdown(t.Context()))
	}
}

func TestARepeatableTaskResumesAndThePausedReplicaIsFencedOff(t *testing.T) {
	t.Parallel()
	server, policy := startRedis(t), tasks.Policy{Repeatable: true}
	h, wake := pausedReplica(t, server, policy)
	begun, proceed := make(chan struct{}), make(chan struct{})
	c := newReplica(t, policy, func(context.Context, *mcpserver.Call, input) (string, error) {
		close(begun)
		<-proceed
		return "fresh", nil
	}, tasks.WithStore(server.store()), shortLease).connect(t, stateless, "ada")
	linepeer.Wait(t, begun)
	wake()
	close(proceed)
	assert.Equal(t, "fresh", wait(t, c, h))
}

func TestAnyOtherTaskFailsWithItsReplica(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	h, wake := pausedReplica(t, server, tasks.Policy{})
	c := newReplica(t, tasks.Policy{}, mustNotRun(t), tasks.WithStore(server.store()), shortLease).connect(t, session, "ada")
	_, err := tasks.Wait(t.Context(), c, job, h)
	require.ErrorContains(t, err, "the replica that had the task was lost")
	wake()
	awaitStatus(t, c, h, mcp.TaskStatusFailed)
}

func TestAnOutageOfRedisLongerThanTheLeaseFailsNoTask(t *testing.T) {
	t.Parallel()
	server, lease := startRedis(t, "--appendonly", "yes", "--appendfsync", "no"), 3*time.Second
	begun, proceed := make(chan struct{}, 2), make(chan struct{})
	var c *mcpclient.Client
	for range 2 {
		c = newReplica(t, tasks.Policy{}, func(context.Context, *mcpserver.Call, input) (string, error) {
			begun <- struct{}{}
			<-proceed
			return "survived", nil
		}, tasks.WithStore(server.store()), tasks.WithLease(lease)).connect(t, stateless, "")
	}
	h := start(t, c, "")
	linepeer.Wait(t, begun)
	server.Kill()
	time.Sleep(lease + lease/10) // The passing of time is what is tested, here and below.
	server.Restart()
	time.AfterFunc(lease+lease/2, func() { close(proceed) })
	assert.Equal(t, "survived", wait(t, c, h))
}

func TestShutdownHandsARepeatableTaskOverWithItsAnswers(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		policy, answered := tasks.Policy{Repeatable: true}, make(chan struct{})
		old := newReplica(t, policy, func(ctx context.Context, call *mcpserver.Call, _ input) (string, error) {
			_, err := ask(ctx, call, "once")
			assert.NoError(t, err)
			close(answered)
			<-ctx.Done()
			return "", ctx.Err()
		}, tasks.WithStore(store), tasks.WithLease(time.Hour))
		c := newReplica(t, policy, mustNotRun(t), tasks.WithStore(takesNothing{store})).connect(t, stateless, "")
		var asked atomic.Int32
		outcome := make(chan string)
		go func() {
			out, err := mcpclient.CallTool(t.Context(), c, job, input{}, answerWith(func(message string) (string, error) {
				asked.Add(1)
				return message + ";", nil
			}))
			assert.NoError(t, err)
			outcome <- out
		}()
		linepeer.Wait(t, answered)
		require.NoError(t, old.stopNow())
		newReplica(t, policy, func(ctx context.Context, call *mcpserver.Call, _ input) (string, error) {
			first, _ := ask(ctx, call, "once")
			second, err := ask(ctx, call, "twice")
			return first + second, err
		}, tasks.WithStore(store), tasks.WithLease(time.Hour))
		assert.Equal(t, "once;twice;", linepeer.Wait(t, outcome))
		assert.EqualValues(t, 2, asked.Load())
	})
}

func TestShutdownFailsWhatItCannotHandOver(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		begun := make(chan struct{}, 1)
		r := newReplica(t, tasks.Policy{}, blockUntilCancelled(begun, make(chan error, 1)), tasks.WithStore(store))
		c := r.connect(t, stateless, "")
		h := start(t, c, "")
		linepeer.Wait(t, begun)
		require.ErrorContains(t, r.stopNow(), "neither finished nor handed over: 1")
		_, err := tasks.Wait(t.Context(), c, job, h)
		require.ErrorContains(t, err, "the server shut down")
	})
}

func TestShutdownOfALoneServerEmptiesItsQueue(t *testing.T) {
	var ran atomic.Int32
	proceed := make(chan struct{})
	r := newReplica(t, tasks.Policy{}, func(context.Context, *mcpserver.Call, input) (string, error) {
		<-proceed
		ran.Add(1)
		return "", nil
	}, tasks.WithLimits(tasks.Limits{Running: 1, UnfinishedPerPrincipal: 3}))
	c, stopped := r.connect(t, stateless, ""), make(chan error)
	for range 3 {
		start(t, c, "")
	}
	go func() { stopped <- r.runner.Shutdown(t.Context()) }()
	eventually(t, "the shutdown begins", func() bool {
		_, err := tasks.Start(t.Context(), c, job, input{})
		return err.Error() == "tools/call: the server is shutting down (JSON-RPC error -32603)"
	})
	close(proceed)
	require.NoError(t, linepeer.Wait(t, stopped))
	assert.EqualValues(t, 3, ran.Load())
}

func TestAReplicaWithoutTheToolLeavesItsTask(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	store := server.store()
	old := buildReplica(tasks.WithStore(store))
	old.runner.Start()
	c := newReplica(t, tasks.Policy{}, mustNotRun(t), tasks.WithStore(takesNothing{store})).connect(t, stateless, "")
	h := start(t, c, "new")
	eventually(t, "it has passed", func() bool { return must(store.Get(t.Context(), h.ID)).Attempt > 1 })
	require.NoError(t, old.runner.Shutdown(t.Context()))
	newReplica(t, tasks.Policy{}, echo, tasks.WithStore(store))
	assert.Equal(t, "new", wait(t, c, h))
}

func TestARecordHoldsNoCredential(t *testing.T) {
	store := tasks.NewMemoryStore()
	handler := mcphttp.NewHandler(newReplica(t, tasks.Policy{}, echo, tasks.WithStore(takesNothing{store})).Server)
	web := httptest.NewServer(handler)
	defer web.Close()
	eachWire(t, func(t *testing.T, revision mcp.Revision) {
		c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(web.URL, mcphttp.WithHeader("Authorization", "Bearer sesame")),
			mcp.Implementation{Name: "c", Version: "1"}, mcpclient.WithRevision(revision), mcpclient.WithExtension(tasks.ClientExtension()))
		require.NoError(t, err)
		defer c.Close()
		start(t, c, "argument")
		r := take(t, store, time.Hour)
		assert.Contains(t, string(r.Request), "argument")
		assert.NotContains(t, string(r.Request)+string(r.State), "sesame")
	})
	require.NoError(t, handler.Shutdown(t.Context()))
}

func TestAWaitEndsWhenItsLoginIsRefused(t *testing.T) {
	handler := mcphttp.NewHandler(newReplica(t, tasks.Policy{}, echo).Server)
	var polls atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") != "tasks/get" {
			handler.ServeHTTP(w, r)
		} else if polls.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer web.Close()
	c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(web.URL), mcp.Implementation{Name: "c", Version: "1"}, mcpclient.WithExtension(tasks.ClientExtension()))
	require.NoError(t, err)
	defer c.Close()
	_, err = mcpclient.CallTool(t.Context(), c, job, input{})
	require.ErrorIs(t, err, mcpclient.ErrUnauthorized)
	assert.EqualValues(t, 2, polls.Load())
	require.NoError(t, handler.Shutdown(t.Context()))
}

// This record must stay as it is: later versions have to run what this one stored.
func TestAStoredTaskOfFormat1Runs(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		r := record("OLD", "anonymous")
		r.Request = []byte(`{"repeatable":true,"call":{"version":1,"id":2,"method":"tools/call"}}` + "\n" + `{"name":"job","arguments":{"text":"kept"},` +
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`)
		r.State = []byte(`{"format":1,"created":1790000000000,"updated":1790000000000,"poll":20}`)
		require.NoError(t, store.Create(t.Context(), r, roomy))
		c := newReplica(t, tasks.Policy{}, echo, tasks.WithStore(store)).connect(t, stateless, "")
		assert.Equal(t, "kept", wait(t, c, tasks.Handle{Version: 1, ID: "OLD"}))
	})
}
