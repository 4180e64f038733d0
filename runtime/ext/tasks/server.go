package tasks

// This file is the part of the server that both wires share.

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Extension returns what [mcpserver.WithExtension] takes. It is for one server, and
// a second one panics.
func (r *Runner) Extension() mcpserver.Extension {
	return mcpserver.Extension{
		ID:           ID,
		ResultTypes:  []string{resultType},
		Capabilities: sessionCapabilities,
		Middleware:   []mcpserver.Middleware{r.intercept},
		FollowUps:    []string{methodGet, methodUpdate, methodCancel, mcp.MethodGetTaskPayload.Name},
		Listen:       r.listen,
		Register: func(s *mcpserver.Server) {
			if r.server != nil {
				panic("tasks: a Runner serves one server, and its Extension was given to a second")
			}
			r.server = s
			r.handleSessions()
			r.handleStateless()
		},
	}
}

// policy returns how a tool runs as a task, and whether it may.
func (r *Runner) policy(tool *mcp.Tool) (Policy, bool) {
	if p, ok := r.policies.Load(tool.Name); ok {
		return p.(Policy), true
	}
	support := tool.Execution.GetTaskSupport()
	return Policy{Required: support == mcp.TaskSupportRequired}, allowsTask(support)
}

func allowsTask(support mcp.TaskSupport) bool {
	return support == mcp.TaskSupportOptional || support == mcp.TaskSupportRequired
}

// intercept is the middleware that turns calls into tasks.
func (r *Runner) intercept(next mcpserver.Handler) mcpserver.Handler {
	listTools := mcpserver.AmendResult(mcp.MethodListTools, r.declareSupport)(next)
	return func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
		r.Start()
		switch {
		case call.Method() == mcp.MethodListTools.Name && hasSessionTasks(call.Revision()):
			return listTools(ctx, call, params)
		case call.Method() == mcp.MethodCallTool.Name && !call.ID().IsZero() && !call.IsDetached():
			return r.callTool(ctx, call, params, next)
		}
		return next(ctx, call, params)
	}
}

func (r *Runner) callTool(ctx context.Context, call *mcpserver.Call, params wire.Raw, next mcpserver.Handler) (wire.Raw, error) {
	name, _ := params.Get("name").Text()
	definition, exists := r.server.Tool(ctx, name)
	if !exists { // A tool that is hidden from the caller must look like any that is missing.
		return next(ctx, call, params)
	}
	policy, allowed := r.policy(&definition)
	stateless := mcpserver.Stateless(call.Revision())
	asTask := stateless && !call.ClientExtension(ID).IsZero()
	if hasSessionTasks(call.Revision()) {
		asTask = !isAbsent(params.Get("task"))
	}
	switch {
	case !allowed && asTask && !stateless:
		return wire.Raw{}, jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "the tool %q does not run as a task", name)
	case !allowed:
		return next(ctx, call, params)
	case policy.Required && !asTask && stateless:
		return wire.Raw{}, call.RequireExtension(ID)
	case policy.Required && !asTask:
		return wire.Raw{}, jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "the tool %q runs only as a task", name)
	}
	if policy.Prepare != nil {
		arguments, err := policy.Prepare(ctx, call, params.Get("arguments"))
		if err != nil {
			return wire.Raw{}, err
		}
		params = params.With("arguments", arguments)
	}
	if !asTask {
		return next(ctx, call, params)
	}
	policy.TTL = cmp.Or(policy.TTL, defaultTTL)
	if stateless {
		return r.createStateless(ctx, call, params, policy)
	}
	return r.createInSession(ctx, call, params, policy)
}

// create stores a new task. The request's HTTP header, where credentials travel, is
// not part of it.
func (r *Runner) create(ctx context.Context, call *mcpserver.Call, params wire.Raw, policy Policy) (*task, error) {
	for name := range params.Members() {
		if name == "task" || name == "requestState" || name == "inputResponses" { // They have served their purpose.
			params = params.Without(name)
		}
	}
	if size := len(params.String()); size > r.limits.InputBytes {
		return nil, invalidParams("the params have %d bytes, and the limit for a task is %d", size, r.limits.InputBytes)
	}
	if r.alone && r.taking.Err() != nil {
		return nil, explain(errShutdown)
	}
	now := time.Now().UnixMilli()
	t := &task{
		Record: Record{ID: rand.Text(), Owner: ownerOf(ctx, call), Expires: time.UnixMilli(now).Add(policy.TTL)},
		state:  state{Format: recordFormat, Created: now, Updated: now, PollInterval: policy.PollInterval.Milliseconds(), Session: sessionOf(call)},
	}
	var err error
	if t.Request, err = (request{Repeatable: policy.Repeatable, Call: call.Detach(ctx, params)}).encode(); err != nil {
		return nil, fmt.Errorf("encoding a task: %w", err)
	}
	if t.State, err = json.Marshal(&t.state); err != nil {
		return nil, fmt.Errorf("encoding a task: %w", err)
	}
	return t, explain(r.store.Create(ctx, t.Record, r.limits))
}

// anonymous owns the tasks of callers with neither a principal nor a session. Only
// their ids, which cannot be guessed, keep those apart.
const anonymous = "anonymous"

func ownerOf(ctx context.Context, call *mcpserver.Call) string {
	if p := mcpserver.PrincipalFrom(ctx); p != nil {
		return digest("principal " + p.Key())
	}
	return cmp.Or(sessionOf(call), anonymous)
}

func sessionOf(call *mcpserver.Call) string {
	if call.SessionID() == "" {
		return ""
	}
	return digest("session " + call.SessionID())
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// maxIDBytes keeps a client's text out of the store's keys, unless it could be an id.
const maxIDBytes = 64

// find returns a task of the caller's. Anyone else's does not exist.
func (r *Runner) find(ctx context.Context, call *mcpserver.Call, id string) (*task, error) {
	if len(id) > maxIDBytes {
		return nil, ErrNotFound
	}
	record, err := r.store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if record.Owner != ownerOf(ctx, call) {
		return nil, ErrNotFound
	}
	return decodeTask(record)
}

// cancel ends a task, whose handler notices wherever it runs.
func (r *Runner) cancel(ctx context.Context, call *mcpserver.Call, id string) (*task, error) {
	t, err := r.find(ctx, call, id)
	if err != nil {
		return nil, err
	}
	return r.update(ctx, t, func(t *task) error {
		t.end(wire.Raw{}, nil)
		return nil
	})
}

// errNoNews stops a write that would change nothing.
var errNoNews = errors.New("no open question was answered")

// settle stores answers and refusals, which reply sets on the questions that have none.
func (r *Runner) settle(ctx context.Context, known *task, reply func(*question)) error {
	_, err := r.update(ctx, known, func(t *task) error {
		size, outcome := 0, errNoNews
		for i := range t.Questions {
			q := &t.Questions[i]
			if !q.settled() {
				if reply(q); q.settled() {
					outcome = nil
				}
			}
			size += len(q.Answer.String())
		}
		if size > r.limits.InputBytes {
			return invalidParams("the answers have %d bytes, and the limit for a task is %d", size, r.limits.InputBytes)
		}
		return outcome
	})
	if errors.Is(err, errNoNews) || errors.Is(err, errFinal) {
		return nil
	}
	return err
}

// explain turns the errors that a client may know of into JSON-RPC errors. The
// server logs any other, and reports an internal error.
func explain(err error) error {
	switch {
	case errors.Is(err, ErrNotFound), errors.Is(err, errFinal):
		return invalidParams("%v", err)
	case errors.Is(err, ErrPrincipalLimit), errors.Is(err, ErrTotalLimit):
		refusal := jsonrpc.TryLater(time.Second)
		refusal.Message = err.Error()
		return refusal
	case errors.Is(err, errShutdown):
		return jsonrpc.Errorf(jsonrpc.CodeInternalError, "%v", err)
	}
	return err
}

func invalidParams(format string, args ...any) error {
	return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, format, args...)
}

// The rest is what both wires say of a task, each in its own words.

func timestamp(milliseconds int64) string {
	return time.UnixMilli(milliseconds).UTC().Format(time.RFC3339Nano)
}

func (t *task) ttl() int64 { return t.Expires.UnixMilli() - t.Created }

func (t *task) pollInterval() int64 {
	return cmp.Or(t.PollInterval, min(max((time.Now().UnixMilli()-t.Created)/5, 100), 5000))
}

func (t *task) statusMessage() *string {
	if t.Message == "" {
		return nil
	}
	return &t.Message
}
