package difftest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf16"
)

// place is a value inside an instance, and a way to get the instance with
// another value there. Instances are never changed in place.
type place struct {
	value any
	depth int
	with  func(any) any
}

// absent, given to place.with, removes the member or item.
type absent struct{}

func places(p place) []place {
	found := []place{p}
	for _, name := range keys(p.value) {
		found = append(found, places(place{get(p.value, name), p.depth + 1, func(v any) any {
			changed := maps.Clone(p.value.(object))
			if changed[name] = v; v == (absent{}) {
				delete(changed, name)
			}
			return p.with(changed)
		}})...)
	}
	for i, item := range list(p.value) {
		found = append(found, places(place{item, p.depth + 1, func(v any) any {
			changed := slices.Clone(list(p.value))
			if changed[i] = v; v == (absent{}) {
				changed = slices.Delete(changed, i, i+1)
			}
			return p.with(changed)
		}})...)
	}
	return found
}

func placesIn(instance any) []place {
	return places(place{value: instance, with: func(v any) any { return v }})
}

// oneOfEachKind holds values that, between them, few schemas allow.
var oneOfEachKind = []any{nil, true, json.Number("1.5"), "other", []any{}, object{}}

var awkward = []any{
	false, "", json.Number("0"), json.Number("-1"), json.Number("2.0"), json.Number("1e2"), json.Number("-0"),
	json.Number("9007199254740993"), json.Number("9223372036854775807"), json.Number("9223372036854775808"), json.Number("1e400"),
	[]any{nil}, []any{"a", "a"}, []any{object{}}, object{"": nil},
}

// neighbours returns the instances that differ from one in a single member near
// the top: it is gone, or null, or another value of its kind, or of any.
func (b *builder) neighbours(instance any, depth int) (found []any) {
	for _, p := range placesIn(instance)[1:] {
		if p.depth <= depth {
			found = append(found, p.with(absent{}), p.with(nil), p.with(b.nudge(p.value)), p.with(pick(b, oneOfEachKind[1:]...)))
		}
	}
	return found
}

func (b *builder) mutate(instance any) any {
	everywhere := placesIn(instance)
	p := pick(b, everywhere...)
	switch n := b.rand.IntN(10); {
	case n < 2 && p.depth > 0:
		return p.with(absent{})
	case n < 6:
		return p.with(b.nudge(p.value))
	case n < 7:
		return p.with(pick(b, everywhere...).value)
	default:
		return p.with(b.junk())
	}
}

func (b *builder) junk() any {
	if len(b.constants) > 0 && b.chance(0.3) {
		return pick(b, b.constants...)
	}
	return pick(b, pick(b, oneOfEachKind, awkward)...)
}

// nudge changes a value and keeps its kind.
func (b *builder) nudge(value any) any {
	switch v := value.(type) {
	case bool:
		return !v
	case string:
		return pick(b, v+"!", "!"+v, "")
	case json.Number:
		return pick[json.Number](b, "-1", "0.5", "1.5", "101", "-9223372036854775809")
	case []any:
		if len(v) > 0 && b.chance(0.5) {
			return append(slices.Clone(v), pick(b, v...))
		}
		return append(slices.Clone(v), b.junk())
	case object:
		changed := maps.Clone(v)
		changed[pick(b, append(b.names[:len(b.names):len(b.names)], "other")...).(string)] = b.junk()
		return changed
	default:
		return b.junk()
	}
}

// spell writes a value with its members in any order. With loose set it also
// adds white space and escapes where none are needed.
func (b *builder) spell(out []byte, value any, loose bool) []byte {
	space := func() {
		if loose && b.chance(0.3) {
			out = append(out, pick(b, " ", "\r\n", "\t")...)
		}
	}
	space()
	switch v := value.(type) {
	case object:
		names := keys(v)
		out = append(out, '{')
		for i, j := range b.rand.Perm(len(names)) {
			if i > 0 {
				out = append(out, ',')
			}
			out = append(b.spell(out, names[j], loose), ':')
			out = b.spell(out, v[names[j]], loose)
		}
		space()
		out = append(out, '}')
	case []any:
		out = append(out, '[')
		for i, item := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = b.spell(out, item, loose)
		}
		space()
		out = append(out, ']')
	default:
		text, _ := json.Marshal(v) // a scalar always can be
		if s, ok := v.(string); ok && loose && b.chance(0.3) {
			text = []byte{'"'}
			for _, unit := range utf16.Encode([]rune(s)) {
				text = fmt.Appendf(text, `\u%04x`, unit)
			}
			text = append(text, '"')
		}
		out = append(out, text...)
	}
	space()
	return out
}
