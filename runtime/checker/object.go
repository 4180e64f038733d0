package checker

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/internal/scan"
)

// A member is where one member of an object lies. Subschemas that apply to the
// same object go through its members without reading the text between them.
type member struct {
	name, nameEnd int32 // with the quotes
	value         int32
	hash          uint32
	escaped       bool
}

func (r *run) nameOf(m *member) string {
	if m.escaped {
		r.spend(4 * int(m.nameEnd-m.name))
		return jsontext.Unquote(r.text[m.name:m.nameEnd])
	}
	return r.text[m.name+1 : m.nameEnd-1]
}

// find returns the member with a name, or nil.
func (r *run) find(members []member, name string) *member {
	r.spend(len(name) + 2*len(members))
	hash := hashName(name)
	for i := range members {
		if m := &members[i]; m.hash == hash && r.step(int(m.name)) && r.nameOf(m) == name {
			return m
		}
	}
	return nil
}

var noObjectRules = objectRules{size: anySize}

// readObject is [run.check] for an object.
func (r *run) readObject(n *node, start int) int {
	if n.onlyUnion != nil {
		if variant := r.evidentVariant(n.onlyUnion, start); variant != nil {
			return r.check(variant, start)
		}
	}
	if !r.descend(start) {
		return failed
	}
	// A node that must know which members were evaluated applies its rules in a second pass.
	rules, tracks := n.object, n.unevaluated[kindObject] != nil
	if rules == nil || tracks {
		rules = &noObjectRules
	}
	first := len(r.members)
	r.depth++
	end, required := r.readMembers(rules, start)
	r.depth--
	if end != failed && n != anything {
		v := value{kind: kindObject, start: start, end: end, members: r.members[first:]}
		if !tracks && !r.objectAsWhole(n, &v, required) || n.combined.has(kindObject) && !r.finish(n, &v) {
			end = failed
		}
	}
	r.members = r.members[:first]
	return end
}

// readMembers checks each member and pushes it on r.members. It returns the
// object's end, and how many of the required members it has.
func (r *run) readMembers(rules *objectRules, start int) (end, required int) {
	first := len(r.members)
	i := r.space(start + 1)
	if r.at(i) == '}' {
		return i + 1, 0
	}
	// Each name sets one bit. Only if a bit is set twice can a name be repeated.
	var declaredBits, otherBits, twice uint64
	plain := len(rules.patterns) == 0 && rules.nameSchema == nil
	for {
		if r.at(i) != '"' {
			return r.malformed(i, "a member's name"), 0
		}
		nameEnd := scan.NameEnd(r.text, i+1) + 1
		escaped := r.at(nameEnd-1) != '"'
		if escaped {
			var lacking string
			if nameEnd, lacking = scan.String(r.text, i); lacking != "" {
				return r.malformed(nameEnd, lacking), 0
			}
		}
		r.spend(nameEnd - i)
		m := member{name: int32(i), nameEnd: int32(nameEnd), escaped: escaped}
		if i = r.space(nameEnd); r.at(i) != ':' {
			return r.malformed(i, "':'"), 0
		}
		if i++; r.at(i) == ' ' {
			i++
		}
		i = r.space(i)
		name := r.text[m.name+1 : nameEnd-1]
		if escaped {
			name = r.nameOf(&m)
		}
		m.value, m.hash = int32(i), hashName(name)
		r.members = append(r.members, m)

		var schema *node
		position := -1
		if len(rules.members) > 0 {
			position = rules.names.find(name, m.hash)
		}
		if position >= 0 {
			schema, required = rules.members[position].schema, required+rules.members[position].required
			twice |= declaredBits & (1 << (position & 63))
			declaredBits |= 1 << (position & 63)
		} else {
			twice |= otherBits & (1 << (m.hash & 63))
			otherBits |= 1 << (m.hash & 63)
		}
		if schema != nil && plain {
			i = r.check(schema, i)
		} else if i = r.checkMember(rules, schema, &m); i == notEvaluated {
			i = r.check(anything, int(m.value))
		}
		if i == failed {
			return failed, 0
		}

		switch i = r.space(i); r.at(i) {
		case ',':
			i = r.space(i + 1)
		case '}':
			if twice != 0 && !r.isSound(start) && !r.distinctNames(r.members[first:]) {
				return failed, 0
			}
			return i + 1, required
		default:
			return r.malformed(i, "',' or '}'"), 0
		}
	}
}

// notEvaluated is the answer of [run.checkMember] if no subschema applies to the value.
const notEvaluated = -2

// checkMember applies every rule for one member, of which declared is the one
// in "properties", or nil. It returns the end of the value.
func (r *run) checkMember(rules *objectRules, declared *node, m *member) int {
	if rules.nameSchema != nil && r.check(rules.nameSchema, int(m.name)) == failed {
		r.fault = fault{reason: wrongName, node: rules.nameSchema, at: int(m.name)}
		return failed
	}
	end := notEvaluated
	if declared != nil {
		end = r.check(declared, int(m.value))
	}
	for _, rule := range rules.patterns {
		if end == failed || r.limit != nil {
			return failed
		}
		if r.match(rule.pattern, r.nameOf(m), int(m.name)) {
			end = r.check(rule.schema, int(m.value))
		}
	}
	if end == notEvaluated && rules.additional != nil {
		return r.check(rules.additional, int(m.value))
	}
	return end
}

// objectRules applies a node's own rules to an object that has been read.
func (r *run) objectRules(n *node, v *value, evaluated marks) bool {
	rules, required := n.object, 0
	if r.steps -= int64(len(v.members)); len(rules.required) > 0 {
		// A missing member rules a variant out before any value is read again.
		for i := range v.members {
			if position := r.positionOf(rules, &v.members[i]); position >= 0 {
				required += rules.members[position].required
			}
		}
	}
	if !r.objectAsWhole(n, v, required) {
		return false
	}
	declaredOnly := len(rules.patterns) == 0 && rules.nameSchema == nil && rules.additional == nil
	for i := range v.members {
		m := &v.members[i]
		var declared *node
		if position := r.positionOf(rules, m); position >= 0 {
			declared = rules.members[position].schema
		}
		if declared == nil && declaredOnly {
			continue
		}
		switch r.checkMember(rules, declared, m) {
		case failed:
			return false
		case notEvaluated:
		default:
			evaluated.set(i)
		}
	}
	return true
}

func (r *run) positionOf(rules *objectRules, m *member) int {
	r.spend(int(m.nameEnd-m.name) / 4)
	return rules.names.find(r.nameOf(m), m.hash)
}

// objectAsWhole applies the rules about which members there are.
func (r *run) objectAsWhole(n *node, v *value, required int) bool {
	switch rules := n.object; {
	case rules == nil:
		return true
	case required < len(rules.required):
		return r.refuse(fault{reason: missingMember, node: n, at: v.start})
	default:
		return rules.size.allows(len(v.members)) || r.refuse(fault{reason: wrongMemberCount, node: n, at: v.start, count: len(v.members)})
	}
}

func (r *run) dependents(n *node, v *value, evaluated marks) bool {
	for i := range n.object.dependents {
		d := &n.object.dependents[i]
		if !r.step(v.start) {
			return false
		}
		if r.find(v.members, d.name) == nil {
			continue
		}
		for _, name := range d.required {
			if !r.step(v.start) || r.find(v.members, name) == nil {
				return r.refuse(fault{reason: missingDependent, node: n, at: v.start, count: i})
			}
		}
		if d.schema != nil && !r.apply(d.schema, v, evaluated) {
			return false
		}
	}
	return true
}

// seed keeps a sender from choosing names or values whose hashes collide.
var seed = maphash.MakeSeed()

// distinctNames reports whether no two members have the same name.
func (r *run) distinctNames(members []member) bool {
	const few = 16
	if len(members) <= few {
		for i := range members {
			for j := range i {
				if members[i].hash == members[j].hash && r.nameOf(&members[i]) == r.nameOf(&members[j]) {
					return r.refuse(fault{reason: repeatedName, at: int(members[i].name)})
				}
			}
		}
		return true
	}
	slots := r.emptySlots(len(members))
	mask := uint64(len(slots) - 1)
	for i := range members {
		name := r.nameOf(&members[i])
		slot := maphash.String(seed, name) & mask
		for ; slots[slot] != 0; slot = (slot + 1) & mask {
			if other := &members[slots[slot]-1]; other.hash == members[i].hash && r.nameOf(other) == name {
				return r.refuse(fault{reason: repeatedName, at: int(members[i].name)})
			}
		}
		slots[slot] = int32(i + 1)
	}
	return true
}

// emptySlots returns an open hash table for some entries, which count from 1.
func (r *run) emptySlots(entries int) []int32 {
	count := 1 << bits.Len(uint(entries+entries/2))
	r.slots = slices.Grow(r.slots[:0], count)[:count]
	clear(r.slots)
	return r.slots
}
