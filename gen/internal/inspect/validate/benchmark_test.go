package validate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
)

// BenchmarkCheck reads tool calls and their results of about 1 KB.
func BenchmarkCheck(b *testing.B) {
	text := func(words int) string { return `{"type":"text","text":"` + strings.Repeat("word ", words) + `\n"}` }
	hit := `{"id":7,"title":"a title here","score":0.5,"tags":["a","b"]}`
	for name, result := range map[string]string{
		"text":       `{"content":[` + text(190) + `]}`,
		"structured": `{"content":[` + strings.Repeat(text(20)+",", 2) + text(20) + `],"structuredContent":{"hits":[` + strings.Repeat(hit+",", 9) + hit + `]}}`,
	} {
		var capture strings.Builder
		for id := range 1000 {
			fmt.Fprintf(&capture, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"search","arguments":{"query":"weather","limit":10}}}`+"\n", id)
			fmt.Fprintf(&capture, `{"result":%s,"jsonrpc":"2.0","id":%d}`+"\n", result, id)
		}
		b.Run(name, func(b *testing.B) {
			v, err := gen.NewValidator(gen.ValidateConfig{Revision: "2025-11-25"})
			require.NoError(b, err)
			b.SetBytes(int64(capture.Len()))
			for b.Loop() {
				tally, err := v.Check(name, strings.NewReader(capture.String()), nil)
				require.NoError(b, err)
				require.Equal(b, gen.Tally{Messages: 2000}, tally)
			}
		})
	}
}
