package mcpredis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcpredis"
)

func TestNoPartOfAPasswordIsInAnError(t *testing.T) {
	for _, password := range []string{"first/second", "first#second", "first?second", "12/second", "first%second"} {
		_, err := mcpredis.Open("redis://:" + password + "@127.0.0.1:1")
		require.ErrorContains(t, err, "percent-encode", password)
		assert.NotRegexp(t, "first|second", err.Error())
	}
}
