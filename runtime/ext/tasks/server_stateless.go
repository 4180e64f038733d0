package tasks

// This file serves the extension, in the stateless revisions. There the server decides
// on a task, and tasks/get shows the task's questions and its outcome.

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"

	exttasks "github.com/mcpgen/mcpgen/generated/ext/tasks"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The methods that name a task. Revision 2025-11-25 has the same names for the first two.
var (
	methodGet    = exttasks.MethodGetTask.Name
	methodCancel = exttasks.MethodCancelTask.Name
	methodUpdate = exttasks.MethodUpdateTask.Name
)

// maxListened is how many tasks one subscriptions/listen may name.
const maxListened = 256

func (r *Runner) handleStateless() {
	handleStateless(r, exttasks.MethodGetTask, func(ctx context.Context, call *mcpserver.Call, p *exttasks.GetTaskRequestParams, _ wire.Raw) (exttasks.GetTaskResult, error) {
		t, err := r.find(ctx, call, p.TaskID)
		if err != nil {
			return nil, err
		}
		return t.detailed()
	})
	handleStateless(r, exttasks.MethodCancelTask, func(ctx context.Context, call *mcpserver.Call, p *exttasks.CancelTaskRequestParams, _ wire.Raw) (*exttasks.CancelTaskResult, error) {
		if _, err := r.cancel(ctx, call, p.TaskID); err != nil && !errors.Is(err, errFinal) {
			return nil, err
		}
		return &exttasks.CancelTaskResult{}, nil
	})
	handleStateless(r, exttasks.MethodUpdateTask, func(ctx context.Context, call *mcpserver.Call, p *exttasks.UpdateTaskRequestParams, raw wire.Raw) (*exttasks.UpdateTaskResult, error) {
		t, err := r.find(ctx, call, p.TaskID)
		if err != nil {
			return nil, err
		}
		// The handler checks each answer against its question, so it gets them as they came.
		answers := raw.Get("inputResponses")
		return &exttasks.UpdateTaskResult{}, r.settle(ctx, t, func(q *question) {
			if q.Attempt != 0 {
				q.Answer = answers.Get(q.Key)
			}
		})
	})
}

// handleStateless serves one of the extension's methods to the clients that may call it.
func handleStateless[P, R any](r *Runner, m wire.Method[P, R], h func(ctx context.Context, call *mcpserver.Call, params P, raw wire.Raw) (R, error)) {
	route := wire.Method[wire.Raw, R]{MethodInfo: wire.MethodInfo{Name: m.Name}, Params: wire.RawCodec, Result: m.Result}
	for _, revision := range r.server.Revisions() {
		if mcpserver.Stateless(revision) {
			route.Uses = append(route.Uses, wire.MethodUse{Revision: revision, Direction: wire.ClientToServer, ParamsRequired: true})
		}
	}
	mcpserver.Handle(r.server, route, func(ctx context.Context, call *mcpserver.Call, raw wire.Raw) (none R, err error) {
		if err := call.RequireExtension(ID); err != nil {
			return none, err
		}
		params, err := m.Params.FromRaw(raw, wire.ForRevision(call.Revision()), wire.Lenient())
		if err != nil {
			return none, invalidParams("invalid params: %v", err)
		}
		if id, _ := raw.Get("taskId").Text(); !headerNames(ctx, id) {
			return none, jsonrpc.Errorf(jsonrpc.CodeHeaderMismatch, "the Mcp-Name header must be the taskId")
		}
		result, err := h(ctx, call, params, raw)
		return result, explain(err)
	})
}

// headerNames reports whether a request's routing header names the task, if it came over HTTP.
func headerNames(ctx context.Context, id string) bool {
	name := mcpserver.HeaderFrom(ctx, "Mcp-Name")
	return name == id || mcpserver.HeaderFrom(ctx, "Mcp-Method") == "" || name == "=?base64?"+base64.StdEncoding.EncodeToString([]byte(id))+"?="
}

func (r *Runner) createStateless(ctx context.Context, call *mcpserver.Call, params wire.Raw, policy Policy) (wire.Raw, error) {
	t, err := r.create(ctx, call, params, policy)
	if err != nil {
		return wire.Raw{}, err
	}
	created := timestamp(t.Created)
	return wire.ToRaw(&exttasks.CreateTaskResult{
		TaskID: t.ID, Status: t.status(), CreatedAt: created, LastUpdatedAt: created, TTLMs: wire.Some(t.ttl()), PollIntervalMs: new(t.pollInterval()),
	})
}

// detailed returns the task as tasks/get shows it.
func (t *task) detailed() (exttasks.GetTaskResult, error) {
	created, updated, ttl, poll, message := timestamp(t.Created), timestamp(t.Updated), wire.Some(t.ttl()), new(t.pollInterval()), t.statusMessage()
	switch t.status() {
	case mcp.TaskStatusWorking:
		return &exttasks.GetTaskResultWorking{TaskID: t.ID, CreatedAt: created, LastUpdatedAt: updated, TTLMs: ttl, PollIntervalMs: poll, StatusMessage: message}, nil
	case mcp.TaskStatusInputRequired:
		var open wire.Raw
		for _, q := range t.openQuestions() {
			open = open.With(q.Key, wire.Raw{}.With("method", wire.StringOf(q.Method)).With("params", q.Params))
		}
		result := &exttasks.GetTaskResultInputRequired{TaskID: t.ID, CreatedAt: created, LastUpdatedAt: updated, TTLMs: ttl, PollIntervalMs: poll, StatusMessage: message}
		return result, wire.Unmarshal(open.Bytes(), &result.InputRequests, wire.Lenient())
	case mcp.TaskStatusCompleted:
		result := t.Result
		if result.Get("resultType").IsZero() { // The task was created in a session.
			result = result.With("resultType", wire.StringOf("complete"))
		}
		return &exttasks.GetTaskResultCompleted{TaskID: t.ID, CreatedAt: created, LastUpdatedAt: updated, TTLMs: ttl, Result: result}, nil
	case mcp.TaskStatusFailed:
		return &exttasks.GetTaskResultFailed{TaskID: t.ID, CreatedAt: created, LastUpdatedAt: updated, TTLMs: ttl, StatusMessage: message, Error: *t.Error}, nil
	default:
		return &exttasks.GetTaskResultCancelled{TaskID: t.ID, CreatedAt: created, LastUpdatedAt: updated, TTLMs: ttl}, nil
	}
}

// listen grants a subscriptions/listen those of its tasks that are the caller's.
func (r *Runner) listen(ctx context.Context, call *mcpserver.Call, asked, granted *mcp.SubscriptionFilter) (start func(), err error) {
	const member = "taskIds"
	if isAbsent(asked.Extra.Get(member)) {
		return nil, nil
	}
	if err := call.RequireExtension(ID); err != nil {
		return nil, err
	}
	var filter exttasks.TaskSubscriptionNotifications
	if err := (wire.Raw{}).With(member, asked.Extra.Get(member)).Decode(&filter); err != nil || len(filter.TaskIDs) > maxListened {
		return nil, invalidParams("invalid params: /notifications/%s must be a list of at most %d strings", member, maxListened)
	}
	var ids []string
	var items []wire.Raw
	for _, id := range slices.Compact(slices.Sorted(slices.Values(filter.TaskIDs))) {
		if _, err := r.find(ctx, call, id); err == nil {
			ids, items = append(ids, id), append(items, wire.StringOf(id))
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	granted.Extra.Set(member, wire.ArrayOf(items...))
	return func() {
		for _, id := range ids {
			go func() {
				// It ends with the task or the stream, and neither is a fault.
				_ = r.follow(ctx, id, func(t *task) bool { return announce(ctx, call, t) != nil || t.Final })
			}()
		}
	}, nil
}

// announce sends a listening client what tasks/get would return.
func announce(ctx context.Context, call *mcpserver.Call, t *task) error {
	result, err := t.detailed()
	if err != nil {
		return err
	}
	params, err := wire.ToRaw(result, wire.ForRevision(call.Revision()))
	if err != nil {
		return err
	}
	meta, err := wire.ToRaw(&mcp.NotificationMetaObject{SubscriptionID: call.ID()})
	if err != nil {
		return err
	}
	return call.Forward(ctx, exttasks.NotificationTaskStatus.Name, params.Without("resultType").With("_meta", meta))
}
