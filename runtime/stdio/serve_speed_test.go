package stdio_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/stdio"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

// servedEcho returns a function that writes one call and reads its response.
func servedEcho(tb testing.TB, revision, text string) func() {
	in, requests := io.Pipe()
	responses, out := io.Pipe()
	ended := make(chan error)
	go func() { ended <- stdio.ServeStreams(context.Background(), raw.NewServer().Server, in, out) }()
	tb.Cleanup(func() {
		assert.NoError(tb, requests.Close())
		assert.NoError(tb, <-ended)
	})
	lines := bufio.NewReaderSize(responses, len(text)+4096)
	exchange := func(request, want []byte) {
		_, _ = requests.Write(request)
		if response, err := lines.ReadSlice('\n'); err != nil || !bytes.Contains(response, want) {
			require.Fail(tb, "a wrong response", "%s %v", response, err)
		}
	}
	params := `"name":"echo","arguments":{"text":"` + text + `"}`
	if revision == "2026-07-28" {
		params += `,"_meta":{"io.modelcontextprotocol/protocolVersion":"` + revision + `","io.modelcontextprotocol/clientCapabilities":{}}`
	} else {
		exchange([]byte(raw.Initialize(revision)+"\n"), []byte(revision))
	}
	request, want := []byte(raw.Request(1, "tools/call", "{"+params+"}")+"\n"), []byte(`"hello`)
	return func() { exchange(request, want) }
}

func TestAllocationsOfAServedCall(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	for revision, limit := range map[string]float64{"2025-11-25": 7, "2026-07-28": 11} {
		assert.LessOrEqual(t, testing.AllocsPerRun(200, servedEcho(t, revision, "hello")), limit, revision)
	}
}

func BenchmarkServedCall(b *testing.B) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		b.Run(revision, func(b *testing.B) { repeatCall(b, servedEcho(b, revision, "hello")) })
	}
}

func BenchmarkServedMegabyte(b *testing.B) {
	repeatCall(b, servedEcho(b, "2025-11-25", strings.Repeat("hello you ", 100_000)))
}

func repeatCall(b *testing.B, serve func()) {
	b.ReportAllocs()
	for b.Loop() {
		serve()
	}
}
