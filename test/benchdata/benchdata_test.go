package benchdata

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMadeMessagesResembleTheFiles(t *testing.T) {
	if os.Getenv("MCPGEN_TESTDATA") == "" {
		t.Skip("MCPGEN_TESTDATA is not set")
	}
	files, err := Messages()
	require.NoError(t, err)
	for i, made := range Made() {
		assert.InEpsilon(t, len(files[i].Data), len(made.Data), 0.05, "size of %s", made.Name)
		for _, part := range []string{`"`, `\`, "{", "[", ",", " ", "→"} {
			want := float64(bytes.Count(files[i].Data, []byte(part)))
			assert.InDelta(t, want, bytes.Count(made.Data, []byte(part)), want/10, "%q in %s", part, made.Name)
		}
	}
}
