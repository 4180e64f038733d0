package tool

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// For returns a tool whose schemas are inferred from Go types. In is a struct,
// a map or a pointer to one. Out is any type with a JSON form. Two types make a
// tool with no output schema: a string is sent as plain text, and a
// *[mcp.CallToolResult] as it is.
//
// The input schema describes what encoding/json reads, and the output schema
// what it writes, except that a nil slice or map is written empty. A field is
// required unless it is a pointer, has a default, or is tagged omitempty or
// omitzero. Arguments with an unknown member are refused. A pointer among the
// arguments also takes null, which the schema does not advertise because some
// model providers refuse it. Types may be recursive.
//
// These field tags are published in the schema and enforced:
//
//	required:"true"        required:"false"
//	enum:"open,closed"     default:"open"
//	minimum:"1"            maximum:"100"           multipleOf:"5"
//	exclusiveMinimum:"0"   exclusiveMaximum:"1"
//	minLength:"1"          maxLength:"80"          pattern:"^[a-z]+$"   format:"email"
//	minItems:"1"           maxItems:"10"           uniqueItems:"true"
//	minProperties:"1"      maxProperties:"10"
//
// On a list, the tags for strings and numbers apply to its items. A default is
// filled in when an argument is absent. The tags jsonschema or doc (the
// description), title, example and deprecated are only published.
//
// A bad tag, or a type that has no schema such as a channel, is reported by
// [Tool.Err] with the path to the field.
func For[In, Out any](name, description string, opts ...Option) Tool[In, Out] {
	return build(opts, func(p *parts[In, Out], s settings) (err error) {
		p.definition.Name, p.inferred = name, true
		if description != "" {
			p.definition.Description = &description
		}
		arguments := inference{input: true, permissive: !s.inputSchema.IsZero()}
		if p.definition.InputSchema, p.in, err = infer[In](&arguments); err != nil {
			return err
		}
		p.inputRules = arguments.rules
		if _, p.text = any((*Out)(nil)).(*string); p.text || isPlain[Out]() {
			return nil
		}
		var result inference
		p.definition.OutputSchema, p.out, err = infer[Out](&result)
		p.outputRules = result.rules
		return err
	})
}

// A form is the JSON form of a Go type. The schema and the codec are made
// together, so that they agree. Its functions are given addressable values.
type form struct {
	schema schema
	decode func(*wireimpl.Decoder, reflect.Value)
	encode func(*wireimpl.Encoder, reflect.Value)
	// fillDefaults, unless nil, gives a struct that was left out the defaults of its fields.
	fillDefaults func(reflect.Value)
}

// An inference works out the form of one tool's arguments, or of its result.
type inference struct {
	// input says that the type is read by the server. Otherwise it is written.
	input bool
	// permissive says that the user's own schema is the judge, so that the codec
	// refuses only what the Go type cannot hold.
	permissive bool

	root      reflect.Type
	named     map[reflect.Type]*namedType // those being inferred, and the recursive ones
	recursive []*namedType                // those that go under $defs
	tagChecks []func() error              // to be run once every form is complete
	ruled     bool                        // a tag states a rule that the codec does not check
	rules     *checker.Schema             // checks those rules; nil if there are none
}

// A namedType is a Go type that may refer to itself.
type namedType struct {
	form form
	// ref is where its schema stands. It is empty unless the type is recursive.
	ref string
}

// A place is where a type stands, with what its field's tags say about it.
type place struct {
	path   string // leads from the root type to the field, for errors
	tags   tags   // those that no type has used yet
	quoted bool   // the field has the json option "string"
}

func infer[T any](in *inference) (wire.Raw, wire.Codec[T], error) {
	in.root, in.named = reflect.TypeFor[T](), map[reflect.Type]*namedType{}
	// A pointer at the root is only a way to pass the value.
	indirect := in.root.Kind() == reflect.Pointer
	if indirect {
		in.root = in.root.Elem()
	}
	f, err := in.rootForm()
	if err != nil {
		return wire.Raw{}, wire.Codec[T]{}, err
	}
	if in.ruled && !in.permissive {
		if in.rules, err = checker.Compile(in.document(f.schema, true).String(), checker.Options{}); err != nil {
			return wire.Raw{}, wire.Codec[T]{}, err
		}
	}
	t, input := in.root, in.input
	reach := func(v *T) reflect.Value {
		value := reflect.ValueOf(v).Elem()
		if !indirect {
			return value
		}
		if value.IsNil() {
			value.Set(reflect.New(t))
		}
		return value.Elem()
	}
	codec := wire.Codec[T]{
		Encode: func(e *wireimpl.Encoder, v T) { f.encode(e, reach(&v)) },
		Decode: func(d *wireimpl.Decoder) (v T) {
			if input && d.Peek() != wire.KindObject {
				ObjectCodec.Decode(d) // This fails, and says what it found.
				return v
			}
			f.decode(d, reach(&v))
			return v
		},
	}
	return in.document(f.schema, !in.input), codec, nil
}

func (in *inference) rootForm() (form, error) {
	f, err := in.form(in.root, place{path: in.root.String()})
	if err != nil {
		return form{}, err
	}
	if root := in.named[in.root]; root != nil {
		f = root.form
	}
	if in.input {
		if f.schema.kind != "" && f.schema.kind != "object" {
			return form{}, fmt.Errorf("%s: arguments must be a struct or a map", in.root)
		}
		f.schema.kind = "object"
	}
	for _, check := range in.tagChecks {
		if err := check(); err != nil {
			return form{}, err
		}
	}
	return f, nil
}

// document returns the whole schema: the root's, with those of the recursive types.
func (in *inference) document(root schema, showNull bool) wire.Raw {
	var definitions wire.Map[wire.Raw]
	for _, t := range in.recursive {
		definitions.Set(strings.TrimPrefix(t.ref, definitionsRef), t.form.schema.json(showNull))
	}
	if definitions == nil {
		return root.json(showNull)
	}
	return root.json(showNull).With("$defs", wire.ObjectOf(definitions))
}

const definitionsRef = "#/$defs/"

// form infers the form of t, as a reference if t is recursive.
func (in *inference) form(t reflect.Type, at place) (form, error) {
	if t.Name() == "" {
		return in.inlineForm(t, at) // Every cycle has a named type in it.
	}
	named := in.named[t]
	if named == nil {
		named = new(namedType)
		in.named[t] = named
		unused := len(at.tags)
		var err error
		if named.form, err = in.inlineForm(t, at); err != nil {
			return form{}, err
		}
		if named.ref == "" {
			delete(in.named, t)
			return named.form, nil
		}
		if t.Kind() == reflect.Pointer {
			return form{}, fmt.Errorf("%s: the pointer type %s leads back to itself; point to a struct instead", at.path, t)
		}
		if len(at.tags) != unused {
			return form{}, fmt.Errorf("%s: a tag cannot constrain the recursive type %s; put it on that type's fields", at.path, t)
		}
	}
	if named.ref == "" {
		in.define(t, named)
	}
	return form{
		schema: schema{ref: named.ref},
		decode: func(d *wireimpl.Decoder, v reflect.Value) { named.form.decode(d, v) },
		encode: func(e *wireimpl.Encoder, v reflect.Value) { named.form.encode(e, v) },
		fillDefaults: func(v reflect.Value) {
			if named.form.fillDefaults != nil {
				named.form.fillDefaults(v)
			}
		},
	}, nil
}

// define gives a type that has turned out to be recursive its place in the schema.
func (in *inference) define(t reflect.Type, named *namedType) {
	if t == in.root {
		named.ref = "#"
		return
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	named.ref = definitionsRef + name
	for _, other := range in.recursive {
		if other.ref == named.ref {
			named.ref += "-" + strconv.Itoa(len(in.recursive)+1)
		}
	}
	in.recursive = append(in.recursive, named)
}

func (in *inference) inlineForm(t reflect.Type, at place) (form, error) {
	if f, ok, err := in.selfCoded(t, at.path); err != nil {
		return form{}, err
	} else if ok {
		return in.constrain(f, t, at)
	}
	if f, ok := in.scalarForm(t); ok {
		if at.quoted && t.Kind() != reflect.Slice {
			f = quotedForm(f)
		}
		return in.constrain(f, t, at)
	}
	switch t.Kind() {
	case reflect.Pointer:
		at.quoted = at.quoted && t.Name() == "" && t.Elem().Kind() != reflect.Pointer
		elem, err := in.form(t.Elem(), at)
		return pointerForm(t, elem), err
	case reflect.Slice, reflect.Array:
		return in.listForm(t, at)
	case reflect.Map:
		return in.mapForm(t, at)
	case reflect.Struct:
		return in.structForm(t, at)
	case reflect.Interface:
		if in.input && t.NumMethod() > 0 {
			return form{}, fmt.Errorf("%s: arguments cannot be decoded into the interface %s", at.path, t)
		}
		return in.constrain(jsonForm(schema{}, wire.KindAny), t, at)
	}
	return form{}, fmt.Errorf("%s: the type %s has no JSON form", at.path, t)
}

// orNull makes a permissive codec read null as the zero value, as encoding/json does.
func (in *inference) orNull(f form) form {
	if decode := f.decode; in.permissive && !f.schema.allowsAnything() {
		f.decode = func(d *wireimpl.Decoder, v reflect.Value) {
			if !d.Null() {
				decode(d, v)
			}
		}
	}
	return f
}
