package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The errors of [AskForm] for a form that the user has not filled in.
var (
	ErrFormDeclined  = errors.New("the user declined to fill in the form")
	ErrFormDismissed = errors.New("the user dismissed the form")
)

// formTools holds the tool that describes each type of form, by [reflect.Type].
var formTools sync.Map

// AskForm asks the user to fill in the fields of the struct T, and returns it. The
// fields are described as a tool's arguments are (see [tool.For]), and must be
// strings, numbers, booleans, or lists of strings with an enum.
//
// If the user does not accept, the error is [ErrFormDeclined] or
// [ErrFormDismissed]. In all else it works as [Call.Elicit] does.
func AskForm[T any](ctx context.Context, call *Call, key, message string) (T, error) {
	var none T
	cached, ok := formTools.Load(reflect.TypeFor[T]())
	if !ok {
		cached, _ = formTools.LoadOrStore(reflect.TypeFor[T](), tool.For[T, string]("form", ""))
	}
	t, params := cached.(tool.Tool[T, string]), &mcp.ElicitRequestFormParams{Message: message}
	schema := t.Definition().InputSchema.Without("additionalProperties")
	if schema.Get("properties").IsZero() {
		schema = schema.With("properties", emptyObject)
	}
	err := t.Err()
	if err == nil {
		err = schema.Decode(&params.RequestedSchema)
	}
	if err != nil {
		return none, &fault{what: "the handler's form is not valid", cause: fmt.Errorf("%T: %w", none, err)}
	}
	result, raw, err := call.elicit(ctx, key, params)
	switch {
	case err != nil:
		return none, err
	case result.Action == mcp.ElicitActionDecline:
		return none, ErrFormDeclined
	case result.Action == mcp.ElicitActionCancel:
		return none, ErrFormDismissed
	}
	form, err := t.DecodeArguments(filledIn(schema, raw))
	if err != nil {
		return none, misfit(key, fmt.Errorf("in /content: %w", err))
	}
	return form, nil
}

// filledIn returns the fields of a form that an answer has values for. Clients send
// null for a field that was left empty, and what was not asked for is left alone.
func filledIn(schema, answer wire.Raw) wire.Raw {
	asked := map[string]bool{}
	for name := range schema.Get("properties").Members() {
		asked[name] = true
	}
	var fields wire.Map[wire.Raw]
	for name, value := range answer.Get("content").Members() {
		if asked[name] && !isAbsent(value) {
			fields = append(fields, wire.Entry[wire.Raw]{Key: name, Value: value})
		}
	}
	return wire.ObjectOf(fields)
}

// elicitationCheck returns the check of the answers to a question, as it is sent.
// Formats are not asserted.
func elicitationCheck(question wire.Raw) (check func(answer wire.Raw) error, err error) {
	var compiled *checker.Schema
	schema := question.Get("requestedSchema")
	if !schema.IsZero() {
		if compiled, err = checker.Compile(schema.String(), checker.Options{}); err != nil {
			return nil, fmt.Errorf("/requestedSchema: %w", err)
		}
	}
	return func(answer wire.Raw) error {
		var action mcp.ElicitAction
		if err := answer.Get("action").Decode(&action); err != nil {
			return fmt.Errorf("/action: %w", err)
		}
		if action != mcp.ElicitActionAccept || compiled == nil {
			return nil
		}
		err := compiled.Check(filledIn(schema, answer).String())
		if e, ok := errors.AsType[*checker.Error](err); ok {
			return fmt.Errorf("/content%s: %s", e.Pointer, e.Cause())
		}
		return err
	}, nil
}
