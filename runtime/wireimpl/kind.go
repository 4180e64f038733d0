package wireimpl

import (
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
)

// Kind is a set of the kinds of JSON value.
type Kind uint8

// The kinds, as bits, and the set of them all.
const (
	KindNull Kind = 1 << iota
	KindBool
	KindNumber
	KindString
	KindArray
	KindObject

	KindAny = KindNull | KindBool | KindNumber | KindString | KindArray | KindObject
)

// kinds gives the kind of a value by its first byte.
var kinds = [256]Kind{
	'n': KindNull, 't': KindBool, 'f': KindBool, '"': KindString, '[': KindArray, '{': KindObject,
	'-': KindNumber, '0': KindNumber, '1': KindNumber, '2': KindNumber, '3': KindNumber, '4': KindNumber,
	'5': KindNumber, '6': KindNumber, '7': KindNumber, '8': KindNumber, '9': KindNumber,
}

// String describes the set, as in "a string or an object".
func (k Kind) String() string {
	if k&KindAny == KindAny {
		return "any value"
	}
	var names []string
	for i, name := range [...]string{"null", "a boolean", "a number", "a string", "an array", "an object"} {
		if k>>i&1 != 0 {
			names = append(names, name)
		}
	}
	return phrase.Either(names)
}

// KindOf returns the kind of the value with which text starts, or 0 if there is none.
func KindOf(text string) Kind { return kinds[scan.At(text, 0)] }
