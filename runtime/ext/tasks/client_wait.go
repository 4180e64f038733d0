package tasks

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	// A server's poll interval is held within these bounds.
	minPollInterval, maxPollInterval = 10 * time.Millisecond, time.Hour
	// defaultPollInterval applies where the server names none.
	defaultPollInterval = time.Second
	// patience is how long a wait outlasts a server that cannot be reached, and
	// retryPause how often it tries meanwhile.
	patience, retryPause = 2 * time.Minute, 500 * time.Millisecond
	// maxTimeouts ends a wait sooner if the server takes its requests and says nothing.
	maxTimeouts = 3
)

// wait follows one task to its outcome, on behalf of a call.
type wait struct {
	request  *mcpclient.Request
	id       string
	observer func(Task)
	last     Task
	ended    bool // the task is known to be final
	settled  bool // the wait's error is the task's own, or says that the task is gone
}

func newWait(ctx context.Context, r *mcpclient.Request, id string) *wait {
	observer, _ := ctx.Value(observerKey{}).(func(Task))
	return &wait{request: r, id: id, observer: observer}
}

func (w *wait) report(t Task) {
	if w.observer != nil && (t.Status != w.last.Status || t.Message != w.last.Message) {
		w.observer(t)
	}
	w.last = t
	w.ended = t.Status == mcp.TaskStatusCompleted || t.Status == mcp.TaskStatusFailed || t.Status == mcp.TaskStatusCancelled
}

func (w *wait) call(ctx context.Context, method string, params wire.Raw, opts ...mcpclient.CallOption) (wire.Raw, error) {
	opts = append([]mcpclient.CallOption{mcpclient.PartOf(w.request)}, opts...)
	return w.request.Client().CallRaw(ctx, method, params.With("taskId", wire.StringOf(w.id)), opts...)
}

// insist makes a call that is safe to repeat, for as long as its failures may pass.
func (w *wait) insist(ctx context.Context, method string, params wire.Raw) (wire.Raw, error) {
	for deadline, timeouts := time.Now().Add(patience), 0; ; {
		result, err := w.call(ctx, method, params)
		if errors.Is(err, mcpclient.ErrTimeout) {
			timeouts++
		}
		delay := retryDelay(err)
		if !mayPass(err) || timeouts == maxTimeouts || delay > time.Until(deadline) {
			return result, err
		}
		if !pause(ctx, delay) {
			return wire.Raw{}, interrupted(ctx)
		}
	}
}

// retryDelay returns how long to wait after a failure, which the server may have said.
func retryDelay(err error) time.Duration {
	var asked time.Duration
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		asked, _ = refusal.RetryAfter()
	}
	return max(asked, retryPause)
}

// mayPass reports whether a failure is of the kind that a restart or a deploy causes.
func mayPass(err error) bool {
	if code := peerCode(err); code == jsonrpc.CodeInternalError || code == jsonrpc.CodeTryLater {
		return true
	}
	is := func(target error) bool { return errors.Is(err, target) }
	return !is(mcpclient.ErrClosed) && !is(mcpclient.ErrUnauthorized) &&
		(is(mcpclient.ErrUnavailable) || is(mcpclient.ErrConnectionLost) || is(mcpclient.ErrSessionLost) || is(mcpclient.ErrTimeout))
}

// interrupted returns an error that matches both ctx's error and its cause.
func interrupted(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, ctx.Err()) {
		return fmt.Errorf("%w: %w", ctx.Err(), cause)
	}
	return ctx.Err()
}

// poll fetches and reports the task, and returns it as it came.
func (w *wait) poll(ctx context.Context) (wire.Raw, error) {
	raw, err := w.insist(ctx, methodGet, wire.Raw{})
	if err != nil {
		w.settled = peerCode(err) == jsonrpc.CodeInvalidParams
		return wire.Raw{}, markNotFound(err)
	}
	t, err := readTask(raw)
	if err == nil {
		w.report(t)
	}
	return raw, err
}

// result returns what the tool call would have returned without a task.
func (w *wait) result(ctx context.Context) (wire.Raw, error) {
	answered, failedFetches := map[string]bool{}, 0
	for {
		raw, err := w.poll(ctx)
		if err != nil {
			return wire.Raw{}, err
		}
		delay := w.last.PollInterval
		switch status := w.last.Status; {
		case status == mcp.TaskStatusCancelled:
			w.settled = true
			return wire.Raw{}, ErrCancelled
		case hasSessionTasks(w.request.Client().Revision()):
			// The server's error is surely the task's own only if the task had failed beforehand.
			result, err := w.fetchResult(ctx)
			fromServer := peerCode(err) != 0 && !errors.Is(err, mcpclient.ErrUnavailable)
			if w.settled = fromServer && status == mcp.TaskStatusFailed; w.settled || !fromServer && !mayPass(err) {
				return result, err
			}
			if failedFetches++; failedFetches == 1 {
				continue // Most likely the task has just ended, which a poll shows.
			}
			if delay = retryDelay(err); !mayPass(err) || delay > patience || w.ended && failedFetches > int(patience/retryPause) {
				return wire.Raw{}, err
			}
		case w.ended:
			w.settled = true
			return outcome(status, raw)
		default:
			if err := w.answer(ctx, raw.Get("inputRequests"), answered); err != nil {
				return wire.Raw{}, err
			}
		}
		if !pause(ctx, delay) {
			return wire.Raw{}, interrupted(ctx)
		}
	}
}

// fetchResult blocks on tasks/result, and meanwhile polls for an observer.
func (w *wait) fetchResult(ctx context.Context) (wire.Raw, error) {
	polling, stop := context.WithCancel(ctx)
	var poller sync.WaitGroup
	if w.observer != nil {
		poller.Go(func() {
			for !w.ended && !w.settled && pause(polling, w.last.PollInterval) {
				_, _ = w.poll(polling) // A failure that lasts shows in tasks/result too.
			}
		})
	}
	result, err := w.call(ctx, mcp.MethodGetTaskPayload.Name, wire.Raw{}, mcpclient.WithTimeout(0))
	stop()
	poller.Wait()
	if err == nil && w.observer != nil && !w.ended {
		last := Task{Handle: w.last.Handle, Status: mcp.TaskStatusCompleted}
		if isToolError(result) {
			last.Status = mcp.TaskStatusFailed
		}
		w.report(last)
	}
	return result, err
}

// answer puts each new question to the call's handlers, and sends each answer at once.
func (w *wait) answer(ctx context.Context, questions wire.Raw, answered map[string]bool) error {
	for key, q := range questions.Members() {
		if answered[key] {
			continue
		}
		method, _ := q.Get("method").Text()
		answer, err := w.request.Answer(ctx, method, q.Get("params"))
		if err == nil {
			_, err = w.insist(ctx, methodUpdate, wire.Raw{}.With("inputResponses", wire.Raw{}.With(key, answer)))
		}
		if err != nil {
			return fmt.Errorf("answering %.80q: %w", key, err)
		}
		answered[key] = true
	}
	return nil
}

// outcome returns the result or the error that a final task has within it.
func outcome(status mcp.TaskStatus, task wire.Raw) (wire.Raw, error) {
	if result := task.Get("result"); status == mcp.TaskStatusCompleted && result.Kind() == wire.KindObject {
		return result, nil
	}
	failure, err := wire.CodecFor[mcp.Error]().FromRaw(task.Get("error"), wire.Lenient())
	if err != nil {
		return wire.Raw{}, fmt.Errorf("%w: the task is %s, but has neither a result nor an error", jsonrpc.ErrInvalidResponse, status)
	}
	return wire.Raw{}, &jsonrpc.PeerError{Err: (*jsonrpc.Error)(failure)}
}

// readTask reads the members that a task has on both wires.
func readTask(raw wire.Raw) (Task, error) {
	id, _ := raw.Get("taskId").Text()
	status, _ := raw.Get("status").Text()
	if id == "" || status == "" {
		return Task{}, fmt.Errorf("%w: a task needs the strings taskId and status", jsonrpc.ErrInvalidResponse)
	}
	t := Task{Handle: Handle{Version: handleVersion, ID: id}, Status: mcp.TaskStatus(status), PollInterval: defaultPollInterval}
	t.Message, _ = raw.Get("statusMessage").Text()
	for _, name := range []string{"pollInterval", "pollIntervalMs"} {
		var milliseconds float64
		if member := raw.Get(name); !isAbsent(member) && member.Decode(&milliseconds) == nil {
			t.PollInterval = time.Duration(min(max(milliseconds*float64(time.Millisecond), float64(minPollInterval)), float64(maxPollInterval)))
		}
	}
	return t, nil
}

func markNotFound(err error) error {
	if peerCode(err) == jsonrpc.CodeInvalidParams {
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	return err
}
