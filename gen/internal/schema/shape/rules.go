package shape

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ruleKeywords gives the types that each constraint applies to.
var ruleKeywords = map[string]typeSet{
	"minimum": numberType, "maximum": numberType, "exclusiveMinimum": numberType, "exclusiveMaximum": numberType, "multipleOf": numberType,
	"minLength": stringType, "maxLength": stringType, "pattern": stringType,
	"minItems": arrayType, "maxItems": arrayType, "uniqueItems": arrayType,
	"minProperties": objectType, "maxProperties": objectType,
}

// checkerKeywords gives the same for the assertions that no shape expresses.
var checkerKeywords = map[string]typeSet{
	"not": anyType, "if": anyType, "contains": arrayType, "unevaluatedItems": arrayType,
	"unevaluatedProperties": objectType, "dependentRequired": objectType, "dependentSchemas": objectType,
}

// structureKeywords gives the same for the keywords that shapes are made of.
var structureKeywords = map[string]typeSet{
	"items": arrayType, "prefixItems": arrayType, "required": objectType, "propertyNames": objectType,
	"properties": objectType, "patternProperties": objectType, "additionalProperties": objectType,
}

// counts reports whether a keyword, other than $ref, allOf, anyOf and oneOf, bears on a shape.
func (b *builder) counts(m *jsondoc.Value) bool {
	switch k := m.Key(); k {
	case "type", "const", "enum":
		return true
	case "format":
		return m.Text() == "byte" || slices.Contains(b.opts.Formats, m.Text())
	default:
		return ruleKeywords[k]|checkerKeywords[k]|structureKeywords[k] != 0
	}
}

// addRules gives n the constraints that the parts put on values of its types,
// and leaves to the checker each one that is no Rule. If structured, members
// and items are seen to elsewhere.
func (b *builder) addRules(n *Node, parts []part, types typeSet, structured bool) {
	for _, p := range parts {
		var left []string
		seesAll := false // a keyword depends on what all the others have evaluated
		for _, m := range p.schema.Members() {
			switch k := m.Key(); {
			case m.Is(wire.KindNull) || isIdle(m):
			case structureKeywords[k]&types != 0 && !structured:
				left = append(left, k)
			case checkerKeywords[k]&types != 0:
				left, seesAll = append(left, k), seesAll || strings.HasPrefix(k, "unevaluated")
				left = append(left, map[string][]string{"if": {"then", "else"}, "contains": {"minContains", "maxContains"}}[k]...)
			case ruleKeywords[k]&types != 0:
				if rule, ok := b.toRule(n, m); !ok {
					left = append(left, k)
				} else if rule != (Rule{}) && !slices.Contains(n.Rules, rule) {
					n.Rules = append(n.Rules, rule)
				}
			}
		}
		if seesAll {
			b.leave(n, p.schema)
		} else if left != nil {
			b.leave(n, p.schema, left...)
		}
	}
	slices.SortStableFunc(n.Rules, func(a, b Rule) int { return strings.Compare(a.Keyword, b.Keyword) })
}

// isIdle reports whether a keyword plainly refuses no value.
func isIdle(m *jsondoc.Value) bool {
	switch m.Key() {
	case "if":
		return m.Parent().Get("then") == nil && m.Parent().Get("else") == nil
	case "not", "uniqueItems":
		return m.IsBool(false)
	case "unevaluatedItems", "unevaluatedProperties":
		return m.IsBool(true) || m.Is(wire.KindObject) && len(m.Members()) == 0
	default:
		return false
	}
}

// toRule converts a keyword, if the Go type of n can be checked for it. The
// zero Rule is one that every value meets.
func (b *builder) toRule(n *Node, m *jsondoc.Value) (rule Rule, ok bool) {
	switch k := m.Key(); {
	case n.Kind == Raw:
		return Rule{}, false
	case k == "pattern":
		p := b.pattern(m, m.Text())
		return Rule{k, p.inGo}, !p.backtracks
	case k == "uniqueItems":
		return Rule{Keyword: k}, true
	case n.Kind == Integer:
		return integerRule(n.Width, k, m.Text())
	case n.Kind == Number:
		rule, ok = floatRule(m)
		return rule, ok && n.Width != Wide
	default: // a count, which the generated code holds in an int on every platform
		count, err := wire.Number(m.Text()).Int64()
		if isMax := strings.HasPrefix(k, "max"); isMax && (err != nil || count > math.MaxInt32) || !isMax && err == nil && count == 0 {
			return Rule{}, true
		}
		return Rule{k, strconv.FormatInt(count, 10)}, err == nil && count <= math.MaxInt32
	}
}
