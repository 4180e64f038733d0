package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestEcho(t *testing.T) {
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		result := linepeer.Open(t, newServer(), rev).Result("tools/call", `{"name":"echo","arguments":{"text":"two\nlines"}}`)
		assert.JSONEq(t, `[{"type":"text","text":"two\nlines"}]`, result.Get("content").String())
	})
}
