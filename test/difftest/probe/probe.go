// Package probe is the half of the differential harness that is linked with
// generated code. It reaches that code by reflection, so that the product needs
// no registry of its types.
package probe

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime/debug"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// Package lists what one generated package exports.
type Package struct {
	// Codecs holds, by type name, a pointer to a type that decodes itself, or a wire.Codec.
	Codecs map[string]any
	// Constants holds the values of the enums.
	Constants []any
}

// Options are the wire options of one step.
type Options struct {
	Revision               string
	Lenient, RejectUnknown bool
}

// Source says where the value to encode comes from.
type Source int

// The sources of a value.
const (
	Decoded   Source = iota // Request.Data, decoded
	Disturbed               // the same, with one part set to anything that Go's types allow
	Plausible               // made at random, of parts that are nearly always valid, with no Extra
	Wild                    // made at random, of anything that Go's types allow
)

// Request asks for a value to be made and then encoded.
type Request struct {
	Package, Type  string
	Source         Source
	Data           []byte
	Seed           uint64
	Decode, Encode Options
}

// Reply is the outcome of a Request. At most one step fails.
type Reply struct {
	Decode, Encode *Failure
	// GoType names the value's type, which for a union is the variant.
	GoType string
	Out    []byte
	Panic  string
}

// Failure is an error, in a form that can cross a pipe.
type Failure struct {
	Text, Pointer string
	// Typed is set for a *wire.Error and for a *wire.RevisionError; Refusal only for the second.
	Typed, Refusal bool
	Syntax, Limit  bool
}

func (f *Failure) String() string {
	if f == nil {
		return "no error"
	}
	return f.Text
}

// Serve answers batches of requests on standard input until it ends.
func Serve(packages map[string]Package) {
	fillers := map[string]*filler{}
	for name, p := range packages {
		fillers[name] = newFiller(p)
	}
	in, out := gob.NewDecoder(bufio.NewReader(os.Stdin)), gob.NewEncoder(os.Stdout)
	for {
		var batch []Request
		err := in.Decode(&batch)
		if err == nil {
			replies := make([]Reply, len(batch))
			for i, r := range batch {
				replies[i] = answer(packages[r.Package].Codecs[r.Type], fillers[r.Package], r)
			}
			err = out.Encode(replies)
		}
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			fmt.Fprintln(os.Stderr, "probe:", err)
			os.Exit(2)
		}
	}
}

func answer(codec any, f *filler, r Request) (reply Reply) {
	defer func() {
		if p := recover(); p != nil {
			reply.Panic = fmt.Sprintf("%v\n%s", p, debug.Stack())
		}
	}()
	if codec == nil {
		return Reply{Panic: fmt.Sprintf("package %s has no type %s", r.Package, r.Type)}
	}
	h := hold(codec)
	if r.Source == Decoded || r.Source == Disturbed {
		if reply.Decode = failure(wire.Unmarshal(r.Data, h, r.Decode.list()...)); reply.Decode != nil {
			return reply
		}
	}
	if r.Source != Decoded {
		f.change(h.value, r.Source, r.Seed)
	}
	reply.GoType = fmt.Sprintf("%T", h.value.Interface())
	out, err := wire.Marshal(h, r.Encode.list()...)
	reply.Out, reply.Encode = out, failure(err)
	return reply
}

func (o Options) list() (opts []wire.Option) {
	if o.Revision != "" {
		opts = append(opts, wire.ForRevision(wire.Revision(o.Revision)))
	}
	if o.Lenient {
		opts = append(opts, wire.Lenient())
	}
	if o.RejectUnknown {
		opts = append(opts, wire.RejectUnknown())
	}
	return opts
}

func failure(err error) *Failure {
	if err == nil {
		return nil
	}
	f := &Failure{Text: err.Error(), Syntax: errors.Is(err, wire.ErrSyntax), Limit: errors.Is(err, wire.ErrLimit)}
	if e, ok := errors.AsType[*wire.RevisionError](err); ok {
		f.Typed, f.Refusal, f.Pointer = true, true, e.Pointer
	} else if e, ok := errors.AsType[*wire.Error](err); ok {
		f.Typed, f.Pointer = true, e.Pointer
	}
	return f
}

// holder is a variable of a generated type, with the codec if the type needs one.
type holder struct{ value, codec reflect.Value }

func hold(codec any) holder {
	c := reflect.ValueOf(codec)
	if c.Kind() == reflect.Pointer {
		return holder{value: reflect.New(c.Type().Elem()).Elem()}
	}
	return holder{value: reflect.New(c.FieldByName("Decode").Type().Out(0)).Elem(), codec: c}
}

func (h holder) DecodeWire(d *wireimpl.Decoder) {
	if h.codec.IsValid() {
		h.value.Set(h.codec.FieldByName("Decode").Call([]reflect.Value{reflect.ValueOf(d)})[0])
	} else {
		h.value.Addr().Interface().(wire.Decodable).DecodeWire(d)
	}
}

func (h holder) EncodeWire(e *wireimpl.Encoder) {
	if h.codec.IsValid() {
		h.codec.FieldByName("Encode").Call([]reflect.Value{reflect.ValueOf(e), h.value})
	} else {
		h.value.Interface().(wire.Encodable).EncodeWire(e)
	}
}
