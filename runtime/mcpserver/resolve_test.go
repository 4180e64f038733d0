package mcpserver_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
)

func TestAHugeQueryIsNotTakenApart(t *testing.T) {
	s := newServer(t)
	s.AddResource(mcp.Resource{URI: "x:?a=1&b=2", Name: "r"}, readText)
	read := func(uri string) int64 {
		_, code := s.Serve(t.Context(), nil, exchangeIn(mcp.Revision20251125, "resources/read", `{"uri":"`+uri+`"}`))
		return code
	}
	require.Zero(t, read("%78%3A?%62%3D%32&%61%3D%31"), "a spelling that is nearly three times as long")

	const size = 1 << 20
	uri := "x:?" + strings.Repeat("&", size)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.EqualValues(t, -32002, read(uri))
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16*size), "a slice of its parameters alone takes that much")
}
