// Package catalogue turns a server's list of tools into a model: it reads the
// list, reduces each tool's schemas to shapes, shares the definitions that
// tools repeat, and hands out names that last.
package catalogue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/internal/textfile"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// List is the tools of a catalogue file, as they were written.
type List struct {
	tools   wire.Raw
	pointer string // of tools, in the file
	partial bool   // the file is one page of several
}

// Read finds the tools in a tools/list result, a JSON-RPC response or an array.
func Read(data []byte) (*List, error) {
	text, err := textfile.Read(bytes.NewReader(data), load.MaxSize)
	if err != nil {
		return nil, err
	}
	// Raw JSON, so that a member which one tool repeats does not cost the others.
	root, err := wire.RawCodec.Unmarshal(text, wire.Lenient())
	if err != nil {
		if _, located := jsondoc.Parse(text); located != nil {
			err = located
		}
		return nil, err
	}
	l := &List{tools: root}
	if root.Kind() == wire.KindArray {
		return l, nil
	}
	if message, ok := root.Get("error").Get("message").Text(); ok {
		return nil, fmt.Errorf("it holds an error response, not tools: %.200q", message)
	}
	if result := root.Get("result"); root.Get("tools").IsZero() && !result.IsZero() {
		root, l.pointer = result, "/result"
	}
	l.tools, l.pointer = root.Get("tools"), l.pointer+"/tools"
	cursor, _ := root.Get("nextCursor").Text()
	l.partial = cursor != ""
	switch {
	case l.tools.IsZero():
		return nil, errors.New(`not a catalogue: expected an object with "tools", a JSON-RPC response that holds one, or an array of tools`)
	case l.tools.Kind() != wire.KindArray:
		return nil, fmt.Errorf("%s: expected an array, found %s", l.pointer, l.tools.Kind())
	}
	return l, nil
}

// JSON returns the list as an indented tools/list result. Only white space
// within the tools changes.
func (l *List) JSON() ([]byte, error) {
	var out bytes.Buffer
	err := json.Indent(&out, []byte(`{"tools":`+l.tools.String()+"}\n"), "", "  ")
	return out.Bytes(), err
}

// entries returns the tools that can be called, and warns of the rest.
func (l *List) entries(c *Catalogue) (tools []*Tool, err error) {
	if l.partial {
		c.warn(l.pointer, `the file has a "nextCursor", so it holds only one page of the server's tools`)
	}
	seen := map[string]bool{}
	count := 0
	for raw := range l.tools.Items() {
		t := &Tool{pointer: l.pointer + "/" + strconv.Itoa(count), raw: raw}
		count++
		var named bool
		switch t.Name, named = raw.Get("name").Text(); {
		case !named:
			c.warn(t.pointer, `skipped: a tool must be an object with a string "name"`)
		case seen[t.Name]:
			c.warn(t.pointer, "skipped: an earlier tool is named %q too", t.Name)
		default:
			seen[t.Name] = true
			t.Description, _ = raw.Get("description").Text()
			tools = append(tools, t)
		}
	}
	switch {
	case count == 0:
		c.warn(l.pointer, "the list of tools is empty")
	case len(tools) == 0:
		return nil, errors.New(`not a catalogue: none of its items is an object with a string "name"`)
	}
	return tools, nil
}

// definition returns the tool as compact JSON that a descriptor can decode and a
// server can take: with each member once, and with an input schema.
func (t *Tool) definition(demands Demands) (string, error) {
	var names []string
	members := map[string]wire.Raw{}
	set := func(name string, value wire.Raw) {
		if members[name].IsZero() {
			names = append(names, name)
		}
		members[name] = value
	}
	for name, value := range t.raw.Members() {
		set(name, value)
	}
	if members[inputSchema].Kind() != wire.KindObject {
		set(inputSchema, wire.MustRaw(`{"type":"object"}`))
	}
	out := bytes.NewBufferString("{")
	for _, name := range names {
		value := t.registrable(name, members[name], demands)
		if value.IsZero() {
			continue
		}
		if out.Len() > len("{") {
			out.WriteByte(',')
		}
		out.WriteString(jsondoc.Quote(name) + ":")
		if err := json.Compact(out, value.Bytes()); err != nil {
			return "", err
		}
	}
	return out.String() + "}", nil
}
