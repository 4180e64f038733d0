package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// An annotated is all that a schema says of one position, however it is spread
// over references and variants.
type annotated struct {
	// texts has the JSON values of each keyword that asserts nothing.
	texts map[string][]string
	// inner has the schemas of members and items, by the step that leads to them.
	inner map[string][]*jsondoc.Value
	size  int
}

// compareAnnotations reports the descriptions, defaults and other annotations
// that differ at the positions which two schemas share. It reads the documents,
// because shapes keep few of them.
func (d *differ) compareAnnotations(from, to *load.Document) {
	type position struct {
		at           place
		old, current []*jsondoc.Value
	}
	seen := map[string]bool{}
	queue := []position{{place{owner: new(pair)}, []*jsondoc.Value{from.Root}, []*jsondoc.Value{to.Root}}}
	for ; len(queue) > 0 && d.steps <= maxSteps; queue = queue[1:] {
		p := queue[0]
		old, current := annotations(from, p.old), annotations(to, p.current)
		d.steps += old.size + current.size
		for _, keyword := range unionOfKeys(old.texts, current.texts) {
			if was, is := joinTexts(old.texts[keyword]), joinTexts(current.texts[keyword]); was != is {
				d.report(annotationRule(keyword), p.at, "%s", describeAnnotation(keyword, was, is))
			}
		}
		for _, step := range slices.Sorted(maps.Keys(old.inner)) {
			was, is := old.inner[step], current.inner[step]
			if key := addresses(was) + "|" + addresses(is); is != nil && !seen[key] {
				seen[key] = true
				queue = append(queue, position{place{owner: &pair{at: p.at}, steps: step}, was, is})
			}
		}
	}
}

func addresses(schemas []*jsondoc.Value) string {
	var all []string
	for _, s := range schemas {
		all = append(all, fmt.Sprintf("%p", s))
	}
	return joinTexts(all)
}

func annotations(doc *load.Document, schemas []*jsondoc.Value) annotated {
	a := annotated{texts: map[string][]string{}, inner: map[string][]*jsondoc.Value{}}
	seen := map[*jsondoc.Value]bool{}
	for stack := slices.Clone(schemas); len(stack) > 0; {
		s := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; seen[s] {
			continue
		}
		seen[s] = true
		step := func(step string, inner *jsondoc.Value) { a.inner[step] = append(a.inner[step], inner) }
		a.size += 1 + len(s.Members())
		for _, m := range s.Members() {
			a.size += len(m.Members()) + len(m.Text())/100
			switch keyword := m.Key(); keyword {
			case "$ref":
				stack = append(stack, doc.Targets[s])
			case "allOf", "anyOf", "oneOf":
				stack = append(stack, m.Items()...)
			case "not", "if", "then", "else":
				stack = append(stack, m)
			case "dependentSchemas":
				stack = append(stack, m.Members()...)
			case "properties":
				for _, p := range m.Members() {
					step("."+p.Key(), p)
				}
			case "patternProperties":
				for _, p := range m.Members() {
					step("{"+p.Key()+"}", p)
				}
			case "prefixItems":
				for i, item := range m.Items() {
					step("["+strconv.Itoa(i)+"]", item)
				}
			case "items", "contains", "unevaluatedItems":
				step("[]", m)
			case "additionalProperties", "unevaluatedProperties":
				step("{}", m)
			case "propertyNames":
				step("{name}", m)
			case "$schema", "$id", "$anchor", "$dynamicAnchor", "$defs", "definitions", "format", "nullable":
			default:
				if !load.Asserts(keyword) && !m.Is(wire.KindNull) && !strings.HasPrefix(keyword, "x-mcpgen-") {
					a.texts[keyword] = append(a.texts[keyword], m.Canonical())
				}
			}
		}
	}
	return a
}

func joinTexts(texts []string) string {
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), " and ")
}

func annotationRule(keyword string) *Rule {
	switch keyword {
	case "description":
		return descriptionChanged
	case "title", "annotations.title":
		return titleChanged
	case "default":
		return defaultChanged
	}
	return annotationChanged
}

// describeAnnotation quotes both values whole, since a model will read them whole.
func describeAnnotation(name, was, is string) string {
	return fmt.Sprintf("%s was %s, is now %s", name, cmp.Or(was, "unset"), cmp.Or(is, "unset"))
}

func unionOfKeys[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
