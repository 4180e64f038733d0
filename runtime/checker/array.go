package checker

var noArrayRules = arrayRules{size: anySize}

// readArray is [run.check] for an array.
func (r *run) readArray(n *node, start int) int {
	// A node that must know which items were evaluated applies its rules in a second pass.
	first := n
	if n.unevaluated[kindArray] != nil {
		first = anything
	}
	end := r.arrayRules(first, start, nil)
	if end != failed && n.combined.has(kindArray) && !r.finish(n, &value{kind: kindArray, start: start, end: end}) {
		return failed
	}
	return end
}

// arrayRules reads an array with a node's own rules, and returns its end.
func (r *run) arrayRules(n *node, start int, evaluated marks) int {
	if !r.descend(start) {
		return failed
	}
	rules := n.array
	if rules == nil {
		rules = &noArrayRules
	}
	r.depth++
	end, count := r.readItems(rules, start, evaluated)
	r.depth--
	switch {
	case end == failed:
		return failed
	case !rules.size.allows(count):
		r.fault = fault{reason: wrongItemCount, node: n, at: start, count: count}
		return failed
	case rules.unique && count > 1 && !r.distinctItems(start), rules.contains != nil && !r.contains(n, start, end, evaluated):
		return failed
	}
	return end
}

func (r *run) readItems(rules *arrayRules, start int, evaluated marks) (end, count int) {
	i := r.space(start + 1)
	if r.at(i) == ']' {
		return i + 1, 0
	}
	for {
		schema := rules.rest
		if count < len(rules.prefix) {
			schema = rules.prefix[count]
		}
		if schema == nil {
			schema = anything
		} else {
			evaluated.set(count)
		}
		if i = r.check(schema, i); i == failed {
			return failed, 0
		}
		count++
		switch i = r.space(i); r.at(i) {
		case ',':
			i = r.space(i + 1)
		case ']':
			return i + 1, count
		default:
			return r.malformed(i, "',' or ']'"), 0
		}
	}
}

// nextItem returns the start of the item that follows an offset in a well-formed
// array, or [failed] at its end. The offset is the array's start or an item's end.
func (r *run) nextItem(i int) int {
	if i = r.space(i); r.text[i] == ']' {
		return failed
	}
	if i = r.space(i + 1); r.text[i] == ']' {
		return failed
	}
	return i
}

func (r *run) contains(n *node, start, end int, evaluated marks) bool {
	rules, matches := n.array, 0
	if !rules.containsMarks {
		evaluated = nil
	}
	r.markSound(start, end)
	for index, i := 0, r.nextItem(start); i != failed; index++ {
		if matches >= rules.matches.min && rules.matches.max == anySize.max && evaluated == nil {
			break
		}
		itemEnd := r.check(rules.contains, i)
		if itemEnd != failed {
			matches++
			evaluated.set(index)
		} else if itemEnd = r.check(anything, i); itemEnd == failed {
			return false
		}
		i = r.nextItem(itemEnd)
	}
	return rules.matches.allows(matches) || r.refuse(fault{reason: wrongMatchCount, node: n, at: start, count: matches})
}
