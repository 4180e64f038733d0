package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/benchdata"
)

// A corpus is some schemas that are reported together.
type corpus struct {
	name    string
	schemas []schemaCase
}

// schemaCase is a schema with texts that should be valid.
type schemaCase struct {
	name, schema string
	texts        []string
}

// corpora returns the tools of package benchdata, the catalogues in MCPGEN_TESTDATA
// if that is set, and SchemaStore if its folder was given.
func (s *session) corpora() ([]corpus, error) {
	own, err := toolCases("benchdata", benchdata.Catalogue, func(name string, _ wire.Raw) string { return benchdata.Arguments()[name] })
	if err != nil {
		return nil, err
	}
	all := []corpus{{"Our own tools", own}}
	if dir := os.Getenv("MCPGEN_TESTDATA"); dir != "" && !s.quick {
		cases, err := catalogueCases(filepath.Join(dir, "catalogues"))
		if err != nil {
			return nil, err
		}
		all = append(all, corpus{"Real catalogues", cases})
	}
	if s.schemaStore != "" {
		cases, err := schemaStoreCases(s.schemaStore)
		if err != nil {
			return nil, err
		}
		all = append(all, corpus{"SchemaStore", cases})
	}
	return all, nil
}

func toolCases(source string, catalogue []byte, arguments func(name string, schema wire.Raw) string) (cases []schemaCase, err error) {
	tools, err := wire.ParseRaw(catalogue)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if tools.Kind() == wire.KindObject {
		tools = tools.Get("tools")
	}
	for tool := range tools.Items() {
		name, _ := tool.Get("name").Text()
		schema := tool.Get("inputSchema")
		cases = append(cases, schemaCase{source + ": " + name, schema.String(), []string{arguments(name, schema)}})
	}
	return cases, nil
}

// jsonFiles yields the name and the content of each file in a folder that is JSON.
func jsonFiles(dir string, yield func(name string, data []byte) error) error {
	paths, err := filepath.Glob(filepath.Join(dir, "*.json"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err == nil && json.Valid(data) {
			err = yield(strings.TrimSuffix(filepath.Base(path), ".json"), data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func catalogueCases(dir string) (all []schemaCase, err error) {
	err = jsonFiles(dir, func(name string, data []byte) error {
		cases, err := toolCases(name, data, func(_ string, schema wire.Raw) string { return madeUp(schema, schema, 0).String() })
		all = append(all, cases...)
		return err
	})
	return all, err
}

// schemaStoreCases returns the schemas that have test files in JSON.
func schemaStoreCases(src string) (cases []schemaCase, err error) {
	err = jsonFiles(filepath.Join(src, "schemas", "json"), func(name string, schema []byte) error {
		c := schemaCase{name: name, schema: string(schema)}
		err := jsonFiles(filepath.Join(src, "test", name), func(_ string, text []byte) error {
			c.texts = append(c.texts, string(text))
			return nil
		})
		if len(c.texts) > 0 {
			cases = append(cases, c)
		}
		return err
	})
	return cases, err
}

// madeUp returns a value with every member that a part of a schema declares.
// It ignores most rules, so the schema may refuse it.
func madeUp(root, schema wire.Raw, depth int) wire.Raw {
	const deepest = 7
	first := func(keyword string) wire.Raw {
		for item := range schema.Get(keyword).Items() {
			return item
		}
		return schema.Get(keyword)
	}
	if depth > deepest {
		return wire.Raw{}
	}
	if ref, ok := schema.Get("$ref").Text(); ok {
		target := root
		for _, name := range strings.Split(ref, "/")[1:] {
			target = target.Get(name)
		}
		return madeUp(root, target, depth+1)
	}
	for _, value := range []wire.Raw{schema.Get("const"), first("enum"), schema.Get("minimum")} {
		if !value.IsZero() {
			return value
		}
	}
	for _, variant := range []wire.Raw{first("anyOf"), first("oneOf")} {
		if !variant.IsZero() && schema.Get("properties").IsZero() {
			return madeUp(root, variant, depth+1)
		}
	}
	switch kind, _ := first("type").Text(); kind {
	case "object":
		object := wire.ObjectOf(nil)
		for name, member := range schema.Get("properties").Members() {
			object = object.With(name, madeUp(root, member, depth+1))
		}
		return object
	case "array":
		item := madeUp(root, schema.Get("items"), depth+1)
		return wire.ArrayOf(item, item)
	case "integer", "number":
		return wire.MustRaw("1")
	case "boolean":
		return wire.MustRaw("true")
	case "null":
		return wire.MustRaw("null")
	}
	return wire.StringOf("some ordinary text")
}
