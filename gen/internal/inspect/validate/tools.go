package validate

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A tool is one that the capture has listed. It names its schemas by their keys
// in toolSchemas, because many connections tend to list the same ones.
type tool struct {
	name          string
	input, output key
	listing       int // the connection's count of changes when it was listed
}

type toolSchema struct {
	compiled *checker.Schema
	fault    *checker.Error // why there is none
}

const maxToolSchemas = 10_000

// toolOf returns the tool that a request calls, or nil.
func (v *Validator) toolOf(method string, params raw) *tool {
	if method != "tools/call" || len(v.tools.entries) == 0 {
		return nil
	}
	name, _ := params.get("name").text()
	if t, ok := v.tools.get(v.callerKey(name)); ok && t.listing == v.connection.caller.listings {
		return t
	}
	return nil
}

// checkToolCall does what a valid request or notification has to do with tools.
func (v *Validator) checkToolCall(s subject, method string, params raw, called *tool) {
	switch {
	case method == "notifications/tools/list_changed" || method == handshake:
		v.connection.caller.listings++
	case called != nil:
		v.checkWith(s.inside("/params/arguments"), called, called.input, "input", cmp.Or(params.get("arguments"), "{}"))
	}
}

// checkToolResult does what a valid result has to do with tools.
func (v *Validator) checkToolResult(s subject, method string, result []member, called *tool) {
	if method == "tools/list" {
		for i, item := range jsontext.Items(string(find(result, "tools"))) {
			v.learnTool(s.inside("/tools/"+strconv.Itoa(i)), v.membersOf(raw(item.Text)))
		}
	}
	// An error is not the tool's output, so the schema does not describe it.
	if called == nil || called.output == (key{}) || find(result, "isError") == "true" {
		return
	}
	if content := find(result, "structuredContent"); content == "" {
		v.fail(s, "/structuredContent", "required member is missing, since the tool %q has an output schema", called.name)
	} else {
		v.checkWith(s.inside("/structuredContent"), called, called.output, "output", content)
	}
}

func (v *Validator) learnTool(s subject, definition []member) {
	name, _ := find(definition, "name").text()
	t := &tool{name: brief(name), listing: v.connection.caller.listings}
	t.input = v.learnSchema(s.inside("/inputSchema"), find(definition, "inputSchema"))
	if def := v.revision.Schema.Def("Tool"); def != nil && declares(def, "outputSchema") {
		t.output = v.learnSchema(s.inside("/outputSchema"), find(definition, "outputSchema"))
	}
	v.tools.put(v.callerKey(name), t)
}

func (v *Validator) learnSchema(s subject, text raw) key {
	if text.kind() != wire.KindObject {
		return key{}
	}
	k := keyOf(string(text))
	schema, known := v.toolSchemas.get(k)
	if !known {
		var err error
		schema.compiled, err = checker.Compile(strings.Clone(string(text)), checker.Options{})
		schema.fault, _ = errors.AsType[*checker.Error](err)
	}
	if v.toolSchemas.put(k, schema); schema.fault != nil {
		v.warn(s, schema.fault.Pointer, "%s, so nothing is checked against this schema", schema.fault.Cause())
	}
	return k
}

func (v *Validator) checkWith(s subject, t *tool, schemaKey key, which string, value raw) {
	schema, _ := v.toolSchemas.get(schemaKey)
	if schema.compiled == nil {
		return
	}
	if fault, ok := errors.AsType[*checker.Error](schema.compiled.Check(string(value))); ok {
		v.fail(s, fault.Pointer, "%s, by the %s schema of the tool %q", fault.Cause(), which, t.name)
	}
}
