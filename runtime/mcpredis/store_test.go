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

func TestAURLsQueryIsInNoError(t *testing.T) {
	for _, url := range []string{"redis://127.0.0.1:1?dial_timeout=hunter2", "redis://127.0.0.1:port?password=hunter2"} {
		_, err := mcpredis.Open(url)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
