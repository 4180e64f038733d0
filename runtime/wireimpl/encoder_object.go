package wireimpl

import (
	"slices"

	"github.com/mcpgen/mcpgen/internal/jsonptr"
	"github.com/mcpgen/mcpgen/internal/scan"
)

// Extra writes the members of x, before [Encoder.EndObject]. It drops a member
// that the current revisions declare or that the object already has, and fails
// for one that is forbidden.
func (e *Encoder) Extra(x Extra, declared []Member) {
	if len(x.entries) > 0 {
		e.extra(x, declared, false)
	}
}

// Closed is [Encoder.Extra] for a closed object: unless lenient, it fails for a
// member that it would write.
func (e *Encoder) Closed(x Extra, declared []Member) {
	if len(x.entries) > 0 {
		e.extra(x, declared, true)
	}
}

func (e *Encoder) extra(x Extra, declared []Member, closed bool) {
	e.wroteTolerated = e.wroteTolerated || x.tolerated()
	for _, m := range x.Members() {
		if e.err != nil {
			return
		}
		drop, forbidden := e.clash(m.Name, declared)
		if drop && !forbidden {
			continue
		}
		e.Key(m.Name)
		if forbidden {
			e.forbidden(m.Name)
		} else if closed && !e.opts.Lenient {
			e.undeclared(m.Name)
		}
		e.Literal(m.Text)
	}
}

func (e *Encoder) clash(name string, declared []Member) (drop, forbidden bool) {
	for i := range declared {
		switch m := &declared[i]; {
		case m.Name != name:
		case m.Only == 0 || e.Within(m.Only):
			return true, m.Forbidden
		default:
			drop = drop || e.written(name)
		}
	}
	return drop, false
}

// written reports whether the open object has the named member. The question is
// rare, so it reads the output backwards rather than have every object keep notes.
func (e *Encoder) written(name string) bool {
	key := append(scan.AppendQuoted(make([]byte, 0, 64), name), ':')
	b, depth := e.buf, 0
	for i := len(b) - 1; i >= 0 && depth >= 0; i-- {
		switch b[i] {
		case '}', ']':
			depth++
		case '{', '[':
			depth--
		case '"':
			// Inside a string a quote has a backslash before it, and the
			// opening quote never has.
			for i--; b[i] != '"' || b[i-1] == '\\'; {
				i--
			}
			if depth == 0 && len(b)-i >= len(key) && string(b[i:i+len(key)]) == string(key) {
				return true
			}
		}
	}
	return false
}

// EncodeMap writes m as an object, with its keys in order. A nil map is empty.
func EncodeMap[V any](e *Encoder, m map[string]V, value func(*Encoder, V)) {
	if e.BeginObject() {
		EncodeMembers(e, m, value)
		e.EndObject()
	}
}

// EncodeMembers writes the entries of m into the open object, with their keys in order.
func EncodeMembers[V any](e *Encoder, m map[string]V, value func(*Encoder, V)) {
	base, valid := len(e.keys), true
	for key := range m {
		e.keys = append(e.keys, key)
		valid = valid && scan.ValidUTF8(key)
	}
	end := len(e.keys)
	slices.Sort(e.keys[base:])
	if !valid {
		for i := base; i < end; i++ {
			e.keys = append(e.keys, scan.RepairUTF8(e.keys[i]))
		}
		e.distinct(end)
	}
	for i := base; i < end && e.err == nil; i++ {
		e.Key(e.keys[i])
		value(e, m[e.keys[i]])
	}
	e.keys = truncate(e.keys, base)
}

// entry is the struct of a wire.Entry.
type entry[V any] = struct {
	Key   string
	Value V
}

// EncodeOrdered writes a wire.Map as an object, in its own order. A duplicate key fails.
func EncodeOrdered[V any, E ~entry[V], M ~[]E](e *Encoder, m M, value func(*Encoder, V)) {
	base := len(e.keys)
	for i := range m {
		e.keys = append(e.keys, scan.RepairUTF8(entry[V](m[i]).Key))
	}
	e.distinct(base)
	if e.BeginObject() {
		for i := 0; i < len(m) && e.err == nil; i++ {
			e.Key(entry[V](m[i]).Key)
			value(e, entry[V](m[i]).Value)
		}
		e.EndObject()
	}
}

// distinct removes the keys from base on, and fails if two of them are the same.
func (e *Encoder) distinct(base int) {
	keys := e.keys[base:]
	slices.Sort(keys)
	for i := 1; i < len(keys) && e.err == nil; i++ {
		if keys[i] == keys[i-1] {
			e.duplicate(keys[i])
			e.err.member = jsonptr.Append("", keys[i])
		}
	}
	e.keys = truncate(e.keys, base)
}
