package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

func (e *emitter) tupleDecoder(t *model.Type) []jen.Code {
	var cases []jen.Code
	required := 0
	for i, f := range t.Fields {
		if cases = append(cases, jen.Case(jen.Lit(i)).Block(e.readValue(f)...)); !f.Optional {
			required++
		}
	}
	rest := []jen.Code{call("d", "ForbidItem", jen.Lit(len(t.Fields)))}
	if t.Rest != "" {
		rest = e.appendItem(t, variable("v").dot(t.Rest), 0)
	}
	count := variable("count")
	body := []jen.Code{
		count().Op(":=").Lit(0),
		jen.For(jen.Empty(), call("d", "Item", count()), count().Op("++")).Block(jen.Switch(count()).Block(append(cases, jen.Default().Block(rest...))...)),
	}
	if required > 0 {
		body = append(body, call("d", "RequireItems", count(), jen.Lit(required)))
	}
	return e.checked("d", t, nil, 0, body...)
}

func (e *emitter) tupleEncoder(t *model.Type) []jen.Code {
	at := func(place int, write []jen.Code) []jen.Code {
		return append([]jen.Code{call("e", "ItemAt", jen.Op("&").Id("count"), jen.Lit(place))}, write...)
	}
	body := []jen.Code{jen.If(jen.Op("!").Add(call("e", "BeginArray"))).Block(jen.Return()), jen.Id("count").Op(":=").Lit(0)}
	for i, f := range t.Fields {
		src := variable("v").dot(f.Name)
		if write := at(i, e.writeValue(f, src)); f.Optional {
			body = append(body, jen.If(isSet(f, src)).Block(write...))
		} else {
			body = append(body, write...)
		}
	}
	if rest := variable("v").dot(t.Rest); t.Rest != "" {
		item := func() *jen.Statement { return rest().Index(jen.Id("i")) }
		body = append(body, jen.For(jen.Id("i").Op(":=").Range().Add(rest())).Block(at(len(t.Fields), e.encode(t.Elem, item, 1))...))
	}
	if body = append(body, call("e", "EndArray")); len(t.Rules) > 0 {
		return recheckStruct(t, body)
	}
	return body
}
