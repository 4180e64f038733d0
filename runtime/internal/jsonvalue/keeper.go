package jsonvalue

import "strings"

// Window is how much of a text a short part of it may keep alive. A smaller one
// costs more allocations.
const Window = 2 << 10

// Keeper cuts parts out of a text so that a part which is kept does not keep a
// much larger text alive. Short parts are slices of a copied window, so that
// neighbours share an allocation. A long part is a copy of its own, unless it is
// at least half of a text that never changes.
type Keeper struct {
	text     string
	borrowed bool
	window   string // a copy of text from start on
	start    int
}

// Open gives a zero Keeper its text. If that is borrowed, it may change later,
// so no part shares its memory.
func (k *Keeper) Open(text string, borrowed bool) {
	if len(text) <= Window && !borrowed {
		k.window = text
	} else {
		k.text, k.borrowed = text, borrowed
	}
}

// InWindow is the quick case of [Keeper.Cut], for callers to inline.
func (k *Keeper) InWindow(i, j int) (part string, ok bool) {
	if i, j = i-k.start, j-k.start; i >= 0 && j <= len(k.window) {
		return k.window[i:j], true
	}
	return "", false
}

// Cut returns the bytes of the text from i to j.
func (k *Keeper) Cut(i, j int) string {
	if part, ok := k.InWindow(i, j); ok {
		return part
	}
	switch size := j - i; {
	case size >= len(k.text)/2 && !k.borrowed:
		return k.text[i:j]
	case size > Window/2:
		return strings.Clone(k.text[i:j])
	default:
		k.window, k.start = strings.Clone(k.text[i:min(i+Window, len(k.text))]), i
		return k.window[:size]
	}
}

// CutOne returns a single part of a text that never changes, on the terms of a [Keeper].
func CutOne(text string, part Extent) string {
	if len(text) <= Window || part.End-part.Start >= len(text)/2 {
		return part.In(text)
	}
	return strings.Clone(part.In(text))
}
