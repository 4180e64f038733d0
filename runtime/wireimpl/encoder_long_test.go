package wireimpl_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// Marshal leaves long values out of its buffer and Append does not, so each checks the other.
func TestLongValuesAreWrittenLikeShortOnes(t *testing.T) {
	long := strings.Repeat("1234", 5000)
	writers := []func(*wireimpl.Encoder){
		func(e *wireimpl.Encoder) { e.String(long) },
		func(e *wireimpl.Encoder) { e.String(long + "\n") },
		func(e *wireimpl.Encoder) { e.String(long + "\xff") },
		func(e *wireimpl.Encoder) { e.Base64(long) },
		func(e *wireimpl.Encoder) { e.Base64(long + "!") },
		func(e *wireimpl.Encoder) { e.Raw(long) },
		func(e *wireimpl.Encoder) { e.Raw(`{"a":["` + long + `"]}`) },
		func(e *wireimpl.Encoder) { e.Raw(`["` + long + `"]`); e.Fail("no list", "one") },
		func(e *wireimpl.Encoder) {
			e.Recheck(func() { e.String(long) }, func(d *wireimpl.Decoder) { equal(t, "rechecked", d.String() == long, true) })
		},
	}
	pair := wire.Codec[[2]int]{Encode: func(e *wireimpl.Encoder, chosen [2]int) {
		e.BeginArray()
		for _, i := range chosen {
			e.Item()
			writers[i](e)
		}
		e.EndArray()
	}}
	for i := range len(writers) * len(writers) {
		chosen := [2]int{i / len(writers), i % len(writers)}
		want, wantErr := pair.Append(nil, chosen)
		got, err := pair.Marshal(chosen)
		if outcome(got, err) != outcome(want, wantErr) {
			t.Errorf("writers %v: got %.80s", chosen, outcome(got, err))
		}
		if a, ok := errors.AsType[*wire.Error](err); ok {
			b, _ := errors.AsType[*wire.Error](wantErr)
			equal(t, "offset", a.Offset, b.Offset)
		}
	}
}
