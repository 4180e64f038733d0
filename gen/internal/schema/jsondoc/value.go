// Package jsondoc holds a JSON document as a tree that keeps member order and
// number literals, and in which every value knows its own JSON pointer.
package jsondoc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Value is one JSON value. A nil *Value is an absent one, and reads as empty.
type Value struct {
	kind     wire.Kind
	text     string
	key      string // the member name or array index under parent
	parent   *Value
	children []*Value
	byKey    map[string]*Value
}

// Object returns an empty object.
func Object() *Value { return &Value{kind: wire.KindObject, byKey: map[string]*Value{}} }

// Array returns an empty array.
func Array() *Value { return &Value{kind: wire.KindArray} }

// String returns a string.
func String(s string) *Value { return &Value{kind: wire.KindString, text: s} }

// Is reports whether v is present and of one of the kinds in k.
func (v *Value) Is(k wire.Kind) bool { return v.Kind()&k != 0 }

// Kind returns the kind of v, or 0 if it is absent.
func (v *Value) Kind() wire.Kind {
	if v == nil {
		return 0
	}
	return v.kind
}

// Text returns a string's content, or the literal of a number, boolean or null.
func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	return v.text
}

// IsBool reports whether v is the boolean b.
func (v *Value) IsBool(b bool) bool { return v.Is(wire.KindBool) && v.text == strconv.FormatBool(b) }

// Key returns the member name or array index at which v stands.
func (v *Value) Key() string { return v.key }

// Parent returns the object or array that holds v, or nil for the root.
func (v *Value) Parent() *Value { return v.parent }

// Members returns an object's values in order, and nil for anything else.
func (v *Value) Members() []*Value {
	if !v.Is(wire.KindObject) {
		return nil
	}
	return v.children
}

// Items returns an array's values, and nil for anything else.
func (v *Value) Items() []*Value {
	if !v.Is(wire.KindArray) {
		return nil
	}
	return v.children
}

// Get returns an object's member, or nil.
func (v *Value) Get(name string) *Value {
	if v == nil {
		return nil
	}
	return v.byKey[name]
}

// Set adds a member to an object, or replaces one in its place.
func (v *Value) Set(name string, child *Value) {
	child.parent, child.key = v, name
	if old := v.byKey[name]; old != nil {
		v.children[slices.Index(v.children, old)] = child
	} else {
		v.children = append(v.children, child)
	}
	v.byKey[name] = child
}

// Delete removes an object's member, if it is there.
func (v *Value) Delete(name string) {
	if old := v.Get(name); old != nil {
		v.children = slices.DeleteFunc(slices.Clone(v.children), func(c *Value) bool { return c == old })
		delete(v.byKey, name)
	}
}

// Rename gives an object's member another name, and keeps its place.
func (v *Value) Rename(from, to string) {
	if child := v.Get(from); child != nil {
		v.Delete(to)
		delete(v.byKey, from)
		child.key, v.byKey[to] = to, child
	}
}

// Append adds an item to an array.
func (v *Value) Append(item *Value) {
	item.parent, item.key = v, strconv.Itoa(len(v.children))
	v.children = append(v.children, item)
}

// Clone returns a deep copy of v that is a root.
func (v *Value) Clone() *Value {
	c := &Value{kind: v.kind, text: v.text}
	if v.kind == wire.KindObject {
		c = Object()
	}
	for _, m := range v.Members() {
		c.Set(m.key, m.Clone())
	}
	for _, item := range v.Items() {
		c.Append(item.Clone())
	}
	return c
}

var (
	escapeToken   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")
)

// Pointer returns the JSON pointer of v within its document.
func (v *Value) Pointer() string {
	var tokens []string
	for ; v.parent != nil; v = v.parent {
		tokens = append(tokens, "/"+escapeToken.Replace(v.key))
	}
	slices.Reverse(tokens)
	return strings.Join(tokens, "")
}

// At returns the value at a JSON pointer below v, or nil.
func (v *Value) At(pointer string) *Value {
	if pointer == "" {
		return v
	}
	if pointer[0] != '/' {
		return nil
	}
	for token := range strings.SplitSeq(pointer[1:], "/") {
		items := v.Items()
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(items) {
			v = items[i]
		} else {
			v = v.Get(unescapeToken.Replace(token))
		}
	}
	return v
}
