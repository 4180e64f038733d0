package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type person struct {
	Name string `json:"name,omitempty"`
}

func greet(_ context.Context, _ *mcpserver.Call, p person) (string, error) {
	return "Hello, " + p.Name + "!", nil
}

type computation struct {
	Seconds float64 `json:"seconds,omitempty"`
	Label   string  `json:"label,omitempty"`
}

func compute(ctx context.Context, _ *mcpserver.Call, c computation) (string, error) {
	select {
	case <-time.After(time.Duration(c.Seconds * float64(time.Second))):
		return fmt.Sprintf("Computed %q in %v seconds.", c.Label, c.Seconds), nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// atOnce asks all the questions concurrently, so that a task has them open together.
func atOnce(questions ...question) question {
	return func(ctx context.Context, call *mcpserver.Call) (string, error) {
		answers, errs := make([]string, len(questions)), make([]error, len(questions))
		var asking sync.WaitGroup
		for i, q := range questions {
			asking.Go(func() { answers[i], errs[i] = q(ctx, call) })
		}
		asking.Wait()
		return strings.Join(answers, "\n"), errors.Join(errs...)
	}
}

// askForName makes the arguments of greet from an answer.
func askForName(ctx context.Context, call *mcpserver.Call, _ wire.Raw) (wire.Raw, error) {
	answer, err := field("user_name", "name", "string")(ctx, call)
	if err != nil {
		return wire.Raw{}, err
	}
	return wire.MustRaw(answer).Get("content"), nil
}

func addTasks(s *mcpserver.Server, runner *tasks.Runner) {
	mcpserver.AddTool(s, tool.For[person, string]("greet", "Greets someone, never as a task."), greet)

	mcpserver.AddTool(s, tool.For[computation, string]("slow_compute", "Takes some seconds."), compute)
	runner.Allow("slow_compute", tasks.Policy{Repeatable: true})

	addAction(s, "failing_job", "Reports an error.", func(context.Context, *mcpserver.Call) (result, error) {
		return nil, errors.New("the job failed, as it is meant to")
	})
	runner.Allow("failing_job", tasks.Policy{Required: true})

	addAction(s, "protocol_error_job", "Fails its request.", func(context.Context, *mcpserver.Call) (result, error) {
		return nil, jsonrpc.Errorf(jsonrpc.CodeInternalError, "the job broke, as it is meant to")
	})
	runner.Allow("protocol_error_job", tasks.Policy{})

	type file struct {
		Filename string `json:"filename,omitempty"`
	}
	confirm := field("confirm", "confirm", "boolean")
	mcpserver.AddTool(s, tool.For[file, result]("confirm_delete", "Asks for a confirmation, and deletes nothing."), func(ctx context.Context, call *mcpserver.Call, _ file) (result, error) {
		return confirm.report(ctx, call)
	})
	runner.Allow("confirm_delete", tasks.Policy{})

	addAction(s, "multi_input", "Asks two questions at once.", atOnce(field("name", "name", "string"), confirm).report)
	runner.Allow("multi_input", tasks.Policy{})

	mcpserver.AddTool(s, tool.For[person, string]("test_tool_with_task", "Asks for a name, and then greets in a task."), greet)
	runner.Allow("test_tool_with_task", tasks.Policy{Required: true, Prepare: askForName})
}
