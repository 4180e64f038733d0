package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
)

func (e *emitter) structEncoder(t *model.Type) []jen.Code {
	if t.Tuple {
		return e.tupleEncoder(t)
	}
	body := []jen.Code{jen.If(jen.Op("!").Add(call("e", "BeginObject"))).Block(jen.Return())}
	for _, f := range t.Fields {
		body = append(body, e.unlessSuperseded(f, e.writeField(t, f))...)
	}
	closed := t.Closed
	var keyChecks []jen.Code
	for _, p := range t.Patterns {
		closed = 0 // Extra may hold members that match, and the recheck refuses the others
		if members := variable("v").dot(p.Name); p.Name != "" {
			body = append(body, e.encodeEntries("EncodeMembers", members, p.Elem, 0))
			keyChecks = append(keyChecks, jen.For(jen.Id("key").Op(":=").Range().Add(members())).Block(call("e", "Pattern", jen.Id("key"), e.pattern(p.InGo))))
		}
	}
	args := []jen.Code{implName("Extra").Call(jen.Id("v").Dot("Extra")), memberTable(t)}
	body = append(body, e.either("e", closed, t.In, call("e", "Closed", args...), call("e", "Extra", args...))...)
	body = append(append(body, call("e", "EndObject")), keyChecks...)
	if t.Elem != nil || len(t.Rules)+len(t.KeyRules)+len(t.Choices)+len(t.Patterns) > 0 {
		return recheckStruct(t, body)
	}
	return body
}

func recheckStruct(t *model.Type, write []jen.Code) []jen.Code {
	return recheck(write, jen.New(jen.Id(t.Name)).Dot("decode").Call(jen.Id("d")))
}

// unlessSuperseded keeps a member that was split into two fields from being
// written twice when there is no revision to choose between them.
func (e *emitter) unlessSuperseded(f *model.Field, write []jen.Code) []jen.Code {
	later := f.SupersededBy
	if later == nil || len(write) == 0 {
		return write
	}
	wins := call("e", "In", e.set(later.In))
	if later.Optional {
		wins.Op("&&").Add(isSet(later, variable("v").dot(later.Name)))
	}
	return []jen.Code{jen.If(jen.Op("!").Parens(wins)).Block(write...)}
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
	if f.Tag != "" {
		written := e.andIn(jen.Op("!").Id("v").Dot(absentFlag(f)), "e", f.In, t.In)
		return []jen.Code{statement.Else().If(written).Block(key, call("e", "Literal", Text(f.Tag)))}
	}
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
