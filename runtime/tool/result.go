package tool

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A ResultError is a result in which a tool reports that it failed.
type ResultError struct {
	// Tool is the tool's name.
	Tool string
	// Result is the whole result. Its IsError is set.
	Result *mcp.CallToolResult
}

// Error returns the tool's name and the result's text.
func (e *ResultError) Error() string {
	message := fmt.Sprintf("tool %q failed", e.Tool)
	if texts := textsOf(e.Result); len(texts) > 0 {
		message += ": " + strings.Join(texts, "\n")
	}
	return message
}

func textsOf(result *mcp.CallToolResult) []string {
	if result == nil {
		return nil
	}
	var texts []string
	for _, block := range result.Content {
		if text, ok := block.(*mcp.TextContent); ok && text != nil {
			texts = append(texts, text.Text)
		}
	}
	return texts
}

// isPlain reports whether Out is the result itself, not its structured content.
func isPlain[Out any]() bool {
	_, ok := any((*Out)(nil)).(**mcp.CallToolResult)
	return ok
}

// EncodeResult checks out and returns a result that has it as structured
// content, unless it is text or a whole result (see [For]). The server adds
// the text that older clients read. A nil pointer is an error, since it has no
// content to send.
func (t Tool[In, Out]) EncodeResult(out Out) (*mcp.CallToolResult, error) {
	p := t.parts()
	if p.err != nil {
		return nil, p.err
	}
	var result *mcp.CallToolResult
	if isPlain[Out]() {
		if result = any(out).(*mcp.CallToolResult); result == nil {
			result = new(mcp.CallToolResult)
		}
	} else if p.text {
		result = &mcp.CallToolResult{Content: []mcp.ContentBlock{&mcp.TextContent{Text: any(out).(string)}}}
	} else if reflect.TypeFor[Out]().Kind() == reflect.Pointer && reflect.ValueOf(out).IsNil() {
		return nil, fmt.Errorf("the handler returned a nil %T and no error", out)
	} else {
		content, err := p.out.ToRaw(out)
		if err != nil {
			return nil, fmt.Errorf("structured content: %w", err)
		}
		result = &mcp.CallToolResult{StructuredContent: content}
	}
	if p.outputRules == nil || result.GetIsError() {
		return result, nil
	}
	if result.StructuredContent.IsZero() {
		return nil, errors.New("the tool has an output schema, but its result has no structured content")
	}
	if err := p.outputRules.Check(result.StructuredContent.String()); err != nil {
		return nil, fmt.Errorf("structured content: %w", err)
	}
	return result, nil
}

// DecodeResult converts a call's result. When the result reports a failure,
// the error is a *[ResultError]; if Out is *[mcp.CallToolResult], the result
// is returned beside it.
//
// Structured content is decoded leniently, so that a server can add members
// and enum values. Revisions before 2025-06-18 have none, and there it is read
// from the first text block that holds JSON.
func (t Tool[In, Out]) DecodeResult(result *mcp.CallToolResult) (Out, error) {
	var out Out
	p := t.parts()
	if p.err != nil {
		return out, p.err
	}
	if result == nil {
		return out, fmt.Errorf("tool %q: there is no result", p.definition.Name)
	}
	if isPlain[Out]() {
		out = any(result).(Out)
	}
	if result.GetIsError() {
		return out, &ResultError{Tool: p.definition.Name, Result: result}
	}
	if isPlain[Out]() {
		return out, nil
	}
	if p.text {
		texts := textsOf(result)
		// An empty result means empty text. One with something else in it does not.
		if len(texts) == 0 && (len(result.Content) > 0 || result.Extra.Len() > 0 || !result.StructuredContent.IsZero()) {
			return out, fmt.Errorf("tool %q: expected text, found a result with other content", p.definition.Name)
		}
		return any(strings.Join(texts, "\n")).(Out), nil
	}
	content, ok := structuredContent(result)
	if !ok {
		return out, fmt.Errorf("tool %q: the result has no structured content, and no text that is JSON", p.definition.Name)
	}
	decoded, err := p.out.FromRaw(content, wire.Lenient())
	if err != nil {
		return out, fmt.Errorf("tool %q: structured content: %w", p.definition.Name, err)
	}
	return decoded, nil
}

func structuredContent(result *mcp.CallToolResult) (wire.Raw, bool) {
	if !result.StructuredContent.IsZero() {
		return result.StructuredContent, true
	}
	for _, text := range textsOf(result) {
		if content, err := wire.ParseRaw([]byte(text)); err == nil {
			return content, true
		}
	}
	return wire.Raw{}, false
}
