// Package mirror finds the arguments of a tool that HTTP headers repeat. It is
// apart from mcphttp so that a server can check a tool without linking net/http.
package mirror

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/internal/httpname"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Param is an argument that a header repeats.
type Param struct {
	Name string   // the header's, without its prefix
	Path []string // members, from the arguments down
}

const annotation = "x-mcp-header"

// Params lists the x-mcp-header annotations of a tool's input schema.
// An error means that one breaks the rules.
func Params(schema wire.Raw) ([]Param, error) {
	if !jsonvalue.MayHaveName(schema.String(), annotation) {
		return nil, nil
	}
	w := walk{seen: map[string]bool{}}
	if err := w.schema(schema, nil, true); err != nil {
		return nil, err
	}
	return w.params, nil
}

type walk struct {
	params []Param
	seen   map[string]bool
}

// schema visits a schema or a list of them. direct says that only "properties" led here.
func (w *walk) schema(schema wire.Raw, path []string, direct bool) error {
	if schema.Kind() == wire.KindArray {
		for item := range schema.Items() {
			if err := w.schema(item, path, false); err != nil {
				return err
			}
		}
		return nil
	}
	for keyword, value := range schema.Members() {
		var err error
		switch keyword {
		case annotation:
			err = w.add(value, schema.Get("type"), path, direct)
		case "const", "default", "enum", "examples": // these hold values, not schemas
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			for name, member := range value.Members() {
				if err = w.schema(member, append(path, name), direct && keyword == "properties"); err != nil {
					break
				}
			}
		default:
			err = w.schema(value, path, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) add(value, types wire.Raw, path []string, direct bool) error {
	name, _ := value.Text()
	var fault string
	switch {
	case !direct || len(path) == 0:
		fault = `is not on a property that "properties" alone leads to`
	case !httpname.IsToken(name):
		fault = "is not a valid header name"
	case w.seen[strings.ToLower(name)]:
		fault = "is used twice"
	case !fitsHeader(types):
		fault = "is on a property that is not a string, an integer or a boolean"
	default:
		w.seen[strings.ToLower(name)] = true
		w.params = append(w.params, Param{name, slices.Clone(path)})
		return nil
	}
	return fmt.Errorf("%s %.80s at %q %s", annotation, value, strings.Join(path, "."), fault)
}

// fitsHeader reports whether a schema's "type" allows only what a header can carry, and perhaps null.
func fitsHeader(types wire.Raw) bool {
	list := []wire.Raw{types}
	if types.Kind() == wire.KindArray {
		list = slices.Collect(types.Items())
	}
	fits := false
	for _, t := range list {
		switch name, _ := t.Text(); name {
		case "string", "integer", "boolean":
			fits = true
		case "null":
		default:
			return false
		}
	}
	return fits
}
