package emit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// checked follows the statements that read or write a value with its rules.
// coder is "d" or "e", and value is nil for the struct being read.
func (e *emitter) checked(coder string, t *model.Type, value expr, depth int, statements ...jen.Code) []jen.Code {
	var onText, before, after []jen.Code
	for _, r := range t.Rules {
		switch {
		case r.Keyword == model.CheckRule:
			mark := jen.Id(local("rule", depth) + strings.Repeat("_", len(before))) // each revision may have its own
			before = append(before, jen.Add(mark).Op(":=").Add(call("d", "BeginCheck", jen.Id(r.Check.Name), e.widened(r.In, t.In))))
			after = slices.Insert(after, 0, jen.Code(call("d", "EndCheck", mark)))
		case t.IsTextRule(r):
			onText = append(onText, e.within("d", r.In, t.In, textCheck(r))...)
		case t.Tuple:
			statements = append(statements, e.rule(coder, r.In, t.In, e.valueChecks(coder, model.Int, r, variable("count"))...)...)
		default:
			statements = append(statements, e.rule(coder, r.In, t.In, e.valueChecks(coder, t.Kind, r, value)...)...)
		}
	}
	mark := local("mark", depth)
	switch {
	case len(onText)+len(after) == 0:
		return statements
	case coder == "e":
		return recheck(statements, append(e.decodeUnderlying(t, variable("checked"), ":=", depth), jen.Id("_").Op("=").Id("checked"))...)
	case len(onText) > 0:
		statements = slices.Concat([]jen.Code{jen.Id(mark).Op(":=").Add(call("d", "Mark"))}, statements,
			[]jen.Code{jen.If(jen.Id("text").Op(":=").Add(call("d", "Since", jen.Id(mark))), jen.Op("!").Add(call("d", "Failed"))).Block(onText...)})
	}
	return slices.Concat(before, statements, after)
}

func (e *emitter) keyRules(coder string, t *model.Type, key expr) (out []jen.Code) {
	for _, r := range t.KeyRules {
		out = append(out, e.rule(coder, r.In, t.In, e.valueChecks(coder, model.String, r, key)...)...)
	}
	return out
}

// rule limits checks to the revisions that have them. On encoding, a failure
// that another revision would not have is a refusal.
func (e *emitter) rule(coder string, in, all wireimpl.Set, checks ...jen.Code) []jen.Code {
	if coder == "e" && in != all {
		return []jen.Code{jen.If(call("e", "BeginRule", e.widened(in, all))).Block(append(checks, call("e", "EndRule"))...)}
	}
	return e.within(coder, in, all, checks...)
}

func textCheck(r model.Rule) jen.Code {
	if r.Keyword == model.EnumRule {
		return call("d", "RawIn", append([]jen.Code{jen.Id("text")}, texts(r.Args)...)...)
	}
	return call("d", "UniqueItems", jen.Id("text"))
}

var boundMethods = map[string]string{
	"minimum": "Min", "exclusiveMinimum": "Min", "maximum": "Max", "exclusiveMaximum": "Max",
	"minLength": "MinLength", "maxLength": "MaxLength", "multipleOf": "MultipleOf",
	"minItems": "MinItems", "maxItems": "MaxItems", "minProperties": "MinMembers", "maxProperties": "MaxMembers",
}

func (e *emitter) valueChecks(coder string, kind model.Kind, r model.Rule, value expr) []jen.Code {
	var subject jen.Code
	switch kind {
	case model.Struct:
		subject = call("o", "Len")
	case model.Slice, model.Map, model.Ordered:
		subject = jen.Len(value())
	case model.Base64:
		subject = jen.String().Call(value())
	case model.Raw:
		subject = value().Dot("String").Call()
	default:
		subject = value()
	}
	check := func(method string, args ...jen.Code) []jen.Code {
		return []jen.Code{call(coder, method, append([]jen.Code{subject}, args...)...)}
	}
	switch method := boundMethods[r.Keyword]; {
	case r.Keyword == model.KindRule:
		return check("RawKind", kinds(r.Kinds))
	case r.Keyword == model.EnumRule:
		if kind == model.Raw {
			return check("RawIn", texts(r.Args)...)
		}
		var allowed []jen.Code
		for _, text := range r.Args {
			allowed = append(allowed, literal(&model.Type{Kind: kind}, text))
		}
		return check(scalarMethods[kind]+"In", allowed...)
	case r.Keyword == shape.MemberRule:
		var all []jen.Code
		for name, constant := range wire.MustRaw(r.Args[0]).Members() {
			all = append(all, check("RawMember", Text(name), Text(constant.String()))...)
		}
		return all
	case r.Keyword == "pattern":
		return check("Pattern", e.pattern(r.Args[0]))
	case kind == model.Float:
		return []jen.Code{floatCheck(coder, r, value)}
	case method == "Min" || method == "Max":
		return check(method+scalarMethods[kind], jen.Id(r.Args[0]))
	default:
		return check(method, jen.Id(r.Args[0]))
	}
}

// floatCheck holds a float64 to a bound. Only the decoder has a literal that may
// lie on the other side of the bound than its float64.
func floatCheck(coder string, r model.Rule, value expr) jen.Code {
	bound, _ := shape.FloatBoundOf(r.Keyword, r.Args[0])
	number := func(f float64) jen.Code { return jen.Id(strconv.FormatFloat(f, 'g', -1, 64)) }
	if coder == "e" {
		return call("e", boundMethods[r.Keyword]+"Float", value(), number(bound.Nearest), jen.Lit(bound.Last != bound.Nearest))
	}
	return value().Op("=").Add(call("d", model.GoName(r.Keyword), value(), number(bound.Last), Text(r.Args[0])))
}

func kinds(set wire.Kind) jen.Code {
	if set == wire.KindAny {
		return wireName("KindAny")
	}
	var names []string
	for name, kind := range map[string]wire.Kind{
		"KindNull": wire.KindNull, "KindBool": wire.KindBool, "KindNumber": wire.KindNumber,
		"KindString": wire.KindString, "KindArray": wire.KindArray, "KindObject": wire.KindObject,
	} {
		if set&kind != 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return bits(names)
}

// bits joins constants of package wire.
func bits(names []string) jen.Code {
	if len(names) == 0 {
		return jen.Lit(0)
	}
	all := wireName(names[0])
	for _, name := range names[1:] {
		all.Op("|").Add(wireName(name))
	}
	return all
}
