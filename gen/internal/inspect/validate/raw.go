package validate

import (
	"slices"

	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// raw is well-formed JSON within the message at hand, or empty for a value that
// is absent. It shares the reader's buffer, so what is kept of it must be copied.
type raw string

func (r raw) kind() wire.Kind {
	if r == "" {
		return 0
	}
	switch r[0] {
	case '{':
		return wire.KindObject
	case '[':
		return wire.KindArray
	case '"':
		return wire.KindString
	case 't', 'f':
		return wire.KindBool
	case 'n':
		return wire.KindNull
	}
	return wire.KindNumber
}

func (r raw) get(name string) raw { return raw(jsontext.Member(string(r), name)) }

// text returns the content of a string.
func (r raw) text() (string, bool) {
	if r.kind() != wire.KindString {
		return "", false
	}
	return jsontext.Unquote(string(r)), true
}

type member struct {
	name  string
	value raw
}

// membersOf returns an object's members, which are good until the next message.
func (v *Validator) membersOf(object raw) []member {
	first := len(v.members)
	for name, value := range v.index.Members(string(object)) {
		v.members = append(v.members, member{name, raw(value.Text)})
	}
	return slices.Clip(v.members[first:])
}

func find(members []member, name string) raw {
	for i := range members {
		if members[i].name == name {
			return members[i].value
		}
	}
	return ""
}
