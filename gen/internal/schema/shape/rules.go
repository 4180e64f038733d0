package shape

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/schemacheck"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ruleKeywords gives the types that each constraint applies to.
var ruleKeywords = map[string]typeSet{
	"minimum": numberType, "maximum": numberType, "exclusiveMinimum": numberType, "exclusiveMaximum": numberType, "multipleOf": numberType,
	"minLength": stringType, "maxLength": stringType, "pattern": stringType,
	"minItems": arrayType, "maxItems": arrayType, "uniqueItems": arrayType,
	"minProperties": objectType, "maxProperties": objectType,
}

// uncheckedKeywords gives the same for the assertions that no shape expresses.
var uncheckedKeywords = map[string]typeSet{
	"not": anyType, "if": anyType, "$dynamicRef": anyType, "$recursiveRef": anyType,
	"prefixItems": arrayType, "contains": arrayType, "unevaluatedItems": arrayType,
	"patternProperties": objectType, "unevaluatedProperties": objectType,
	"dependencies": objectType, "dependentRequired": objectType, "dependentSchemas": objectType,
}

// structureKeywords gives the same for the keywords that shapes are made of.
var structureKeywords = map[string]typeSet{
	"items": arrayType, "properties": objectType, "required": objectType, "additionalProperties": objectType, "propertyNames": objectType,
}

func isAssertion(m *jsondoc.Value) bool {
	switch k := m.Key(); k {
	case "type", "const", "enum":
		return true
	case "format":
		return m.Text() == "byte"
	default:
		return ruleKeywords[k]|uncheckedKeywords[k]|structureKeywords[k] != 0
	}
}

// addRules gives n the constraints that the parts put on values of its types,
// and reports each one that cannot be enforced.
func (b *builder) addRules(n *Node, parts []part, types typeSet) {
	for _, p := range parts {
		for _, m := range p.schema.Members() {
			k := m.Key()
			if m.Is(wire.KindNull) || (ruleKeywords[k]|uncheckedKeywords[k])&types == 0 {
				continue
			}
			rule, ok := toRule(n.Kind, m)
			if !ok {
				b.warn(m, false, "%q is not enforced%s", k, whyUnchecked(n, m))
			} else if rule != (Rule{}) && !slices.Contains(n.Rules, rule) {
				n.Rules = append(n.Rules, rule)
			}
		}
	}
	slices.SortStableFunc(n.Rules, func(a, b Rule) int { return strings.Compare(a.Keyword, b.Keyword) })
}

func whyUnchecked(n *Node, m *jsondoc.Value) string {
	switch {
	case n.Kind == Raw && len(n.Values) > 0:
		return ` beside "const" or "enum"`
	case n.Kind == Raw && ruleKeywords[m.Key()] != 0:
		return `, since the schema gives no "type"`
	case m.Key() == "pattern":
		return ", since Go's regexp cannot compile it"
	default:
		return ""
	}
}

// toRule converts a keyword. The zero Rule is one that every value meets.
func toRule(kind Kind, m *jsondoc.Value) (rule Rule, ok bool) {
	k := m.Key()
	switch {
	case kind == Raw || ruleKeywords[k] == 0:
		return Rule{}, false
	case k == "pattern":
		pattern, compiles := schemacheck.GoPattern(m.Text())
		return Rule{k, pattern}, compiles && m.Is(wire.KindString)
	case k == "uniqueItems":
		if m.IsBool(true) {
			rule.Keyword = k
		}
		return rule, m.Is(wire.KindBool)
	case !m.Is(wire.KindNumber):
		return Rule{}, false
	case k == "multipleOf":
		n, err := wire.Number(m.Text()).Int64()
		return Rule{k, strconv.FormatInt(n, 10)}, kind == Integer && err == nil && n > 0
	case kind == Integer:
		return integerBound(k, m.Text())
	case kind == Number:
		f, err := wire.Number(m.Text()).Float64()
		return Rule{k, strconv.FormatFloat(f, 'g', -1, 64)}, err == nil
	default: // a count, which the generated code holds in an int on every platform
		n, err := wire.Number(m.Text()).Int64()
		if isMax := strings.HasPrefix(k, "max"); err == nil && (isMax && n > math.MaxInt32 || !isMax && n == 0) {
			return Rule{}, true
		}
		return Rule{k, strconv.FormatInt(n, 10)}, err == nil && n >= 0 && n <= math.MaxInt32
	}
}

// integerBound restates a bound as an inclusive whole number.
func integerBound(keyword, literal string) (Rule, bool) {
	lower := strings.HasSuffix(keyword, "inimum")
	// Parsing a float first keeps huge exponents away from big.Rat, which would expand them.
	f, _ := strconv.ParseFloat(literal, 64)
	if math.Abs(f) > 1e19 {
		return Rule{}, lower == (f < 0)
	}
	exact := new(big.Rat).SetFloat64(f)
	if f != 0 && len(literal) < 100 {
		exact.SetString(literal)
	}
	n := new(big.Int).Div(exact.Num(), exact.Denom()) // rounds down
	exclusive := strings.HasPrefix(keyword, "exclusive")
	switch {
	case lower && (exclusive || !exact.IsInt()):
		n.Add(n, big.NewInt(1))
	case !lower && exclusive && exact.IsInt():
		n.Sub(n, big.NewInt(1))
	}
	switch {
	case !n.IsInt64():
		return Rule{}, lower == (n.Sign() < 0)
	case lower:
		return Rule{"minimum", n.String()}, true
	default:
		return Rule{"maximum", n.String()}, true
	}
}
