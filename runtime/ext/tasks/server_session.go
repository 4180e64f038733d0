package tasks

// This file serves the tasks of revision 2025-11-25. There the client asks for a
// task, and tasks/result blocks and carries the task's questions and notifications.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	pageSize     = 100
	cursorPrefix = "after:"
)

func hasSessionTasks(r mcp.Revision) bool { return r == mcp.Revision20251125 }

func sessionCapabilities(r mcp.Revision) (c mcp.ServerCapabilities) {
	if yes := (&mcp.JSONObject{}); hasSessionTasks(r) {
		c.Tasks = &mcp.ServerTasksCapability{List: yes, Cancel: yes, Requests: &mcp.ServerTaskRequests{Tools: &mcp.ToolTasks{Call: yes}}}
	}
	return c
}

func (r *Runner) handleSessions() {
	mcpserver.Handle(r.server, withRawResult(mcp.MethodGetTask), func(ctx context.Context, call *mcpserver.Call, p *mcp.GetTaskRequestParams) (wire.Raw, error) {
		return sessionResult(r.find(ctx, call, p.TaskID))
	})
	mcpserver.Handle(r.server, withRawResult(mcp.MethodCancelTask), func(ctx context.Context, call *mcpserver.Call, p *mcp.CancelTaskRequestParams) (wire.Raw, error) {
		return sessionResult(r.cancel(ctx, call, p.TaskID))
	})
	mcpserver.Handle(r.server, withRawResult(mcp.MethodGetTaskPayload), r.awaitResult)
	mcpserver.Handle(r.server, mcp.MethodListTasks, r.list)
}

func withRawResult[P, R any](m wire.Method[P, R]) wire.Method[P, wire.Raw] {
	return wire.Method[P, wire.Raw]{MethodInfo: m.MethodInfo, Params: m.Params, Result: wire.RawCodec}
}

// declareSupport marks the tools of a listing that may run as tasks.
func (r *Runner) declareSupport(_ context.Context, _ *mcpserver.Call, list *mcp.ListToolsResult) error {
	for i := range list.Tools {
		if policy, allowed := r.policy(&list.Tools[i]); allowed {
			support := mcp.TaskSupportOptional
			if policy.Required {
				support = mcp.TaskSupportRequired
			}
			list.Tools[i].Execution = &mcp.ToolExecution{TaskSupport: &support}
		}
	}
	return nil
}

func (r *Runner) createInSession(ctx context.Context, call *mcpserver.Call, params wire.Raw, policy Policy) (wire.Raw, error) {
	asked, err := wire.CodecFor[mcp.TaskMetadata]().FromRaw(params.Get("task"), wire.Lenient())
	if err != nil {
		return wire.Raw{}, invalidParams("invalid params: in /task: %v", err)
	}
	if ttl := asked.GetTTL(); ttl >= 1 && ttl < float64(policy.TTL.Milliseconds()) {
		policy.TTL = time.Duration(ttl) * time.Millisecond
	}
	t, err := r.create(ctx, call, params, policy)
	if err != nil {
		return wire.Raw{}, err
	}
	return wire.ToRaw(&mcp.CreateTaskResult{Task: t.inSession()}, wire.ForRevision(call.Revision()))
}

func (t *task) inSession() mcp.Task {
	status := t.status()
	if isToolError(t.Result) { // The extension calls this completed.
		status = mcp.TaskStatusFailed
	}
	return mcp.Task{
		TaskID: t.ID, Status: status, StatusMessage: t.statusMessage(), CreatedAt: timestamp(t.Created), LastUpdatedAt: timestamp(t.Updated),
		TTL: wire.Some(float64(t.ttl())), PollInterval: new(float64(t.pollInterval())),
	}
}

func sessionResult(t *task, err error) (wire.Raw, error) {
	if err != nil {
		return wire.Raw{}, explain(err)
	}
	return wire.ToRaw(new(t.inSession()))
}

func (r *Runner) list(ctx context.Context, call *mcpserver.Call, p *mcp.ListTasksRequestParams) (*mcp.ListTasksResult, error) {
	after, ok := strings.CutPrefix(p.GetCursor(), cursorPrefix)
	if !ok && after != "" {
		return nil, invalidParams("the cursor is not one that tasks/list has given")
	}
	page, owner := &mcp.ListTasksResult{Tasks: []mcp.Task{}}, ownerOf(ctx, call)
	if owner == anonymous {
		return page, nil // It would show other people's.
	}
	ids, err := r.store.List(ctx, owner)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id <= after })
	if slices.Sort(ids); len(ids) > pageSize {
		ids, page.NextCursor = ids[:pageSize], new(cursorPrefix+ids[pageSize-1])
	}
	for _, id := range ids {
		if t, err := r.find(ctx, call, id); err == nil {
			page.Tasks = append(page.Tasks, t.inSession())
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return page, nil
}

// awaitResult serves tasks/result.
func (r *Runner) awaitResult(ctx context.Context, call *mcpserver.Call, p *mcp.GetTaskPayloadRequestParams) (wire.Raw, error) {
	last, err := r.find(ctx, call, p.TaskID)
	if err != nil {
		return wire.Raw{}, explain(err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	c := &courier{runner: r, call: call, fail: fail, asking: map[string]context.CancelFunc{}}
	defer c.questions.Wait()
	defer fail(nil)
	err = r.follow(ctx, last.ID, func(t *task) bool {
		last = t
		c.forwardNotices(ctx, t)
		c.askQuestions(ctx, t)
		return t.Final
	})
	switch {
	case err != nil:
		return wire.Raw{}, explain(err)
	case last.Error != nil:
		return wire.Raw{}, (*jsonrpc.Error)(last.Error)
	case last.Result.IsZero():
		return wire.Raw{}, jsonrpc.Errorf(jsonrpc.CodeInternalError, "%v", ErrCancelled)
	}
	return relate(last.Result.Without("resultType"), last.ID), nil
}

// relate marks params or a result as belonging to a task.
func relate(object wire.Raw, id string) wire.Raw {
	return object.With("_meta", object.Get("_meta").With(relatedTask, wire.Raw{}.With("taskId", wire.StringOf(id))))
}

// courier carries a task's messages to the client, during one tasks/result.
type courier struct {
	runner *Runner
	call   *mcpserver.Call
	fail   context.CancelCauseFunc

	forwarded int      // the number of the last notice
	progress  *float64 // the last that was sent
	asking    map[string]context.CancelFunc
	questions sync.WaitGroup
}

func (c *courier) forwardNotices(ctx context.Context, t *task) {
	if t.Session != sessionOf(c.call) {
		return // The progress token and the log level were another session's.
	}
	for _, n := range t.Notices {
		if n.Number <= c.forwarded {
			continue
		}
		if c.forwarded = n.Number; n.Method == mcp.NotificationProgress.Name {
			// Progress must rise, though a repeated task starts again, and must end with the task.
			var progress float64
			if n.Params.Get("progress").Decode(&progress) != nil || t.Final || c.progress != nil && progress <= *c.progress {
				continue
			}
			c.progress = &progress
		}
		if err := c.call.Forward(ctx, n.Method, relate(n.Params, t.ID)); err != nil {
			c.fail(err)
		}
	}
}

// askQuestions sends the questions that have opened, and withdraws those that have closed.
func (c *courier) askQuestions(ctx context.Context, t *task) {
	open := t.openQuestions()
	for key, withdraw := range c.asking {
		if q := t.question(key); q == nil || q.Attempt == 0 || q.settled() {
			withdraw()
			delete(c.asking, key)
		}
	}
	for _, q := range open {
		if c.asking[q.Key] == nil {
			ctx, withdraw := context.WithCancel(ctx)
			c.asking[q.Key] = withdraw
			c.questions.Go(func() {
				if err := c.ask(ctx, t, q); err != nil && ctx.Err() == nil {
					c.fail(err) // The question stays open for the next tasks/result.
				}
			})
		}
	}
}

func (c *courier) ask(ctx context.Context, t *task, q question) error {
	method := wire.Method[wire.Raw, wire.Raw]{
		MethodInfo: wire.MethodInfo{Name: q.Method, Uses: []wire.MethodUse{{Direction: wire.ServerToClient}}},
		Params:     wire.RawCodec, Result: wire.RawCodec,
	}
	answer, err := mcpserver.Request(ctx, c.call, method, relate(q.Params, t.ID))
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	if err != nil && (!refused || errors.Is(err, mcpserver.ErrMissingCapability)) {
		return err
	}
	return c.runner.settle(ctx, t, func(stored *question) {
		if stored.Key == q.Key {
			stored.Answer, stored.Refusal = answer, (*mcp.Error)(refusal)
		}
	})
}
