// Package gen is the generator behind the mcpgen command, as a library. It
// turns the JSON Schema of one or more MCP revisions, or any schema of that
// kind, into the files of a Go package.
//
// Everything is generated in memory. Nothing touches the disk until
// [Package.Write], and nothing ever touches the network.
package gen

import (
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/golang/emit"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
)

// MaxSchemaSize is the most bytes that a schema file may have.
const MaxSchemaSize = load.MaxSize

// Config says what to generate. Exactly one of Revisions, Schema and Extension is set.
type Config struct {
	// Revisions names one revision for an exact package, or several for a merged one.
	Revisions []string
	// Schema is a schema file to generate from.
	Schema *Source
	// Extension names a folder under ext/ in Schemas, which [ImportExtension] has filled. It implies Core.
	Extension string
	// Core uses the types of generated/mcp wherever Schema repeats them.
	Core bool
	// Package is the name of the Go package.
	Package string
	// ImportPath is its import path. It is needed only if GoTypes names a type of the package itself.
	ImportPath string
	Shaping
	// Previous, if not nil, is the folder that the package will be written to.
	// The constants of Schema's enums keep the names that they have there.
	Previous fs.FS
	// NoErrata takes the schema literally, known mistakes included.
	NoErrata bool
	// Strict turns warnings into an error.
	Strict bool
	// Schemas, if not nil, is a folder laid out like the built-in one. Its
	// revisions, errata, policy and docs add to the built-in ones, and win over them.
	Schemas fs.FS
}

// Source is the content of a file, and the name that messages call it by. A
// schema whose name ends in .yaml or .yml is read as YAML 1.2.
type Source struct {
	Name string
	Data []byte
	// ReadFile, if not nil, lets a schema's references lead to other files, for
	// which Name must be its path. It is never called for a tool's schema.
	ReadFile func(path string) ([]byte, error)
}

// Package is a set of generated files that belong in one folder.
type Package struct {
	Files    []File
	Warnings []Warning
}

// File is a generated file. Its name has no folder.
type File struct {
	Name string
	Data []byte
}

// Warning is a fault in the input that generation worked around.
type Warning struct {
	// Source is the name of the file or revision.
	Source string
	// Pointer is the JSON pointer within it.
	Pointer string
	Message string
}

// String returns the warning as one line: source, pointer and message.
func (w Warning) String() string {
	if w.Pointer == "" {
		return w.Source + ": " + w.Message
	}
	return w.Source + ": " + w.Pointer + ": " + w.Message
}

// Generate makes a Go package. Equal input gives equal bytes.
func Generate(config Config) (*Package, error) {
	if err := checkPackageName(config.Package); err != nil {
		return nil, err
	}
	plan, err := makePlan(config)
	if err != nil {
		return nil, err
	}
	if config.Strict && len(plan.warnings) > 0 {
		return nil, strictError(plan.warnings)
	}
	files, err := emit.Files(plan.model, emit.Options{Package: config.Package, Source: plan.source, Doc: plan.doc(config.Package)})
	if err != nil {
		return nil, err
	}
	pkg := &Package{Warnings: plan.warnings}
	for _, f := range files {
		pkg.Files = append(pkg.Files, File(f))
	}
	return pkg, nil
}

func checkPackageName(name string) error {
	if !token.IsIdentifier(name) || name == "_" {
		return fmt.Errorf("%q cannot be the name of a Go package", name)
	}
	return nil
}

func strictError(warnings []Warning) error {
	text := "strict mode allows no warning:"
	for _, w := range warnings {
		text += "\n  " + w.String()
	}
	return errors.New(text)
}

// doc returns the package comment.
func (p *plan) doc(name string) string {
	const usage = "An optional member is a pointer with a nil-safe getter, unless its type has a nil or zero value that means absent. " +
		"Constants such as a type tag have no field: the encoder writes them. Unknown members are kept in each struct's Extra. " +
		"Encoding and decoding both check the schema, and their errors give a JSON pointer."
	const specification = "https://modelcontextprotocol.io/specification/"
	revisions := p.model.Revisions
	last := revisions[len(revisions)-1]
	switch {
	case p.model.Merged:
		return fmt.Sprintf("Package %s holds one set of types for revisions %s of the Model Context Protocol.\n\n"+
			"[Marshal] and [Unmarshal] take the peer's revision, and each type and field says which revisions have it. "+
			"MarshalJSON and UnmarshalJSON take none and keep all that is set: use them for logs and storage, never for the wire.\n\n%s\n\nSpecification: %s%s",
			name, strings.Join(revisions, ", "), usage, specification, last)
	case last != "":
		return fmt.Sprintf("Package %s holds the types of revision %s of the Model Context Protocol.\n\n%s For lenient decoding, pass [wire.Lenient] to [wire.Unmarshal].\n\nSpecification: %s%s",
			name, last, usage, specification, last)
	default:
		return fmt.Sprintf("Package %s holds the types of %s.\n\n%s", name, p.source, usage)
	}
}
