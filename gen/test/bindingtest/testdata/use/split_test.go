package use

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/scratch/split"
)

func TestASplitMemberIsWrittenOnce(t *testing.T) {
	both := split.Resource{Size: new(int64(1)), SizeText: new("one")}
	for revision, want := range map[split.Revision]string{split.Revision20251125: `1`, split.Revision20990101: `"one"`, "": `"one"`} {
		out, err := split.Marshal(revision, both)
		require.NoError(t, err)
		var back split.Resource
		require.NoError(t, split.Unmarshal(revision, out, &back), "%s", out)
		assert.Equal(t, want, wire.MustRaw(string(out)).Get("size").String())
	}
	for _, one := range []split.Resource{{Size: both.Size}, {SizeText: both.SizeText}} {
		out, err := one.MarshalJSON()
		require.NoError(t, err)
		var back split.Resource
		require.NoError(t, back.UnmarshalJSON(out))
		assert.Equal(t, one, back)
	}
}
