package catalogue

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/jsonptr"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Every SDK panics when it is given a definition that it refuses, which would cost
// a program all its tools. So this file takes such faults out of a definition.

// Demands is what an SDK asks of a definition beyond the protocol's rules.
type Demands struct {
	// Decoded says that encoding/json reads all but the schemas. It ignores the
	// case of names, and refuses a number beyond the range of a float64.
	Decoded bool
	// FloatSchemas says that the numbers in the schemas must be in that range too.
	FloatSchemas bool
	// SingleHeaderType and NonNullHeader say that an argument with a header cannot
	// have a list of types, and that it cannot be null.
	SingleHeaderType, NonNullHeader bool
}

// skipUnnamed drops a tool whose name is empty.
func (c *Catalogue) skipUnnamed() {
	if i := slices.IndexFunc(c.Tools, func(t *Tool) bool { return t.Name == "" }); i >= 0 {
		c.warn(c.Tools[i].pointer+"/name", "skipped: a tool's name cannot be empty")
		c.Tools = slices.Delete(c.Tools, i, i+1)
	}
}

// optionalMembers is the schema of a tool's members other than its name and its schemas.
// It allows what lenient decoding repairs: null for an absent member, and [] for {}.
var optionalMembers = sync.OnceValue(func() *checker.Schema {
	const (
		text   = `{"type":["string","null"]}`
		flag   = `{"type":["boolean","null"]}`
		object = `"if":{"const":[]},"else":{"type":["object","null"]}`
	)
	schema, err := checker.Compile(`{"properties":{"title":`+text+`,"description":`+text+`,"defer_loading":`+flag+`,"_meta":{`+object+`},
		"annotations":{`+object+`,"properties":{"title":`+text+`,
			"readOnlyHint":`+flag+`,"destructiveHint":`+flag+`,"idempotentHint":`+flag+`,"openWorldHint":`+flag+`}},
		"execution":{`+object+`,"properties":{"taskSupport":{"enum":["forbidden","optional","required",null]}}},
		"icons":{"type":["array","null"],"items":{"type":"object","required":["src"],"properties":{"src":{"type":"string"},
			"mimeType":`+text+`,"sizes":{"type":["array","null"],"items":{"type":"string"}},"theme":{"enum":["light","dark",null]}}}}}}`, checker.Options{})
	if err != nil {
		panic("catalogue: " + err.Error())
	}
	return schema
})

// knownNames lists the members that SDKs have fields for: a tool's, and those within some of them.
var knownNames = map[string][]string{
	"":            {"name", "title", "description", inputSchema, outputSchema, "annotations", "execution", "icons", "_meta", "defer_loading"},
	"annotations": {"title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"},
	"execution":   {"taskSupport"},
	"icons":       {"src", "mimeType", "sizes", "theme"},
}

// registrable returns a member of the tool as a server can take it, or nothing if it must be left out.
func (t *Tool) registrable(name string, value wire.Raw, demands Demands) wire.Raw {
	pointer := jsonptr.Append(t.pointer, name)
	if name == inputSchema || name == outputSchema {
		if name == inputSchema {
			value = t.withValidHeaders(value, pointer, demands)
		}
		if demands.FloatSchemas {
			value = t.withFloats(value, pointer)
		}
		return value
	}
	if demands.Decoded && t.isMiscased("", name, pointer) {
		return wire.Raw{}
	}
	if !slices.Contains(knownNames[""], name) {
		return value
	}
	if fault, ok := errors.AsType[*checker.Error](optionalMembers().Check("{" + jsondoc.Quote(name) + ":" + value.String() + "}")); ok {
		t.warn(t.pointer+fault.Pointer, "tool %q: %s; %q is left out", t.Name, fault.Cause(), name)
		return wire.Raw{}
	}
	switch {
	case demands.Decoded && name == "_meta":
		return t.withFloats(value, pointer)
	case demands.Decoded && knownNames[name] != nil:
		return t.withoutMiscased(name, value, pointer)
	default:
		return value
	}
}

// isMiscased reports, and warns, that encoding/json would take a name for that of another member.
func (t *Tool) isMiscased(holder, name, pointer string) bool {
	i := slices.IndexFunc(knownNames[holder], func(known string) bool { return known != name && strings.EqualFold(known, name) })
	if i >= 0 {
		t.warn(pointer, "tool %q: the SDK would take this member for %q; it is left out", t.Name, knownNames[holder][i])
	}
	return i >= 0
}

// withoutMiscased drops the miscased members of an object, or of each in a list.
func (t *Tool) withoutMiscased(holder string, value wire.Raw, pointer string) wire.Raw {
	return rewrite(value, pointer, func(name string, inner wire.Raw, pointer string) wire.Raw {
		if value.Kind() == wire.KindArray {
			return t.withoutMiscased(holder, inner, pointer)
		} else if t.isMiscased(holder, name, pointer) {
			return wire.Raw{}
		}
		return inner
	})
}

// withFloats replaces each number that is beyond the range of a float64 with the end of that range.
func (t *Tool) withFloats(value wire.Raw, pointer string) wire.Raw {
	if value.Kind() != wire.KindNumber {
		return rewrite(value, pointer, func(_ string, inner wire.Raw, pointer string) wire.Raw { return t.withFloats(inner, pointer) })
	}
	if _, err := wire.Number(value.String()).Float64(); err == nil {
		return value
	}
	end := strconv.FormatFloat(math.MaxFloat64, 'g', -1, 64)
	if strings.HasPrefix(value.String(), "-") {
		end = "-" + end
	}
	t.warn(pointer, "tool %q: the SDK refuses the number %s, which no float64 holds; it is published as %s", t.Name, phrase.Clip(value.String(), 40), end)
	return wire.MustRaw(end)
}

// rewrite replaces each member or item of a value with what change returns for it,
// and drops those for which that is nothing. An item has no name.
func rewrite(value wire.Raw, pointer string, change func(name string, inner wire.Raw, pointer string) wire.Raw) wire.Raw {
	var names []string
	var kept []wire.Raw
	changed, index := false, 0
	visit := func(name string, inner wire.Raw, pointer string) {
		now := change(name, inner, pointer)
		if changed = changed || now != inner; !now.IsZero() {
			names, kept = append(names, name), append(kept, now)
		}
	}
	for name, member := range value.Members() {
		visit(name, member, jsonptr.Append(pointer, name))
	}
	for item := range value.Items() {
		visit("", item, jsonptr.AppendIndex(pointer, index))
		index++
	}
	if !changed {
		return value
	}
	parts := make([]string, len(kept))
	for i, inner := range kept {
		if parts[i] = inner.String(); value.Kind() == wire.KindObject {
			parts[i] = jsondoc.Quote(names[i]) + ":" + parts[i]
		}
	}
	if value.Kind() == wire.KindObject {
		return wire.MustRaw("{" + strings.Join(parts, ",") + "}")
	}
	return wire.MustRaw("[" + strings.Join(parts, ",") + "]")
}
