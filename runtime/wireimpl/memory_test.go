//go:build !race

// The race detector makes sync.Pool drop items, which changes these counts.

package wireimpl_test

import (
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"weak"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func TestAllocations(t *testing.T) {
	const text = `{"type":"note","text":"é\n","title":"t","size":1,"data":{"a":[1]},"replies":[{"type":"note","text":""}],"x":1}`
	v, _ := noteCodec.Unmarshal([]byte(text))
	raw, buf := wire.MustRaw(text), make([]byte, 0, 1024)
	plain := []byte(`{"type":"note","text":"hello","data":{"a":[1]}}`)
	var maps any = map[string]any{"b": map[string]any{"d": nil, "c": true}, "a": "x"}
	id := wire.IntID(12345)

	u := &wireimpl.Union{Variants: []wireimpl.Variant{object("A", required("type", `"a"`)), object("Note", noteMembers...)}}
	unions := wire.Codec[wire.Raw]{Decode: func(d *wireimpl.Decoder) wire.Raw {
		return wireimpl.DecodeUnion(d, u, func(d *wireimpl.Decoder, _ int) wire.Raw { return wire.RawCodec.Decode(d) })
	}}
	tagLast := wire.MustRaw(`{"data":[` + text + `],"text":"","type":"note"}`)

	list := wire.MustRaw("[" + strings.Repeat(`"a",`, 499) + `"a"]`)
	pointers := wire.Codec[*string]{Decode: func(d *wireimpl.Decoder) (last *string) {
		for i := 0; d.Item(i); i++ {
			last = d.StringPtr(d.String())
		}
		return last
	}}

	for _, c := range []struct {
		name string
		want float64
		run  func() error
	}{
		{"Append", 0, func() error { return second(wire.Append(buf, v, wire.ForRevision(newer), wire.Lenient())) }},
		{"Append of maps", 0, func() error { return second(tree.Append(buf, maps, wire.MaxDepth(9))) }},
		{"Validate", 0, func() error { return wire.Validate(v) }},
		{"Marshal", 1, func() error { return second(wire.Marshal(v)) }},
		{"ToRaw", 1, func() error { return second(noteCodec.ToRaw(v)) }},
		{"Unmarshal: the copy and the struct", 2, func() error { return second(noteCodec.Unmarshal(plain)) }},
		{"union, tag first", 0, func() error { return second(unions.FromRaw(raw, wire.Lenient())) }},
		{"union, tag last", 0, func() error { return second(unions.FromRaw(tagLast)) }},
		{"500 optional strings", 18, func() error { return second(pointers.FromRaw(list)) }},
		{"Get", 0, func() error { return second(wire.RawCodec.FromRaw(raw.Get("data"))) }},
		{"Key", 0, func() error { return second(tree.Append(append(buf, id.Key()...), nil)) }},
	} {
		var err error
		equal(t, c.name, testing.AllocsPerRun(100, func() { err = c.run() }), c.want)
		equal(t, c.name, err, nil)
	}
}

func second[T any](_ T, err error) error { return err }

// One collection leaves a pool's items alive, so whatever they refer to would
// survive it.
func TestPoolsKeepNothingAlive(t *testing.T) {
	const size = 8 << 20
	for _, end := range []string{`}`, `,"size":false}`} {
		before := liveBytes()
		if v, err := noteCodec.Unmarshal([]byte(`{"x":1,"type":"note","title":"t","text":"` + strings.Repeat("a", size) + `"` + end)); err == nil {
			equal(t, "error", second(tree.Marshal(map[string]any{*v.Title: v.Text})), nil)
		}
		if grown := liveBytes() - before; grown > size/2 {
			t.Errorf("%d bytes are still in use", grown)
		}
	}

	buf := new([1024]byte)
	ref := weak.Make(buf)
	equal(t, "error", second(wire.Append(buf[:0], note{})), nil)
	runtime.GC()
	equal(t, "the caller's buffer is kept", ref.Value() != nil, false)
}

func TestLargeBuffersAreReusedAndThenFreed(t *testing.T) {
	const size = 8 << 20
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // a pool has a part for each processor
	large := []byte(`"` + strings.Repeat(`a line of some text\n`, size/20) + `"`)
	allocated := func(text []byte) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		v, _ := tree.Unmarshal(text)
		equal(t, "error", second(tree.Marshal(v)), nil)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	before := liveBytes()
	allocated(large)
	if again := allocated(large); again > 5*size/2 {
		t.Errorf("a second message took %d bytes, which is more than its two results", again)
	}
	runtime.GC()
	allocated([]byte(`"\n"`))
	if grown := liveBytes() - before; grown > size/2 {
		t.Errorf("%d bytes are still in use", grown)
	}
	runtime.KeepAlive(large)
}
