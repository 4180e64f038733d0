package wire

import "github.com/mcpgen/mcpgen/runtime/wireimpl"

// Kind is a set of the kinds of JSON value. Its String method describes the set,
// as in "a string or an object".
type Kind = wireimpl.Kind

// The kinds, as bits, and the set of them all.
const (
	KindNull   = wireimpl.KindNull
	KindBool   = wireimpl.KindBool
	KindNumber = wireimpl.KindNumber
	KindString = wireimpl.KindString
	KindArray  = wireimpl.KindArray
	KindObject = wireimpl.KindObject
	KindAny    = wireimpl.KindAny
)
