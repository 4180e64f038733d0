package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
)

// getters declares the accessors. Those that need no explanation take one line
// each, and stand together by type.
func (e *emitter) getters(out *file) {
	if slices.ContainsFunc(e.Types, func(t *model.Type) bool { return t.Kind == model.Struct }) {
		out.add(orNewFunc())
	}
	if slices.ContainsFunc(e.Types, func(t *model.Type) bool { return len(t.Shared) > 0 }) {
		out.add(memberOfFunc())
	}
	if slices.ContainsFunc(e.Types, func(t *model.Type) bool { return slices.ContainsFunc(t.Fields, hasCustomDefault) }) {
		out.add(fromJSONFunc())
	}
	for _, t := range e.Types {
		var plain, explained []jen.Code
		for _, f := range t.Fields {
			switch {
			case !f.HasField():
			case f.Type.Kind == model.Nullable:
				explained = append(explained, nullableGetter(t, f))
			case f.Type.Kind == model.Struct && !f.Pointer:
				explained = append(explained, addressGetter(t, f))
			case f.Type.Kind != model.Struct && f.Pointer && f.Default != "":
				explained = append(explained, defaultGetter(t, f))
			default:
				plain = append(plain, plainGetter(t, f))
			}
			if f.Setter != "" {
				explained = append(explained, setter(t, f))
			}
		}
		for _, g := range t.Fixed {
			plain = append(plain, fixedGetter(t, g))
		}
		for _, g := range t.Shared {
			explained = append(explained, e.unknownGetter(t, g))
		}
		if len(plain) > 0 {
			out.add(jen.Custom(jen.Options{Separator: "\n"}, plain...))
		}
		out.add(explained...)
	}
}

func orNew(pointer jen.Code) *jen.Statement { return jen.Id("orNew").Call(pointer) }

// orNewFunc declares the helper in the package itself, where its short name keeps
// most getters on one line.
func orNewFunc() jen.Code {
	pointer := func() jen.Code { return jen.Op("*").Id("T") }
	return Comment("orNew returns p or, if p is nil, a pointer to a zero T. So a getter gives the zero value for an unset field or a nil struct.").
		Func().Id("orNew").Types(jen.Id("T").Any()).Params(jen.Id("p").Add(pointer())).Add(pointer()).Block(
		jen.If(jen.Id("p").Op("==").Nil()).Block(jen.Return(jen.New(jen.Id("T")))),
		jen.Return(jen.Id("p")),
	)
}

func getterOf(t *model.Type, f *model.Field) *jen.Statement {
	return jen.Func().Params(jen.Id("v").Op("*").Id(t.Name)).Id(f.Getter).Params().Add(HeldType(f.Type))
}

// plainGetter returns the field, or its zero value if it is unset or the struct is nil.
func plainGetter(t *model.Type, f *model.Field) jen.Code {
	value := orNew(jen.Id("v")).Dot(f.Name)
	if f.Pointer && f.Type.Kind != model.Struct {
		value = jen.Op("*").Add(orNew(value))
	}
	return getterOf(t, f).Add(oneLine(jen.Return(value)))
}

// fixedGetter returns a constant member, or the zero value for one that the type lacks.
func fixedGetter(t *model.Type, g model.Getter) jen.Code {
	value := zero(g.Result)
	if g.Literal != "" {
		value = literal(g.Result, g.Literal)
	}
	return jen.Func().Params(HeldType(t)).Id(g.Name).Params().Add(HeldType(g.Result), oneLine(jen.Return(value)))
}

// unknownGetter reads a member that all of a union's known variants have from an unknown one.
func (e *emitter) unknownGetter(t *model.Type, g model.Getter) jen.Code {
	var decode jen.Code
	switch result := g.Result; {
	case result.Kind == model.String && result.Name == "":
		decode = jen.Parens(jen.Op("*").Add(implName("Decoder"))).Dot("String")
	case result.Kind == model.Struct && !isImported(result):
		decode = wireName("CodecFor").Types(goType(result)).Call().Dot("Decode")
	default:
		decode = e.decodeFunc(result)
	}
	return jen.Func().Params(jen.Id("v").Op("*").Id(t.Unknown)).Id(g.Name).Params().Add(HeldType(g.Result)).
		Block(jen.Return(jen.Id("memberOf").Call(orNew(jen.Id("v")).Dot("Raw"), Text(g.Member), decode)))
}

func memberOfFunc() jen.Code {
	codec := wireName("Codec").Types(jen.Id("T")).Values(keyed("Decode", jen.Id("decode")))
	return Comment("memberOf reads a member of an unknown variant. It returns the zero T for one that is absent or of another type.").
		Func().Id("memberOf").Types(jen.Id("T").Any()).
		Params(jen.Id("raw").Add(wireName("Raw")), jen.Id("name").String(), jen.Id("decode").Func().Params(jen.Op("*").Add(implName("Decoder"))).Id("T")).
		Params(jen.Id("value").Id("T")).Block(
		jen.If(jen.Id("raw").Op("=").Add(call("raw", "Get", jen.Id("name"))), jen.Op("!").Add(call("raw", "IsZero"))).
			Block(jen.List(jen.Id("value"), jen.Id("_")).Op("=").Add(codec).Dot("FromRaw").Call(jen.Id("raw"), wireName("Lenient").Call())),
		jen.Return(jen.Id("value")),
	)
}

func addressGetter(t *model.Type, f *model.Field) jen.Code {
	return Comment(f.Getter+" returns the address of "+f.Name+", or nil if v is nil.").Add(getterOf(t, f)).Block(
		jen.If(jen.Id("v").Op("==").Nil()).Block(jen.Return(jen.Nil())),
		jen.Return(jen.Op("&").Id("v").Dot(f.Name)),
	)
}

func defaultGetter(t *model.Type, f *model.Field) jen.Code {
	field := variable("v").dot(f.Name)
	return Comment(f.Getter+" returns "+f.Name+", or its default if it is unset or v is nil.").Add(getterOf(t, f)).Block(
		jen.If(jen.Id("v").Op("!=").Nil().Op("&&").Add(field()).Op("!=").Nil()).Block(jen.Return(field.deref()())),
		jen.Return(literal(f.Type, f.Default)),
	)
}

// setter takes what the getter returns, so that one interface fits the structs
// that require the member and those that do not.
func setter(t *model.Type, f *model.Field) jen.Code {
	value := jen.Id("value")
	switch {
	case f.Type.Kind == model.Struct && !f.Pointer:
		value = jen.Op("*").Add(orNew(value))
	case f.Type.Kind != model.Struct && f.Pointer:
		value = jen.Op("&").Add(value)
	}
	return Comment(f.Setter+" returns a shallow copy of v, which may be nil, with "+f.Name+" set.").
		Func().Params(jen.Id("v").Op("*").Id(t.Name)).Id(f.Setter).Params(jen.Id("value").Add(HeldType(f.Type))).Op("*").Id(t.Name).Block(
		jen.Id("changed").Op(":=").Op("*").Add(orNew(jen.Id("v"))),
		jen.Id("changed").Dot(f.Name).Op("=").Add(value),
		jen.Return(jen.Op("&").Id("changed")),
	)
}

// nullableGetter returns the plain value, so that getters chain and a list can be ranged over.
func nullableGetter(t *model.Type, f *model.Field) jen.Code {
	field, held := variable("v").dot(f.Name), f.Type.Elem
	doc := f.Getter + " returns the value of " + f.Name + ", or its zero value if it is null or unset or v is nil."
	body := []jen.Code{jen.If(jen.Id("v").Op("==").Nil()).Block(jen.Return(zero(held)))}
	if held.Kind != model.Struct && !held.HasNil() && held.Accepts(f.Default) {
		doc = f.Getter + " returns the value of " + f.Name + ": its zero value if it is null, and its default if it is unset or v is nil."
		body[0] = jen.If(jen.Id("v").Op("==").Nil().Op("||").Add(field()).Dot("IsZero").Call()).Block(jen.Return(literal(held, f.Default)))
	}
	body = append(body, jen.List(jen.Id("value"), jen.Id("_")).Op(":=").Add(field()).Dot("Get").Call(), jen.Return(jen.Id("value")))
	return Comment(doc).Func().Params(jen.Id("v").Op("*").Id(t.Name)).Id(f.Getter).Params().Add(HeldType(held)).Block(body...)
}

// zero spells the zero value of HeldType(t).
func zero(t *model.Type) jen.Code {
	switch t.Kind {
	case model.Bool:
		return jen.False()
	case model.Int, model.Uint, model.Float:
		return jen.Lit(0)
	case model.Custom:
		return jen.Op("*").New(goType(t))
	case model.Number, model.String, model.Base64:
		return jen.Lit("")
	case model.Raw, model.ID, model.Nullable:
		return goType(t).Values()
	default:
		return jen.Nil()
	}
}

// literal spells the JSON text of a scalar as Go, in which only strings differ.
// A type of the user's own has no literals, so it reads the text.
func literal(t *model.Type, text string) jen.Code {
	if t.Kind == model.Custom {
		return jen.Id("fromJSON").Types(goType(t)).Call(Text(text))
	}
	if t.Kind == model.Bool || t.Kind == model.Int || t.Kind == model.Uint || t.Kind == model.Float {
		return jen.Id(text)
	}
	return Text(jsondoc.Unquote(text))
}
