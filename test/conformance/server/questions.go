package main

import (
	"context"
	"errors"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// question asks the client something, and returns the answer as JSON.
type question func(context.Context, *mcpserver.Call) (string, error)

func show(answer wire.Encodable, err error) (string, error) {
	if err != nil {
		return "", err
	}
	data, err := wire.Marshal(answer)
	return string(data), err
}

func form(key, message, schema string) question {
	params := &mcp.ElicitRequestFormParams{Message: message}
	if err := wire.MustRaw(schema).Decode(&params.RequestedSchema); err != nil {
		panic(err)
	}
	return func(ctx context.Context, call *mcpserver.Call) (string, error) {
		return show(call.Elicit(ctx, key, params))
	}
}

// field is a form with one required field.
func field(key, name, kind string) question {
	return form(key, "Please give "+name+".", `{"type":"object","required":["`+name+`"],"properties":{"`+name+`":{"type":"`+kind+`"}}}`)
}

func sample(key, prompt string) question {
	return func(ctx context.Context, call *mcpserver.Call) (string, error) {
		return show(call.CreateMessage(ctx, key, &mcp.CreateMessageRequestParams{
			MaxTokens: 100,
			Messages:  []mcp.SamplingMessage{{Role: mcp.RoleUser, Content: []mcp.SamplingMessageContentBlock{text(prompt)}}},
		}))
	}
}

func roots(ctx context.Context, call *mcpserver.Call) (string, error) {
	return show(call.ListRoots(ctx, "client_roots"))
}

// answerableInAdvance lets a client answer q, whose key this is, before it is asked.
func answerableInAdvance(key string, q question) question {
	return func(ctx context.Context, call *mcpserver.Call) (string, error) {
		call.AllowAdvanceAnswer(key)
		return q(ctx, call)
	}
}

// together asks all the questions in one round.
func together(questions ...question) question {
	return func(ctx context.Context, call *mcpserver.Call) (string, error) {
		call.DeclareRepeatable()
		answers, errs := make([]string, len(questions)), make([]error, len(questions))
		for i, q := range questions {
			answers[i], errs[i] = q(ctx, call)
		}
		return strings.Join(answers, "\n"), errors.Join(errs...)
	}
}

// then asks next in the round after q is answered.
func (q question) then(next question) question {
	return func(ctx context.Context, call *mcpserver.Call) (string, error) {
		first, err := q(ctx, call)
		if err != nil {
			return "", err
		}
		second, err := next(ctx, call)
		return first + "\n" + second, err
	}
}

func (q question) report(ctx context.Context, call *mcpserver.Call) (result, error) {
	answer, err := q(ctx, call)
	if err != nil {
		return nil, err
	}
	return mcpserver.Text(answer), nil
}

func addQuestions(s *mcpserver.Server) {
	const prefix = "test_input_required_result_"
	name, confirm, greeting := field("user_name", "name", "string"), field("confirm", "ok", "boolean"), sample("greeting", "Say hello.")
	for tool, q := range map[string]question{
		"test_elicitation_sep1034_defaults": form("defaults", "Check these values.", defaultsForm),
		"test_elicitation_sep1330_enums":    form("enums", "Make your choices.", enumsForm),
		"test_streaming_elicitation":        name,
		"test_missing_capability":           greeting,
		prefix + "elicitation":              answerableInAdvance("user_name", name),
		prefix + "sampling":                 sample("capital_question", "Name the capital of France."),
		prefix + "list_roots":               roots,
		prefix + "tampered_state":           confirm,
		prefix + "multiple_inputs":          together(name, greeting, roots),
		prefix + "multi_round":              field("step1", "name", "string").then(field("step2", "color", "string")),
		prefix + "request_state":            acrossRounds(confirm),
		prefix + "capabilities":             whatIsDeclared(name, greeting, roots),
	} {
		addAction(s, tool, "Asks the client, and returns its answers.", q.report)
	}

	type prompt struct {
		Prompt string `json:"prompt"`
	}
	mcpserver.AddTool(s, tool.For[prompt, result]("test_sampling", "Asks the client's model."), func(ctx context.Context, call *mcpserver.Call, in prompt) (result, error) {
		return sample("reply", in.Prompt).report(ctx, call)
	})
	type message struct {
		Message string `json:"message"`
	}
	mcpserver.AddTool(s, tool.For[message, result]("test_elicitation", "Asks the user."), func(ctx context.Context, call *mcpserver.Call, in message) (result, error) {
		return form("account", in.Message, accountForm).report(ctx, call)
	})
	s.AddPrompt(mcp.Prompt{Name: prefix + "prompt", Description: new("Asks the user what to say.")}, func(ctx context.Context, call *mcpserver.Call, _ map[string]string) (*mcp.GetPromptResult, error) {
		answer, err := field("user_context", "context", "string")(ctx, call)
		return fromUser(text(answer)), err
	})
}

// acrossRounds reports whether a value from an earlier round came back.
func acrossRounds(q question) question {
	return func(ctx context.Context, call *mcpserver.Call) (string, error) {
		verdict := "state-ok"
		if _, err := mcpserver.Remember(call, "seen", func() (bool, error) {
			verdict = "state-missing"
			return true, nil
		}); err != nil {
			return "", err
		}
		answer, err := q(ctx, call)
		return verdict + " " + answer, err
	}
}

func whatIsDeclared(elicit, sample, roots question) question {
	return func(ctx context.Context, call *mcpserver.Call) (string, error) {
		var possible []question
		declared := call.ClientCapabilities()
		if declared.Elicitation != nil {
			possible = append(possible, elicit)
		}
		if declared.Sampling != nil {
			possible = append(possible, sample)
		}
		if declared.Roots != nil {
			possible = append(possible, roots)
		}
		return together(possible...)(ctx, call)
	}
}

const accountForm = `{"type": "object", "required": ["username", "email"], "properties": {
	"username": {"type": "string", "description": "What to call you."},
	"email": {"type": "string", "description": "Where to write to you."}
}}`

const defaultsForm = `{"type": "object", "properties": {
	"name": {"type": "string", "default": "John Doe"},
	"age": {"type": "integer", "default": 30},
	"score": {"type": "number", "default": 95.5},
	"status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
	"verified": {"type": "boolean", "default": true}
}}`

const enumsForm = `{"type": "object", "properties": {
	"untitledSingle": {"type": "string", "enum": ["option1", "option2", "option3"]},
	"titledSingle": {"type": "string", "oneOf": [
		{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}, {"const": "value3", "title": "Three"}]},
	"legacyEnum": {"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
	"untitledMulti": {"type": "array", "items": {"type": "string", "enum": ["option1", "option2", "option3"]}},
	"titledMulti": {"type": "array", "items": {"anyOf": [
		{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}, {"const": "value3", "title": "Three"}]}}
}}`
