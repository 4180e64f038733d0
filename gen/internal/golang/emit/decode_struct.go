package emit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
)

func object() jen.Code { return jen.Op("&").Id("o") }
func extra() jen.Code  { return jen.Id("extra") }

func (e *emitter) structDecoder(t *model.Type) []jen.Code {
	if t.Tuple {
		return e.tupleDecoder(t)
	}
	var members []string
	indexes := map[string][]int{} // a member that was split has several fields
	for i, f := range t.Fields {
		if indexes[f.Member] == nil {
			members = append(members, f.Member)
		}
		indexes[f.Member] = append(indexes[f.Member], i)
	}
	var cases []jen.Code
	for _, member := range members {
		cases = append(cases, jen.Case(Text(member)).Block(e.readMember(t, indexes[member])...))
	}
	each := e.readUndeclared(t)
	if len(cases) > 0 {
		each = []jen.Code{jen.Switch(jen.Id("o").Dot("Key")).Block(append(cases, jen.Default().Block(each...))...)}
	}
	body := []jen.Code{
		jen.Var().Id("o").Add(implName("Object")),
		jen.Id("extra").Op(":=").Parens(jen.Op("*").Add(implName("Extra"))).Call(jen.Op("&").Id("v").Dot("Extra")),
		jen.For(call("d", "Member", object())).Block(append(e.keyRules("d", t, variable("o").dot("Key")), each...)...),
	}
	for i, f := range t.Fields {
		if f.Required != 0 {
			body = append(body, e.within("d", f.Required, t.In, call("d", requireMethod(f), object(), jen.Lit(i), Text(f.Member)))...)
		}
		if hasAbsentFlag(f) {
			body = append(body, jen.Id("v").Dot(absentFlag(f)).Op("=").Add(e.andIn(jen.Op("!").Add(call("o", "Has", jen.Lit(i))), "d", f.In, t.In)))
		}
	}
	for _, choice := range t.Choices {
		body = append(body, alternatives(choice, indexes))
	}
	return append(e.checked("d", t, nil, 0, body...), call("d", "EndStruct", object(), extra()))
}

func isListOrMap(t *model.Type) bool {
	return t.Kind == model.Slice || t.Kind == model.Map || t.Kind == model.Ordered
}

// requireMethod lets lenient decoding do without a list or a map that may be empty.
func requireMethod(f *model.Field) string {
	demandsContent := func(r model.Rule) bool { return strings.HasPrefix(r.Keyword, "min") && r.Args[0] != "0" }
	if isListOrMap(f.Type) && !slices.ContainsFunc(f.Type.Rules, demandsContent) {
		return "RequireCollection"
	}
	return "Require"
}

// readMember reads a declared member into whichever of its fields the revision has.
func (e *emitter) readMember(t *model.Type, indexes []int) []jen.Code {
	if len(indexes) == 0 {
		return e.readUndeclared(t)
	}
	f := t.Fields[indexes[0]]
	read := e.readField(f, indexes[0])
	if f.In == t.In {
		return []jen.Code{read}
	}
	condition := call("d", "In", e.set(f.In))
	for _, i := range indexes[1:] {
		// With no revision the member may be in either form, so its JSON kind decides.
		if other := t.Fields[i]; other.Type.Kinds()&^f.Type.Kinds() != 0 {
			isOthers := call("d", "Peek").Op("&").Parens(kinds(other.Type.Kinds() &^ f.Type.Kinds())).Op("!=").Lit(0)
			condition.Op("&&").Op("!").Parens(call("d", "In", e.set(other.In)).Op("&&").Add(isOthers))
		}
	}
	return []jen.Code{jen.If(condition).Block(read).Else().Block(e.readMember(t, indexes[1:])...)}
}

// readUndeclared reads a member by the first pattern that its name matches, if any does.
func (e *emitter) readUndeclared(t *model.Type) []jen.Code {
	var cases []jen.Code
	for _, p := range t.Patterns {
		cases = append(cases, jen.Case(e.pattern(p.InGo).Dot("MatchString").Call(jen.Id("o").Dot("Key"))).Block(e.readMatching(p)...))
	}
	if len(cases) == 0 {
		return e.readUnmatched(t)
	}
	return []jen.Code{jen.Switch().Block(append(cases, jen.Default().Block(e.readUnmatched(t)...))...)}
}

func (e *emitter) readMatching(p *model.Pattern) []jen.Code {
	switch {
	case p.Forbidden:
		return []jen.Code{call("d", "Forbid", object())}
	case p.Name == "":
		return keepInExtra(call("d", "Skip"))
	}
	members, item := variable("v").dot(p.Name), variable("item")
	return []jen.Code{jen.If(call("d", "Key", object())).Block(append(e.declare(p.Elem, item, 1),
		jen.If(members().Op("==").Nil()).Block(members().Op("=").Map(jen.String()).Add(goType(p.Elem)).Values()),
		members().Index(jen.Id("o").Dot("Key")).Op("=").Add(item()),
	)...)}
}

// keepInExtra puts the member that read moves over into Extra, as one that is not unknown.
func keepInExtra(read ...jen.Code) []jen.Code {
	return slices.Concat([]jen.Code{jen.Id("start").Op(":=").Add(call("d", "Mark"))}, read, []jen.Code{call("d", "Keep", object(), extra(), jen.Id("start"))})
}

func (e *emitter) readUnmatched(t *model.Type) []jen.Code {
	switch {
	case t.Elem != nil:
		return keepInExtra(e.discard(t.Elem, "checked", 1)...)
	case t.FreeForm:
		return keepInExtra(call("d", "Skip"))
	default:
		return e.either("d", t.Closed, t.In, call("d", "Closed", object(), extra()), call("d", "Extra", object(), extra()))
	}
}

func (e *emitter) readField(f *model.Field, i int) jen.Code {
	if f.Type.Kind == model.Never {
		return call("d", "Forbid", object())
	}
	present := call("d", "Field", object(), jen.Lit(i))
	switch nullIn := f.Type.NullIn(); {
	case f.NullIsAbsent:
		present.Op("&&").Op("!").Add(call("d", "Null"))
	case !f.Optional || nullIn == f.Type.In:
	case nullIn == 0:
		present = call("d", "OptionalField", object(), jen.Lit(i))
	default:
		present.Op("&&").Parens(call("d", "In", e.set(nullIn)).Op("||").Op("!").Add(call("d", "LenientNull")))
	}
	if !f.Descriptive {
		return jen.If(present).Block(e.readValue(f)...)
	}
	var unset jen.Code = jen.Nil()
	if !f.Pointer {
		unset = zero(f.Type)
	}
	setAside := jen.If(call("d", "SetAside", object(), extra(), jen.Id("start"))).Block(jen.Id("v").Dot(f.Name).Op("=").Add(unset))
	return jen.If(jen.Id("start").Op(":=").Add(call("d", "Checkpoint")), present).Block(append(e.readValue(f), setAside)...)
}

func (e *emitter) readValue(f *model.Field) []jen.Code {
	t, dst := f.Type, variable("v").dot(f.Name)
	switch {
	case t.Kind == model.Const:
		return []jen.Code{call("d", "Const", Text(t.Literal))}
	case t.Kind == model.List && t.ArrayIn == 0:
		return e.appendItem(t, dst, 0)
	case t.Kind == model.List:
		isArray := e.andIn(call("d", "Peek").Op("==").Add(wireName("KindArray")), "d", t.ArrayIn, t.In)
		flag := variable("v").dot(arrayFlag(f))
		return []jen.Code{jen.If(flag().Op("=").Add(isArray), flag()).Block(e.decode(t, dst, 0)...).Else().Block(e.appendItem(t, dst, 0)...)}
	case f.Pointer:
		return append(e.decodePointer(t, dst, 0), raiseToDefault(f, dst)...)
	case !f.Optional && isListOrMap(t):
		return []jen.Code{jen.If(call("d", "LenientNull")).Block(dst().Op("=").Add(goType(t)).Values()).Else().Block(e.decode(t, dst, 0)...)}
	default:
		return e.decode(t, dst, 0)
	}
}

// raiseToDefault has lenient decoding replace a value below the minimum, where
// the schema says what to use in place of a missing one.
func raiseToDefault(f *model.Field, dst expr) []jen.Code {
	for _, r := range f.Type.Rules {
		if r.Keyword == "minimum" && f.Written != 0 {
			return []jen.Code{jen.If(dst.deref()().Op("<").Id(r.Args[0])).Block(dst.deref()().Op("=").Add(literal(f.Type, f.Default)))}
		}
	}
	return nil
}

func alternatives(choice shape.Choice, indexes map[string][]int) jen.Code {
	var names []string
	var met []jen.Code
	for _, set := range choice.Sets {
		var quoted []string
		all := jen.Null()
		for i, member := range set {
			if i > 0 {
				all.Op("&&")
			}
			all.Add(call("o", "Has", jen.Lit(indexes[member][0])))
			quoted = append(quoted, strconv.Quote(member))
		}
		names, met = append(names, strings.Join(quoted, " with ")), append(met, all)
	}
	return call("d", "Alternatives", append([]jen.Code{jen.Lit(choice.Exclusive), Text(strings.Join(names, " or "))}, met...)...)
}
