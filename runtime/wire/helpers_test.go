package wire_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// outcome is a result, or else the error's message, so that one column of a
// table can hold either.
func outcome[T ~string | ~[]byte](result T, err error) string {
	if err != nil {
		return err.Error()
	}
	return string(result)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%.200s:\n got %.400s\nwant %.400s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func wireError(t *testing.T, err error) *wire.Error {
	t.Helper()
	e, ok := errors.AsType[*wire.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *wire.Error", err)
	}
	return e
}

func nest(open, inner, closing string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(closing, depth)
}

type reader func(*wireimpl.Decoder)

func (f reader) DecodeWire(d *wireimpl.Decoder) { f(d) }

func read(text string, f reader) error { return wire.Unmarshal([]byte(text), f) }

// note stands for a generated struct.
type note struct {
	Text  string
	Size  *int64
	Extra wire.Extra
}

var noteCodec = wire.CodecFor[note]()

func (v note) EncodeWire(e *wireimpl.Encoder) {
	e.BeginObject()
	e.Field(`"type":"note","text":`)
	e.String(v.Text)
	if v.Size != nil {
		e.Field(`"size":`)
		e.Int(*v.Size)
		e.MinInt(*v.Size, 0)
	}
	e.Extra(wireimpl.Extra(v.Extra), nil)
	e.EndObject()
}

func (v *note) DecodeWire(d *wireimpl.Decoder) {
	var o wireimpl.Object
	for d.Member(&o) {
		switch {
		case o.Key == "type":
			d.Const(`"note"`)
		case o.Key == "text" && d.Field(&o, 0):
			v.Text = d.String()
		default:
			d.Extra(&o, (*wireimpl.Extra)(&v.Extra))
		}
	}
	d.Require(&o, 0, "text")
}

func extra(pairs ...string) (x wire.Extra) {
	for i := 0; i < len(pairs); i += 2 {
		x.Set(pairs[i], wire.MustRaw(pairs[i+1]))
	}
	return x
}
