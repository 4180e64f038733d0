package gen

import (
	"fmt"
	"io/fs"

	"github.com/mcpgen/mcpgen/gen/internal/golang/bindings"
	"github.com/mcpgen/mcpgen/gen/internal/golang/catalogue"
	"github.com/mcpgen/mcpgen/gen/internal/golang/emit"
)

// ToolsConfig says which tools to generate a package for.
type ToolsConfig struct {
	// Catalogue is a tools/list result, a JSON-RPC response that holds one, or
	// an array of tools, of at most [MaxSchemaSize] bytes.
	Catalogue Source
	// Package is the name of the Go package.
	Package string
	// ImportPath is its import path. It is needed only if GoTypes names a type of the package itself.
	ImportPath string
	// SDK is the library that the package's Client and Server are written for.
	SDK SDK
	Shaping
	// Strict turns warnings into an error.
	Strict bool
	// Previous, if not nil, is the folder that the package will be written to.
	// The names that an earlier run gave out there are kept.
	Previous fs.FS
}

// ToolsSummary says how much of a catalogue has Go types.
//
// A position is a tool's arguments or its result, or a member, an array's items
// or a map's values within them. Those of a shared definition count once.
type ToolsSummary struct {
	// Tools is the number of tools that have a descriptor.
	Tools int
	// Typed is the number of positions that have a Go type.
	Typed int
	// Open lists the positions that are raw JSON because their schema says
	// nothing of their type, and Raw those that are for another reason.
	Open, Raw []RawPosition
	// Validated names the tools with a schema that has no Go type, which
	// package toolschema enforces instead.
	Validated []string
}

// RawPosition is a place in a tool's arguments or result that is left as raw JSON.
type RawPosition struct {
	// Tool is the tool's name.
	Tool string
	// Path leads to the place, as in "arguments.rows[].cells{}": [] steps into
	// an array's items and {} into a map's values.
	Path string
	// Reason says why it has no Go type.
	Reason string
}

// GenerateTools makes a Go package with types and a descriptor for each tool of a
// server, and a Client and a Server with a method for each. A tool whose schema
// cannot be used gets raw arguments and a warning.
// The order of the tools makes no difference to the output.
func GenerateTools(config ToolsConfig) (*Package, *ToolsSummary, error) {
	if err := checkPackageName(config.Package); err != nil {
		return nil, nil, err
	}
	if err := config.SDK.Validate(); err != nil {
		return nil, nil, err
	}
	previous, err := previousNames(config.Previous)
	if err != nil {
		return nil, nil, err
	}
	goTypes, err := config.goTypes(config.ImportPath)
	if err != nil {
		return nil, nil, err
	}
	var c *catalogue.Catalogue
	list, err := catalogue.Read(config.Catalogue.Data)
	if err == nil {
		c, err = catalogue.Build(list, catalogue.Options{
			Previous: previous, Declared: declaredByHand(config.Previous, config.Package),
			Literal: config.Literal, Only: config.Only, GoTypes: goTypes, Rename: config.Rename, Demands: sdkDemands[config.SDK],
		})
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", config.Catalogue.Name, err)
	}
	pkg := new(Package)
	for _, w := range c.Warnings {
		pkg.Warnings = append(pkg.Warnings, Warning{Source: config.Catalogue.Name, Pointer: w.Pointer, Message: w.Message})
	}
	pkg.Warnings = append(pkg.Warnings, unusedFormats(config.Catalogue.Name, c.Model, c.Formats)...)
	if config.Strict && len(pkg.Warnings) > 0 {
		return nil, nil, strictError(pkg.Warnings)
	}
	// The model is written last, so that the rest of c can be freed by then.
	summary := summarize(c)
	// The source is not named, so that a live server and its saved catalogue give the same files.
	opts := emit.Options{Package: config.Package, Source: "a server's tools", Doc: fmt.Sprintf(toolsDoc, config.Package)}
	var bound []emit.File
	if sdk := sdks[config.SDK]; sdk != nil {
		if bound, err = bindings.Files(c, sdk, opts); err != nil {
			return nil, nil, err
		}
	}
	files, err := emit.ToolFiles(c, opts)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range append(files, bound...) {
		pkg.Files = append(pkg.Files, File(f))
	}
	return pkg, summary, nil
}

const toolsDoc = "Package %s holds the tools of an MCP server. Each has types for its arguments and its result, " +
	"and a descriptor, whose name ends in Tool.\n\n" +
	"An optional member is a pointer with a nil-safe getter, unless its type has a nil or zero value that means absent. " +
	"Where null and absence differ, it is a [wire.Nullable]. Encoding and decoding both check the tool's schema.\n\n" +
	"Descriptions are the server's own text."

// FormatCatalogue returns the tools in source as an indented tools/list result, fit
// to be stored. Only white space within each tool changes.
func FormatCatalogue(source Source) ([]byte, error) {
	list, err := catalogue.Read(source.Data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	return list.JSON()
}

func previousNames(folder fs.FS) (catalogue.Record, error) {
	text, err := readPrevious(folder, emit.RecordFile)
	if err != nil {
		return nil, err
	}
	record, err := catalogue.ParseRecord(text)
	if err != nil {
		return nil, fmt.Errorf("%s in the output folder: %w", emit.RecordFile, err)
	}
	return record, nil
}

func summarize(c *catalogue.Catalogue) *ToolsSummary {
	s := &ToolsSummary{Tools: len(c.Tools), Typed: c.Coverage.Typed}
	for _, p := range c.Coverage.Open {
		s.Open = append(s.Open, RawPosition(p))
	}
	for _, p := range c.Coverage.Raw {
		s.Raw = append(s.Raw, RawPosition(p))
	}
	for _, t := range c.Tools {
		if t.Validated {
			s.Validated = append(s.Validated, t.Name)
		}
	}
	return s
}
