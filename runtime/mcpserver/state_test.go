package mcpserver_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func key(b byte) []byte { return bytes.Repeat([]byte{b}, 32) }

func as(t *testing.T, s *mcpserver.Server, subject string) *linepeer.Peer {
	ctx := t.Context()
	if subject != "" {
		ctx = mcpserver.ContextWithPrincipal(ctx, &mcpserver.Principal{Issuer: "i", Subject: subject})
	}
	p := linepeer.Dial(ctx, t, s)
	p.Start(revE)
	return p
}

func resumed(params, state string) string {
	return linepeer.With(params, `"requestState":"`+state+`","inputResponses":{"who":`+accept("Ada")+`}`)
}

func TestStateIsBoundToCallerMethodAndArguments(t *testing.T) {
	s := withTool(t, greet)
	addTool(s, "u", greet)
	s.AddPrompt(mcp.Prompt{Name: "t"}, promptHi)
	const params = `{"name":"t","arguments":{"a":1,"b":"x"}}`
	p := as(t, s, "ada")
	state := text(p.Result("tools/call", params), "requestState")

	respelled := `{"arguments":{"b":"\u0078","a":1.0},"name":"t","_meta":{"progressToken":2}}`
	assert.Equal(t, "Ada", text(as(t, s, "ada").Result("tools/call", resumed(respelled, state)), "content/0/text"))
	for _, response := range []wire.Raw{
		as(t, s, "bo").Call("tools/call", resumed(params, state)),
		as(t, s, "").Call("tools/call", resumed(params, state)),
		p.Call("prompts/get", resumed(params, state)),
		p.Call("tools/call", resumed(`{"name":"u","arguments":{"a":1,"b":"x"}}`, state)),
		p.Call("tools/call", resumed(`{"name":"t","arguments":{"a":2,"b":"x"}}`, state)),
		p.Call("tools/call", `{"name":"t","requestState":7}`),
	} {
		failed(t, response, -32602, "requestState")
	}
}

func TestEveryDamageToStateIsNoticed(t *testing.T) {
	p := as(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		_, err := mcpserver.Remember(c, "k", func() (string, error) { return "a secret", nil })
		assert.NoError(t, err)
		return greet(ctx, c)
	}), "")
	state := text(p.Result("tools/call", callT), "requestState")
	sealed, err := base64.RawURLEncoding.DecodeString(state)
	require.NoError(t, err)
	assert.NotContains(t, string(sealed), "secret")
	for i := range sealed {
		flipped := bytes.Clone(sealed)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, sealed[:i]} {
			failed(t, p.Call("tools/call", resumed(callT, base64.RawURLEncoding.EncodeToString(damaged))), -32602, "requestState")
		}
	}
	sealed[0] = 2
	failed(t, p.Call("tools/call", resumed(callT, base64.RawURLEncoding.EncodeToString(sealed))), -32602, "format 2")
	failed(t, p.Call("tools/call", resumed(callT, state+"!")), -32602, "malformed")
}

func TestStateOpensOnOtherReplicasWhileKeysRotate(t *testing.T) {
	replica := func(keys ...[]byte) *linepeer.Peer {
		return as(t, withTool(t, greet, mcpserver.WithStateKeys(keys...)), "ada")
	}
	steps := []*linepeer.Peer{replica(key(1)), replica(key(1), key(2)), replica(key(2), key(1)), replica(key(2))}
	for from, sealer := range steps {
		state := text(sealer.Result("tools/call", callT), "requestState")
		for _, opener := range steps[max(from-1, 0):min(from+2, len(steps))] {
			assert.Equal(t, "Ada", text(opener.Result("tools/call", resumed(callT, state)), "content/0/text"))
		}
	}
	old := text(steps[0].Result("tools/call", callT), "requestState")
	failed(t, steps[3].Call("tools/call", resumed(callT, old)), -32602, "unknown key")
}

func TestStateExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := as(t, withTool(t, greet), "")
		state := text(p.Result("tools/call", callT), "requestState")
		time.Sleep(9 * time.Minute)
		p.Result("tools/call", resumed(callT, state))
		time.Sleep(2 * time.Minute)
		failed(t, p.Call("tools/call", resumed(callT, state)), -32602, "expired")
	})
}

func TestAnEarlierAnswerCannotBeReplaced(t *testing.T) {
	p := as(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		first, err1 := askName(ctx, c, "who")
		second, err2 := askName(ctx, c, "next")
		return mcpserver.Text(first + second), errors.Join(err1, err2)
	}), "")
	state := text(p.Result("tools/call", callT), "requestState")
	state = text(p.Result("tools/call", resumed(callT, state)), "requestState")
	got := p.Result("tools/call", `{"name":"t","requestState":"`+state+`","inputResponses":{"who":`+accept("Eve")+`,"next":`+accept("Bo")+`}}`)
	assert.Equal(t, "AdaBo", text(got, "content/0/text"))
}

func TestPrincipalKey(t *testing.T) {
	var anonymous *mcpserver.Principal
	keys := map[string]bool{}
	for _, p := range []*mcpserver.Principal{anonymous, {}, {Issuer: "ab"}, {Issuer: "a", Subject: "b"}, {Issuer: `a""b`}, {Subject: "ab"}, {ClientID: "ab"}} {
		assert.False(t, keys[p.Key()], "%+v", p)
		keys[p.Key()] = true
	}
	scoped := &mcpserver.Principal{Subject: "ab", Scopes: []string{"read"}}
	assert.True(t, keys[scoped.Key()])
	assert.True(t, scoped.HasScope("read"))
	assert.False(t, anonymous.HasScope("read"))
}
