// Package schemacheck validates JSON with santhosh-tekuri/jsonschema/v5, and
// is the only package that gives that library outside input.
//
// It adds what such input needs: nothing is loaded from a file or a network,
// formats and content encodings are never asserted, patterns that Go cannot
// compile are skipped, work is bounded, nothing panics, and a failure is one
// JSON pointer with one cause.
package schemacheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"runtime"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// base is made up, so that no error shows the working directory.
const base = "mcpgen:///schema.json"

// maxSubschemas bounds [Compile], for which the library takes quadratic time.
const maxSubschemas = 10_000

var (
	// ErrLimit marks input that was neither accepted nor found wrong, because
	// checking it would cost too much.
	ErrLimit = errors.New("past a limit of the validator")
	// ErrSyntax marks input that is not JSON.
	ErrSyntax = errors.New("not JSON")
)

// Error says where a document is wrong, and why.
type Error struct {
	Pointer string // JSON pointer; empty for the whole document
	Cause   string

	kind error
}

func (e *Error) Error() string {
	if e.Pointer == "" {
		return e.Cause
	}
	return e.Pointer + ": " + e.Cause
}

// Unwrap returns [ErrLimit], [ErrSyntax] or nil.
func (e *Error) Unwrap() error { return e.kind }

// CheckSchema checks data against the meta-schema that its "$schema" names,
// or 2020-12's when it names none. It does not follow references. The error
// is an [*Error].
func CheckSchema(data []byte) error {
	_, _, err := load(data)
	return err
}

// load parses a schema, adapts it to the library and checks it.
func load(data []byte) (any, *adapter, error) {
	doc, err := parse(data)
	if err != nil {
		return nil, nil, err
	}
	doc, skipped := mask(doc)
	if skipped.first != nil {
		return nil, nil, skipped.first
	}
	dialect, err := dialectOf(doc)
	if err != nil {
		return nil, nil, err
	}
	a := new(adapter)
	a.adapt(doc)
	compiler := newCompiler()
	meta, err := compiler.Compile(dialect)
	if err != nil {
		return nil, nil, &Error{Pointer: "/$schema", Cause: err.Error()}
	}
	v := validator{schema: meta, index: indexOf(meta)}
	return doc, a, v.validate(doc, skipped)
}

func dialectOf(doc any) (string, error) {
	dialects := []string{
		"https://json-schema.org/draft/2020-12/schema",
		"https://json-schema.org/draft/2019-09/schema",
		"http://json-schema.org/draft-07/schema",
		"http://json-schema.org/draft-06/schema",
		"http://json-schema.org/draft-04/schema",
	}
	root, _ := doc.(map[string]any)
	named, ok := root["$schema"]
	if !ok {
		return dialects[0], nil
	}
	bare := func(s string) string {
		_, s, _ = strings.Cut(strings.TrimRight(s, "#/"), "://")
		return s
	}
	name, _ := named.(string)
	if bare(name) == "json-schema.org/schema" {
		name = dialects[0]
	}
	for _, dialect := range dialects {
		if bare(dialect) == bare(name) {
			root["$schema"] = dialect
			return dialect, nil
		}
	}
	return "", &Error{Pointer: "/$schema", Cause: "expected a standard dialect such as draft-07 or 2020-12, found " + describe(named)}
}

// A Schema validates instances. It is safe for concurrent use.
type Schema struct {
	text       []byte
	pointer    string
	subschemas int
	unchecked  []string

	// The library passes no state through a validation, so each one that
	// runs at the same time needs a compiled copy with a budget of its own.
	slots chan struct{}
	mu    sync.Mutex
	idle  []*validator
}

// Compile compiles the subschema of data at a JSON pointer, such as
// "/$defs/Tool", or "" for the root. The error is an [*Error].
func Compile(data []byte, pointer string) (*Schema, error) {
	doc, a, err := load(data)
	if err != nil {
		return nil, err
	}
	if a.subschemas > maxSubschemas {
		return nil, &Error{Cause: fmt.Sprintf("the schema has %d subschemas, more than the limit of %d", a.subschemas, maxSubschemas), kind: ErrLimit}
	}
	text, err := json.Marshal(doc)
	if err != nil {
		return nil, &Error{Cause: err.Error()}
	}
	s := &Schema{
		text: text, pointer: strings.TrimPrefix(pointer, "#"), subschemas: a.subschemas, unchecked: a.unchecked,
		slots: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	v, err := s.compile()
	if err != nil {
		return nil, err
	}
	s.idle = append(s.idle, v)
	return s, nil
}

// Unchecked returns the patterns that are not enforced because Go cannot
// compile them, such as those with lookahead.
func (s *Schema) Unchecked() []string { return s.unchecked }

// Validate checks one JSON text. The error is an [*Error]; where the schema
// offers alternatives, it is about the one that was most likely meant.
func (s *Schema) Validate(instance []byte) error {
	doc, err := parse(instance)
	if err != nil {
		return err
	}
	doc, skipped := mask(doc)

	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	v, err := s.take()
	if err != nil {
		return err
	}
	v.budget.left = baseSteps + skipped.values*int64(min(64+4*s.subschemas, maxStepsPerValue))
	err = v.validate(doc, skipped)
	s.mu.Lock()
	s.idle = append(s.idle, v)
	s.mu.Unlock()
	return err
}

func (s *Schema) take() (*validator, error) {
	s.mu.Lock()
	if n := len(s.idle); n > 0 {
		v := s.idle[n-1]
		s.idle = s.idle[:n-1]
		s.mu.Unlock()
		return v, nil
	}
	s.mu.Unlock()
	return s.compile()
}

func (s *Schema) compile() (v *validator, err error) {
	defer func() {
		if r := recover(); r != nil {
			v, err = nil, &Error{Cause: fmt.Sprint("cannot compile the schema: ", r)}
		}
	}()
	v = new(validator)
	compiler := newCompiler()
	compiler.RegisterExtension("budget", nil, &v.budget)
	if err := compiler.AddResource(base, bytes.NewReader(s.text)); err != nil {
		return nil, compileError(err)
	}
	tokens := strings.Split(s.pointer, "/")
	for i, token := range tokens {
		tokens[i] = url.PathEscape(token)
	}
	if v.schema, err = compiler.Compile(base + "#" + strings.Join(tokens, "/")); err != nil {
		return nil, compileError(err)
	}
	v.index = indexOf(v.schema)
	return v, nil
}

func compileError(err error) *Error {
	if wrapper, ok := errors.AsType[*jsonschema.SchemaError](err); ok && wrapper.Err != nil {
		err = wrapper.Err
	}
	return &Error{Cause: strings.NewReplacer("jsonschema: ", "", base, "", "mcpgen:///", "").Replace(err.Error())}
}

func newCompiler() *jsonschema.Compiler {
	c := jsonschema.NewCompiler()
	c.Draft = jsonschema.Draft2020
	c.LoadURL = func(address string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("the reference to %s leads outside the schema, and is not followed", address)
	}
	for name := range jsonschema.Formats {
		c.Formats[name] = func(any) bool { return true }
	}
	return c
}

// A validator is one compiled copy of a schema.
type validator struct {
	schema *jsonschema.Schema
	index  index
	budget budget
}

func (v *validator) validate(doc any, skipped *masks) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			err = &Error{Cause: fmt.Sprint("cannot validate: ", r)}
		}
	}()
	err = v.schema.Validate(doc)
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return explainer{v.index, doc}.explain(failure).Error
	}
	if _, ok := errors.AsType[jsonschema.InvalidJSONTypeError](err); ok && skipped.first != nil {
		return skipped.first
	}
	return compileError(err)
}
