package checker

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"strings"

	"github.com/mcpgen/mcpgen/internal/jsontext"
)

// A valueSet is the values of a "const" or an "enum".
type valueSet struct {
	texts   []string // the JSON of each, in the schema's order
	kinds   kinds
	strings table
	others  map[uint64][]string // the JSON of the rest, by [run.hash]
}

// listed reports whether the node's "const" and "enum" have the value.
func (r *run) listed(n *node, v *value) bool {
	for i, set := range n.values {
		if !r.among(set, v) {
			return r.refuse(fault{reason: wrongValue, node: n, at: v.start, count: i})
		}
	}
	return true
}

func (r *run) among(set *valueSet, v *value) bool {
	if v.kind == kindString {
		r.spend(len(v.content))
		return set.strings.find(v.content, hashName(v.content)) >= 0
	}
	hash, _ := r.hash(v.start)
	for _, text := range set.others[hash] {
		if r.equal(r.text[v.start:v.end], text, v.start) {
			return true
		}
	}
	return false
}

// salt is the secret from which the hashes of values are mixed.
var salt = [2]uint64{rand.Uint64(), rand.Uint64()}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^salt[0], b^salt[1])
	return high ^ low
}

// hash returns a hash and the end of the well-formed value at i. Values that
// JSON Schema calls equal have one hash, however they are spelled.
func (r *run) hash(i int) (hash uint64, end int) {
	r.steps--
	k := kindOf[r.text[i]]
	if k == kindObject || k == kindArray {
		hash, end = uint64(k), i
		for {
			if i = r.space(end); r.text[i] == '}' || r.text[i] == ']' {
				return mix(hash, uint64(k)), i + 1
			}
			if i = r.space(i + 1); r.text[i] == '}' || r.text[i] == ']' {
				return mix(hash, uint64(k)), i + 1
			}
			var first, second uint64
			if first, end = r.hash(i); k == kindArray {
				hash = mix(hash, first)
			} else {
				second, end = r.hash(r.space(r.space(end) + 1))
				hash += mix(first, second) // a sum, because the order of members does not count
			}
		}
	}
	end = jsontext.End(r.text, i)
	r.spend(end - i)
	switch text := r.text[i:end]; k {
	case kindString:
		return maphash.String(seed, jsontext.Unquote(text)), end
	case kindNumber:
		d, _ := r.decimal(text, i) // a failure has stopped the run
		hash = mix(uint64(d.point), uint64(d.sign()))
		for j := range d.length() {
			hash = mix(hash, uint64(d.digit(j)))
		}
		return hash, end
	default:
		return mix(uint64(text[0]), 0), end
	}
}

// equal reports whether two well-formed texts are the same value. It is called
// only where their hashes agree, so its slow paths are nearly always its last.
func (r *run) equal(a, b string, at int) bool {
	r.spend(len(a) + len(b))
	k := kindOf[a[0]]
	if a == b || k != kindOf[b[0]] || !r.step(at) {
		return a == b
	}
	switch k {
	case kindString:
		return jsontext.Unquote(a) == jsontext.Unquote(b)
	case kindNumber:
		x, _ := r.decimal(a, at)
		y, _ := r.decimal(b, at)
		return x.compare(&y) == 0
	case kindArray:
		var items []string
		for _, item := range jsontext.Items(a) {
			items = append(items, item.Text)
		}
		for _, item := range jsontext.Items(b) {
			if len(items) == 0 || !r.equal(items[0], item.Text, at) {
				return false
			}
			items = items[1:]
		}
		return len(items) == 0
	case kindObject:
		members := map[string]string{}
		for name, v := range jsontext.Members(a) {
			members[name] = v.Text
		}
		for name, v := range jsontext.Members(b) {
			if other, ok := members[name]; !ok || !r.equal(other, v.Text, at) {
				return false
			}
			delete(members, name)
		}
		return len(members) == 0
	default:
		return false
	}
}

type hashedItem struct {
	hash       uint64
	start, end int32
}

// distinctItems reports whether no two items of the well-formed array at start are equal.
func (r *run) distinctItems(start int) bool {
	r.items = r.items[:0]
	for i := r.nextItem(start); i != failed; {
		hash, end := r.hash(i)
		r.items = append(r.items, hashedItem{hash, int32(i), int32(end)})
		i = r.nextItem(end)
	}
	slots := r.emptySlots(len(r.items))
	mask := uint64(len(slots) - 1)
	for index, item := range r.items {
		slot := item.hash & mask
		for ; slots[slot] != 0; slot = (slot + 1) & mask {
			if !r.step(start) {
				return false
			}
			earlier := int(slots[slot] - 1)
			if other := r.items[earlier]; other.hash == item.hash && r.equal(r.text[other.start:other.end], r.text[item.start:item.end], start) {
				return r.refuse(fault{reason: repeatedItem, at: start, count: index, earlier: int32(earlier)})
			}
		}
		slots[slot] = int32(index + 1)
	}
	return true
}

// newValueSet indexes well-formed values. It fails if one is past a limit.
func newValueSet(texts []string) (*valueSet, *Error) {
	set := &valueSet{others: map[uint64][]string{}}
	var contents keyList
	for _, text := range texts {
		set.kinds |= 1 << kindOf[text[0]]
		if text[0] == '"' {
			contents.add(jsontext.Unquote(text))
			set.texts = append(set.texts, text)
			continue
		}
		r := run{text: text}
		hash, _ := r.hash(0)
		if r.limit != nil {
			return nil, r.limit
		}
		set.others[hash] = append(set.others[hash], text)
		if strings.ContainsAny(text, "\r\n") {
			text = strings.Join(strings.Fields(text), " ") // it is only shown from here on
		}
		set.texts = append(set.texts, text)
	}
	set.strings = newTable(contents.keys)
	return set, nil
}
