package emit

import (
	"regexp"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

// goType spells a type where it is used.
func goType(t *model.Type) *jen.Statement {
	if t.Name != "" {
		return beside(t, t.Name)
	}
	return underlying(t)
}

// HeldType spells a type as unions, nullables and codecs hold it: a struct by pointer.
func HeldType(t *model.Type) *jen.Statement {
	if t.Kind == model.Struct {
		return jen.Op("*").Add(goType(t))
	}
	return goType(t)
}

func underlying(t *model.Type) *jen.Statement {
	switch t.Kind {
	case model.Bool:
		return jen.Bool()
	case model.Int:
		return jen.Int64()
	case model.Uint:
		return jen.Uint64()
	case model.Custom:
		return beside(t, t.GoName)
	case model.Float:
		return jen.Float64()
	case model.Number:
		return wireName("Number")
	case model.String:
		return jen.String()
	case model.Base64:
		return wireName("Base64")
	case model.ID:
		return wireName(t.Wire)
	case model.Slice, model.List:
		return jen.Index().Add(goType(t.Elem))
	case model.Map:
		return jen.Map(jen.String()).Add(goType(t.Elem))
	case model.Ordered:
		return wireName("Map").Types(goType(t.Elem))
	case model.Nullable:
		return wireName("Nullable").Types(HeldType(t.Elem))
	default:
		return wireName("Raw")
	}
}

func fieldType(f *model.Field) *jen.Statement {
	if f.Pointer {
		return jen.Op("*").Add(goType(f.Type))
	}
	return goType(f.Type)
}

func (e *emitter) types(out *file) {
	for _, t := range e.Types {
		declaration := Comment(t.Doc).Type().Id(t.Name)
		switch t.Kind {
		case model.Struct:
			out.add(declaration.Struct(structFields(t)...))
		case model.Union:
			out.add(declaration.Interface(unionMethods(t)...), Comment(t.Unknown+" is what lenient decoding makes of a value that fits no variant of ["+t.Name+"]. Only lenient encoding and json.Marshal write it.").
				Type().Id(t.Unknown).Add(rawStruct()))
		case model.Raw:
			out.add(declaration.Add(rawStruct()))
		case model.ID:
			out.add(declaration.Op("=").Add(underlying(t)))
		default:
			out.add(declaration.Add(underlying(t)))
			out.add(enum(t)...)
			out.add(conversions(t)...)
		}
	}
	for _, a := range e.Aliases {
		if !a.IsUsers() {
			out.add(Comment(a.Doc).Type().Id(a.Name).Op("=").Add(goType(a.Type)))
		}
	}
	for _, f := range e.Former {
		out.add(Comment(f.Name + " is an earlier name of [" + f.Current + "].").Id(f.Keyword).Id(f.Name).Op("=").Id(f.Current))
	}
}

func unionMethods(t *model.Type) []jen.Code {
	methods := []jen.Code{
		wireName("Encodable"),
		jen.Id("MarshalJSON").Params().Params(jen.Index().Byte(), jen.Error()),
		jen.Id("Validate").Params().Error(),
	}
	for _, g := range t.Shared {
		methods = append(methods, jen.Id(g.Name).Params().Add(HeldType(g.Result)))
	}
	if t.Sealed() {
		methods = append(methods, jen.Id("is"+t.Name).Params())
	}
	return methods
}

// conversions gives a named number the methods that it does not inherit from wire.Number.
func conversions(t *model.Type) (out []jen.Code) {
	if t.Kind != model.Number {
		return nil
	}
	for _, method := range []string{"Int64", "Float64"} {
		out = append(out, Comment(method+" is [wire.Number."+method+"].").
			Func().Params(jen.Id("v").Id(t.Name)).Id(method).Params().Params(jen.Id(strings.ToLower(method)), jen.Error()).
			Block(jen.Return(wireName("Number").Call(jen.Id("v")).Dot(method).Call())))
	}
	return out
}

func rawStruct() *jen.Statement {
	return jen.Struct(Comment("Raw is the value as JSON.").Id("Raw").Add(wireName("Raw")))
}

// taggable matches the member names that go vet accepts in a struct tag.
var taggable = regexp.MustCompile(`^[\w$][\w$./-]*$`)

func structFields(t *model.Type) []jen.Code {
	var fields, hidden []jen.Code
	tagged := map[string]bool{}
	for _, f := range t.Fields {
		switch {
		case hasAbsentFlag(f):
			hidden = append(hidden, jen.Id(absentFlag(f)).Bool().Comment("decoded without this constant"))
		case f.Type.Kind == model.List && f.Type.ArrayIn != 0:
			hidden = append(hidden, jen.Id(arrayFlag(f)).Bool().Comment("decoded from an array"))
		}
		if !f.HasField() {
			continue
		}
		field := innerComment(f.Doc).Id(f.Name).Add(fieldType(f))
		if tag := f.Member; !t.Tuple && taggable.MatchString(tag) && !tagged[tag] {
			tagged[tag] = true
			if f.Optional {
				tag += ",omitzero"
			}
			field.Tag(map[string]string{"json": tag})
		}
		fields = append(fields, field)
	}
	for _, p := range t.Patterns {
		if p.Name != "" {
			fields = append(fields, innerComment(p.Doc).Id(p.Name).Map(jen.String()).Add(goType(p.Elem)).Tag(map[string]string{"json": "-"}))
		}
	}
	if t.Rest != "" {
		fields = append(fields, Comment(t.Rest+" holds the items after those.").Id(t.Rest).Index().Add(goType(t.Elem)))
	}
	if t.Tuple {
		return fields
	}
	fields = append(fields, jen.Id("Extra").Add(wireName("Extra")).Tag(map[string]string{"json": "-"}).
		Comment("the members that the schema does not declare"))
	if len(hidden) > 0 {
		fields = append(append(fields, jen.Empty()), hidden...)
	}
	return fields
}

// hasAbsentFlag reports whether the encoder writes a member by itself, unless the value came without it.
func hasAbsentFlag(f *model.Field) bool {
	return f.Type.Kind == model.Const && f.Optional || f.Tag != ""
}

func absentFlag(f *model.Field) string { return "without" + f.Name }
func arrayFlag(f *model.Field) string  { return "arrayOf" + f.Name }

func enum(t *model.Type) []jen.Code {
	if len(t.Constants) == 0 {
		return nil
	}
	var constants, names []jen.Code
	for _, c := range t.Constants {
		constants = append(constants, innerComment(c.Doc).Id(c.Name).Id(t.Name).Op("=").Add(literal(t, c.JSON)))
		names = append(names, jen.Id(c.Name))
	}
	out := []jen.Code{Comment("The values of [" + t.Name + "].").Const().Defs(constants...)}
	if t.Ranked {
		index := func(of string) jen.Code { return jen.Qual("slices", "Index").Call(jen.Id("order"), jen.Id(of)) }
		out = append(out, Comment("Compare returns -1, 0 or +1 as v ranks below, with or above other. An unknown value ranks lowest.").
			Func().Params(jen.Id("v").Id(t.Name)).Id("Compare").Params(jen.Id("other").Id(t.Name)).Int().Block(
			jen.Id("order").Op(":=").Index().Id(t.Name).Add(lines(names...)),
			jen.Return(jen.Qual("cmp", "Compare").Call(index("v"), index("other"))),
		))
	}
	return out
}
