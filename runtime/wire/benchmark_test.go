package wire_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

func BenchmarkCodec(b *testing.B) {
	schema := wire.MustRaw(`{"type":"object","properties":{"city":{"type":"string","description":"Where to look."}},"required":["city"]}`)
	small := note{Text: "Light rain, clearing by noon.", Title: new("Tomorrow"), Size: new(int64(2048))}
	for _, c := range []struct {
		name string
		v    note
	}{
		{"small", small},
		{"list", note{Replies: slices.Repeat([]note{small}, 500)}},
		{"raw", note{Replies: slices.Repeat([]note{{Data: schema}}, 100)}},
		{"plain", note{Text: strings.Repeat("a", 64<<10)}},
		{"escapes", note{Text: strings.Repeat("A line of prose, with a \"quote\" and a café in it.\n", 1300)}},
	} {
		data, err := wire.Marshal(c.v)
		if err != nil {
			b.Fatal(err)
		}
		measure(b, "decode/"+c.name, len(data), func() error { return wire.Unmarshal(data, new(note)) })
		measure(b, "encode/"+c.name, len(data), func() (err error) {
			data, err = wire.Append(data[:0], &c.v)
			return err
		})
	}
	image := strings.Repeat("aGk+", 256<<10)
	check := writer(func(e *wire.Encoder) { e.CheckBase64(image); e.Null() })
	measure(b, "base64", len(image), func() error { return wire.Validate(check) })
}

func BenchmarkUnion(b *testing.B) {
	u := &wire.Union{Variants: []wire.Variant{
		object("Image", required("type", `"image"`), required("data")),
		object("Audio", required("type", `"audio"`), required("data")),
		object("Link", required("type", `"link"`), required("uri")),
		object("Note", noteMembers...),
	}}
	codec := wire.Codec[*note]{Decode: func(d *wire.Decoder) *note {
		return wire.DecodeUnion(d, u, func(d *wire.Decoder, _ int) *note { return wire.DecodeStruct[note](d) })
	}}
	for name, text := range map[string]string{"tag first": `{"type":"note","text":"hello"}`, "tag last": `{"text":"hello","type":"note"}`} {
		raw := wire.MustRaw(text)
		measure(b, name, len(text), func() error {
			_, err := codec.FromRaw(raw)
			return err
		})
	}
}

func measure(b *testing.B, name string, size int, run func() error) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(size))
		b.ReportAllocs()
		for b.Loop() {
			if err := run(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
