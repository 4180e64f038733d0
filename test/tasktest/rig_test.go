package tasktest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpredis/redistasks"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/test/redisrig"
)

func TestMain(m *testing.M) {
	logging.Disable()
	if len(os.Args) == 4 && os.Args[1] == replicaArgument {
		serveReplica(os.Args[2], os.Args[3])
	}
	// go-redis lets this goroutine sleep for a second before it sees that its pool is closed.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/redis/go-redis/v9/internal/pool.(*ConnPool).tryDial"))
}

// eventually polls for what is signalled in no other way.
func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		require.True(tb, time.Now().Before(deadline), "waited in vain until %s", what)
	}
}

// redisServer is a real server of the test's own. Stores connect as a user with the rights that the manual lists.
type redisServer struct {
	*redisrig.Server
	tb testing.TB
}

func startRedis(tb testing.TB, args ...string) *redisServer {
	return &redisServer{redisrig.Start(tb, redisrig.Rights(tb, "deployment.md", "tasks.md"), args...), tb}
}

func (r *redisServer) store() tasks.Store {
	shared, err := mcpredis.Open(r.URL, mcpredis.WithTimeout(20*time.Second))
	require.NoError(r.tb, err)
	store := redistasks.New(shared)
	r.tb.Cleanup(func() { assert.NoError(r.tb, errors.Join(store.Close(), shared.Close())) })
	return store
}

func eachStore(t *testing.T, test func(*testing.T, tasks.Store)) {
	t.Parallel()
	t.Run("memory", func(t *testing.T) { test(t, tasks.NewMemoryStore()) })
	t.Run("redis", func(t *testing.T) { test(t, startRedis(t).store()) })
}

const session, stateless = mcp.Revision20251125, mcp.Revision20260728

func eachWire(t *testing.T, test func(*testing.T, mcp.Revision)) {
	for _, revision := range []mcp.Revision{session, stateless} {
		t.Run(string(revision), func(t *testing.T) { test(t, revision) })
	}
}

func eachStoreAndWire(t *testing.T, test func(*testing.T, tasks.Store, mcp.Revision)) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		eachWire(t, func(t *testing.T, revision mcp.Revision) { test(t, store, revision) })
	})
}

type input struct {
	Text string `json:"text,omitempty"`
}

type handler = func(context.Context, *mcpserver.Call, input) (string, error)

var job = tool.For[input, string]("job", "")

func echo(_ context.Context, _ *mcpserver.Call, in input) (string, error) { return in.Text, nil }

// blockUntilCancelled is a handler that tells when it has begun, and why it ended.
func blockUntilCancelled(begun chan<- struct{}, ended chan<- error) handler {
	return func(ctx context.Context, _ *mcpserver.Call, _ input) (string, error) {
		begun <- struct{}{}
		<-ctx.Done()
		ended <- context.Cause(ctx)
		return "", ctx.Err()
	}
}

func ask(ctx context.Context, call *mcpserver.Call, message string) (string, error) {
	answer, err := mcpserver.AskForm[input](ctx, call, "question", message)
	return answer.Text, err
}

func answerWith(f func(message string) (string, error)) mcpclient.CallOption {
	return mcpclient.OnElicit(func(_ context.Context, form *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
		text, err := f(form.Message)
		return &mcp.ElicitResult{Action: mcp.ElicitActionAccept, Content: map[string]mcp.FormValue{"text": mcp.FormValueString(text)}}, err
	})
}

var shout = answerWith(func(message string) (string, error) { return strings.ToUpper(message), nil })

// replica is a server with the tool job.
type replica struct {
	*mcpserver.Server
	runner *tasks.Runner
}

func buildReplica(opts ...tasks.Option) replica {
	runner := tasks.NewRunner(opts...)
	return replica{mcpserver.New(mcp.Implementation{Name: "replica", Version: "1"},
		mcpserver.WithExtension(runner.Extension()), mcpserver.WithLogger(slog.New(slog.DiscardHandler))), runner}
}

func newReplica(tb testing.TB, policy tasks.Policy, h handler, opts ...tasks.Option) replica {
	r := buildReplica(opts...)
	mcpserver.AddTool(r.Server, job, h)
	r.runner.Allow("job", policy)
	r.runner.Start()
	tb.Cleanup(func() { _ = r.stopNow() }) // Tests leave tasks running on purpose.
	return r
}

func (r replica) stopNow() error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return r.runner.Shutdown(ctx)
}

// takesNothing is a store whose runner only answers clients.
type takesNothing struct{ tasks.Store }

func (takesNothing) Take(ctx context.Context, _ int, _ time.Duration) ([]tasks.Record, error) {
	<-ctx.Done()
	return nil, nil
}

// frontAndBack returns a replica whose tasks all run on a second one.
func frontAndBack(t *testing.T, store tasks.Store, policy tasks.Policy, h handler) replica {
	newReplica(t, policy, h, tasks.WithStore(store))
	return newReplica(t, policy, mustNotRun(t), tasks.WithStore(takesNothing{store}))
}

func mustNotRun(t *testing.T) handler {
	return func(context.Context, *mcpserver.Call, input) (string, error) {
		t.Error("the handler ran on the wrong replica")
		return "", nil
	}
}

// connect returns a client with the extension. An empty subject is anonymous.
func (r replica) connect(t *testing.T, revision mcp.Revision, subject string) *mcpclient.Client {
	ctx := context.Background()
	if subject != "" {
		ctx = mcpserver.ContextWithPrincipal(ctx, &mcpserver.Principal{Subject: subject})
	}
	c, stop, err := mcptest.Dial(ctx, r.Server, mcpclient.WithRevision(revision), mcpclient.WithExtension(tasks.ClientExtension()), shout)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stop()) })
	return c
}

func start(t *testing.T, c *mcpclient.Client, text string) tasks.Handle {
	t.Helper()
	h, err := tasks.Start(t.Context(), c, job, input{text})
	require.NoError(t, err)
	require.NotEmpty(t, h.ID)
	return h
}

func wait(t *testing.T, c *mcpclient.Client, h tasks.Handle) string {
	t.Helper()
	out, err := tasks.Wait(t.Context(), c, job, h)
	require.NoError(t, err)
	return out
}

func awaitStatus(t *testing.T, c *mcpclient.Client, h tasks.Handle, status mcp.TaskStatus) {
	t.Helper()
	eventually(t, "the task is "+string(status), func() bool {
		task, err := tasks.Get(t.Context(), c, h)
		require.NoError(t, err)
		return task.Status == status
	})
}

// severable is a store whose runner can be cut off, which to the others is its death or a pause.
type severable struct {
	tasks.Store
	cut atomic.Bool
}

var errCut = errors.New("cut off")

func (s *severable) Get(ctx context.Context, id string) (tasks.Record, error) {
	if s.cut.Load() {
		return tasks.Record{}, errCut
	}
	return s.Store.Get(ctx, id)
}

func (s *severable) Swap(ctx context.Context, r tasks.Record) error {
	if s.cut.Load() {
		return errCut
	}
	return s.Store.Swap(ctx, r)
}

func (s *severable) Renew(ctx context.Context, leases []tasks.Lease) error {
	if s.cut.Load() {
		return errCut
	}
	return s.Store.Renew(ctx, leases)
}

// Versions always fails, so that only a write can tell the runner that it was replaced.
func (*severable) Versions(context.Context, []string) ([]int64, error) { return nil, errCut }
