package tasks

// This file is about what a record holds, and how it is changed.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// recordFormat is the version of [request] and [state] together.
const recordFormat = 1

// request is a record's Request. The call's params follow it on a line of their own,
// which spares them several passes of encoding/json.
type request struct {
	Repeatable bool               `json:"repeatable,omitempty"`
	Call       mcpserver.Detached `json:"call"`
}

func (r request) encode() ([]byte, error) {
	params := r.Call.Params
	r.Call.Params = wire.Raw{}
	data, err := json.Marshal(&r)
	return append(append(data, '\n'), params.String()...), err
}

func decodeRequest(data []byte) (r request, err error) {
	head, params, _ := bytes.Cut(data, []byte{'\n'})
	if err = json.Unmarshal(head, &r); err == nil {
		r.Call.Params, err = wire.RawCodec.Unmarshal(params, wire.MaxDepth(len(params))) // The server has checked the depth.
	}
	return r, err
}

// state is a record's State. Its times are in milliseconds.
type state struct {
	Format       int    `json:"format"`
	Created      int64  `json:"created"`
	Updated      int64  `json:"updated"`
	PollInterval int64  `json:"poll,omitempty"`
	Message      string `json:"message,omitempty"`
	// Session is a digest of the id of the session that created the task, if any.
	Session string `json:"session,omitempty"`

	Questions []question `json:"questions,omitempty"`
	Notices   []notice   `json:"notices,omitempty"`

	// A final task has one of these, or neither if it was cancelled.
	Result wire.Raw   `json:"result,omitzero"`
	Error  *mcp.Error `json:"error,omitempty"`
}

// question is one that the handler has asked. It stays until the task is final, so
// that its key is never used again and a later attempt finds its answer.
type question struct {
	Key    string   `json:"key"`  // as the client sees it
	Name   string   `json:"name"` // the handler's own key
	Method string   `json:"method"`
	Params wire.Raw `json:"params,omitzero"`
	// Attempt is the one that waits for the answer, or 0 if none does.
	Attempt int64      `json:"attempt,omitempty"`
	Answer  wire.Raw   `json:"answer,omitzero"`
	Refusal *mcp.Error `json:"refusal,omitempty"`
}

func (q *question) settled() bool { return !q.Answer.IsZero() || q.Refusal != nil }

// notice is a notification for the session that created the task.
type notice struct {
	Number int      `json:"number"`
	Method string   `json:"method"`
	Params wire.Raw `json:"params,omitzero"`
}

// task is a record with its state decoded.
type task struct {
	Record
	state
}

func decodeTask(record Record) (*task, error) {
	t := &task{Record: record}
	err := json.Unmarshal(record.State, &t.state)
	if t.Format != recordFormat && (err == nil || t.Format != 0) {
		err = fmt.Errorf("it has format %d, and this replica reads format %d", t.Format, recordFormat)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a stored task: %w", err)
	}
	return t, nil
}

// openQuestions returns those that the client should answer now.
func (t *task) openQuestions() (open []question) {
	for _, q := range t.Questions {
		if q.Attempt == t.Attempt && !q.settled() {
			open = append(open, q)
		}
	}
	return open
}

func (t *task) question(key string) *question {
	for i := range t.Questions {
		if t.Questions[i].Key == key {
			return &t.Questions[i]
		}
	}
	return nil
}

func (t *task) status() mcp.TaskStatus {
	switch {
	case !t.Final && len(t.openQuestions()) > 0:
		return mcp.TaskStatusInputRequired
	case !t.Final:
		return mcp.TaskStatusWorking
	case t.Error != nil:
		return mcp.TaskStatusFailed
	case t.Result.IsZero():
		return mcp.TaskStatusCancelled
	}
	return mcp.TaskStatusCompleted
}

// end gives the task its outcome. With neither a result nor a failure, it is cancelled.
func (t *task) end(result wire.Raw, failure *jsonrpc.Error) {
	t.Final, t.Questions, t.Result, t.Error, t.Message = true, nil, result, (*mcp.Error)(failure), ""
	if failure != nil {
		t.Message = failure.Message
	}
}

// errFinal is the error for a change to a task that has its outcome.
var errFinal = errors.New("the task has ended")

// update applies change to a copy of a task, and stores and returns that. If the task
// was out of date, it starts again from the stored one. An error from change stores nothing.
func (r *Runner) update(ctx context.Context, known *task, change func(*task) error) (*task, error) {
	for !known.Final {
		t := new(*known)
		t.Questions, t.Notices = slices.Clone(t.Questions), slices.Clone(t.Notices)
		err := change(t)
		if err != nil {
			return nil, err
		}
		t.Updated = max(t.Updated, time.Now().UnixMilli())
		if t.State, err = json.Marshal(&t.state); err != nil {
			return nil, err
		}
		if err = r.store.Swap(ctx, t.Record); err == nil {
			t.Version++
			r.watchers.tell(t.ID, t.Version)
			return t, nil
		}
		if !errors.Is(err, ErrConflict) {
			return nil, err
		}
		record, err := r.store.Get(ctx, t.ID)
		if err == nil {
			known, err = decodeTask(record)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, errFinal
}
