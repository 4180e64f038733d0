package wireimpl

import (
	"slices"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// Extra is what a wire.Extra is made of: the members that a struct does not declare.
//
// A last entry with no text marks a struct in which lenient decoding tolerated
// something. That is rare, and a field for it would enlarge every struct.
type Extra struct{ entries []ExtraMember }

// ExtraMember is a member's name, and its value as JSON text.
type ExtraMember struct{ Name, Text string }

func (x Extra) tolerated() bool { return len(x.entries) > 0 && x.entries[len(x.entries)-1].Text == "" }

// Members returns the members in order. The caller must not change them.
func (x Extra) Members() []ExtraMember {
	if x.tolerated() {
		return x.entries[:len(x.entries)-1]
	}
	return x.entries
}

func (x Extra) find(name string) int {
	return slices.IndexFunc(x.Members(), func(m ExtraMember) bool { return m.Name == name })
}

// Get returns the text of the named member, which is empty if there is none.
func (x Extra) Get(name string) string {
	if i := x.find(scan.RepairUTF8(name)); i >= 0 {
		return x.entries[i].Text
	}
	return ""
}

// With returns a copy of x with the named member set or, if text is empty, removed.
func (x Extra) With(name, text string) Extra {
	member := []ExtraMember{{scan.RepairUTF8(name), text}}
	start := x.find(member[0].Name)
	end := start + 1
	if start < 0 {
		start, end = len(x.Members()), len(x.Members())
	}
	if text == "" {
		member = nil
	}
	return Extra{slices.Concat(x.entries[:start], member, x.entries[end:])}
}
