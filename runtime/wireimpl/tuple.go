package wireimpl

import (
	"strconv"

	"github.com/mcpgen/mcpgen/internal/phrase"
)

// RequireItems fails, in both modes, if the tuple that just ended had fewer items than required.
func (d *Decoder) RequireItems(count, required int) {
	if count < required {
		d.Fail("at least "+phrase.Count(required, "item"), strconv.Itoa(count))
	}
}

// ForbidItem fails, in both modes, because a tuple has no place for the item that is due.
func (d *Decoder) ForbidItem(places int) { d.Fail("at most "+phrase.Count(places, "item"), "more") }

// ItemAt starts the next item of a tuple, and adds it to count. It fails if
// that is not yet the item's place, because an earlier one was left unset.
func (e *Encoder) ItemAt(count *int, place int) {
	if e.Item(); *count < place {
		e.Missing("a value, since a later item is set")
	}
	*count++
}
