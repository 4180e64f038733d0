package wireimpl

import (
	"slices"

	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// unionIndex is a Union arranged for look-up. Each member that any variant
// declares has a slot, where looking ahead puts the extent of its value.
type unionIndex struct {
	shape
	slots    int
	rules    [][]rule // by variant
	openings []opening
	all      []int // the index of every variant
}

// opening is a tag as compact text, such as `"type":"text"`, and the variants
// that an object which starts with it can be.
type opening struct {
	text     string
	telling  byte // its last byte but one: openings start alike, and mostly end in a quote
	variants []int
}

// shape is the members that variants declare at one position.
type shape struct {
	members map[string]*slot
	tags    []*slot // the members that have values in some variant
}

type slot struct {
	shape
	name   string
	number int
	values [][]string // of each variant that gives some
	varies bool       // variants differ in those values
}

// rule is what one variant says of one member.
type rule struct {
	*Member
	slot   *slot
	values []string // canonical, and sorted
	kinds  Kind     // of the values
	inner  []rule
}

// isTag reports whether another value means another variant, rather than a bad
// value in this one.
func (r *rule) isTag() bool { return len(r.Values) == 1 || r.Values != nil && r.slot.varies }

func (r *rule) allows(value string) bool {
	return KindOf(value)&r.kinds != 0 && slices.Contains(r.values, jsonvalue.Canonical(value))
}

func (u *Union) indexed() *unionIndex {
	if x := u.index.Load(); x != nil {
		return x
	}
	return u.makeIndex()
}

func (u *Union) makeIndex() *unionIndex {
	x := &unionIndex{rules: make([][]rule, len(u.Variants))}
	for i, v := range u.Variants {
		x.rules[i] = x.add(&x.shape, v.Members)
		x.all = append(x.all, i)
	}
	for _, tag := range x.tags {
		x.addOpenings(tag)
	}
	u.index.Store(x)
	return x
}

func (x *unionIndex) add(to *shape, members []Member) []rule {
	rules := make([]rule, len(members))
	for i := range members {
		m := &members[i]
		s := to.members[m.Name]
		if s == nil {
			s = &slot{name: m.Name, number: x.slots}
			x.slots++
			if to.members == nil {
				to.members = map[string]*slot{}
			}
			to.members[m.Name] = s
		}
		r := rule{Member: m, slot: s, inner: x.add(&s.shape, m.Members)}
		for _, text := range m.Values {
			value := jsonvalue.Canonical(text)
			r.values, r.kinds = append(r.values, value), r.kinds|KindOf(value)
		}
		if r.values != nil {
			slices.Sort(r.values)
			if s.values == nil {
				to.tags = append(to.tags, s)
			}
			s.values = append(s.values, r.values)
			s.varies = s.varies || !slices.Equal(s.values[0], r.values)
		}
		rules[i] = r
	}
	return rules
}

// addOpenings leaves out numbers, which can go on after a prefix has matched,
// null, which leniency reads as absent, and enums that tell no variants apart.
func (x *unionIndex) addOpenings(tag *slot) {
	values := slices.Concat(tag.values...)
	slices.Sort(values)
	if values = slices.Compact(values); len(values) > 1 && !tag.varies {
		return
	}
	for _, value := range values {
		if KindOf(value) == KindNumber || KindOf(value) == KindNull {
			continue
		}
		o := opening{text: string(scan.AppendQuoted(nil, tag.name)) + ":" + value}
		o.telling = o.text[len(o.text)-2]
		for i, rules := range x.rules {
			if !slices.ContainsFunc(rules, func(r rule) bool {
				return r.slot == tag && r.Only == 0 && r.isTag() && !r.allows(value)
			}) {
				o.variants = append(o.variants, i)
			}
		}
		x.openings = append(x.openings, o)
	}
}

// lookAhead fills d.found from the object that is next, and stays before it.
func (d *Decoder) lookAhead(x *unionIndex) {
	d.found = slices.Grow(d.found[:0], x.slots)[:x.slots]
	clear(d.found)
	start := d.pos
	fresh := start < d.covered.start || start >= d.covered.end
	if fresh {
		d.covered, d.spans = span{}, d.spans[:0]
	}
	scanned := d.survey(&x.shape, fresh)
	if d.err != nil {
		return
	}
	if fresh {
		d.covered = span{start, d.pos}
	}
	if d.retrying > 0 {
		d.spent += scanned
	}
	d.pos = start
}

// survey returns roughly how many bytes it had to scan.
func (d *Decoder) survey(sh *shape, note bool) (scanned int) {
	var o Object
	for d.Member(&o) {
		s, start := sh.members[o.Key], d.Mark()
		if s != nil && d.found[s.number].end != 0 {
			d.duplicate(o.Key)
		}
		scanned += len(o.Key) + 1
		switch kind := d.Peek(); {
		case kind == KindObject && s != nil && s.members != nil:
			scanned += d.survey(&s.shape, note)
		case kind >= KindArray && d.jump():
		default:
			d.skip(note)
			scanned += d.pos - start
		}
		if s != nil {
			d.found[s.number] = span{start, d.pos}
		}
	}
	return scanned
}

func (d *Decoder) foundAt(s *slot) string {
	where := d.found[s.number]
	return d.src[where.start:where.end]
}
