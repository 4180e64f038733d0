package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

func (e *emitter) encoders(out *file) {
	for _, t := range e.Types {
		method := jen.Func().Params(jen.Id("v").Add(HeldType(t))).Id("encode").Params(encoderParam())
		switch t.Kind {
		case model.ID:
		case model.Union:
			out.add(jen.Func().Id("encode"+t.Name).Params(encoderParam(), jen.Id("v").Id(t.Name)).Block(e.unionEncoder(t)...))
		case model.Struct:
			out.add(method.Block(e.structEncoder(t)...))
		case model.Raw:
			out.add(method.Block(e.encodeUnderlying(t, variable("v").dot("Raw"), 0)...))
		default:
			out.add(method.Block(append(
				[]jen.Code{jen.Id("plain").Op(":=").Add(underlying(t)).Call(jen.Id("v"))},
				e.encodeUnderlying(t, variable("plain"), 0)...)...))
		}
	}
}

func (e *emitter) unionEncoder(t *model.Type) []jen.Code {
	var cases []jen.Code
	for _, v := range t.Variants {
		var body []jen.Code
		if v.In != t.In {
			body = append(body, jen.If(jen.Op("!").Add(call("e", "In", e.set(v.In)))).Block(call("e", "RefuseVariant", Text(v.Type.Name))))
		}
		cases = append(cases, jen.Case(HeldType(v.Type)).Block(append(body, e.encodeHeld(v.Type, variable("v"), 0)...)...))
	}
	other := call("e", "Missing", Text("a variant of "+t.Name))
	if !t.Sealed() {
		other = call("e", "Fail", Text("a variant of "+t.Name), Text("nothing, or a value of another type"))
	}
	cases = append(cases,
		jen.Case(jen.Op("*").Id(t.Unknown)).Block(unlessNil(variable("v"), t.Unknown, call("v", "EncodeWire", jen.Id("e")))),
		jen.Default().Block(other),
	)
	body := []jen.Code{jen.Switch(jen.Id("v").Op(":=").Id("v").Assert(jen.Type())).Block(cases...)}
	if t.Exclusive || len(t.Rules) > 0 {
		return recheck(body, jen.Id("decode"+t.Name).Call(jen.Id("d")))
	}
	return body
}

func unlessNil(src expr, name string, write ...jen.Code) jen.Code {
	return jen.If(src().Op("==").Nil()).Block(call("e", "Missing", Text("a value of type "+name))).Else().Block(write...)
}

// recheck runs write, and then has check decode the whole of what it wrote. That
// serves the rules which are too rare to be worth a second implementation.
func recheck(write []jen.Code, check ...jen.Code) []jen.Code {
	return []jen.Code{call("e", "Recheck", jen.Func().Params().Block(write...), jen.Func().Params(decoderParam()).Block(check...))}
}

// encode writes src. For a named type, src may also be a pointer to one.
func (e *emitter) encode(t *model.Type, src expr, depth int) []jen.Code {
	switch {
	case isImported(t):
		return encodeExported(t, src)
	case t.Kind == model.Union:
		return []jen.Code{jen.Id("encode"+t.Name).Call(jen.Id("e"), src())}
	case t.Name != "" && t.Kind != model.ID:
		return []jen.Code{src().Dot("encode").Call(jen.Id("e"))}
	default:
		return e.encodeUnderlying(t, src, depth)
	}
}

// encodeHeld writes src, whose type is HeldType(t).
func (e *emitter) encodeHeld(t *model.Type, src expr, depth int) []jen.Code {
	if t.Kind == model.Struct {
		return []jen.Code{unlessNil(src, t.Name, e.encode(t, src, depth)...)}
	}
	return e.encode(t, src, depth)
}

func (e *emitter) encodeUnderlying(t *model.Type, src expr, depth int) []jen.Code {
	item := variable(local("item", depth))
	var write []jen.Code
	switch t.Kind {
	case model.Base64, model.Number:
		write = []jen.Code{call("e", textMethod(t), jen.String().Call(src()))}
	case model.Raw, model.ID:
		write = []jen.Code{src().Dot("EncodeWire").Call(jen.Id("e"))}
	case model.Custom:
		write = e.encodeCustom(t, src, depth)
	case model.Slice, model.List:
		i := variable(local("i", depth))
		each := append([]jen.Code{call("e", "Item")}, e.encode(t.Elem, func() *jen.Statement { return src().Index(i()) }, depth+1)...)
		write = []jen.Code{jen.If(call("e", "BeginArray")).Block(jen.For(i().Op(":=").Range().Add(src())).Block(each...), call("e", "EndArray"))}
	case model.Map, model.Ordered:
		function := "EncodeMap"
		if t.Kind == model.Ordered {
			function = "EncodeOrdered"
		}
		write = []jen.Code{e.encodeEntries(function, src, t.Elem, depth)}
		if len(t.KeyRules) > 0 {
			key, loop := variable("key"), jen.Id("key").Op(":=").Range().Add(src())
			if t.Kind == model.Ordered {
				loop.Dot("All").Call()
			}
			write = append(write, jen.For(loop).Block(e.keyRules("e", t, key)...))
		}
	case model.Nullable:
		write = []jen.Code{jen.If(jen.List(item(), jen.Id("ok")).Op(":=").Add(src()).Dot("Get").Call(), jen.Id("ok")).
			Block(e.encodeHeld(t.Elem, item, depth+1)...).Else().Block(call("e", "Null"))}
	default:
		write = []jen.Code{call("e", scalarMethods[t.Kind], src())}
	}
	return e.checked("e", t, src, depth, write...)
}

// encodeEntries has a function of package wireimpl write a map whose values are of type elem.
func (e *emitter) encodeEntries(function string, src expr, elem *model.Type, depth int) jen.Code {
	item := variable(local("item", depth))
	return implName(function).Call(jen.Id("e"), src(), jen.Func().Params(encoderParam(), item().Add(goType(elem))).Block(e.encode(elem, item, depth+1)...))
}
