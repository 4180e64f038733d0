// Package emit writes a model as Go source. It decides nothing: names, types
// and rules all come from the model.
package emit

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

const (
	wirePath       = "github.com/mcpgen/mcpgen/runtime/wire"
	implPath       = "github.com/mcpgen/mcpgen/runtime/wireimpl"
	toolPath       = "github.com/mcpgen/mcpgen/runtime/tool"
	toolschemaPath = "github.com/mcpgen/mcpgen/runtime/toolschema"
	checkerPath    = "github.com/mcpgen/mcpgen/runtime/checker"
	backtrackPath  = checkerPath + "/backtrack"
)

// Options is what the source says about itself.
type Options struct {
	Package string
	// Source says what the package was generated from, for the header.
	Source string
	// Doc is the package comment.
	Doc string
}

// File is one gofmt-clean source file.
type File struct {
	Name string
	Data []byte
}

type emitter struct {
	*model.Package
	sets     map[wireimpl.Set]bool // the sets of revisions that the code names
	patterns map[string]int        // the regular expressions that it uses, by number
}

// Files returns the source of a package. A file with nothing to declare is left out.
func Files(pkg *model.Package, opts Options) ([]File, error) {
	e := &emitter{Package: pkg, sets: map[wireimpl.Set]bool{}, patterns: map[string]int{}}
	var files []File
	for _, part := range []struct {
		name    string
		declare func(*file)
	}{
		{"types.go", e.types}, {"getters.go", e.getters}, {"marshal.go", e.marshalers}, {"decode.go", e.decoders},
		{"encode.go", e.encoders}, {"methods.go", e.methods}, {"checks.go", e.checks},
		{"tables.go", e.tables}, {"revisions.go", e.revisions}, // last: they declare what the others used
	} {
		out := newFile(part.name, pkg, opts)
		opts.Doc = "" // it goes into the first file only
		if part.declare(out); out.isEmpty() {
			continue
		}
		rendered, err := out.finish()
		if err != nil {
			return nil, err
		}
		files = append(files, rendered)
	}
	return files, nil
}

func wireName(name string) *jen.Statement { return jen.Qual(wirePath, name) }

func implName(name string) *jen.Statement { return jen.Qual(implPath, name) }

// oneLine is a function's body on the line of its signature. If that would be too
// long, gofmt breaks it.
func oneLine(statements ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ";"}, statements...)
}

// call is receiver.method(args).
func call(receiver, method string, args ...jen.Code) *jen.Statement {
	return jen.Id(receiver).Dot(method).Call(args...)
}

func decoderParam() *jen.Statement { return jen.Id("d").Op("*").Add(implName("Decoder")) }
func encoderParam() *jen.Statement { return jen.Id("e").Op("*").Add(implName("Encoder")) }

// expr makes an expression anew each time, since appending to a jen.Statement changes it.
type expr func() *jen.Statement

func variable(name string) expr { return func() *jen.Statement { return jen.Id(name) } }

func (x expr) dot(name string) expr { return func() *jen.Statement { return x().Dot(name) } }

func (x expr) deref() expr { return func() *jen.Statement { return jen.Op("*").Add(x()) } }

// local names a variable that must not hide its like in an enclosing loop.
func local(name string, depth int) string {
	if depth == 0 {
		return name
	}
	return fmt.Sprint(name, depth)
}

// lines is a list with one item on each line.
func lines(items ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, items...)
}
