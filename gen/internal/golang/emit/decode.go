package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

func (e *emitter) decoders() (out []jen.Code) {
	for _, t := range e.Types {
		method := jen.Func().Params(jen.Id("v").Op("*").Id(t.Name)).Id("decode").Params(decoderParam())
		switch t.Kind {
		case model.ID:
		case model.Union:
			out = append(out, e.unionDecoder(t))
		case model.Struct:
			out = append(out, method.Block(e.structDecoder(t)...))
		case model.Raw:
			out = append(out, method.Block(e.decodeUnderlying(t, variable("v").dot("Raw"), "=", 0)...))
		default:
			out = append(out, method.Block(append(
				e.decodeUnderlying(t, variable("plain"), ":=", 0),
				jen.Op("*").Id("v").Op("=").Id(t.Name).Call(jen.Id("plain")),
			)...))
		}
	}
	return out
}

func (e *emitter) unionDecoder(t *model.Type) jen.Code {
	var cases []jen.Code
	for i, v := range t.Variants {
		cases = append(cases, jen.Case(jen.Lit(i)).Block(append(e.declareHeld(v.Type, variable("v"), 0), jen.Return(jen.Id("v")))...))
	}
	cases = append(cases, jen.Default().Block(jen.Return(jen.Op("&").Id(t.Unknown).Values(jen.Id("Raw").Op(":").Add(call("d", "Raw"))))))
	return jen.Func().Id("decode" + t.Name).Params(decoderParam()).Id(t.Name).Block(
		jen.Return(wireName("DecodeUnion").Call(jen.Id("d"), jen.Op("&").Id(variantTable(t)),
			jen.Func().Params(decoderParam(), jen.Id("variant").Int()).Id(t.Name).Block(jen.Switch(jen.Id("variant")).Block(cases...)))),
	)
}

// decode reads a value into dst, which is zero.
func (e *emitter) decode(t *model.Type, dst expr, depth int) []jen.Code {
	switch {
	case t.Kind == model.Union:
		return []jen.Code{dst().Op("=").Id("decode" + t.Name).Call(jen.Id("d"))}
	case t.Name != "" && t.Kind != model.ID:
		return []jen.Code{dst().Dot("decode").Call(jen.Id("d"))}
	default:
		return e.decodeUnderlying(t, dst, "=", depth)
	}
}

// declare reads a value into a new variable.
func (e *emitter) declare(t *model.Type, dst expr, depth int) []jen.Code {
	switch {
	case t.Kind == model.Union:
		return []jen.Code{dst().Op(":=").Id("decode" + t.Name).Call(jen.Id("d"))}
	case t.Name != "" && t.Kind != model.ID:
		return append([]jen.Code{jen.Var().Add(dst()).Id(t.Name)}, e.decode(t, dst, depth)...)
	default:
		return e.decodeUnderlying(t, dst, ":=", depth)
	}
}

// declareHeld reads a value into a new variable of HeldType(t).
func (e *emitter) declareHeld(t *model.Type, dst expr, depth int) []jen.Code {
	if t.Kind == model.Struct {
		return append([]jen.Code{dst().Op(":=").New(goType(t))}, e.decode(t, dst, depth)...)
	}
	return e.declare(t, dst, depth)
}

// scalarMethods names the methods of Decoder and Encoder for the unnamed scalars.
var scalarMethods = map[model.Kind]string{
	model.Raw: "Raw", model.Bool: "Bool", model.Int: "Int", model.Float: "Float", model.String: "String", model.Number: "Number",
}

func scalarMethod(t *model.Type) string {
	switch {
	case t.Kind == model.ID:
		return t.Wire
	case t.Whole:
		return "Integer"
	default:
		return scalarMethods[t.Kind]
	}
}

// decodePointer reads a value and points dst at it.
func (e *emitter) decodePointer(t *model.Type, dst expr, depth int) []jen.Code {
	if t.Name != "" {
		return append([]jen.Code{dst().Op("=").New(goType(t))}, e.decode(t, dst, depth)...)
	}
	if method := scalarMethod(t); method != "" {
		read := dst().Op("=").Add(call("d", method+"Ptr", call("d", method)))
		return e.checked("d", t, dst.deref(), depth, read)
	}
	return append([]jen.Code{dst().Op("=").New(goType(t))}, e.decode(t, dst.deref(), depth)...)
}

// decodeUnderlying reads a value as if its type had no name. assign is "=" or ":=".
func (e *emitter) decodeUnderlying(t *model.Type, dst expr, assign string, depth int) []jen.Code {
	item, o := variable(local("item", depth)), local("entries", depth)
	var read []jen.Code
	switch t.Kind {
	case model.Base64:
		read = []jen.Code{dst().Op(assign).Add(call("d", "Base64"))}
	case model.Slice, model.List:
		i := variable(local("i", depth))
		read = []jen.Code{
			dst().Op(assign).Add(underlying(t)).Values(),
			jen.For(i().Op(":=").Lit(0), call("d", "Item", i()), i().Op("++")).Block(e.appendItem(t, dst, depth)...),
		}
	case model.Map, model.Ordered:
		key := variable(o).dot("Key")
		store := dst().Index(key()).Op("=").Add(item())
		if t.Kind == model.Ordered {
			store = dst().Op("=").Append(dst(), wireName("Entry").Types(goType(t.Elem)).Values(jen.Id("Key").Op(":").Add(key()), jen.Id("Value").Op(":").Add(item())))
		}
		read = []jen.Code{
			dst().Op(assign).Add(underlying(t)).Values(),
			jen.Var().Id(o).Add(wireName("Object")),
			jen.For(call("d", "Member", jen.Op("&").Id(o)).Op("&&").Add(call("d", "Key", jen.Op("&").Id(o)))).Block(slices.Concat(
				e.keyRules("d", t, key),
				e.declare(t.Elem, item, depth+1),
				[]jen.Code{store},
			)...),
		}
	case model.Nullable:
		read = []jen.Code{
			dst().Op(assign).Add(wireName("Null")).Types(HeldType(t.Elem)).Call(),
			jen.If(jen.Op("!").Add(call("d", "Null"))).Block(
				append(e.declareHeld(t.Elem, item, depth+1), dst().Op("=").Add(wireName("Some")).Call(item()))...),
		}
	default:
		read = []jen.Code{dst().Op(assign).Add(call("d", scalarMethod(t)))}
	}
	return e.checked("d", t, dst, depth, read...)
}

// appendItem reads one item onto the end of a slice.
func (e *emitter) appendItem(t *model.Type, dst expr, depth int) []jen.Code {
	if t.Elem.Kind == model.Struct {
		return e.decode(t.Elem, func() *jen.Statement { return wireName("AddItem").Call(jen.Id("d"), jen.Op("&").Add(dst())) }, depth+1)
	}
	item := variable(local("item", depth))
	return append(e.declare(t.Elem, item, depth+1), jen.Op("*").Add(wireName("AddItem")).Call(jen.Id("d"), jen.Op("&").Add(dst())).Op("=").Add(item()))
}
