package catalogue

import (
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/internal/httpname"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const headerKeyword = "x-mcp-header"

// withValidHeaders drops each x-mcp-header of an input schema that breaks the rules.
func (t *Tool) withValidHeaders(schema wire.Raw, pointer string, demands Demands) wire.Raw {
	if text := strings.ToLower(schema.String()); !strings.Contains(text, headerKeyword) && !strings.Contains(text, `\u00`) {
		return schema
	}
	w := headerWalk{tool: t, demands: demands, taken: map[string]bool{}}
	return w.schema(schema, pointer, atRoot)
}

type headerWalk struct {
	tool    *Tool
	demands Demands
	taken   map[string]bool // the headers so far, in lower case
}

// A reach says how the root leads to a schema.
type reach int

const (
	atRoot reach = iota
	byProperties
	byOtherKeywords
)

// schema visits a schema or a list of them.
func (w headerWalk) schema(schema wire.Raw, pointer string, how reach) wire.Raw {
	typeFault := w.typeFault(schema)
	return rewrite(schema, pointer, func(keyword string, value wire.Raw, pointer string) wire.Raw {
		if keyword == headerKeyword || w.demands.Decoded && strings.EqualFold(keyword, headerKeyword) {
			if fault := w.claim(keyword, value, how, typeFault); fault != "" {
				w.tool.warn(pointer, "tool %q: %s %s; it is left out, so no header repeats the argument", w.tool.Name, headerKeyword, fault)
				return wire.Raw{}
			}
			return value
		}
		switch keyword {
		case "const", "default", "enum", "examples": // These hold values, not schemas.
			return value
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			inner := byOtherKeywords
			if keyword == "properties" && how != byOtherKeywords && value.Kind() == wire.KindObject {
				inner = byProperties
			}
			return rewrite(value, pointer, func(_ string, member wire.Raw, pointer string) wire.Raw { return w.schema(member, pointer, inner) })
		default:
			return w.schema(value, pointer, byOtherKeywords)
		}
	})
}

// claim takes the header that an annotation names, or says what is wrong with it.
func (w headerWalk) claim(keyword string, value wire.Raw, how reach, typeFault string) (fault string) {
	name, _ := value.Text()
	switch {
	case keyword != headerKeyword:
		return "must be written in lower case"
	case how != byProperties:
		return `must be on a property that "properties" alone leads to`
	case !httpname.IsToken(name):
		return "must be a valid header name"
	case w.taken[strings.ToLower(name)]:
		return "names a header that another property has"
	case typeFault == "":
		w.taken[strings.ToLower(name)] = true
	}
	return typeFault
}

// typeFault says why no header can carry the values of a schema, or returns "".
func (w headerWalk) typeFault(schema wire.Raw) string {
	const unfit = `must be on a property whose "type" is string, integer or boolean`
	if schema.Get("type").IsZero() {
		return unfit
	}
	// Where "type" is there twice, readers differ in which they take.
	for keyword, value := range schema.Members() {
		if !strings.EqualFold(keyword, "type") {
			continue
		}
		types := []wire.Raw{value}
		if value.Kind() == wire.KindArray {
			types = slices.Collect(value.Items())
		}
		listed := len(types)
		types = slices.DeleteFunc(types, func(t wire.Raw) bool { return isOneOf(t, "null") })
		switch {
		case len(types) == 0 || slices.ContainsFunc(types, func(t wire.Raw) bool { return !isOneOf(t, "string", "integer", "boolean") }):
			return unfit
		case w.demands.SingleHeaderType && value.Kind() == wire.KindArray || w.demands.NonNullHeader && len(types) < listed:
			return "is on a property with a list of types that the SDK refuses"
		}
	}
	return ""
}

func isOneOf(value wire.Raw, names ...string) bool {
	name, _ := value.Text()
	return slices.Contains(names, name)
}
