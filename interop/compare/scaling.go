package main

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/benchdata"
	"github.com/mcpgen/mcpgen/test/benchdata/tree"
)

// growth is a kind of input that can be made at any size.
type growth struct {
	name string
	size int
	make func(size int) []byte
	work func(input []byte) []func() error
}

var growingMessages = []growth{
	{"bytes of text", 64 << 10, benchdata.Text, roundTrip(merged[mcp.CallToolResult])},
	{"bytes of an image", 1 << 20, benchdata.Image, roundTrip(merged[mcp.CallToolResult])},
	{"bytes, only copied", 1 << 20, benchdata.Image, onlyCopy},
	{"tools", 100, benchdata.Tools, roundTrip(merged[mcp.ListToolsResult])},
	{"resources", 500, benchdata.Resources, roundTrip(merged[mcp.ListResourcesResult])},
	{"members in one object", 1000, benchdata.Numbered(`{"content":[],%s}`, `"m%06d":true`), roundTrip(merged[mcp.CallToolResult])},
	{"blocks with their tag last", 1000, benchdata.Numbered(`{"content":[%s]}`, `{"text":"block %06d","type":"text"}`), roundTrip(merged[mcp.CallToolResult])},
	{"nested unions with their tag last", 90, benchdata.Nested(`{"child":`, `{"type":"leaf"}`, `,"type":"branch"}`), roundTrip(tree.UnmarshalTagged)},
}

var growingSchemas = []growth{
	{"tools in a catalogue", 100, benchdata.Tools, generateTools},
	{"definitions", 100, benchdata.Numbered(`{"$defs":{%s}}`, `"D%d":{"type":"object","properties":{"a":{"type":"string"}}}`), generate},
	{"members of one object", 100, benchdata.Numbered(`{"properties":{%s}}`, `"m%d":{"type":"string"}`), generate},
	{"variants of one union", 100, benchdata.Numbered(`{"oneOf":[%s]}`, `{"type":"object","required":["k"],"properties":{"k":{"const":"v%d"}}}`), generate},
	{"values of one enum", 100, benchdata.Numbered(`{"enum":[%s]}`, `"v%d"`), generate},
}

// compareScaling sets mcpgen against itself, on ten times the input.
func compareScaling(s *session) error {
	if err := s.growthTable("Messages", growingMessages, "decode", "encode"); err != nil {
		return err
	}
	return s.hurried().growthTable("Schemas", growingSchemas, "generate")
}

func (s *session) growthTable(title string, kinds []growth, operations ...string) error {
	rows := [][]string{{"Usual size"}}
	for _, operation := range operations {
		rows[0] = append(rows[0], operation, "ten times the size")
	}
	for _, kind := range kinds {
		usual, large := kind.work(kind.make(kind.size)), kind.work(kind.make(10*kind.size))
		row := []string{fmt.Sprint(kind.size, " ", kind.name)}
		for i := range operations {
			ns, err := s.race(usual[i], large[i])
			if err != nil {
				return fmt.Errorf("%s: %w", kind.name, err)
			}
			row = append(row, duration(ns[0].median()), times(ns[1].over(ns[0])))
		}
		rows = append(rows, row)
	}
	s.table(title+": time at the usual size, and how many times as long ten times that size takes", rows)
	return nil
}

var peer = wire.ForRevision(mcp.Revision20251125)

func merged[T any, P generatedType[T]](data []byte) (P, error) {
	v := P(new(T))
	return v, wire.Unmarshal(data, v, peer)
}

// roundTrip gives two operations: decoding, and encoding what that has made.
func roundTrip[V wire.Encodable](read func([]byte) (V, error)) func([]byte) []func() error {
	return func(input []byte) []func() error {
		var v V
		return []func() error{
			func() (err error) { v, err = read(input); return err },
			func() error { _, err := wire.Marshal(v, peer); return err },
		}
	}
}

// onlyCopy shows what the machine itself charges for more memory.
func onlyCopy(input []byte) []func() error {
	clone := func() error { runtime.KeepAlive(slices.Clone(input)); return nil }
	return []func() error{clone, clone}
}

func generate(input []byte) []func() error {
	return []func() error{func() error {
		_, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: "schema.json", Data: input}, Package: "p"})
		return err
	}}
}

func generateTools(input []byte) []func() error {
	return []func() error{func() error {
		_, _, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Name: "tools.json", Data: input}, Package: "p"})
		return err
	}}
}
