// Package checker checks JSON text against a JSON Schema.
//
// It enforces every assertion of the dialects 2020-12, 2019-09, draft-07,
// draft-06 and draft-04, and OpenAPI's "nullable". Formats are annotations. A
// schema is compiled once, and a check then reads the text where it lies, with
// exact numbers and no tree of values. Nothing is ever read from a file or the
// network, and both schemas and values may come from a stranger.
//
// Patterns mean what ECMA-262 says. Those that need backtracking, such as a
// lookahead, compile only in a program that imports package
// [github.com/mcpgen/mcpgen/runtime/checker/backtrack].
//
// The package needs only the standard library. docs/json-schema.md has the limits.
package checker

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"github.com/mcpgen/mcpgen/internal/schemadoc"
)

// Options holds what a schema may need besides its own text.
type Options struct {
	// Documents are other schemas to which references may lead, by their URI,
	// which may be relative: "depot.json".
	Documents map[string]string
}

// A Schema checks JSON texts. It is safe for concurrent use.
type Schema struct {
	root func() (*node, error)
}

// Compile compiles a schema. One without "$schema" is read as 2020-12. The
// error is an [*Error] whose pointer leads into the schema.
func Compile(schema string, options Options) (*Schema, error) {
	return NewSet(schema, options).Compile("")
}

// Check returns nil if the schema accepts text, which must be one JSON value in
// UTF-8. An object that repeats a member's name is always refused, because
// readers differ on which value counts. The error is an [*Error]; where the
// schema offers variants, it is about the one that was most likely meant.
func (s *Schema) Check(text string) error {
	root, err := s.root()
	if err != nil {
		return err
	}
	return checkText(root, text)
}

// CheckBytes is [Schema.Check] for bytes, which it neither copies nor keeps.
func (s *Schema) CheckBytes(text []byte) error {
	return s.Check(unsafe.String(unsafe.SliceData(text), len(text)))
}

// A Set gives the subschemas of one schema, and compiles what they have in
// common only once. It is safe for concurrent use.
type Set struct {
	mu       sync.Mutex
	compiler func() (*compiler, error)
}

// NewSet returns the set of a schema's subschemas. It does not read the schema
// yet, so a variable at package level costs a program nothing as it starts.
func NewSet(schema string, options Options) *Set {
	documents := maps.Clone(options.Documents)
	return &Set{compiler: sync.OnceValues(func() (*compiler, error) {
		index := schemadoc.NewIndex(nil)
		root, err := index.Add("", schema)
		if err != nil {
			return nil, documentError("", err)
		}
		for _, uri := range slices.Sorted(maps.Keys(documents)) {
			if _, err := index.Add(uri, documents[uri]); err != nil {
				return nil, documentError(uri+": ", err)
			}
		}
		return newCompiler(index, root), nil
	})}
}

func documentError(prefix string, err error) *Error {
	e := &Error{Expected: "a schema", Found: err.Error(), cause: prefix + err.Error()}
	if errors.Is(err, schemadoc.ErrSyntax) {
		e.kind = ErrSyntax
	}
	return e
}

// Compile compiles the subschema at a location such as "#/$defs/Order" or
// "depot.json#/$defs/Size". What follows "#" is a JSON pointer, with no
// percent-encoding. The empty location is the root.
func (s *Set) Compile(location string) (*Schema, error) {
	schema := s.Lazy(location)
	root, err := schema.root()
	if err != nil {
		return nil, err
	}
	// A new closure lets go of the set, and so of the parsed documents.
	return &Schema{func() (*node, error) { return root, nil }}, nil
}

// Lazy is [Set.Compile] put off until the first check. If compiling fails then,
// every check returns that error.
func (s *Set) Lazy(location string) *Schema {
	return &Schema{sync.OnceValues(func() (*node, error) {
		c, err := s.compiler()
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		return c.compile(location)
	})}
}
