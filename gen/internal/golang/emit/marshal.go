package emit

import (
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

// marshalers declares the exported ways into the codecs.
func (e *emitter) marshalers(out *file) {
	for _, t := range e.Types {
		switch t.Kind {
		case model.ID:
		case model.Union:
			out.add(e.unionEntries(t)...)
			writers(out, t.Unknown, "e.UnknownVariant("+strconv.Quote(t.Name)+", v.Raw.String())")
		default:
			writers(out, t.Name, append(e.enterText("e", t), "v.encode(e)")...)
			readers(out, t.Name, e.enterText("d", t))
		}
	}
	for _, a := range e.Aliases {
		if a.Codec != "" {
			out.add(Comment(a.Codec + " reads and writes a [" + a.Name + "] with all of the schema's checks.").
				Var().Id(a.Codec).Op("=").Add(e.codec(a.Type)))
		}
		if a.Unmarshal != "" {
			out.add(unmarshalFunc(a.Unmarshal, a.Name, a.Type))
		}
	}
}

// enterText selects the peer's revision, in a merged package.
func (e *emitter) enterText(coder string, t *model.Type) []string {
	if !e.Merged {
		return nil
	}
	return []string{coder + ".Enter(revisionNames, " + e.setName(t.In) + ", " + strconv.Quote(t.Name) + ")"}
}

func (e *emitter) enter(coder string, t *model.Type) (out []jen.Code) {
	for _, statement := range e.enterText(coder, t) {
		out = append(out, jen.Id(statement))
	}
	return out
}

// writers have value receivers, so that encoding/json cannot bypass them.
func writers(out *file, name string, encode ...string) {
	method := "func (v " + name + ") "
	out.addFunc("MarshalJSON checks v and returns it as JSON.", method+"MarshalJSON() ([]byte, error)", "return wire.MarshalJSON(&v)")
	out.addFunc("Validate returns the error that encoding v would give.", method+"Validate() error", "return wire.Validate(&v)")
	out.addFunc("EncodeWire implements [wire.Encodable].", method+"EncodeWire(e *wireimpl.Encoder)", encode...)
}

func readers(out *file, name string, enter []string) {
	method := "func (v *" + name + ") "
	out.addFunc("UnmarshalJSON decodes data strictly and replaces v.", method+"UnmarshalJSON(data []byte) error", "return wire.Unmarshal(data, v)")
	out.addFunc("DecodeWire implements [wire.Decodable].", method+"DecodeWire(d *wireimpl.Decoder)",
		append(enter, "var x "+name, "if x.decode(d); !d.Failed() {", "\t*v = x", "}")...)
}

func (e *emitter) unionEntries(t *model.Type) []jen.Code {
	options := ", with options."
	if e.Merged {
		options = ". Give it the peer's revision with [wire.ForRevision]."
	}
	out := []jen.Code{
		Comment(t.Codec + " reads and writes any [" + t.Name + "]" + options).Var().Id(t.Codec).Op("=").Add(e.codec(t)),
		unmarshalFunc(t.Unmarshal, t.Name, t),
	}
	markers := jen.Func().Params(jen.Op("*").Id(t.Unknown)).Id("is" + t.Name).Params().Block()
	for _, v := range t.Variants {
		markers.Line().Func().Params(HeldType(v.Type)).Id("is" + t.Name).Params().Block()
	}
	if t.Sealed() {
		out = append(out, markers)
	}
	return out
}

func unmarshalFunc(name, union string, t *model.Type) jen.Code {
	return Comment(name+" decodes data strictly as the variant of ["+union+"] that it fits. It is ["+t.Codec+"] with no options.").
		Func().Id(name).Params(jen.Id("data").Index().Byte()).Params(jen.Id(union), jen.Error()).
		Block(jen.Return(beside(t, t.Codec).Dot("Unmarshal").Call(jen.Id("data"))))
}

// CodecOf spells the wire.Codec of a struct, a union or an alias that has one.
func CodecOf(pkg *model.Package, t *model.Type) jen.Code {
	for _, a := range pkg.Aliases {
		if a.Type == t && a.Codec != "" {
			return jen.Id(a.Codec)
		}
	}
	if t.Kind == model.Struct {
		return wireName("CodecFor").Types(jen.Id(t.Name)).Call()
	}
	return (&emitter{Package: pkg}).codecReference(t)
}

func (e *emitter) codecReference(t *model.Type) jen.Code {
	switch {
	case t == nil:
		return wireName("RawCodec")
	case t.Kind == model.Union && len(t.Only) == 0:
		return beside(t, t.Codec)
	default:
		return e.codec(t)
	}
}

// codec spells a wire.Codec for any type. Unlike a call of wire.CodecFor, a literal
// lets the linker drop the codecs that a program does not use.
func (e *emitter) codec(t *model.Type) jen.Code {
	v := variable("v")
	encode := jen.Func().Params(encoderParam(), v().Add(HeldType(t)))
	if t.Kind == model.Struct {
		encode.Add(oneLine(encodeExported(t, func() *jen.Statement { return orNew(v()) })...))
	} else {
		encode.Block(append(e.enter("e", t), e.encode(t, v, 0)...)...)
	}
	return wireName("Codec").Types(HeldType(t)).Add(lines(keyed("Encode", encode), keyed("Decode", e.decodeFunc(t))))
}

// decodeFunc spells a function that reads a value of HeldType(t).
func (e *emitter) decodeFunc(t *model.Type) jen.Code {
	v, decode := variable("v"), jen.Func().Params(decoderParam())
	if t.Kind == model.Struct {
		return decode.Add(HeldType(t)).Block(v().Op(":=").New(goType(t)), decodeExported(t, v)[0], jen.Return(v()))
	}
	return decode.Params(v().Add(goType(t))).Block(append(append(e.enter("d", t), e.decode(t, v, 0)...), jen.Return(v()))...)
}
