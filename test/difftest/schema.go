package difftest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/internal/ecma"
)

const base = "mcpgen:///schema.json"

// object is a JSON object: a schema, or part of an instance.
type object = map[string]any

// Options says what the generator was told about a schema.
type Options struct {
	// Foreign marks a tool's schema, in which "format": "byte" is an annotation.
	Foreign bool
	// Literal says that no type was implied.
	Literal bool
}

// Schema is a JSON Schema as jsonschema/v5 reads it. It owes nothing to the
// generator's idea of it.
type Schema struct {
	Options
	root   any
	draft7 bool

	names, constants []any             // every declared member, and every const and enum value
	written          map[string]string // the defaults that are sent for an unset member
	nullIsAbsent     map[string]bool

	mu             sync.Mutex
	literal, typed *jsonschema.Compiler
}

// Load reads a schema whose references are all pointers from its root.
func Load(t testing.TB, data []byte, opts Options) *Schema {
	t.Helper()
	s := &Schema{Options: opts, root: Parse(t, data), written: map[string]string{}, nullIsAbsent: map[string]bool{}}
	dialect, _ := get(s.root, "$schema").(string)
	s.draft7 = strings.Contains(dialect, "/draft-0")
	walk(s.root, s.collect)
	s.literal = s.compiler(t, data, func(object) {})
	if s.typed = s.literal; !opts.Literal {
		s.typed = s.compiler(t, data, implyType)
	}
	return s
}

// Parse reads JSON and keeps every digit.
func Parse(t testing.TB, data []byte) (v any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil || decoder.More() {
		t.Fatalf("not one JSON value (%v): %.300q", err, data)
	}
	return v
}

func get(schema any, keyword string) any {
	s, _ := schema.(object)
	return s[keyword]
}

func list(v any) []any {
	items, _ := v.([]any)
	return items
}

func keys(v any) []string {
	members, _ := v.(object)
	return slices.Sorted(maps.Keys(members))
}

func walk(schema any, visit func(object)) {
	for _, item := range list(schema) {
		walk(item, visit)
	}
	s, ok := schema.(object)
	if !ok {
		return
	}
	visit(s)
	for _, keyword := range keys(s) {
		switch keyword {
		case "$defs", "definitions", "properties", "patternProperties", "dependentSchemas":
			for _, name := range keys(s[keyword]) {
				walk(get(s[keyword], name), visit)
			}
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "contains", "additionalProperties", "propertyNames":
			walk(s[keyword], visit)
		}
	}
}

func (s *Schema) collect(schema object) {
	for _, name := range keys(schema["properties"]) {
		s.names = append(s.names, name)
		member := get(schema["properties"], name)
		if get(member, "x-mcpgen-write-default") == true {
			s.written[name] = fmt.Sprint(get(member, "default"))
		}
		if get(member, "x-mcpgen-null-is-absent") == true {
			s.nullIsAbsent[name] = true
		}
	}
	s.constants = append(s.constants, list(schema["enum"])...)
	if value, ok := schema["const"]; ok {
		s.constants = append(s.constants, value)
	}
}

func (s *Schema) compiler(t testing.TB, data []byte, adjust func(object)) *jsonschema.Compiler {
	t.Helper()
	doc := Parse(t, data)
	walk(doc, func(schema object) {
		adjust(schema)
		delete(schema, "contentEncoding")
		delete(schema, "contentMediaType")
		if schema["format"] != "byte" || s.Foreign {
			delete(schema, "format")
		}
		if pattern, ok := schema["pattern"].(string); ok {
			schema["pattern"], _ = ecma.Translate(pattern) // one that needs backtracking becomes empty, and its type fails the test
		}
	})
	text, err := json.Marshal(doc)
	require.NoError(t, err)
	c := jsonschema.NewCompiler()
	c.Draft, c.AssertFormat = jsonschema.Draft2020, true
	c.Formats["byte"] = isBase64
	c.LoadURL = func(address string) (io.ReadCloser, error) { return nil, errors.New("refusing to load " + address) }
	require.NoError(t, c.AddResource(base, bytes.NewReader(text)))
	return c
}

func isBase64(v any) bool {
	text, ok := v.(string)
	_, err := base64.StdEncoding.DecodeString(text)
	return !ok || err == nil && !strings.ContainsAny(text, "\r\n")
}

func (s *Schema) compile(t testing.TB, c *jsonschema.Compiler, pointer string) *jsonschema.Schema {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	compiled, err := c.Compile(base + "#" + (&url.URL{Fragment: pointer}).EscapedFragment())
	require.NoError(t, err)
	return compiled
}

// Definitions returns the pointer of each definition, by name.
func (s *Schema) Definitions() map[string]string {
	pointers := map[string]string{}
	for _, keyword := range []string{"$defs", "definitions"} {
		for _, name := range keys(get(s.root, keyword)) {
			pointers[name] = "/" + keyword + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
		}
	}
	return pointers
}

// Validate returns jsonschema/v5's verdict on data as the subschema at a pointer.
func (s *Schema) Validate(t testing.TB, pointer string, data []byte) error {
	t.Helper()
	return s.compile(t, s.literal, pointer).Validate(Parse(t, data))
}

// At returns the part of a JSON value at a pointer, or nil.
func At(v any, pointer string) any {
	for _, token := range strings.Split(pointer, "/")[1:] {
		var index int
		if _, err := fmt.Sscan(token, &index); err == nil && index >= 0 && index < len(list(v)) {
			v = list(v)[index]
		} else {
			v = get(v, strings.NewReplacer("~1", "/", "~0", "~").Replace(token))
		}
	}
	return v
}

// duplicateMember finds a name that one object has twice, which parsing would hide.
func duplicateMember(data []byte) (name string, found bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var read func()
	read = func() {
		token, _ := decoder.Token() // the text was parsed before
		open, ok := token.(json.Delim)
		if !ok {
			return
		}
		for seen := map[json.Token]bool{}; decoder.More(); read() {
			if open == '{' {
				key, _ := decoder.Token()
				if seen[key] {
					name, found = fmt.Sprint(key), true
				}
				seen[key] = true
			}
		}
		_, _ = decoder.Token()
	}
	read()
	return name, found
}
