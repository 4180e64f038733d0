package checker

import (
	"slices"

	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/internal/variant"
)

// meant explains why no variant of a union takes the value at an offset. It
// returns the error if one list of values rules out all variants, and otherwise
// the variant that was most likely meant.
func (r *run) meant(u *union, at int) (*Error, *node) {
	unknown := func(at int, listed []string) *Error {
		return &Error{Pointer: jsontext.PointerAt(r.text, at), Offset: at, Expected: either(listed), Found: describe(r.text[at:])}
	}
	k := kindOf[r.text[at]]
	if listed, ok := r.unlisted(u.variants, at); ok {
		return unknown(at, listed), nil
	}
	variants := flatten(u, k, map[*node]bool{})
	if listed, ok := r.unlisted(variants, at); ok {
		return unknown(at, listed), nil
	}
	if k != kindObject {
		// A variant with a rule such as a pattern says more than one that lists other values.
		return nil, variants[max(0, slices.IndexFunc(variants, func(n *node) bool { return len(n.as[k].values) == 0 }))]
	}
	members := r.membersAt(at)
	best := r.measure(variants[0], members)
	for _, n := range variants[1:] {
		if m := r.measure(n, members); variant.Compare(m.Fit, best.Fit) < 0 {
			best = m
		}
	}
	for _, name := range best.contradicted {
		var schemas []*node
		for _, n := range variants {
			schemas = append(schemas, &node{allOf: memberSchemas(r.partsOf(n), name)})
		}
		if listed, ok := r.unlisted(schemas, members[name]); ok {
			return unknown(members[name], listed), nil
		}
	}
	return nil, best.variant
}

// flatten lists the variants for a kind, with those of a variant that is only a union itself.
func flatten(u *union, k kind, seen map[*node]bool) (variants []*node) {
	for _, candidate := range u.candidates[k] {
		n := candidate.as[k]
		if seen[n] {
			continue
		}
		// A "oneOf" without tags stays whole, since it may have failed because several variants fit.
		if seen[n] = true; n.isBareUnion() && (!n.unions[0].exclusive || k == kindObject && n.onlyUnion != nil) {
			variants = append(variants, flatten(n.unions[0], k, seen)...)
		} else {
			variants = append(variants, candidate)
		}
	}
	return variants
}

// membersAt returns the offset of each member's value in the object at an offset.
func (r *run) membersAt(at int) map[string]int {
	members := map[string]int{}
	for name, v := range jsontext.Members(r.text[at:]) {
		members[name] = at + v.Start
		r.spend(len(v.Text) + 4*bytesPerStep)
	}
	return members
}

// partsOf returns a node and those that its references and "allOf" join to it.
func (r *run) partsOf(nodes ...*node) (parts []*node) {
	seen := map[*node]bool{nil: true}
	for todo := slices.Clone(nodes); len(todo) > 0 && r.steps > 0; todo = todo[1:] {
		if n := todo[0]; !seen[n] {
			seen[n], parts, todo = true, append(parts, n), append(todo, n.allOf...)
		}
		r.steps -= 8
	}
	return parts
}

func memberSchemas(parts []*node, name string) (schemas []*node) {
	for _, part := range parts {
		if rules := part.object; rules != nil {
			if position := rules.names.find(name, hashName(name)); position >= 0 && rules.members[position].schema != nil {
				schemas = append(schemas, rules.members[position].schema)
			}
		}
	}
	return schemas
}

// valueSets returns lists that together have every value that n takes, or nil.
func (r *run) valueSets(n *node) []*valueSet {
	parts := r.partsOf(n)
	for _, part := range parts {
		if len(part.values) > 0 {
			return part.values[:1]
		}
	}
	for _, part := range parts {
		for _, u := range part.unions {
			if sets := r.valueSetsOfAll(u.variants); sets != nil {
				return sets
			}
		}
	}
	return nil
}

func (r *run) valueSetsOfAll(nodes []*node) (all []*valueSet) {
	for _, n := range nodes {
		sets := r.valueSets(n)
		if sets == nil {
			return nil
		}
		all = append(all, sets...)
	}
	return all
}

// isAmong reports whether any of the sets has the value at an offset.
func (r *run) isAmong(sets []*valueSet, at int) bool {
	v := value{kind: kindOf[r.text[at]], start: at, end: jsontext.End(r.text, at)}
	if r.spend(v.end - at); v.kind == kindString {
		v.content = jsontext.Unquote(r.text[at:v.end])
	}
	return slices.ContainsFunc(sets, func(set *valueSet) bool { return set.kinds.has(v.kind) && r.step(at) && r.among(set, &v) })
}

// unlisted returns the values that the nodes take, if each lists some and none
// lists the value at an offset.
func (r *run) unlisted(nodes []*node, at int) (texts []string, ok bool) {
	sets := r.valueSetsOfAll(nodes)
	if sets == nil || r.isAmong(sets, at) {
		return nil, false
	}
	const plenty = 1000
	for _, set := range sets {
		texts = append(texts, set.texts[:min(len(set.texts), plenty-len(texts))]...)
	}
	return texts, true
}

// admitted names the kinds that n takes, in the order in which the schema has them.
func admitted(n *node) (names []string) {
	takes := func(name string) bool {
		if name == "an integer" {
			name = kindNames[kindNumber]
		}
		return n.as[slices.Index(kindNames[:], name)] != nil
	}
	seen := map[*node]bool{}
	var visit func(*node)
	visit = func(part *node) {
		if seen[part] {
			return
		}
		if seen[part] = true; part.typeNames != nil {
			names = append(names, part.typeNames...)
			return
		}
		for _, inner := range part.allOf {
			visit(inner)
		}
		for _, u := range part.unions {
			for _, inner := range u.variants {
				visit(inner)
			}
		}
	}
	visit(n)
	for k := kindObject; k < kindCount; k++ {
		if k != kindNumber || !slices.Contains(names, "an integer") {
			names = append(names, kindNames[k])
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !takes(name) })
}

// A measurement is how an object fits one variant.
type measurement struct {
	variant.Fit
	variant      *node
	contradicted []string
}

func (r *run) measure(n *node, members map[string]int) measurement {
	m := measurement{variant: n}
	parts := r.partsOf(n.as[kindObject])
	var declared, required keyList
	for _, part := range parts {
		if part.not != nil && part.not.object != nil && len(part.not.object.required) > 0 && countAbsent(part.not.object.required, members) == 0 {
			m.Forbidden++
		}
		if part.object == nil || r.steps <= 0 {
			continue
		}
		r.steps -= int64(len(part.object.members))
		for _, name := range part.object.required {
			required.add(name)
		}
		for _, name := range part.object.names.keys {
			if _, present := members[name]; present {
				declared.add(name)
			}
		}
	}
	m.Required, m.Missing = len(required.keys), countAbsent(required.keys, members)
	for _, name := range declared.keys {
		if r.steps -= int64(len(parts)); r.steps > 0 {
			r.measureMember(&m, name, memberSchemas(parts, name), members[name])
		}
	}
	return m
}

func (r *run) measureMember(m *measurement, name string, schemas []*node, at int) {
	if slices.Contains(schemas, nothing) {
		m.Forbidden++
		return
	}
	if len(schemas) > 0 {
		m.Present++
	}
	if sets := r.valueSets(&node{allOf: schemas}); sets != nil && r.isAmong(sets, at) {
		m.Matched++
	} else if sets != nil {
		m.Contradicted++
		m.contradicted = append(m.contradicted, name)
	}
	// Some variants differ only in what a member that is written in place requires.
	for _, schema := range schemas {
		if schema.object != nil && len(schema.object.required) > 0 && r.text[at] == '{' && r.steps > 0 {
			m.Missing += min(1, countAbsent(schema.object.required, r.membersAt(at)))
		}
	}
}

func countAbsent(names []string, members map[string]int) (absent int) {
	for _, name := range names {
		if _, present := members[name]; !present {
			absent++
		}
	}
	return absent
}
