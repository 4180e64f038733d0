package checker

import "github.com/mcpgen/mcpgen/internal/jsontext"

// marks has a bit for each member or item of a value that a subschema has
// evaluated. It is nil unless an "unevaluated…" keyword will ask.
type marks []uint64

func (m marks) set(i int) {
	if m != nil {
		m[i/64] |= 1 << (i % 64)
	}
}

func (m marks) has(i int) bool { return m[i/64]&(1<<(i%64)) != 0 }

func (m marks) add(others marks) {
	for i := range m {
		m[i] |= others[i]
	}
}

// pushMarks returns empty marks for v, which are good until popMarks.
func (r *run) pushMarks(v *value) marks {
	most := len(v.members)
	if v.kind == kindArray {
		most = (v.end - v.start) / 2
	}
	first := len(r.words)
	r.spend(most / 8)
	r.words = append(r.words, make([]uint64, most/64+1)...)
	return r.words[first:]
}

func (r *run) popMarks(m marks) { r.words = r.words[:len(r.words)-len(m)] }

func (r *run) markSound(start, end int) {
	if !r.isSound(start) {
		r.soundFrom, r.soundTo = start, end
	}
}

// finish does what is left after the first reading of an object or an array.
func (r *run) finish(n *node, v *value) bool {
	r.markSound(v.start, v.end)
	if n.unevaluated[v.kind] != nil {
		return r.apply(n, v, nil)
	}
	return r.listed(n, v) && r.combine(n, v, nil)
}

// apply checks a value that has been read. What it adds to evaluated means
// something only if it succeeds.
func (r *run) apply(entry *node, v *value, evaluated marks) bool {
	switch n := entry.as[v.kind&7]; {
	case n == nil:
		return r.refuse(fault{reason: wrongKind, node: entry, at: v.start})
	case !r.step(v.start):
		return false
	case n == anything:
		return true
	case v.kind > kindArray:
		return r.scalarRules(n, v) && (!n.combined.has(v.kind) || r.combine(n, v, nil))
	case n.unevaluated[v.kind] == nil:
		return r.containerRules(n, v, evaluated)
	default:
		// The keyword sees only what this node and its subschemas evaluate.
		own := r.pushMarks(v)
		ok := r.containerRules(n, v, own) && r.unevaluated(n.unevaluated[v.kind], v, own)
		evaluated.add(own)
		r.popMarks(own)
		return ok
	}
}

func (r *run) containerRules(n *node, v *value, evaluated marks) bool {
	switch {
	case v.kind == kindObject && n.object != nil && !r.objectRules(n, v, evaluated):
		return false
	case v.kind == kindArray && n.array != nil && r.arrayRules(n, v.start, evaluated) == failed:
		return false
	}
	return !n.combined.has(v.kind) || r.listed(n, v) && r.combine(n, v, evaluated)
}

// unevaluated checks the members or items that have no mark, and marks them.
func (r *run) unevaluated(schema *node, v *value, evaluated marks) bool {
	if v.kind == kindObject {
		r.spend(2 * len(v.members))
		for i, m := range v.members {
			if !evaluated.has(i) && r.check(schema, int(m.value)) == failed {
				return false
			}
			evaluated.set(i)
		}
		return true
	}
	for index, i := 0, r.nextItem(v.start); i != failed; index++ {
		applies := schema
		if evaluated.has(index) {
			applies = anything
		}
		if i = r.check(applies, i); i == failed {
			return false
		}
		evaluated.set(index)
		i = r.nextItem(i)
	}
	return true
}

// try is [run.apply] for a subschema that may fail without harm, and that then leaves no marks.
func (r *run) try(n *node, v *value, evaluated marks) bool {
	if evaluated == nil {
		return r.apply(n, v, nil)
	}
	own := r.pushMarks(v)
	ok := r.apply(n, v, own)
	if ok {
		evaluated.add(own)
	}
	r.popMarks(own)
	return ok
}

// combine applies the subschemas that n has for the same value.
func (r *run) combine(n *node, v *value, evaluated marks) bool {
	for _, part := range n.allOf {
		if !r.apply(part, v, evaluated) {
			return false
		}
	}
	for _, u := range n.unions {
		if !r.choose(u, v, evaluated) {
			return false
		}
	}
	if c := n.condition; c != nil {
		branch := c.otherwise
		if r.try(c.test, v, evaluated) {
			branch = c.then
		}
		if !r.apply(branch, v, evaluated) {
			return false
		}
	}
	if n.not != nil && r.apply(n.not, v, nil) {
		return r.refuse(fault{reason: ruledOut, node: n, at: v.start})
	}
	return v.kind != kindObject || n.object == nil || r.dependents(n, v, evaluated)
}

func (r *run) choose(u *union, v *value, evaluated marks) bool {
	matches := 0
	for _, variants := range r.candidates(u, v) {
		for _, variant := range variants {
			if !r.try(variant, v, evaluated) {
				if r.limit != nil {
					return false
				}
				continue
			}
			if matches++; !u.exclusive && evaluated == nil {
				return true
			}
			if u.exclusive && matches > 1 {
				return r.refuse(fault{reason: severalVariants, at: v.start})
			}
		}
	}
	return matches > 0 || r.refuse(fault{reason: noVariant, union: u, at: v.start})
}

// candidates returns the variants that may take v, in two lists.
func (r *run) candidates(u *union, v *value) [2][]*node {
	switch {
	case v.kind == kindString && u.byString != nil:
		return [2][]*node{u.byString.variantsListing(v.content), u.byString.open}
	case v.kind == kindObject && u.byTag != nil:
		if m := r.find(v.members, u.tag); m != nil && r.text[m.value] == '"' {
			quoted := r.text[m.value:jsontext.QuoteEnd(r.text, int(m.value))]
			r.spend(4 * len(quoted))
			return [2][]*node{u.byTag.variantsListing(jsontext.Unquote(quoted)), u.byTag.open}
		}
	}
	return [2][]*node{u.candidates[v.kind]}
}

// evidentVariant returns the only variant that the object at i can be, if its tag
// shows that before any member that is costly to pass over. The object is then
// read just once. The text may be malformed, which that reading will find.
func (r *run) evidentVariant(u *union, i int) *node {
	const nearby = 256
	for name, v := range jsontext.Members(r.text[i:min(i+nearby, len(r.text))]) {
		if name != u.tag {
			continue
		}
		// A value that reaches the end of what was looked at may have been cut.
		if v.Text[0] != '"' || v.Start+len(v.Text) >= nearby {
			break
		}
		if variants := u.byTag.variantsListing(jsontext.Unquote(v.Text)); len(variants) == 1 {
			return variants[0]
		}
		break
	}
	return nil
}
