package mcphost

import (
	"iter"

	"github.com/tailscale/hujson"
)

// node is a value in the file, or the lack of one. Its methods find nothing in a
// value of another kind than they are for.
type node struct{ value *hujson.Value }

// kind returns the first byte of the value's JSON, with '0' for any number.
func (n node) kind() hujson.Kind {
	if n.value == nil {
		return 'n'
	}
	return n.value.Value.Kind()
}

// absent reports whether the value is missing or null.
func (n node) absent() bool { return n.kind() == 'n' }

// literal returns a string, number or boolean as it is spelled, or else nil.
func (n node) literal() hujson.Literal {
	if n.absent() {
		return nil
	}
	literal, _ := n.value.Value.(hujson.Literal)
	return literal
}

func (n node) is(spelling string) bool { return string(n.literal()) == spelling }

// text returns a string's value, or the spelling of a number or a boolean.
func (n node) text() string {
	if n.kind() == '"' {
		return n.literal().String()
	}
	return string(n.literal())
}

func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		if n.kind() != '{' {
			return
		}
		members := n.value.Value.(*hujson.Object).Members
		for i := range members {
			if !yield(node{&members[i].Name}.text(), node{&members[i].Value}) {
				return
			}
		}
	}
}

// get returns a member. Of two with one name it is the last, as in JavaScript.
func (n node) get(name string) (found node) {
	for key, member := range n.members() {
		if key == name {
			found = member
		}
	}
	return found
}

func (n node) items() (items []node) {
	if n.kind() == '[' {
		elements := n.value.Value.(*hujson.Array).Elements
		for i := range elements {
			items = append(items, node{&elements[i]})
		}
	}
	return items
}

// set returns the texts in an array.
func (n node) set() map[string]bool {
	set := map[string]bool{}
	for _, item := range n.items() {
		set[item.text()] = true
	}
	return set
}
