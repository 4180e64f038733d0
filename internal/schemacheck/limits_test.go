package schemacheck_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/internal/schemacheck"
)

func TestAPeersValuesAreCounted(t *testing.T) {
	s, err := schemacheck.Compile([]byte(`{"items":{"type":"string"}}`), "")
	require.NoError(t, err)
	many := strings.Repeat("1,", 250_000)
	require.ErrorIs(t, s.ValidateSmall([]byte("["+many+"1]")), schemacheck.ErrLimit)
	require.NoError(t, s.ValidateSmall([]byte(`["\"`+many+`"]`)))
	require.ErrorContains(t, s.ValidateSmall([]byte(`["a",1]`)), "/1: expected a string")
}
