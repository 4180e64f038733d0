package wireimpl_test

import (
	"fmt"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// The benchmarks of whole messages are in test/generatedtest.

func BenchmarkUnion(b *testing.B) {
	u := &wireimpl.Union{Variants: []wireimpl.Variant{
		object("Image", required("type", `"image"`), required("data")),
		object("Audio", required("type", `"audio"`), required("data")),
		object("Link", required("type", `"link"`), required("uri")),
		object("Note", noteMembers...),
	}}
	codec := wire.Codec[*note]{Decode: func(d *wireimpl.Decoder) *note {
		return wireimpl.DecodeUnion(d, u, func(d *wireimpl.Decoder, _ int) *note { return noteCodec.Decode(d) })
	}}
	for name, text := range map[string]string{"tag first": `{"type":"note","text":"hello"}`, "tag last": `{"text":"hello","type":"note"}`} {
		raw := wire.MustRaw(text)
		measure(b, name, len(text), func() error {
			_, err := codec.FromRaw(raw)
			return err
		})
	}
}

// BenchmarkNestedUnions shows how the cost grows when each level of a union can
// be told only by a tag that comes after all the levels inside it.
func BenchmarkNestedUnions(b *testing.B) {
	child := wireimpl.Member{Name: "child"}
	u := union(false, object("A", required("type", `"a"`), child), object("B", required("type", `"b"`), child))
	for _, depth := range []int{90, 900} {
		text := nest(`{"child":`, `{"type":"a"}`, `,"type":"b"}`, depth)
		measure(b, fmt.Sprint(depth), len(text), func() error {
			_, err := u.read(text)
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
