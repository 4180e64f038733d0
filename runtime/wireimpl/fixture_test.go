package wireimpl_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// The types here are written as the generator writes its own.

const (
	older wire.Revision = "2024-11-05"
	newer wire.Revision = "2025-06-18"

	onlyNewer wireimpl.Set = 2
)

var revisions = []string{string(older), string(newer)}

type note struct {
	Text    string
	Title   *string // only in the newer revision
	Size    *int64
	Data    wire.Raw
	Replies []note
	Extra   wire.Extra
}

var noteMembers = []wireimpl.Member{
	{Name: "type", Required: wireimpl.Every, Values: []string{`"note"`}},
	{Name: "text", Required: wireimpl.Every},
	{Name: "title", Only: onlyNewer},
	{Name: "size"},
	{Name: "data"},
	{Name: "replies"},
	{Name: "secret", Forbidden: true},
}

var noteCodec = wire.CodecFor[note]()

func (v note) EncodeWire(e *wireimpl.Encoder) {
	e.Enter(revisions, 3, "note")
	if !e.BeginObject() {
		return
	}
	e.Field(`"type":`)
	e.Literal(`"note"`)
	e.Field(`"text":`)
	e.String(v.Text)
	if v.Title != nil && e.In(onlyNewer) {
		e.Field(`"title":`)
		e.String(*v.Title)
	}
	if v.Size != nil {
		e.Field(`"size":`)
		e.Int(*v.Size)
		e.MinInt(*v.Size, 0)
	}
	if !v.Data.IsZero() {
		e.Field(`"data":`)
		v.Data.EncodeWire(e)
	}
	if v.Replies != nil {
		e.Field(`"replies":`)
		if e.BeginArray() {
			for i := range v.Replies {
				e.Item()
				v.Replies[i].EncodeWire(e)
			}
			e.EndArray()
		}
	}
	e.Extra(wireimpl.Extra(v.Extra), noteMembers)
	e.EndObject()
}

func (v *note) DecodeWire(d *wireimpl.Decoder) {
	d.Enter(revisions, 3, "note")
	var o wireimpl.Object
	for d.Member(&o) {
		switch o.Key {
		case "type":
			if d.Field(&o, 0) {
				d.Const(`"note"`)
			}
		case "text":
			if d.Field(&o, 1) {
				v.Text = d.String()
			}
		case "title":
			if !d.In(onlyNewer) {
				d.Extra(&o, (*wireimpl.Extra)(&v.Extra))
			} else if d.OptionalField(&o, 2) {
				v.Title = d.StringPtr(d.String())
			}
		case "size":
			if d.OptionalField(&o, 3) {
				v.Size = d.IntPtr(d.Int())
				d.MinInt(*v.Size, 0)
			}
		case "data":
			if d.Field(&o, 4) {
				v.Data.DecodeWire(d)
			}
		case "replies":
			if d.OptionalField(&o, 70) {
				v.Replies = []note{}
				for i := 0; d.Item(i); i++ {
					v.Replies = append(v.Replies, note{})
					v.Replies[i].DecodeWire(d)
				}
			}
		case "secret":
			d.Forbid(&o)
		default:
			d.Extra(&o, (*wireimpl.Extra)(&v.Extra))
		}
	}
	d.Require(&o, 0, "type")
	d.Require(&o, 1, "text")
}

// tree reads and writes any JSON through the typed methods, as the values that
// encoding/json uses, with wire.Number for numbers.
var tree = wire.Codec[any]{Encode: writeTree, Decode: readTree}

func readTree(d *wireimpl.Decoder) any {
	switch d.Peek() {
	case wire.KindObject:
		members := map[string]any{}
		var o wireimpl.Object
		for d.Member(&o) {
			if d.Key(&o) {
				members[o.Key] = readTree(d)
			}
		}
		return members
	case wire.KindArray:
		items := []any{}
		for i := 0; d.Item(i); i++ {
			items = append(items, readTree(d))
		}
		return items
	case wire.KindNumber:
		return wire.Number(d.Number())
	case wire.KindBool:
		return d.Bool()
	}
	if d.Null() {
		return nil
	}
	return d.String()
}

func writeTree(e *wireimpl.Encoder, v any) {
	switch v := v.(type) {
	case map[string]any:
		wireimpl.EncodeMap(e, v, writeTree)
	case []any:
		if e.BeginArray() {
			for _, item := range v {
				e.Item()
				writeTree(e, item)
			}
			e.EndArray()
		}
	case wire.Number:
		e.Number(string(v))
	case bool:
		e.Bool(v)
	case string:
		e.String(v)
	default:
		e.Null()
	}
}

type reader func(*wireimpl.Decoder)

func (f reader) DecodeWire(d *wireimpl.Decoder) { f(d) }

type writer func(*wireimpl.Encoder)

func (f writer) EncodeWire(e *wireimpl.Encoder) { f(e) }

func read(text string, f reader, opts ...wire.Option) error {
	return wire.Unmarshal([]byte(text), f, opts...)
}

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
