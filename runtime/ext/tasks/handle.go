package tasks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ErrCancelled is the error of a wait for a task that was cancelled. It is also the
// cause with which the context of that task's handler ends.
var ErrCancelled = errors.New("the task was cancelled")

// WaitError is the failure of a tool call whose task was made, but whose outcome could
// not be fetched. The task is left as it is, and [Wait] can pick it up.
type WaitError struct {
	// Handle names the task.
	Handle Handle
	// Err is why the wait ended.
	Err error
}

// Error names the task and the cause.
func (e *WaitError) Error() string {
	return fmt.Sprintf("waiting for task %.80q: %v", e.Handle.ID, e.Err)
}

// Unwrap returns Err.
func (e *WaitError) Unwrap() error { return e.Err }

var errNoExtension = errors.New("the client needs mcpclient.WithExtension(tasks.ClientExtension())")

const handleVersion = 1

// Handle stands for a tool call that was started. It is plain data: store it with
// encoding/json, and use it with any client of the same server and principal.
type Handle struct {
	// Version is that of this format.
	Version int `json:"version"`
	// ID is the task's. It is empty if the server gave a Result in place of a task.
	ID     string   `json:"id,omitempty"`
	Result wire.Raw `json:"result,omitzero"`
}

func (h Handle) params() (wire.Raw, error) {
	if h.Version != handleVersion {
		return wire.Raw{}, fmt.Errorf("the task's handle has version %d, and this program reads version %d", h.Version, handleVersion)
	}
	return wire.Raw{}.With("taskId", wire.StringOf(h.ID)), nil
}

// Task is where a task stands.
type Task struct {
	// Handle names the task.
	Handle Handle
	// Status is as the server says. For a tool that reports an error, it is failed in
	// revision 2025-11-25, and completed in later ones.
	Status mcp.TaskStatus
	// Message is the server's text about the status, such as progress.
	Message string
	// PollInterval is how long to wait before asking again.
	PollInterval time.Duration
}

type observerKey struct{}

// Observe returns a context in which a call that waits for a task shows f each new
// status and message, one at a time.
func Observe(ctx context.Context, f func(Task)) context.Context {
	return context.WithValue(ctx, observerKey{}, f)
}

// Start calls a tool, and returns without waiting for its task. If the server makes
// no task of it, Start waits for the result, which the handle then holds.
func Start[In, Out any](ctx context.Context, c *mcpclient.Client, t tool.Tool[In, Out], in In, opts ...mcpclient.CallOption) (Handle, error) {
	if err := t.Err(); err != nil {
		return Handle{}, err
	}
	name := t.Definition().Name
	arguments, err := t.EncodeArguments(in)
	if err != nil {
		return Handle{}, fmt.Errorf("in the arguments of %q: %w", name, err)
	}
	return StartCall(ctx, c, &mcp.CallToolRequestParams{Name: name, Arguments: arguments}, opts...)
}

// StartCall is [Start] for a tool that is known by name.
func StartCall(ctx context.Context, c *mcpclient.Client, params *mcp.CallToolRequestParams, opts ...mcpclient.CallOption) (Handle, error) {
	job := &errand{handle: Handle{Version: handleVersion}}
	result, err := c.CallTool(context.WithValue(ctx, errandKey{}, job), params, opts...)
	if err == nil && !job.served { // The tool has run, so its result must not be lost.
		job.handle.Result, err = wire.ToRaw(result, wire.Lenient())
	}
	if err != nil {
		return Handle{}, err
	}
	return job.handle, nil
}

// Wait returns what [mcpclient.CallTool] would have returned for the call that the
// handle stands for. The task's questions go to the handlers in opts, or else the
// client's. If ctx ends, the task carries on. See also [ErrCancelled] and [ErrNotFound].
func Wait[In, Out any](ctx context.Context, c *mcpclient.Client, t tool.Tool[In, Out], h Handle, opts ...mcpclient.CallOption) (out Out, err error) {
	if err := t.Err(); err != nil {
		return out, err
	}
	result, err := WaitResult(ctx, c, h, opts...)
	if err != nil {
		return out, err
	}
	if out, err = t.DecodeResult(result); err != nil && !result.GetIsError() {
		err = invalidResult(err)
	}
	return out, err
}

// WaitResult is [Wait] without types. A tool that ran and failed is not an error here.
func WaitResult(ctx context.Context, c *mcpclient.Client, h Handle, opts ...mcpclient.CallOption) (*mcp.CallToolResult, error) {
	params, err := h.params()
	if err != nil {
		return nil, err
	}
	raw := h.Result
	if raw.IsZero() {
		job := &errand{handle: h}
		if raw, err = c.CallRaw(context.WithValue(ctx, errandKey{}, job), methodGet, params, opts...); !job.served {
			err = errors.Join(errNoExtension, err)
		}
		if err != nil {
			return nil, err
		}
	}
	// The call may have been made in another revision than the client's present one.
	result, err := mcp.MethodCallTool.Result.FromRaw(raw, wire.Lenient())
	if err != nil {
		return nil, invalidResult(err)
	}
	return result, nil
}

func invalidResult(err error) error {
	return fmt.Errorf("%w: in the task's result: %w", jsonrpc.ErrInvalidResponse, err)
}

// Get returns where a task stands, or [ErrNotFound].
func Get(ctx context.Context, c *mcpclient.Client, h Handle) (Task, error) {
	params, err := h.params()
	if err != nil {
		return Task{}, err
	}
	if !h.Result.IsZero() {
		return Task{Handle: h, Status: mcp.TaskStatusCompleted}, nil
	}
	raw, err := c.CallRaw(ctx, methodGet, params)
	if err != nil {
		return Task{}, markNotFound(err)
	}
	return readTask(raw)
}

// Cancel asks the server to stop a task. One that has ended stays as it is.
func Cancel(ctx context.Context, c *mcpclient.Client, h Handle) error {
	params, err := h.params()
	if err != nil || !h.Result.IsZero() {
		return err
	}
	// Revision 2025-11-25 has this one code for a task that has ended and for none.
	if _, err = c.CallRaw(ctx, methodCancel, params); peerCode(err) == jsonrpc.CodeInvalidParams {
		_, err = Get(ctx, c, h)
	}
	return err
}
