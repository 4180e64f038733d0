package tasktest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestATypedCallWaitsForItsTaskAndAnswersIt(t *testing.T) {
	eachStoreAndWire(t, func(t *testing.T, store tasks.Store, revision mcp.Revision) {
		c := frontAndBack(t, store, tasks.Policy{}, func(ctx context.Context, call *mcpserver.Call, in input) (string, error) {
			var second string
			var other sync.WaitGroup
			other.Go(func() { second, _ = ask(ctx, call, "two") })
			first, err := ask(ctx, call, in.Text)
			other.Wait()
			return mcpserver.PrincipalFrom(ctx).Subject + " " + first + " " + second, err
		}).connect(t, revision, "ada")
		out, err := mcpclient.CallTool(t.Context(), c, job, input{"one"})
		require.NoError(t, err)
		assert.Equal(t, "ada ONE TWO", out)
	})
}

func TestFailuresArriveAsFromAnOrdinaryCall(t *testing.T) {
	eachStoreAndWire(t, func(t *testing.T, store tasks.Store, revision mcp.Revision) {
		c := frontAndBack(t, store, tasks.Policy{}, func(_ context.Context, _ *mcpserver.Call, in input) (string, error) {
			switch in.Text {
			case "tool":
				return "", errors.New("no luck")
			case "protocol":
				return "", &jsonrpc.Error{Code: 7, Message: "seven", Data: wire.MustRaw(`[7]`)}
			}
			panic("a secret")
		}).connect(t, revision, "")

		h := start(t, c, "tool")
		_, err := tasks.Wait(t.Context(), c, job, h)
		require.ErrorAs(t, err, new(*tool.ResultError))
		awaitStatus(t, c, h, map[mcp.Revision]mcp.TaskStatus{session: mcp.TaskStatusFailed, stateless: mcp.TaskStatusCompleted}[revision])

		_, err = mcpclient.CallTool(t.Context(), c, job, input{"protocol"})
		var failure *jsonrpc.PeerError
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, "7 seven [7]", fmt.Sprint(failure.Err.Code, " ", failure.Err.Message, " ", failure.Err.Data))

		_, err = mcpclient.CallTool(t.Context(), c, job, input{})
		require.ErrorContains(t, err, "the handler panicked")
		assert.NotContains(t, err.Error(), "secret")
	})
}

func TestProgressReachesTheClient(t *testing.T) {
	eachStoreAndWire(t, func(t *testing.T, store tasks.Store, revision mcp.Revision) {
		seen, notified := make(chan struct{}), make(chan struct{})
		c := frontAndBack(t, store, tasks.Policy{PollInterval: 20 * time.Millisecond}, func(ctx context.Context, call *mcpserver.Call, _ input) (string, error) {
			for i := range 1000 {
				assert.NoError(t, call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: float64(i), Total: new(1000.0)}))
			}
			if linepeer.Wait(t, seen); revision == session {
				linepeer.Wait(t, notified)
			}
			return "done", call.Log(ctx, mcp.LoggingLevelError, "last words")
		}).connect(t, revision, "")
		var last tasks.Task
		ctx := tasks.Observe(t.Context(), func(task tasks.Task) {
			if last = task; task.Message == "999 of 1000" {
				assert.Equal(t, 20*time.Millisecond, task.PollInterval)
				close(seen)
			}
		})
		var logged []string
		_, err := mcpclient.CallTool(ctx, c, job, input{},
			mcpclient.OnLog(func(_ context.Context, p *mcp.LoggingMessageNotificationParams) {
				logged = append(logged, p.Data.String())
			}),
			mcpclient.OnProgress(func(_ context.Context, p *mcp.ProgressNotificationParams) {
				if p.Progress == 999 {
					close(notified)
				}
			}))
		require.NoError(t, err)
		assert.Equal(t, mcp.TaskStatusCompleted, last.Status)
		if revision == session {
			assert.Equal(t, []string{`"last words"`}, logged)
		}
	})
}

func TestCancellationReachesTheHandler(t *testing.T) {
	eachStoreAndWire(t, func(t *testing.T, store tasks.Store, revision mcp.Revision) {
		begun, ended := make(chan struct{}, 1), make(chan error, 1)
		c := frontAndBack(t, store, tasks.Policy{}, blockUntilCancelled(begun, ended)).connect(t, revision, "")
		h := start(t, c, "")
		linepeer.Wait(t, begun)
		ctx, giveUp := context.WithCancel(t.Context())
		_, err := tasks.Wait(tasks.Observe(ctx, func(tasks.Task) { giveUp() }), c, job, h)
		require.ErrorIs(t, err, context.Canceled)
		awaitStatus(t, c, h, mcp.TaskStatusWorking)

		require.NoError(t, tasks.Cancel(t.Context(), c, h))
		require.ErrorIs(t, linepeer.Wait(t, ended), tasks.ErrCancelled)
		require.NoError(t, tasks.Cancel(t.Context(), c, h))
		_, err = tasks.Wait(t.Context(), c, job, h)
		require.ErrorIs(t, err, tasks.ErrCancelled)

		ctx, giveUp = context.WithCancel(t.Context())
		_, err = mcpclient.CallTool(tasks.Observe(ctx, func(tasks.Task) {
			linepeer.Wait(t, begun)
			giveUp()
		}), c, job, input{})
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorIs(t, linepeer.Wait(t, ended), tasks.ErrCancelled, "an abandoned call cancels its task")
	})
}

func TestAnExpiredTaskIsGoneAndItsHandlerEnds(t *testing.T) {
	eachStoreAndWire(t, func(t *testing.T, store tasks.Store, revision mcp.Revision) {
		begun, ended := make(chan struct{}, 1), make(chan error, 1)
		c := frontAndBack(t, store, tasks.Policy{TTL: 300 * time.Millisecond}, blockUntilCancelled(begun, ended)).connect(t, revision, "")
		_, err := mcpclient.CallTool(t.Context(), c, job, input{})
		require.ErrorIs(t, err, tasks.ErrNotFound)
		if len(begun) > 0 { // On a slow machine it may expire in the queue.
			require.Error(t, linepeer.Wait(t, ended))
		}
	})
}

func TestAStoredHandleIsPickedUpOnEitherWire(t *testing.T) {
	eachStoreAndWire(t, func(t *testing.T, store tasks.Store, revision mcp.Revision) {
		front := frontAndBack(t, store, tasks.Policy{}, func(ctx context.Context, call *mcpserver.Call, in input) (string, error) {
			return ask(ctx, call, in.Text)
		})
		eachWire(t, func(t *testing.T, later mcp.Revision) {
			before := front.connect(t, revision, "ada")
			stored, err := json.Marshal(start(t, before, "again"))
			require.NoError(t, err)
			require.NoError(t, before.Close())
			var h tasks.Handle
			require.NoError(t, json.Unmarshal(stored, &h))
			after := front.connect(t, later, "ada")
			assert.Equal(t, "AGAIN", wait(t, after, h))
			h.Version++
			_, err = tasks.Wait(t.Context(), after, job, h)
			require.ErrorContains(t, err, "version 2")
		})
	})
}

func TestATaskDoesNotExistForAnyoneElse(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		r := newReplica(t, tasks.Policy{}, echo, tasks.WithStore(store))
		for _, subject := range []string{"ada", ""} {
			owner := r.connect(t, session, subject)
			h := start(t, owner, "mine")
			for _, other := range []*mcpclient.Client{r.connect(t, session, "bo"), r.connect(t, session, ""), r.connect(t, stateless, "bo"), r.connect(t, stateless, "")} {
				methods := []string{"tasks/get", "tasks/cancel", "tasks/update"}
				if other.Revision() == session {
					methods[2] = "tasks/result"
					list, err := mcpclient.Call(t.Context(), other, mcp.MethodListTasks, nil)
					require.NoError(t, err)
					assert.Empty(t, list.Tasks)
				}
				for _, method := range methods {
					_, err := other.CallRaw(t.Context(), method, wire.MustRaw(`{"inputResponses":{},"taskId":"`+h.ID+`"}`))
					require.EqualError(t, err, method+": task not found (JSON-RPC error -32602)")
				}
			}
			assert.Equal(t, "mine", wait(t, owner, h))
		}
	})
}

func TestAListingHasEachTaskOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		c := newReplica(t, tasks.Policy{}, echo, tasks.WithStore(store)).connect(t, session, "")
		var want, got []string
		for range 150 {
			want = append(want, start(t, c, "").ID)
		}
		for params := (&mcp.ListTasksRequestParams{}); ; {
			page, err := mcpclient.Call(t.Context(), c, mcp.MethodListTasks, params)
			require.NoError(t, err)
			for _, task := range page.Tasks {
				got = append(got, task.TaskID)
			}
			if params.Cursor = page.NextCursor; page.NextCursor == nil {
				break
			}
		}
		assert.ElementsMatch(t, want, got)
		_, err := mcpclient.Call(t.Context(), c, mcp.MethodListTasks, &mcp.ListTasksRequestParams{Cursor: new("x")})
		require.ErrorContains(t, err, "-32602")
	})
}

func TestAClientWithoutTasksGetsAnOrdinaryCallUnlessOneIsRequired(t *testing.T) {
	r := newReplica(t, tasks.Policy{}, func(_ context.Context, call *mcpserver.Call, _ input) (string, error) {
		return fmt.Sprint(call.IsDetached()), nil
	})
	mcptest.Each(t, r.Server, func(t *testing.T, c *mcpclient.Client) {
		r.runner.Allow("job", tasks.Policy{})
		h, err := tasks.Start(t.Context(), c, job, input{})
		require.NoError(t, err)
		assert.Equal(t, "false", wait(t, c, h))
		r.runner.Allow("job", tasks.Policy{Required: true})
		_, err = mcpclient.CallTool(t.Context(), c, job, input{})
		require.ErrorContains(t, err, map[bool]string{false: "-32601", true: "-32021"}[c.Revision() == stateless])
	})
}

func TestTheClientNoticesThatAToolNowNeedsATask(t *testing.T) {
	r := newReplica(t, tasks.Policy{}, echo)
	plain := tool.For[input, string]("plain", "")
	mcpserver.AddTool(r.Server, plain, echo)
	c := r.connect(t, session, "")
	_, err := c.CallRaw(t.Context(), "tools/call", wire.MustRaw(`{"name":"plain","task":{}}`))
	require.ErrorContains(t, err, "-32601")
	for _, asTask := range []bool{false, true} {
		h, err := tasks.Start(t.Context(), c, plain, input{"hi"})
		require.NoError(t, err)
		assert.Equal(t, asTask, h.ID != "")
		assert.Equal(t, "hi", wait(t, c, h))
		r.runner.Allow("plain", tasks.Policy{Required: true})
	}
}

func TestPrepareAsksBeforeThereIsATask(t *testing.T) {
	r := newReplica(t, tasks.Policy{Prepare: func(ctx context.Context, call *mcpserver.Call, arguments wire.Raw) (wire.Raw, error) {
		text, err := ask(ctx, call, "early")
		return arguments.With("text", wire.StringOf(text)), err
	}}, echo)
	eachWire(t, func(t *testing.T, revision mcp.Revision) {
		c := r.connect(t, revision, "")
		assert.Equal(t, "EARLY", wait(t, c, start(t, c, "")))
	})
}

func TestAQuestionThatIsRefusedOrWithdrawnCloses(t *testing.T) {
	withdraw, resume := make(chan context.CancelFunc, 2), make(chan struct{})
	c := newReplica(t, tasks.Policy{}, func(ctx context.Context, call *mcpserver.Call, _ input) (string, error) {
		brief, cancel := context.WithCancel(ctx)
		withdraw <- cancel
		_, err := ask(brief, call, "first")
		assert.ErrorIs(t, err, context.Canceled)
		<-resume
		return ask(ctx, call, "second")
	}).connect(t, session, "")
	h := start(t, c, "")
	awaitStatus(t, c, h, mcp.TaskStatusInputRequired)
	linepeer.Wait(t, withdraw)()
	awaitStatus(t, c, h, mcp.TaskStatusWorking)
	close(resume)
	_, err := tasks.Wait(t.Context(), c, job, h, answerWith(func(message string) (string, error) { return "", jsonrpc.Errorf(9, "not the %s", message) }))
	require.ErrorContains(t, err, "not the second")
}

func TestLimitsRefuseOrQueue(t *testing.T) {
	eachWire(t, func(t *testing.T, revision mcp.Revision) {
		begun, ended := make(chan struct{}, 3), make(chan error, 3)
		r := newReplica(t, tasks.Policy{}, blockUntilCancelled(begun, ended), tasks.WithLimits(tasks.Limits{UnfinishedPerPrincipal: 1, Unfinished: 2, Running: 1, InputBytes: 1000}))
		refusal := func(subject, text string) error {
			_, err := tasks.Start(t.Context(), r.connect(t, revision, subject), job, input{text})
			return err
		}
		require.ErrorContains(t, refusal("ada", strings.Repeat("x", 1000)), "the limit for a task is 1000")
		ada := r.connect(t, revision, "ada")
		first := start(t, ada, "")
		linepeer.Wait(t, begun)
		require.ErrorContains(t, refusal("ada", ""), "the caller has too many tasks")
		require.NoError(t, refusal("bo", ""))
		require.ErrorContains(t, refusal("cy", ""), "the server has too many tasks")
		assert.Empty(t, begun)
		require.NoError(t, tasks.Cancel(t.Context(), ada, first))
		linepeer.Wait(t, begun)
	})
}

func TestAListenerHearsOfItsOwnTasks(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		proceed := make(chan struct{})
		front := frontAndBack(t, store, tasks.Policy{}, func(context.Context, *mcpserver.Call, input) (string, error) {
			<-proceed
			return "news", nil
		})
		own, foreign := start(t, front.connect(t, stateless, ""), "").ID, start(t, front.connect(t, stateless, "bo"), "").ID
		p, params := linepeer.Open(t, front.Server, stateless), fmt.Sprintf(`{"notifications":{"taskIds":[%q,%q]}}`, own, foreign)
		linepeer.Failed(t, p.Call("subscriptions/listen", params), jsonrpc.CodeMissingCapability, tasks.ID)
		p.Capabilities = `{"extensions":{"` + tasks.ID + `":{}}}`
		id := p.Request("subscriptions/listen", params)
		assert.Equal(t, `["`+own+`"]`, linepeer.Text(p.Next(), "params/notifications/taskIds"))
		message := p.Next()
		close(proceed)
		for linepeer.Text(message, "params/status") == "working" {
			message = p.Next()
		}
		assert.Equal(t, "notifications/tasks", linepeer.Text(message, "method"))
		assert.Equal(t, "news", linepeer.Text(message, "params/result/content/0/text"))
		p.Cancel(id)
	})
}

func TestBadOptionsPanic(t *testing.T) {
	assert.Panics(t, func() { tasks.NewRunner(tasks.WithLimits(tasks.Limits{Running: -1})) })
	assert.Panics(t, func() { tasks.NewRunner(tasks.WithLease(0)) })
	assert.Panics(t, func() { tasks.NewRunner(tasks.WithStore(nil)) })
	assert.Panics(t, func() { tasks.NewRunner().Allow("job", tasks.Policy{TTL: -1}) })
}
