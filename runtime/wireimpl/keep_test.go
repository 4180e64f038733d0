package wireimpl_test

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestAKeptPartDoesNotHoldItsMessage(t *testing.T) {
	const size, messages = 1 << 20, 8
	large := strings.Repeat("a", size)
	text := `{"type":"note","title":"t","x":1,"data":[1],"text":"short","replies":[{"type":"note","text":"","title":"` + large + `"}]}`
	parts := func(v *note, err error) any {
		equal(t, "error", err, nil)
		return []any{v.Text, v.Title, v.Data, v.Extra}
	}
	for name, keep := range map[string]func() any{
		"Unmarshal": func() any { return parts(noteCodec.Unmarshal([]byte(text))) },
		"FromRaw":   func() any { return parts(noteCodec.FromRaw(wire.MustRaw(text))) },
		"Get":       func() any { return wire.MustRaw(text).Get("data") },
		"Without":   func() any { return wire.MustRaw(text).Without("replies") },
		"Members":   func() any { return slices.Collect(maps.Keys(maps.Collect(wire.MustRaw(text).Members()))) },
		"Items":     func() any { return slices.Collect(wire.MustRaw(`[1,` + text + `]`).Items())[0] },
	} {
		var kept []any
		before := liveBytes()
		for range messages {
			kept = append(kept, keep())
		}
		if grown := liveBytes() - before; grown > size*messages/4 {
			t.Errorf("%s: %d bytes are still in use", name, grown)
		}
		runtime.KeepAlive(kept)
	}
}

func liveBytes() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// A large input is read in place, so every kind of value must be copied out of it,
// wherever it falls in a window.
func TestValuesOutliveALargeBuffer(t *testing.T) {
	for padding := 1000; padding < 2200; padding++ {
		text := `{"a":"` + strings.Repeat("-", padding) + `","b":{"key":[1.50,"text","\n"]},"c":"` + strings.Repeat("-", 2000) + `","d":""}`
		data := []byte(text)
		v, err := tree.Unmarshal(data)
		equal(t, "error", err, nil)
		clear(data)
		equal(t, "value", outcome(tree.Marshal(v)), text)
	}

	text := `{"type":"note","text":"` + strings.Repeat("-", 5000) + `","title":"t","data":[1],"extra":2}`
	data := []byte(text)
	v, _ := noteCodec.Unmarshal(data)
	_, err := noteCodec.Unmarshal(data, wire.RejectUnknown())
	clear(data)
	equal(t, "struct", outcome(noteCodec.Marshal(v)), text)
	equal(t, "error", outcome("", err), `/extra: expected only declared members, found the unknown member "extra"`)
}
