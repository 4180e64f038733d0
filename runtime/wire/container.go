package wire

import (
	"iter"

	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// Entry is one member of a [Map].
type Entry[V any] struct {
	Key   string
	Value V
}

// Map is a JSON object whose order people see, such as the fields of a form.
// Look-up takes linear time.
type Map[V any] []Entry[V]

func (m Map[V]) find(key string) int {
	for i := range m {
		if m[i].Key == key {
			return i
		}
	}
	return -1
}

// Get returns the value for key, and whether there is one.
func (m Map[V]) Get(key string) (value V, ok bool) {
	if i := m.find(key); i >= 0 {
		return m[i].Value, true
	}
	return value, false
}

// Set replaces the value for key where it stands, or adds it at the end.
func (m *Map[V]) Set(key string, value V) {
	if i := m.find(key); i >= 0 {
		(*m)[i].Value = value
	} else {
		*m = append(*m, Entry[V]{key, value})
	}
}

// All yields the entries in order.
func (m Map[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, entry := range m {
			if !yield(entry.Key, entry.Value) {
				return
			}
		}
	}
}

// Extra holds the members that a struct does not declare, in order. The zero
// Extra is empty. A change never shows in a copy, so each takes linear time.
type Extra wireimpl.Extra

// Len returns the number of members.
func (x Extra) Len() int { return len(wireimpl.Extra(x).Members()) }

// Get returns the named member, or the zero Raw if there is none.
func (x Extra) Get(name string) Raw { return Raw{wireimpl.Extra(x).Get(name)} }

// All yields the members in order.
func (x Extra) All() iter.Seq2[string, Raw] {
	return func(yield func(string, Raw) bool) {
		for _, m := range wireimpl.Extra(x).Members() {
			if !yield(m.Name, Raw{m.Text}) {
				return
			}
		}
	}
}

// Set replaces the named member where it stands, or adds it at the end. The zero
// Raw deletes it.
func (x *Extra) Set(name string, value Raw) { *x = Extra(wireimpl.Extra(*x).With(name, value.text)) }

// Delete removes the named member, if there is one.
func (x *Extra) Delete(name string) { x.Set(name, Raw{}) }

// Nullable is a member for which null and absence differ. The zero Nullable is
// absent.
type Nullable[T any] struct {
	value     T
	set, null bool
}

// Some returns a Nullable that holds v.
func Some[T any](v T) Nullable[T] { return Nullable[T]{value: v, set: true} }

// Null returns a Nullable that is null.
func Null[T any]() Nullable[T] { return Nullable[T]{null: true} }

// Get returns the value, and false if n is null or absent.
func (n Nullable[T]) Get() (T, bool) { return n.value, n.set }

// IsNull reports whether n is null.
func (n Nullable[T]) IsNull() bool { return n.null }

// IsZero reports whether n is absent.
func (n Nullable[T]) IsZero() bool { return !n.set && !n.null }
