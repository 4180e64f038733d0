// Package tool describes typed MCP tools. One [Tool] serves both sides: a
// server implements it and a client calls with it.
//
// A Tool comes from Go types ([For]), from code that "mcpgen tools" generated,
// or from a hand-written definition ([Unchecked], or package toolschema to
// have it enforced).
package tool

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// A Tool is a tool's definition, with the means to convert its arguments to
// and from In and its result to and from Out. When Out is
// *[mcp.CallToolResult], the result is passed as it is.
//
// A Tool is cheap to copy and safe for concurrent use.
type Tool[In, Out any] struct {
	// load is lazy, so that a generated catalogue costs nothing at start-up.
	load func() *parts[In, Out]
}

type parts[In, Out any] struct {
	definition mcp.Tool
	in         wire.Codec[In]
	out        wire.Codec[Out] // zero when Out is *mcp.CallToolResult
	text       bool            // Out is a string, and is the result's text
	inferred   bool            // the schemas come from In and Out
	// The rules that the codecs do not check. Each is nil if there are none.
	inputRules, outputRules *checker.Schema
	err                     error
}

func build[In, Out any](opts []Option, fill func(*parts[In, Out], settings) error) Tool[In, Out] {
	return Tool[In, Out]{load: sync.OnceValue(func() *parts[In, Out] {
		p, s := new(parts[In, Out]), settingsOf(opts)
		err := fill(p, s)
		if err == nil {
			err = p.apply(s)
		}
		if err != nil {
			p.err = fmt.Errorf("tool %q: %w", p.definition.Name, err)
		}
		return p
	})}
}

func (t Tool[In, Out]) parts() *parts[In, Out] {
	if t.load == nil {
		return &parts[In, Out]{err: errors.New("tool: the zero Tool describes no tool")}
	}
	return t.load()
}

// Unchecked returns a tool whose arguments are any JSON object, whatever the
// definition's schema says. It suits a gateway, whose upstream checks them.
func Unchecked(definition mcp.Tool, opts ...Option) Tool[wire.Raw, *mcp.CallToolResult] {
	return build(opts, func(p *parts[wire.Raw, *mcp.CallToolResult], _ settings) error {
		p.definition, p.in = definition, ObjectCodec
		return nil
	})
}

// ObjectCodec is the codec of arguments that have no Go type: any JSON object.
// It writes the zero [wire.Raw] as an empty object.
var ObjectCodec = wire.Codec[wire.Raw]{
	Encode: func(e *wireimpl.Encoder, r wire.Raw) {
		if r.IsZero() {
			e.Literal("{}")
			return
		}
		r.EncodeWire(e)
		e.RawKind(r.String(), wire.KindObject)
	},
	Decode: func(d *wireimpl.Decoder) wire.Raw {
		r := wire.RawCodec.Decode(d)
		d.RawKind(r.String(), wire.KindObject)
		return r
	},
}

// FromCodec returns a tool with no typed result from its definition, as JSON,
// and the codec of its arguments. Generated code calls it.
func FromCodec[In any](definition string, in wire.Codec[In], opts ...Option) Tool[In, *mcp.CallToolResult] {
	return FromCodecs(definition, in, wire.Codec[*mcp.CallToolResult]{}, opts...)
}

// FromCodecs returns a tool from its definition, as JSON, and the codecs of
// its arguments and its structured result. Generated code calls it. An optional
// member of the definition that is malformed is left out.
func FromCodecs[In, Out any](definition string, in wire.Codec[In], out wire.Codec[Out], opts ...Option) Tool[In, Out] {
	return build(opts, func(p *parts[In, Out], _ settings) error {
		p.in, p.out = in, out
		if err := decodeDefinition([]byte(definition), &p.definition); err != nil {
			return fmt.Errorf("definition: %w", err)
		}
		if in.Encode == nil || in.Decode == nil || !isPlain[Out]() && (out.Encode == nil || out.Decode == nil) {
			return errors.New("a codec lacks a function")
		}
		return nil
	})
}

// decodeDefinition leaves out each optional member that is malformed, so that a
// server's bad icon does not stop its tool from being called.
func decodeDefinition(text []byte, definition *mcp.Tool) error {
	for {
		err := wire.Unmarshal(text, definition, wire.Lenient())
		fault, ok := errors.AsType[*wire.Error](err)
		if !ok {
			return err
		}
		member, _, _ := strings.Cut(strings.TrimPrefix(fault.Pointer, "/"), "/")
		whole, _ := wire.ParseRaw(text)
		if member == "name" || member == "inputSchema" || whole.Get(member).IsZero() {
			return err
		}
		text = whole.Without(member).Bytes()
	}
}

// Err reports a Go type or a schema that was refused when the tool was made.
// The methods that convert values return the same error.
func (t Tool[In, Out]) Err() error { return t.parts().err }

// Name returns the name by which the tool is called.
func (t Tool[In, Out]) Name() string { return t.parts().definition.Name }

// Definition returns the tool as tools/list shows it. What its fields point
// to is shared, and must not be changed.
func (t Tool[In, Out]) Definition() mcp.Tool { return t.parts().definition }

// DecodeArguments checks a call's arguments strictly and converts them. Absent
// arguments read as an empty object. The error gives the JSON pointer of the
// fault, so that a model can correct its call.
func (t Tool[In, Out]) DecodeArguments(arguments wire.Raw) (In, error) {
	var zero In
	p := t.parts()
	if p.err != nil {
		return zero, p.err
	}
	in, err := p.in.FromRaw(arguments)
	if err == nil && p.inputRules != nil {
		if arguments.IsZero() {
			arguments = wire.MustRaw("{}")
		}
		err = p.inputRules.Check(arguments.String())
	}
	if err != nil {
		return zero, err
	}
	return in, nil
}

// EncodeArguments checks in and converts it to a call's arguments.
func (t Tool[In, Out]) EncodeArguments(in In) (wire.Raw, error) {
	p := t.parts()
	if p.err != nil {
		return wire.Raw{}, p.err
	}
	arguments, err := p.in.ToRaw(in)
	if err == nil && p.inputRules != nil {
		err = p.inputRules.Check(arguments.String())
	}
	if err != nil {
		return wire.Raw{}, err
	}
	return arguments, nil
}
