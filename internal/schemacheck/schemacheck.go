// Package schemacheck checks a schema against the published meta-schema of its
// dialect, which santhosh-tekuri/jsonschema/v5 has built in. It is for the
// generator: no program that uses the runtime links that library.
package schemacheck

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/mcpgen/mcpgen/internal/jsonptr"
	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/schemadoc"
	"github.com/mcpgen/mcpgen/runtime/checker"
)

const (
	// The library takes cubic time in the depth at which it finds a fault.
	maxDepth = 128
	// It expands every number that it compares into a fraction.
	maxExponent = 1000
	maxDigits   = 1000
)

var anyValue = checker.NewSet("true", checker.Options{}).Lazy("")

// CheckSchema checks data against the meta-schema that its "$schema" names. One
// that names none is read as 2020-12, in which the older forms of "items" and
// of exclusive bounds are let through. References and patterns are left to
// their readers.
func CheckSchema(data []byte) error {
	if err := anyValue.CheckBytes(data); err != nil {
		return err
	}
	var doc any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&doc); err != nil {
		return err
	}
	if err := checkLimits(doc, 0); err != nil {
		return err
	}
	dialect, named := schemadoc.Draft2020, jsontext.Member(string(bytes.TrimSpace(data)), "$schema")
	if named != "" {
		var known bool
		if dialect, known = schemadoc.DialectOf(jsontext.Unquote(named)); !known {
			return &checker.Error{Pointer: "/$schema", Expected: "a standard dialect such as draft-07 or 2020-12", Found: phrase.Printable(phrase.Clip(named, 100))}
		}
	}
	// The library is slow on 2020-12, where the published meta-schema adds to the
	// checker's own only the spelling of identifiers.
	if dialect == schemadoc.Draft2020 && !hasIdentifiers(data) && ownMetaSchemas()[dialect].CheckBytes(data) == nil {
		return nil
	}
	a := adapter{oldForms: named == ""}
	a.adapt(doc)
	err := metaSchemas()[dialect].Validate(doc)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		e := explain(failure, doc, dialect)
		if a.movedItems {
			return errors.New(strings.ReplaceAll(e.Error(), "/prefixItems", "/items"))
		}
		return e
	}
	return err
}

func hasIdentifiers(data []byte) bool {
	return slices.ContainsFunc([]string{`"$id"`, `"$anchor"`, `Anchor"`, `"$vocabulary"`}, func(keyword string) bool {
		return bytes.Contains(data, []byte(keyword))
	})
}

var ownMetaSchemas = sync.OnceValue(func() map[schemadoc.Dialect]*checker.Schema {
	all := map[schemadoc.Dialect]*checker.Schema{}
	for dialect := schemadoc.Draft4; dialect <= schemadoc.Draft2020; dialect++ {
		all[dialect] = checker.NewSet(`{"$ref":"`+dialect.URI()+`"}`, checker.Options{}).Lazy("")
	}
	return all
})

var metaSchemas = sync.OnceValue(func() map[schemadoc.Dialect]*jsonschema.Schema {
	all := map[schemadoc.Dialect]*jsonschema.Schema{}
	for dialect := schemadoc.Draft4; dialect <= schemadoc.Draft2020; dialect++ {
		all[dialect] = jsonschema.NewCompiler().MustCompile(dialect.URI()) // it is built in
	}
	return all
})

// explain lets the checker put a failure into words, since the library gives a
// whole tree of them. For the few rules that only the published meta-schema
// has, it takes the library's deepest.
func explain(failure *jsonschema.ValidationError, doc any, dialect schemadoc.Dialect) error {
	text, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	if err := ownMetaSchemas()[dialect].CheckBytes(text); err != nil {
		return err
	}
	for len(failure.Causes) > 0 {
		failure = slices.MinFunc(failure.Causes, func(a, b *jsonschema.ValidationError) int {
			return cmp.Or(len(b.Causes)-len(a.Causes), strings.Compare(b.InstanceLocation, a.InstanceLocation))
		})
	}
	pointer, err := url.PathUnescape(failure.InstanceLocation)
	if err != nil {
		pointer = failure.InstanceLocation
	}
	return errors.New(phrase.Printable(phrase.Clip(pointer, 200) + ": " + phrase.Clip(failure.Message, 200)))
}

func checkLimits(v any, depth int) *checker.Error {
	if depth > maxDepth {
		return &checker.Error{Expected: fmt.Sprintf("at most %d levels of nesting", maxDepth), Found: "more"}
	}
	switch v := v.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if err := checkLimits(v[name], depth+1); err != nil {
				err.Pointer = jsonptr.Append("", name) + err.Pointer
				return err
			}
		}
	case []any:
		for i, item := range v {
			if err := checkLimits(item, depth+1); err != nil {
				err.Pointer = jsonptr.AppendIndex("", i) + err.Pointer
				return err
			}
		}
	case json.Number:
		_, digits, scaled := strings.Cut(strings.ToLower(string(v)), "e")
		if exponent, err := strconv.Atoi(digits); len(v) > maxDigits || scaled && (err != nil || exponent > maxExponent || exponent < -maxExponent) {
			return &checker.Error{
				Expected: fmt.Sprintf("a number within the limit of %d digits and an exponent of ±%d", maxDigits, maxExponent),
				Found:    phrase.Clip(string(v), 60),
			}
		}
	}
	return nil
}

// An adapter takes the patterns out of a parsed schema, because the library would
// compile them as Go's. It can also rewrite the older forms as 2020-12 has them.
type adapter struct{ oldForms, movedItems bool }

func (a *adapter) adapt(v any) {
	if list, ok := v.([]any); ok {
		for _, item := range list {
			a.adapt(item)
		}
	}
	schema, _ := v.(map[string]any)
	if tuple, ok := schema["items"].([]any); ok && a.oldForms && schema["prefixItems"] == nil {
		schema["prefixItems"], a.movedItems = tuple, true
		delete(schema, "items")
	}
	if _, ok := schema["pattern"].(string); ok {
		delete(schema, "pattern")
	}
	if members, ok := schema["patternProperties"].(map[string]any); ok {
		quoted := map[string]any{}
		for pattern, member := range members {
			if _, err := regexp.Compile(pattern); err != nil {
				pattern = regexp.QuoteMeta(pattern)
			}
			quoted[pattern] = member
		}
		schema["patternProperties"] = quoted
	}
	for keyword, value := range schema {
		switch _, isFlag := value.(bool); {
		case isFlag && a.oldForms && (keyword == "exclusiveMinimum" || keyword == "exclusiveMaximum"):
			delete(schema, keyword)
		case schemadoc.Holds(keyword) == schemadoc.Schemas:
			a.adapt(value)
		case schemadoc.Holds(keyword) == schemadoc.NamedSchemas:
			members, _ := value.(map[string]any)
			for _, member := range members {
				a.adapt(member)
			}
		}
	}
}
