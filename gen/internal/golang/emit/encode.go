package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
)

func (e *emitter) encoders() (out []jen.Code) {
	for _, t := range e.Types {
		method := jen.Func().Params(jen.Id("v").Add(HeldType(t))).Id("encode").Params(encoderParam())
		switch t.Kind {
		case model.ID:
		case model.Union:
			out = append(out, jen.Func().Id("encode"+t.Name).Params(encoderParam(), jen.Id("v").Id(t.Name)).Block(e.unionEncoder(t)...))
		case model.Struct:
			out = append(out, method.Block(e.structEncoder(t)...))
		case model.Raw:
			out = append(out, method.Block(e.encodeUnderlying(t, variable("v").dot("Raw"), 0)...))
		default:
			out = append(out, method.Block(append(
				[]jen.Code{jen.Id("plain").Op(":=").Add(underlying(t)).Call(jen.Id("v"))},
				e.encodeUnderlying(t, variable("plain"), 0)...)...))
		}
	}
	return out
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
	cases = append(cases,
		jen.Case(jen.Op("*").Id(t.Unknown)).Block(unlessNil(variable("v"), t.Unknown, call("v", "EncodeWire", jen.Id("e")))),
		jen.Default().Block(call("e", "Missing", Text("a variant of "+t.Name))),
	)
	body := []jen.Code{jen.Switch(jen.Id("v").Op(":=").Id("v").Assert(jen.Type())).Block(cases...)}
	if t.Exclusive {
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
	case model.Slice, model.List:
		i := variable(local("i", depth))
		each := append([]jen.Code{call("e", "Item")}, e.encode(t.Elem, func() *jen.Statement { return src().Index(i()) }, depth+1)...)
		write = []jen.Code{jen.If(call("e", "BeginArray")).Block(jen.For(i().Op(":=").Range().Add(src())).Block(each...), call("e", "EndArray"))}
	case model.Map, model.Ordered:
		function := "EncodeMap"
		if t.Kind == model.Ordered {
			function = "EncodeOrdered"
		}
		write = []jen.Code{implName(function).Call(jen.Id("e"), src(),
			jen.Func().Params(encoderParam(), item().Add(goType(t.Elem))).Block(e.encode(t.Elem, item, depth+1)...))}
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

func (e *emitter) structEncoder(t *model.Type) []jen.Code {
	body := []jen.Code{jen.If(jen.Op("!").Add(call("e", "BeginObject"))).Block(jen.Return())}
	for _, f := range t.Fields {
		body = append(body, e.writeField(t, f)...)
	}
	args := []jen.Code{implName("Extra").Call(jen.Id("v").Dot("Extra")), memberTable(t)}
	body = append(body, e.either("e", t.Closed, t.In, call("e", "Closed", args...), call("e", "Extra", args...))...)
	body = append(body, call("e", "EndObject"))
	if t.Elem != nil || len(t.Rules)+len(t.KeyRules)+len(t.Choices) > 0 {
		return recheck(body, jen.New(jen.Id(t.Name)).Dot("decode").Call(jen.Id("d")))
	}
	return body
}

func (e *emitter) writeField(t *model.Type, f *model.Field) []jen.Code {
	if f.Type.Kind == model.Never {
		return nil
	}
	src := variable("v").dot(f.Name)
	key := call("e", "Field", Text(jsondoc.Quote(f.Member)+":"))
	write := []jen.Code{key}
	if f.Refuse {
		write = append(write, jen.If(jen.Op("!").Add(call("e", "In", e.set(f.In)))).Block(call("e", "RefuseMember", Text(f.Member))))
	}
	write = append(write, e.writeValue(f, src)...)
	if !f.Optional {
		if f.In != t.In {
			return []jen.Code{jen.If(call("e", "In", e.set(f.In))).Block(write...)}
		}
		return write
	}
	wanted := isSet(f, src)
	hasEmpty := f.Type.Kind == model.Const || f.Type.IsCollection()
	if hasEmpty && f.Required != 0 {
		wanted = jen.Parens(wanted.Op("||").Add(call("e", "Within", e.widened(f.Required, t.In))))
	}
	if !f.Refuse {
		wanted = e.andIn(wanted, "e", f.In, t.In)
	}
	statement := jen.If(wanted).Block(write...)
	if f.Written == t.In {
		return []jen.Code{statement.Else().Block(key, call("e", "Literal", Text(f.Default)))}
	}
	if f.Written != 0 {
		statement.Else().If(call("e", "Within", e.widened(f.Written, t.In))).Block(key, call("e", "Literal", Text(f.Default)))
	}
	if demanded := f.Required &^ f.Written; demanded != 0 && !hasEmpty {
		statement.Else().If(call("e", "Within", e.widened(demanded, t.In))).Block(key, call("e", "RefuseMissing", Text(f.Member)))
	}
	return []jen.Code{statement}
}

func isSet(f *model.Field, src expr) *jen.Statement {
	switch kind := f.Type.Kind; {
	case kind == model.Const:
		return jen.Op("!").Id("v").Dot(absentFlag(f))
	case !f.Pointer && (kind == model.Raw || kind == model.ID || kind == model.Nullable):
		return jen.Op("!").Add(src()).Dot("IsZero").Call()
	default:
		return src().Op("!=").Nil()
	}
}

func (e *emitter) writeValue(f *model.Field, src expr) []jen.Code {
	t := f.Type
	switch {
	case t.Kind == model.Const:
		return []jen.Code{call("e", "Literal", Text(t.Literal))}
	case t.Kind == model.List:
		return []jen.Code{e.writeList(f, src)}
	case f.Pointer && !f.Optional:
		return e.encodeHeld(t, src, 0)
	case f.Pointer && t.Name == "":
		return e.encode(t, src.deref(), 0)
	default:
		return e.encode(t, src, 0)
	}
}

// writeList writes one item bare, unless it came as an array and can go as one.
func (e *emitter) writeList(f *model.Field, src expr) jen.Code {
	t := f.Type
	refuse := call("e", "RefuseList", Text(f.Member))
	bare, array := jen.Len(src()).Op("==").Lit(1), []jen.Code{refuse}
	if t.ArrayIn != 0 {
		bare.Op("&&").Op("!").Parens(e.andIn(jen.Id("v").Dot(arrayFlag(f)), "e", t.ArrayIn, t.In))
		array = e.encode(t, src, 0)
		if t.ArrayIn != t.In {
			array = append([]jen.Code{jen.If(jen.Op("!").Add(call("e", "In", e.set(t.ArrayIn)))).Block(refuse)}, array...)
		}
	}
	return jen.If(bare).Block(e.encode(t.Elem, func() *jen.Statement { return src().Index(jen.Lit(0)) }, 1)...).Else().Block(array...)
}
