package mcpredis_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func (r *redisServer) statistic(section, name string) float64 {
	_, rest, _ := strings.Cut(r.Info(r.t.Context(), section).Val(), "\n"+name+":")
	text, _, _ := strings.Cut(rest, "\r")
	value, err := strconv.ParseFloat(text, 64)
	require.NoError(r.t, err)
	return value
}

// TestCost measures the figures in docs/deployment.md. Run it with -v to see them.
func TestCost(t *testing.T) {
	r := startRedis(t, false)
	a, b := r.replica(), r.replica()
	anonymous := raw.New(t, a.MCP, "User", "2f1c8a4e-6b0d-4c57-9a3e-71d5b8c0e942")
	p := anonymous.Open("2025-11-25")
	legacy, stream := anonymous.At(a.SSE).OpenLegacy()

	// Redis counts a script and each command inside it.
	commands := func(what string, do func()) float64 {
		const rounds = 100
		do()
		before := r.statistic("stats", "total_commands_processed")
		for range rounds {
			do()
		}
		each := (r.statistic("stats", "total_commands_processed") - before - 1) / rounds
		t.Logf("%5.1f commands: %s", each, what)
		return each
	}
	assert.InDelta(t, 0, commands("a stateless call", func() {
		p.Stateless("tools/call", "echo", `"name":"echo","arguments":{"text":"hi"}`).Message()
	}), 0.25)
	assert.InDelta(t, 1, commands("a call in a session", func() { p.Post(echo).Message() }), 0.25)
	assert.InDelta(t, 2, commands("initialize and initialized", func() { anonymous.Open("2025-11-25") }), 0.25)
	assert.InDelta(t, 13, commands("a call with two notifications", func() {
		a.Proceed <- struct{}{}
		p.Post(raw.Call(1, "steps", `{"count":1}`)).Rest()
	}), 0.25)
	commands("resources/subscribe, with two replicas", func() { p.Post(subscribe("test:a")).Message() })
	commands("a legacy call that lands on the other of two replicas", func() {
		legacyAt(legacy, b).Post(echo).Accepted()
		stream.Message()
	})
	commands("a round that lands on the other of two replicas", func() {
		asked := anonymous.Stateless("tools/call", "ask", `"name":"ask"`).Message()
		anonymous.At(b.MCP).Stateless("tools/call", "ask", raw.NextRound("ask", asked, "file:///r")).Message()
	})

	const sessions = 5000
	r = startRedis(t, false)
	anonymous = anonymous.At(r.replica().MCP)
	anonymous.Open("2025-11-25").Do(http.MethodDelete, nil) // the replica's connections are open from here on
	keys := r.DBSize(t.Context()).Val()
	before := r.statistic("memory", "used_memory")
	for range sessions {
		anonymous.Post(raw.Request(0, "initialize", `{"protocolVersion":"2025-11-25","clientInfo":{"name":"example-desktop-client","version":"1.12.0"},`+
			`"capabilities":{"roots":{"listChanged":true},"sampling":{},"elicitation":{"form":{},"url":{}}}}`)).Message()
	}
	bytes := (r.statistic("memory", "used_memory") - before) / sessions
	require.EqualValues(t, keys+sessions, r.DBSize(t.Context()).Val())
	record := r.StrLen(t.Context(), r.Keys(t.Context(), "mcp:session:*").Val()[0]).Val()
	t.Logf("%5.0f bytes: a session, whose record has %d", bytes, record)
	assert.Greater(t, bytes, float64(record))
	assert.Less(t, bytes, 1000.0)
}
