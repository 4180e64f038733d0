package tasks

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	// maxLosses ends a repeatable task that may be what kills its replicas.
	maxLosses = 10
	// maxPasses is how often a task is given back because the replica lacks its
	// tool, as it may during a deploy. After that it fails like a call to no tool.
	maxPasses = 60
)

var errTakenOver = errors.New("another replica has taken the task over")

// attempt is one run of a task on this replica. It is the handler's [mcpserver.Relay].
type attempt struct {
	runner *Runner
	lease  Lease
	ctx    context.Context // the handler's
	cancel context.CancelCauseFunc
	outbox outbox

	mu    sync.Mutex // held during a write, and guards the rest
	task  *task      // as last written
	asked map[string]bool
}

// run decides what becomes of a task that was just taken.
func (a *attempt) run(record Record) {
	r := a.runner
	req, unreadable := decodeRequest(record.Request)
	record.Request = nil
	var err error
	if a.task, err = decodeTask(record); err != nil {
		r.server.Logger().Warn("tasks: leaving a task to another replica", "error", err)
		pause(r.taking, r.lease/renewalsPerLease)
		a.release()
		return
	}
	switch {
	case unreadable != nil:
		a.fail("the task's stored request cannot be read: " + unreadable.Error())
	case record.Losses > 0 && !req.Repeatable:
		a.fail("the replica that had the task was lost; the task is not repeatable, and may have done part of its work")
	case record.Losses >= maxLosses:
		a.fail("too many replicas were lost while they ran the task")
	case r.running.Err() != nil || !r.alone && record.Attempt < maxPasses && !r.hasTool(&req.Call):
		a.release()
	default:
		a.execute(req)
	}
}

func (r *Runner) hasTool(call *mcpserver.Detached) bool {
	name, _ := call.Params.Get("name").Text()
	_, exists := r.server.Tool(mcpserver.ContextWithPrincipal(r.running, call.Principal), name)
	return exists
}

// execute runs the handler, and stores what comes of it.
func (a *attempt) execute(req request) {
	r, version := a.runner, a.task.Version
	ctx, stop := context.WithDeadline(r.running, a.task.Expires)
	defer stop()
	a.ctx, a.cancel = context.WithCancelCause(ctx)
	defer a.cancel(nil)

	a.outbox.inSession = req.Call.Session != nil
	a.outbox.wantsProgress = a.outbox.inSession && !isAbsent(req.Call.Params.Get("_meta").Get("progressToken"))
	w := &watcher{}
	w.seen.Store(version)
	w.changed = func() { go a.check(w) }
	unwatch := r.watchers.add(a.lease.ID, w)
	result, failure := r.server.RunDetached(a.ctx, req.Call, a)
	unwatch()

	switch cause := context.Cause(a.ctx); {
	case cause == nil || errors.Is(cause, errShutdown) && failure == nil && !isToolError(result):
		a.end(result, failure)
	case !errors.Is(cause, errShutdown): // It was cancelled, has expired, or is another replica's.
	case req.Repeatable && !r.alone:
		a.release()
	default:
		r.interrupted.Add(1)
		a.fail("the server shut down while it ran the task, which may have done part of its work")
	}
}

func isToolError(result wire.Raw) bool { return result.Get("isError").String() == "true" }

// check cancels the handler if the task is no longer this attempt's to run.
func (a *attempt) check(w *watcher) {
	switch record, err := a.runner.store.Get(a.ctx, a.lease.ID); {
	case errors.Is(err, ErrNotFound):
		a.cancel(err)
	case err != nil: // The next poll asks again.
	case record.Attempt != a.lease.Attempt:
		a.cancel(errTakenOver)
	case record.Final:
		a.cancel(ErrCancelled)
	default:
		w.seen.Store(record.Version)
	}
}

func (a *attempt) fail(reason string) {
	a.end(wire.Raw{}, jsonrpc.Errorf(jsonrpc.CodeInternalError, "%s", reason))
}

func (a *attempt) end(result wire.Raw, failure *jsonrpc.Error) {
	// It fails only if the task has another outcome or owner, or the runner is gone.
	_ = a.write(a.runner.alive, func(t *task) error {
		t.end(result, failure)
		return nil
	})
}

func (a *attempt) release() {
	r := a.runner
	for r.store.Release(r.alive, a.lease) != nil {
		if !pause(r.alive, watchInterval) {
			return
		}
	}
}

// write changes the task unless another attempt has begun, which fences off a replica
// that was paused. It also stores what is in the outbox. While the store fails it tries
// again, so change may meet its own work.
func (a *attempt) write(ctx context.Context, change func(*task) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	news := a.outbox.take()
	for failures := 0; ; failures++ {
		var refusal error
		t, err := a.runner.update(ctx, a.task, func(t *task) error {
			if refusal = errTakenOver; t.Attempt == a.lease.Attempt {
				news.addTo(t)
				refusal = change(t)
			}
			return refusal
		})
		if err == nil {
			a.task = t
		}
		if err == nil || refusal != nil || errors.Is(err, errFinal) || errors.Is(err, ErrNotFound) || time.Now().After(a.task.Expires) {
			return err
		}
		if failures == 0 {
			a.runner.server.Logger().Debug("tasks: storing a change failed, and is tried again", "error", err)
		}
		if !pause(ctx, watchInterval) {
			return context.Cause(ctx)
		}
	}
}
