package generatedtest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/benchdata"
	"github.com/mcpgen/mcpgen/test/benchdata/tree"
)

func TestEncodingChecksTheRulesOfNestedValues(t *testing.T) {
	inner := new(tree.Bounded)
	outer := tree.Bounded{Child: &tree.Bounded{Child: inner}}
	for _, name := range []string{"a", "b"} {
		inner.Extra.Set(name, wire.MustRaw("1"))
	}
	require.NoError(t, outer.Validate())
	inner.Extra.Set("c", wire.MustRaw("1"))
	assert.ErrorContains(t, outer.Validate(), "/child/child: expected at most 2 members")
}

func TestNestedRulesCannotTakeQuadraticTime(t *testing.T) {
	nested := func(leaf string) []byte { return benchdata.Nested(`{"children":[`, leaf, `]}`)(400) }
	require.NoError(t, new(tree.Unique).UnmarshalJSON(nested("{}")))
	large := nested(`{"x":"` + strings.Repeat("x", 1<<20) + `"}`)
	assert.ErrorIs(t, new(tree.Unique).UnmarshalJSON(large), wire.ErrLimit)
}
