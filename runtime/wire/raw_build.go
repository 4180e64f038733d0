package wire

import (
	"cmp"
	"strings"

	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// StringOf returns s as a JSON string, with U+FFFD for each byte that is not UTF-8.
func StringOf(s string) Raw { return Raw{string(scan.AppendQuoted(make([]byte, 0, 64), s))} }

// ArrayOf returns the array of some items. It leaves out those that are zero.
func ArrayOf(items ...Raw) Raw {
	texts := make([]string, 0, len(items))
	for _, item := range items {
		if !item.IsZero() {
			texts = append(texts, item.text)
		}
	}
	return Raw{"[" + strings.Join(texts, ",") + "]"}
}

// ObjectOf returns the object of some members, in their order. It leaves out
// those whose value is zero, and does not look for duplicates.
func ObjectOf(members Map[Raw]) Raw {
	var object objectBuilder
	for _, m := range members {
		object.add(StringOf(m.Key).text, m.Value.text)
	}
	return object.finish()
}

// With returns the object r with the named member set: where it stands, or else
// at the end. A zero value removes the member. The other members keep their order
// and their text. If r is not an object, it counts as an empty one.
func (r Raw) With(name string, value Raw) Raw {
	var object objectBuilder
	object.text.Grow(len(r.text) + len(name) + len(value.text) + len(`{"":}`))
	name = scan.RepairUTF8(name)
	for key, old := range jsonvalue.Members(r.text) {
		text := old.In(r.text)
		if scan.Unquote(key.In(r.text)) == name {
			text, value = value.text, Raw{} // so that a duplicate is removed
		}
		object.add(key.In(r.text), text)
	}
	object.add(StringOf(name).text, value.text)
	return object.finish()
}

// Without returns the object r less the named member.
func (r Raw) Without(name string) Raw { return r.With(name, Raw{}) }

// Merge returns r with the members of later. Where both have an object, those
// are merged in turn; otherwise the value in later wins, unless it is absent.
func (r Raw) Merge(later Raw) Raw {
	if r.Kind() != KindObject || later.Kind() != KindObject {
		return cmp.Or(later, r)
	}
	var members Map[Raw]
	places := map[string]int{}
	for _, object := range [...]Raw{r, later} {
		for name, value := range object.Members() {
			if i, ok := places[name]; ok {
				members[i].Value = members[i].Value.Merge(value)
			} else {
				places[name], members = len(members), append(members, Entry[Raw]{name, value})
			}
		}
	}
	return ObjectOf(members)
}

// objectBuilder joins members that are JSON text already.
type objectBuilder struct{ text strings.Builder }

func (b *objectBuilder) add(quotedName, value string) {
	if value == "" {
		return
	}
	separator := ","
	if b.text.Len() == 0 {
		separator = "{"
	}
	for _, part := range [...]string{separator, quotedName, ":", value} {
		b.text.WriteString(part)
	}
}

func (b *objectBuilder) finish() Raw {
	if b.text.Len() == 0 {
		return Raw{"{}"}
	}
	b.text.WriteByte('}')
	object := Raw{b.text.String()}
	if b.text.Len() < b.text.Cap()/2 {
		return object.Clone() // so as not to hold the room of a member that was removed
	}
	return object
}
