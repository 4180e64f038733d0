// Package lint finds what a model provider refuses in a tool's name and input
// schema. The rules are in rules.json, and this package has the tests that they name.
package lint

import (
	_ "embed"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgen/mcpgen/gen/internal/golang/catalogue"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A Rule is one thing that a provider refuses.
type Rule struct {
	Name, Problem, Remedy string
	// Source is the address of the text that the rule rests on.
	Source string

	// Test says how the rule is checked, and the fields below are its arguments.
	Test     string
	RootOnly bool
	Pattern  *regexp.Regexp
	Keywords []string
	// Holding and Beside limit the test "keyword" to a value of one JSON type, and
	// to a schema that has another keyword too.
	Holding, Beside string
	// Type is the type of the schemas that the test "needs" looks at.
	Type string
}

//go:embed rules.json
var rulesJSON []byte

// Rules returns the rules of each provider.
var Rules = sync.OnceValue(func() (rules map[string][]*Rule) {
	if err := json.Unmarshal(rulesJSON, &rules); err != nil {
		panic("lint: rules.json: " + err.Error())
	}
	return rules
})

// A Finding is a place that a rule refuses.
type Finding struct {
	Rule *Rule
	// Pointer leads to the place from the root of the catalogue's file.
	Pointer string
	Problem string
}

// Check returns what the rules refuse in a tool.
func Check(tool catalogue.Entry, rules []*Rule) (findings []Finding) {
	raw, at := tool.JSON.Get("inputSchema"), tool.Pointer+"/inputSchema"
	root, unreadable := catalogue.ParseSchema(raw)
	for _, r := range rules {
		switch r.Test {
		case "tool-name":
			if !r.Pattern.MatchString(tool.Name) {
				findings = append(findings, Finding{r, tool.Pointer + "/name", r.Problem})
			}
		case "valid":
			err := unreadable
			if err == nil {
				err = load.Check(root)
			}
			if err == nil {
				_, err = load.Resolve(root.Clone())
			}
			if broken, ok := errors.AsType[*load.ReferenceError](err); ok {
				findings = append(findings, Finding{r, at + strings.TrimPrefix(broken.Place, load.Place(root)), r.Problem + ": " + broken.Err.Error()})
			} else if invalid, ok := errors.AsType[*checker.Error](err); ok {
				findings = append(findings, Finding{r, at + invalid.Pointer, r.Problem + ": " + invalid.Cause()})
			} else if err != nil {
				findings = append(findings, Finding{r, at, err.Error()})
			}
		default:
			load.Walk(root, func(schema *jsondoc.Value) {
				for _, place := range r.refused(schema) {
					findings = append(findings, Finding{r, at + place.Pointer(), r.Problem})
				}
			})
		}
	}
	return findings
}

var jsonTypes = map[string]wire.Kind{"": wire.KindAny, "array": wire.KindArray, "boolean": wire.KindBool}

// refused returns the places that r refuses in one schema, not counting those inside it.
func (r *Rule) refused(schema *jsondoc.Value) (places []*jsondoc.Value) {
	isRoot := schema.Parent() == nil
	if r.RootOnly && !isRoot {
		return nil
	}
	refuse := func(refused func(*jsondoc.Value) bool, candidates ...*jsondoc.Value) {
		for _, v := range candidates {
			if v != nil && refused(v) {
				places = append(places, v)
			}
		}
	}
	switch r.Test {
	case "root-type":
		refuse(func(s *jsondoc.Value) bool { return isRoot && s.Get("type").Text() != "object" }, schema)
	case "argument-name":
		refuse(func(p *jsondoc.Value) bool { return isRoot && !r.Pattern.MatchString(p.Key()) }, schema.Get("properties").Members()...)
	case "keyword":
		refuse(func(m *jsondoc.Value) bool {
			return slices.Contains(r.Keywords, m.Key()) && m.Is(jsonTypes[r.Holding]) && (r.Beside == "" || schema.Get(r.Beside) != nil)
		}, schema.Members()...)
	case "needs":
		refuse(func(s *jsondoc.Value) bool { return hasType(s, r.Type) && s.Get(r.Keywords[0]) == nil }, schema)
	case "enum-of-strings":
		refuse(func(enum *jsondoc.Value) bool {
			return slices.ContainsFunc(enum.Items(), func(v *jsondoc.Value) bool { return !v.Is(wire.KindString) })
		}, schema.Get("enum"))
	case "object-schemas":
		refuse(func(s *jsondoc.Value) bool { return s.Is(wire.KindBool) },
			slices.Concat(schema.Get("properties").Members(), schema.Get("anyOf").Items(), []*jsondoc.Value{schema.Get("items")})...)
	default:
		panic("lint: rules.json names the unknown test " + r.Test)
	}
	return places
}

func hasType(schema *jsondoc.Value, name string) bool {
	types := schema.Get("type")
	return types.Text() == name || slices.ContainsFunc(types.Items(), func(t *jsondoc.Value) bool { return t.Text() == name })
}
