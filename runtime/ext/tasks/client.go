package tasks

// This file is the client's middleware, which starts tasks and waits for them.

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// cancelTimeout is how long an abandoned call tries to cancel its task.
const cancelTimeout = 2 * time.Second

// ClientExtension returns what [mcpclient.WithExtension] takes. With it, a tool call
// that becomes a task waits for the task, answers its questions with the call's
// handlers, and returns its result. If the call's context ends, the task is cancelled.
// If the wait fails for any other reason, the task carries on: see [WaitError].
//
// In revision 2025-11-25 the client asks for a task whenever the tool allows one,
// which it learns by listing the tools.
func ClientExtension() mcpclient.Extension {
	var tools toolSupport
	return mcpclient.Extension{
		ID:          ID,
		ResultTypes: []string{resultType},
		Methods: map[string]mcpclient.MethodRules{
			methodGet:    {RoutingMember: "taskId", ReadOnly: true},
			methodUpdate: {RoutingMember: "taskId"},
			methodCancel: {RoutingMember: "taskId"},
		},
		OnGap: func(*mcpclient.Client) { tools.forget() },
		Middleware: []mcpclient.Middleware{func(next mcpclient.Handler) mcpclient.Handler {
			return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
				if r.Method() != mcp.MethodCallTool.Name && r.Method() != methodGet {
					return next(ctx, r, params)
				}
				job, _ := ctx.Value(errandKey{}).(*errand)
				if job != nil {
					job.served = true
					ctx = context.WithValue(ctx, errandKey{}, nil) // It is not meant for the calls that this one makes.
				}
				switch {
				case r.Method() == mcp.MethodCallTool.Name:
					return callTool(ctx, r, params, next, &tools, job)
				case job != nil:
					return newWait(ctx, r, job.handle.ID).result(ctx)
				}
				return next(ctx, r, params)
			}
		}},
	}
}

// errand, in a call's context, asks the middleware to stop at the handle of a
// tools/call, or to turn a tasks/get into a wait.
type errand struct {
	handle Handle
	served bool
}

type errandKey struct{}

// noContent stands in for the result of a call that stops at its handle.
var noContent = wire.MustRaw(`{"content":[]}`)

func callTool(ctx context.Context, r *mcpclient.Request, params wire.Raw, next mcpclient.Handler, tools *toolSupport, job *errand) (wire.Raw, error) {
	result, created, err := send(ctx, r, params, next, tools)
	if err != nil {
		return wire.Raw{}, err
	}
	if created.IsZero() {
		if job != nil {
			job.handle.Result = result.Clone()
		}
		return result, nil
	}
	first, err := readTask(created)
	if err != nil {
		return wire.Raw{}, err
	}
	w := newWait(ctx, r, first.Handle.ID)
	if w.report(first); job != nil {
		job.handle = first.Handle
		return noContent, nil
	}
	switch result, err = w.result(ctx); {
	case err == nil || w.settled:
	case ctx.Err() == nil || errors.Is(context.Cause(ctx), mcpclient.ErrClosed):
		err = &WaitError{Handle: first.Handle, Err: err}
	default:
		ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer stop()
		_, _ = w.call(ctx, methodCancel, wire.Raw{}) // Otherwise the task ends when it expires.
	}
	return result, err
}

// send makes a tool call, and returns its result and the task in that, if any.
func send(ctx context.Context, r *mcpclient.Request, params wire.Raw, next mcpclient.Handler, tools *toolSupport) (result, created wire.Raw, err error) {
	server := r.Client().Server()
	if hasSessionTasks(server.Revision) && server.Capabilities.Tasks.GetRequests().GetTools().GetCall() != nil {
		name, _ := params.Get("name").Text()
		attempt := func(asTask bool) (wire.Raw, error) {
			if asTask && isAbsent(params.Get("task")) {
				return next(ctx, r, params.With("task", wire.MustRaw(`{}`)))
			}
			return next(ctx, r, params)
		}
		asTask := tools.allowTask(ctx, r, name)
		// With this code, a server refuses a call of the wrong kind without running it.
		if result, err = attempt(asTask); peerCode(err) == jsonrpc.CodeMethodNotFound {
			if tools.forget(); tools.allowTask(ctx, r, name) != asTask {
				result, err = attempt(!asTask)
			}
		}
		if task := result.Get("task"); !task.Get("taskId").IsZero() {
			return result, task, err
		}
	} else {
		result, err = next(ctx, r, params)
	}
	if kind, _ := result.Get("resultType").Text(); kind == resultType {
		created = result
	}
	return result, created, err
}

// peerCode returns the code of the server's error, or 0 for any other.
func peerCode(err error) int64 {
	if e, ok := errors.AsType[*jsonrpc.PeerError](err); ok {
		return e.Err.Code
	}
	return 0
}

// toolSupport remembers which of a server's tools may run as tasks.
type toolSupport struct {
	mu      sync.Mutex
	client  *mcpclient.Client
	allowed map[string]bool
}

func (s *toolSupport) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client, s.allowed = nil, nil
}

// allowTask lists the tools unless it knows this one. If that fails, the call is an
// ordinary one, and the server says whether it needs a task.
func (s *toolSupport) allowTask(ctx context.Context, r *mcpclient.Request, name string) bool {
	s.mu.Lock()
	allowed, known := s.allowed[name]
	known = known && s.client == r.Client()
	s.mu.Unlock()
	if known {
		return allowed
	}
	listed := map[string]bool{name: false}
	for tool, err := range r.Client().Tools(ctx) {
		if err != nil {
			return listed[name]
		}
		listed[tool.Name] = allowsTask(tool.Execution.GetTaskSupport())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client, s.allowed = r.Client(), listed
	return listed[name]
}
