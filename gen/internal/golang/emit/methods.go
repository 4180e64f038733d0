package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func (e *emitter) methods(out *file) {
	if len(e.Methods) == 0 {
		return
	}
	if !e.Merged {
		out.add(Comment("Revision is the revision of MCP that this package speaks. It is empty for any other schema, whose methods then belong to every revision.").
			Const().Id("Revision").Add(wireName("Revision")).Op("=").Add(Text(e.Revisions[0])))
	}
	var all []jen.Code
	for _, m := range e.Methods {
		out.add(Comment(m.Doc).Var().Id(m.Name).Op("=").Add(e.method(m)))
		all = append(all, jen.Id(m.Name).Dot("MethodInfo"))
	}
	out.add(Comment("Methods returns every request and notification, sorted by name.").
		Func().Id("Methods").Params().Index().Add(wireName("MethodInfo")).Block(jen.Return(jen.Index().Add(wireName("MethodInfo"), lines(all...)))))
}

func (e *emitter) method(m *model.Method) jen.Code {
	info := []jen.Code{keyed("Name", Text(m.Method))}
	generic := "Method"
	var types, codecs []jen.Code
	part := func(name string, t *model.Type) {
		if t == nil {
			types = append(types, wireName("Raw"))
		} else {
			types = append(types, HeldType(t))
		}
		codecs = append(codecs, keyed(name, e.codecReference(t)))
	}
	part("Params", m.Params)
	if m.Notification {
		generic, info = "Notification", append(info, keyed("Notification", jen.True()))
	} else {
		part("Result", m.Result)
	}
	var uses []jen.Code
	for _, use := range m.Uses {
		uses = append(uses, e.use(use))
	}
	info = append(info, keyed("Uses", jen.Index().Add(wireName("MethodUse"), lines(uses...))))
	return wireName(generic).Types(types...).Add(lines(append([]jen.Code{keyed("MethodInfo", wireName("MethodInfo").Add(lines(info...)))}, codecs...)...))
}

func (e *emitter) use(use wire.MethodUse) jen.Code {
	revision := "Revision"
	if e.Merged {
		revision += model.RevisionSuffix(string(use.Revision))
	}
	var directions []string
	if use.Direction&wire.ClientToServer != 0 {
		directions = append(directions, "ClientToServer")
	}
	if use.Direction&wire.ServerToClient != 0 {
		directions = append(directions, "ServerToClient")
	}
	row := []jen.Code{keyed("Revision", jen.Id(revision)), keyed("Direction", bits(directions))}
	if use.ParamsRequired {
		row = append(row, keyed("ParamsRequired", jen.True()))
	}
	if use.Embedded {
		row = append(row, keyed("Embedded", jen.True()))
	}
	return jen.Values(row...)
}
