package difftest

import (
	"encoding/base64"
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/mcpgen/mcpgen/internal/ecma"
)

// builder makes instances from a schema's own keywords. It aims at valid ones,
// and the validator says whether it hit.
type builder struct {
	*Schema
	rand *rand.Rand
	// density is the chance of an optional member; slips, of ignoring a bound by one step.
	density, slips float64
	budget         int // values left before only what is required is added
}

func pick[T any](b *builder, from ...T) T { return from[b.rand.IntN(len(from))] }

func (b *builder) chance(p float64) bool { return b.rand.Float64() < p }

// draw takes a value from rapid, whose generators favour the awkward ones.
func draw[T any](b *builder, g *rapid.Generator[T]) T { return g.Example(int(b.rand.Int32())) }

var (
	anyText  = rapid.StringN(0, 12, -1)
	anyFloat = rapid.Float64()
	anyInt   = rapid.Int64()
	allTypes = []any{"object", "array", "string", "number", "integer", "boolean", "null"}
)

// flatten lists the schemas that apply to a value, taking one branch of each union.
func (b *builder) flatten(schema any, flat []any) []any {
	if ref, ok := get(schema, "$ref").(string); ok {
		pointer, _ := url.PathUnescape(strings.TrimPrefix(ref, "#"))
		if flat = b.flatten(At(b.root, pointer), flat); b.draft7 {
			return flat
		}
	}
	for _, inner := range list(get(schema, "allOf")) {
		flat = b.flatten(inner, flat)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if branches := list(get(schema, keyword)); len(branches) > 0 {
			flat = b.flatten(pick(b, branches...), flat)
		}
	}
	return append(flat, schema)
}

// all returns what each of the schemas says under a keyword.
func all(schemas []any, keyword string) (values []any) {
	for _, schema := range schemas {
		if s, ok := schema.(object); ok {
			if value, ok := s[keyword]; ok {
				values = append(values, value)
			}
		}
	}
	return values
}

// value makes an instance of all the schemas.
func (b *builder) value(depth int, schemas ...any) any {
	const maxDepth = 16 // ends a schema that requires itself
	if b.budget--; depth > maxDepth {
		return nil
	}
	var flat []any
	for _, s := range schemas {
		flat = b.flatten(s, flat)
	}
	if constants := all(flat, "const"); len(constants) > 0 {
		return b.respell(constants[0])
	}
	if enums := all(flat, "enum"); len(enums) > 0 && len(list(enums[0])) > 0 {
		return b.respell(pick(b, list(pick(b, enums...))...))
	}
	switch b.kind(flat) {
	case "object":
		return b.object(depth, flat)
	case "array":
		return b.array(depth, flat)
	case "string":
		return b.text(flat)
	case "number":
		return b.number(flat, false)
	case "integer":
		return b.number(flat, true)
	case "boolean":
		return b.chance(0.5)
	default:
		return nil
	}
}

func (b *builder) kind(flat []any) any {
	kinds := allTypes
	for _, declared := range all(flat, "type") {
		allowed := append([]any{declared}, list(declared)...)
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(k any) bool {
			return !slices.Contains(allowed, k) && (k != "integer" || !slices.Contains(allowed, "number"))
		})
	}
	switch {
	case len(kinds) == 0:
		return nil
	case len(kinds) < len(allTypes) || b.chance(b.slips):
	case all(flat, "properties") != nil || all(flat, "required") != nil || all(flat, "additionalProperties") != nil:
		return "object"
	case all(flat, "items") != nil:
		return "array"
	}
	return pick(b, kinds...)
}

// size chooses a length within the bounds, often on one, or one step outside.
func (b *builder) size(flat []any, suffix string, usual int) int {
	const longest = 300
	low, high := 0, longest
	var edges []int
	for _, bound := range all(flat, "min"+suffix) {
		n, _ := strconv.Atoi(bound.(json.Number).String())
		low, edges = max(low, min(n, longest)), append(edges, n-1)
	}
	for _, bound := range all(flat, "max"+suffix) {
		n, _ := strconv.Atoi(bound.(json.Number).String())
		high, edges = min(high, n), append(edges, n+1)
	}
	switch {
	case len(edges) > 0 && b.chance(b.slips):
		return min(max(pick(b, edges...), 0), longest)
	case high < longest && b.chance(0.3):
		return high
	default:
		return max(low, min(usual, high))
	}
}

func (b *builder) more(depth int) bool {
	return b.budget > 0 && b.rand.IntN(8) >= depth-3 && b.chance(b.density)
}

func (b *builder) object(depth int, flat []any) any {
	v := object{}
	add := func(name string) {
		var schemas []any
		for _, s := range flat {
			if declared := get(get(s, "properties"), name); declared != nil {
				schemas = append(schemas, declared)
			} else if rest := get(s, "additionalProperties"); rest != nil {
				schemas = append(schemas, rest)
			}
		}
		if !slices.Contains(schemas, any(false)) || b.chance(b.slips) {
			v[name] = b.value(depth+1, schemas...)
		}
	}
	for _, required := range all(flat, "required") {
		for _, name := range list(required) {
			add(name.(string))
		}
	}
	declared := all(flat, "properties")
	for _, properties := range declared {
		names := keys(properties)
		b.rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			if _, done := v[name]; !done && b.more(depth) {
				add(name)
			}
		}
	}
	usual := len(v)
	if b.more(depth) && (declared == nil || b.chance(0.25)) {
		usual += 1 + b.rand.IntN(2)
	}
	for range b.size(flat, "Properties", usual) - len(v) {
		name, _ := b.value(depth, append(all(flat, "propertyNames"), object{"type": "string"})...).(string)
		add(name)
	}
	return v
}

func (b *builder) array(depth int, flat []any) any {
	usual := 0
	if b.more(depth) {
		usual = pick(b, 1, 1, 2, 3)
	}
	v := []any{}
	for i := range b.size(flat, "Items", usual) {
		var schemas []any
		for _, s := range flat {
			if tuple := slices.Concat(list(get(s, "prefixItems")), list(get(s, "items"))); i < len(tuple) {
				schemas = append(schemas, tuple[i])
			} else {
				schemas = append(schemas, get(s, "items"))
			}
		}
		v = append(v, b.value(depth+1, schemas...))
	}
	return v
}

func (b *builder) text(flat []any) any {
	for _, pattern := range all(flat, "pattern") {
		if spelled, err := ecma.Translate(pattern.(string)); err == nil && !b.chance(b.slips) {
			if text, ok := b.matching(spelled); ok {
				return text
			}
		}
	}
	if slices.Contains(all(flat, "format"), "byte") {
		if b.chance(b.slips) {
			return pick(b, "QQ", "-_-_", "QQ==QQ==", "QUJD\n", "Q===", "QR==")
		}
		return base64.StdEncoding.EncodeToString([]byte(draw(b, anyText)))
	}
	runes := []rune(pick(b, "", "a", "name", "file:///a b", "é😀\u2028", "<\"\\\n\x00>"))
	if b.chance(0.2) {
		runes = []rune(draw(b, anyText))
	}
	n := b.size(flat, "Length", len(runes))
	for len(runes) < n {
		runes = append(runes, pick(b, 'x', 'é', '😀'))
	}
	return string(runes[:n])
}

// matching draws a string that fits a pattern. rapid panics if it finds none.
func (b *builder) matching(pattern string) (text string, ok bool) {
	defer func() { ok = recover() == nil }()
	return draw(b, rapid.StringMatching(pattern)), true
}

func rational(v any) *big.Rat {
	n, _ := v.(json.Number)
	r, _ := new(big.Rat).SetString(string(n))
	return r
}

func (b *builder) number(flat []any, whole bool) any {
	candidates := []any{json.Number(strconv.Itoa(b.rand.IntN(12))), json.Number(strconv.FormatInt(draw(b, anyInt)>>12, 10))}
	steps := []*big.Rat{big.NewRat(0, 1), big.NewRat(1, 1), big.NewRat(-1, 1), big.NewRat(1, 2), big.NewRat(-1, 2)}
	if !whole {
		candidates = append(candidates, json.Number("0.25"), json.Number(strconv.FormatFloat(draw(b, anyFloat), 'g', -1, 64)))
	}
	// Each keyword with the results of comparing a number to it that are allowed.
	bounds := []struct {
		keyword string
		allowed []int
	}{{"minimum", []int{0, 1}}, {"maximum", []int{-1, 0}}, {"exclusiveMinimum", []int{1}}, {"exclusiveMaximum", []int{-1}}, {"multipleOf", []int{0, 1}}}
	var tests []func(*big.Rat) bool
	for _, bound := range bounds {
		for _, value := range all(flat, bound.keyword) {
			edge := rational(value)
			if edge == nil {
				continue
			}
			for _, step := range steps {
				near := new(big.Rat).Add(edge, step)
				digits, _ := near.FloatPrec()
				candidates = append(candidates, json.Number(near.FloatString(digits)))
			}
			tests = append(tests, func(r *big.Rat) bool {
				return slices.Contains(bound.allowed, r.Cmp(edge)) && (bound.keyword != "multipleOf" || new(big.Rat).Quo(r, edge).IsInt())
			})
		}
	}
	valid := slices.DeleteFunc(slices.Clone(candidates), func(v any) bool {
		r := rational(v)
		return whole && !r.IsInt() || slices.ContainsFunc(tests, func(fits func(*big.Rat) bool) bool { return !fits(r) })
	})
	if len(valid) == 0 || b.chance(b.slips) {
		valid = candidates
	}
	return b.respell(pick(b, valid...))
}

// respell sometimes writes a whole number another way.
func (b *builder) respell(v any) any {
	if n, ok := v.(json.Number); ok && !strings.ContainsAny(string(n), ".eE") && b.chance(0.3) {
		return n + pick[json.Number](b, ".0", "e0", ".00E+0")
	}
	return v
}
