package codectest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/test/difftest"
	"github.com/mcpgen/mcpgen/test/difftest/probe"
)

// A schemaCase is a model-labelled schema with instances. Its files lie beside it.
type schemaCase struct {
	Name, Root     string
	Schema         json.RawMessage
	Files          map[string]string
	Valid, Invalid []json.RawMessage
}

func (c schemaCase) readFile(path string) ([]byte, error) {
	if text, ok := c.Files[filepath.ToSlash(path)]; ok {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}

func TestCases(t *testing.T) {
	t.Parallel()
	cases := readLines[schemaCase](t, "testdata/cases.jsonl")
	var packages []difftest.Package
	for i, c := range cases {
		name := fmt.Sprint("case", i)
		generated, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: "root.json", Data: c.Schema, ReadFile: c.readFile}, Package: name, Strict: true})
		require.NoError(t, err, c.Name)
		packages = append(packages, sources(name, generated))
	}
	program := difftest.Start(t, packages...)
	for i, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			try := func(data []byte) probe.Reply {
				return program.Do(t, probe.Request{Package: packages[i].Name, Type: cmp.Or(c.Root, "Root"), Data: data})[0]
			}
			for _, data := range c.Valid {
				reply := try(data)
				require.Nil(t, cmp.Or(reply.Decode, reply.Encode), "%s", data)
				assert.Empty(t, new(difftest.Schema).Changed(difftest.Parse(t, data), difftest.Parse(t, reply.Out), nil))
			}
			for _, data := range c.Invalid {
				assert.NotNil(t, try(data).Decode, "%s", data)
			}
		})
	}
}

// Read literally, a random schema must give types that agree with jsonschema/v5, within the range of Go's numbers.
func TestRandomSchemas(t *testing.T) {
	t.Parallel()
	var packages []difftest.Package
	var documents [][]byte
	for seed := range uint64(difftest.Rounds()) {
		name, document := fmt.Sprint("random", seed), difftest.RandomSchema(seed, 60)
		generated, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: name, Data: document}, Package: name, Shaping: gen.Shaping{Literal: true}})
		require.NoError(t, err)
		packages, documents = append(packages, sources(name, generated)), append(documents, document)
	}
	program := difftest.Start(t, packages...)
	var tally difftest.Tally
	for i, pkg := range packages {
		schema := difftest.Load(t, documents[i], difftest.Options{Literal: true})
		definitions := schema.Definitions()
		for _, name := range sorted(definitions) {
			tally.Add(schema.Check(t, program, difftest.Subject{
				Package: pkg.Name, Type: name, Pointer: definitions[name], OneSided: true, Instances: difftest.RandomValues(uint64(i), 200),
			}))
		}
	}
	requireBalance(t, tally)
}
