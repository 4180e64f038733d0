package checker

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mcpgen/mcpgen/internal/schemadoc"
)

// keywords reads the keywords of one subschema into a node.
type keywords struct {
	*compiler
	place
	dialect schemadoc.Dialect
}

// get returns a keyword's value, or nil if it is absent or the dialect lacks it.
func (k *keywords) get(name string) *schemadoc.Node {
	if v := k.source.Get(name); v != nil && k.dialect.Knows(name) {
		return v
	}
	return nil
}

func (k *keywords) fill(n *node) {
	for _, name := range [...]string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if ref := k.get(name); ref != nil {
			n.allOf = append(n.allOf, k.follow(k.place, ref))
		}
	}
	if k.source.IgnoresSiblings() {
		return
	}
	integer := k.readType(n)
	n.object, n.array, n.text, n.number = k.objectRules(), k.arrayRules(), k.stringRules(), k.numberRules(integer)
	if v := k.get("const"); v != nil {
		k.addValues(n, v, []*schemadoc.Node{v})
	}
	if v := k.get("enum"); v != nil {
		k.addValues(n, v, k.items(v))
	}
	n.allOf = append(n.allOf, k.subschemas("allOf")...)
	for _, name := range [...]string{"anyOf", "oneOf"} {
		if k.get(name) != nil {
			n.unions = append(n.unions, &union{variants: k.subschemas(name), exclusive: name == "oneOf"})
		}
	}
	n.not = k.subschema("not")
	if test := k.subschema("if"); test != nil {
		n.condition = &condition{test, cmp.Or(k.subschema("then"), anything), cmp.Or(k.subschema("else"), anything)}
	}
	n.unevaluated[kindObject], n.unevaluated[kindArray] = k.forOtherMembers("unevaluatedProperties"), k.subschema("unevaluatedItems")
}

func (k *keywords) subschema(name string) *node {
	if v := k.get(name); v != nil {
		return k.node(v, k.scope)
	}
	return nil
}

func (k *keywords) forOtherMembers(name string) *node {
	if n := k.subschema(name); n != nothing {
		return n
	}
	return unknownMember
}

func (k *keywords) subschemas(name string) (nodes []*node) {
	for _, item := range k.items(k.get(name)) {
		nodes = append(nodes, k.node(item, k.scope))
	}
	return nodes
}

func (k *keywords) items(v *schemadoc.Node) []*schemadoc.Node {
	if v.IsArray() {
		return v.Children
	} else if v != nil {
		k.mismatch(v, "an array")
	}
	return nil
}

func (k *keywords) members(name string) []*schemadoc.Node {
	if v := k.get(name); v.IsObject() {
		return v.Children
	} else if v != nil {
		k.mismatch(v, "an object")
	}
	return nil
}

func (k *keywords) string(v *schemadoc.Node) string {
	s, ok := v.AsString()
	if !ok {
		k.mismatch(v, "a string")
	}
	return s
}

func (k *keywords) strings(v *schemadoc.Node) (all []string) {
	for _, item := range k.items(v) {
		all = append(all, k.string(item))
	}
	return all
}

func (k *keywords) flag(name string) bool {
	v := k.get(name)
	if v != nil && kindOf[v.Text[0]] != kindBoolean {
		k.mismatch(v, "a boolean")
	}
	return v.IsTrue()
}

func (k *keywords) decimal(v *schemadoc.Node) decimal {
	if kindOf[v.Text[0]] != kindNumber {
		k.mismatch(v, "a number")
		return decimal{}
	}
	r := run{text: v.Text}
	d, ok := r.decimal(v.Text, 0)
	if !ok {
		k.fail(v, r.limit)
	}
	return d
}

func (k *keywords) count(name string, otherwise int) int {
	v := k.get(name)
	if v == nil {
		return otherwise
	}
	d := k.decimal(v)
	if d.negative || d.scale() < 0 {
		k.mismatch(v, "an integer that is not negative")
	}
	return int(min(d.truncated(), math.MaxInt))
}

func (k *keywords) size(least, most string) size {
	return size{k.count(least, anySize.min), k.count(most, anySize.max)}
}

var typeKinds = map[string]kind{
	"object": kindObject, "array": kindArray, "string": kindString, "number": kindNumber, "integer": kindNumber, "boolean": kindBoolean, "null": kindNull,
}

// readType reads "type" and "nullable", and reports whether a number must be an integer.
func (k *keywords) readType(n *node) (integer bool) {
	v := k.get("type")
	if v == nil {
		return false
	}
	listed := []*schemadoc.Node{v}
	if v.IsArray() {
		listed = v.Children
	}
	n.types = 0
	for _, item := range listed {
		name, _ := item.AsString()
		of, known := typeKinds[name]
		if !known {
			k.mismatch(item, `"array", "boolean", "integer", "null", "number", "object" or "string"`)
			return false
		}
		n.types |= 1 << of
		if name == "integer" {
			integer = true
			n.typeNames = append(n.typeNames, "an integer")
		} else {
			n.typeNames = append(n.typeNames, kindNames[of])
		}
	}
	if k.get("nullable").IsTrue() {
		n.types |= 1 << kindNull
		n.typeNames = append(n.typeNames, kindNames[kindNull])
	}
	return integer && !slices.Contains(n.typeNames, kindNames[kindNumber])
}

func (k *keywords) addValues(n *node, keyword *schemadoc.Node, values []*schemadoc.Node) {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.Text
	}
	if set, err := newValueSet(texts); err != nil {
		k.fail(keyword, err)
	} else {
		n.values = append(n.values, set)
	}
}

func (k *keywords) objectRules() *objectRules {
	rules := objectRules{
		additional: k.forOtherMembers("additionalProperties"), nameSchema: k.subschema("propertyNames"),
		size: k.size("minProperties", "maxProperties"),
	}
	var names keyList
	for _, property := range k.members("properties") {
		names.add(property.Name)
		rules.members = append(rules.members, memberRule{schema: k.node(property, k.scope)})
	}
	for _, name := range k.strings(k.get("required")) {
		position, added := names.add(name)
		if added {
			rules.members = append(rules.members, memberRule{})
		}
		if rule := &rules.members[position]; rule.required == 0 {
			rule.required, rules.required = 1, append(rules.required, name)
		}
	}
	rules.names = newTable(names.keys)
	for _, property := range k.members("patternProperties") {
		rules.patterns = append(rules.patterns, patternRule{k.pattern(property.Name, property), k.node(property, k.scope)})
	}
	for _, keyword := range [...]string{"dependentRequired", "dependentSchemas", "dependencies"} {
		for _, v := range k.members(keyword) {
			if keyword == "dependentRequired" || keyword == "dependencies" && v.IsArray() {
				rules.dependents = append(rules.dependents, dependent{name: v.Name, required: k.strings(v)})
			} else {
				rules.dependents = append(rules.dependents, dependent{name: v.Name, schema: k.node(v, k.scope)})
			}
		}
	}
	if len(rules.members)+len(rules.patterns)+len(rules.dependents) == 0 && rules.additional == nil && rules.nameSchema == nil && rules.size == anySize {
		return nil
	}
	return new(rules)
}

func (k *keywords) arrayRules() *arrayRules {
	rules := arrayRules{size: k.size("minItems", "maxItems"), unique: k.flag("uniqueItems"), contains: k.subschema("contains")}
	// The older form of a tuple can mean nothing else, so it is read in every dialect.
	if k.get("items").IsArray() && k.get("prefixItems") == nil {
		rules.prefix, rules.rest = k.subschemas("items"), k.subschema("additionalItems")
	} else {
		rules.prefix, rules.rest = k.subschemas("prefixItems"), k.subschema("items")
	}
	rules.matches = size{k.count("minContains", 1), k.count("maxContains", anySize.max)}
	rules.containsMarks = k.dialect >= schemadoc.Draft2020
	if rules.prefix == nil && rules.rest == nil && rules.size == anySize && !rules.unique && rules.contains == nil {
		return nil
	}
	return new(rules)
}

func (k *keywords) stringRules() *stringRules {
	rules := stringRules{size: k.size("minLength", "maxLength")}
	if v := k.get("pattern"); v != nil {
		rules.pattern = k.pattern(k.string(v), v)
	}
	if rules.size == anySize && rules.pattern == nil {
		return nil
	}
	return new(rules)
}

func (k *keywords) numberRules(integer bool) *numberRules {
	rules := numberRules{integer: integer, low: math.MinInt64, high: math.MaxInt64}
	add := func(v *schemadoc.Node, side int, exclusive bool) {
		b := bound{limit: k.decimal(v), side: side, exclusive: exclusive, text: v.Text}
		if rules.bounds = append(rules.bounds, b); side > 0 {
			rules.low = max(rules.low, b.nearestInteger())
		} else {
			rules.high = min(rules.high, b.nearestInteger())
		}
	}
	read := func(inclusive, exclusive *schemadoc.Node, side int) {
		// In draft-04 and OpenAPI 3.0 the exclusive keyword is a flag on the other.
		if inclusive != nil {
			add(inclusive, side, exclusive.IsTrue())
		}
		if exclusive != nil && kindOf[exclusive.Text[0]] != kindBoolean {
			add(exclusive, side, true)
		}
	}
	read(k.get("minimum"), k.get("exclusiveMinimum"), 1)
	read(k.get("maximum"), k.get("exclusiveMaximum"), -1)
	if v := k.get("multipleOf"); v != nil {
		if d := k.decimal(v); d.sign() <= 0 || d.length() > maxDivisorDigits {
			k.mismatch(v, fmt.Sprintf("a number above 0, of at most %d digits", maxDivisorDigits))
		} else {
			rules.multiple = newDivisor(d, v.Text)
		}
	}
	if !integer && rules.bounds == nil && rules.multiple == nil {
		return nil
	}
	return new(rules)
}
