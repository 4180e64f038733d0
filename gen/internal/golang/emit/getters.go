package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
)

func (e *emitter) getters() (out []jen.Code) {
	for _, t := range e.Types {
		for _, f := range t.Fields {
			if f.HasField() {
				out = append(out, getter(t, f))
			}
		}
	}
	return out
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

func getter(t *model.Type, f *model.Field) jen.Code {
	if f.Type.Kind == model.Nullable {
		return nullableGetter(t, f)
	}
	field := variable("v").dot(f.Name)
	set, value := jen.Id("v").Op("!=").Nil(), field()
	switch {
	case f.Type.Kind == model.Struct && !f.Pointer:
		value = jen.Op("&").Add(value)
	case f.Type.Kind != model.Struct && f.Pointer:
		set, value = set.Op("&&").Add(field()).Op("!=").Nil(), field.deref()()
	}
	otherwise, what := zero(f.Type), "its zero value"
	if f.Pointer && f.Default != "" && f.Type.Kind != model.Struct {
		otherwise, what = literal(f.Type, f.Default), "its default"
	}
	return Comment(f.Getter+" returns "+f.Name+", or "+what+" if it is unset or v is nil.").
		Func().Params(jen.Id("v").Op("*").Id(t.Name)).Id(f.Getter).Params().Add(HeldType(f.Type)).Block(
		jen.If(set).Block(jen.Return(value)),
		jen.Return(otherwise),
	)
}

// zero spells the zero value of HeldType(t).
func zero(t *model.Type) jen.Code {
	switch t.Kind {
	case model.Bool:
		return jen.False()
	case model.Int, model.Float:
		return jen.Lit(0)
	case model.Number, model.String, model.Base64:
		return jen.Lit("")
	case model.Raw, model.ID, model.Nullable:
		return goType(t).Values()
	default:
		return jen.Nil()
	}
}

// literal spells the JSON text of a scalar as Go, in which only strings differ.
func literal(t *model.Type, text string) jen.Code {
	if t.Kind == model.Bool || t.Kind == model.Int || t.Kind == model.Float {
		return jen.Id(text)
	}
	return Text(jsondoc.Unquote(text))
}
