package mcpserver_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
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
	p.Start(mcp.Revision20260728)
	return p
}

func resumed(params, state string) string {
	return linepeer.With(params, `"requestState":"`+state+`","inputResponses":{"who":`+accept("Ada")+`}`)
}

// eachWayToAsk runs a test with a handler that waits, and with one that runs again.
func eachWayToAsk(t *testing.T, h func(context.Context, call) (result, error), test func(*testing.T, func(context.Context, call) (result, error))) {
	t.Run("waiting", func(t *testing.T) { test(t, h) })
	t.Run("repeatable", func(t *testing.T) { test(t, repeatable(h)) })
}

func TestStateIsBoundToCallerMethodAndArguments(t *testing.T) {
	eachWayToAsk(t, greet, testBinding)
}

func testBinding(t *testing.T, h func(context.Context, call) (result, error)) {
	s := withTool(t, h)
	addTool(s, "u", h)
	s.AddPrompt(mcp.Prompt{Name: "t"}, promptHi)
	const params = `{"name":"t","arguments":{"a":1,"b":"x"}}`
	p := as(t, s, "ada")
	state := text(p.Result("tools/call", params), "requestState")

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
	respelled := `{"arguments":{"b":"\u0078","a":1.0},"name":"t","_meta":{"progressToken":2}}`
	assert.Equal(t, "Ada", text(as(t, s, "ada").Result("tools/call", resumed(respelled, state)), "content/0/text"))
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
	sealed[0] = 9
	failed(t, p.Call("tools/call", resumed(callT, base64.RawURLEncoding.EncodeToString(sealed))), -32602, "format 9")
	failed(t, p.Call("tools/call", resumed(callT, state+"!")), -32602, "malformed")
}

func TestStateOpensOnOtherReplicasWhileKeysRotate(t *testing.T) {
	replica := func(keys ...[]byte) *linepeer.Peer {
		return as(t, withTool(t, repeatable(greet), mcpserver.WithStateKeys(keys...)), "ada")
	}
	steps := []*linepeer.Peer{replica(key(1)), replica(key(1), key(2)), replica(key(2), key(1)), replica(key(2))}
	for from, sealer := range steps {
		for _, opener := range steps[max(from-1, 0):min(from+2, len(steps))] {
			state := text(sealer.Result("tools/call", callT), "requestState")
			assert.Equal(t, "Ada", text(opener.Result("tools/call", resumed(callT, state)), "content/0/text"))
		}
	}
	old := text(steps[0].Result("tools/call", callT), "requestState")
	failed(t, steps[3].Call("tools/call", resumed(callT, old)), -32602, "unknown key")
}

func TestARoundThatIsDeliveredTwiceActsOnce(t *testing.T) {
	var acts atomic.Int32
	eachWayToAsk(t, func(ctx context.Context, c call) (result, error) {
		r, err := greet(ctx, c)
		if err == nil {
			acts.Add(1)
		}
		return r, err
	}, func(t *testing.T, h func(context.Context, call) (result, error)) {
		acts.Store(0)
		p := as(t, withTool(t, h), "")
		round := resumed(callT, text(p.Result("tools/call", callT), "requestState"))
		for range 5 {
			p.Request("tools/call", round)
		}
		var refusals int
		for range 5 {
			if response := p.Next(); response.Get("result").IsZero() {
				failed(t, response, -32602, "already delivered")
				refusals++
			}
		}
		assert.Equal(t, 4, refusals)
		assert.EqualValues(t, 1, acts.Load())
	})
}

func TestReplicasShareTheRecordOfUsedState(t *testing.T) {
	var used sync.Map
	var down atomic.Bool
	ctx := mcpserver.ContextWithDelivery(t.Context(), &mcpserver.Delivery{Claim: func(_ context.Context, id string, ttl time.Duration) (bool, error) {
		if down.Load() {
			return false, errors.New("the store is down")
		}
		assert.Greater(t, ttl, 10*time.Minute, "the record outlasts the state")
		_, seen := used.LoadOrStore(id, true)
		return !seen, nil
	}})
	replica := func() *linepeer.Peer {
		p := linepeer.Dial(ctx, t, withTool(t, repeatable(greet), mcpserver.WithStateKeys(key(1))))
		p.Start(mcp.Revision20260728)
		return p
	}
	one, other := replica(), replica()
	round := resumed(callT, text(one.Result("tools/call", callT), "requestState"))
	down.Store(true)
	failed(t, other.Call("tools/call", round), -32603, "has not run")
	down.Store(false)
	assert.Equal(t, "Ada", text(other.Result("tools/call", round), "content/0/text"))
	failed(t, one.Call("tools/call", round), -32602, "already delivered")
}

func TestSealedStateReplaysAHandlerThatDeclaresNothing(t *testing.T) {
	before, after := withTool(t, repeatable(greet), mcpserver.WithStateKeys(key(1))), withTool(t, greet, mcpserver.WithStateKeys(key(1)))
	state := text(as(t, before, "").Result("tools/call", callT), "requestState")
	assert.Equal(t, "Ada", text(as(t, after, "").Result("tools/call", resumed(callT, state)), "content/0/text"))
}

// Stored states must open in every later release. A bubble's clock starts in the
// year 2000, when these had not expired.
func TestStoredStatesOfFormat1(t *testing.T) {
	const (
		remembered = "AT0MaHF5SeLjyQ-p1MXurP7Ghtor7WnKk44_UIc9UHP3cQRUzjyB1mKvrRd2s16mY7G9X1gYLnwPBhHpgXgbmRteim0AM2kcWMktWqTto5kB5-uiISYjU7Z-CfZJxhTQHECdM-VCIPgTX-VpCbpVs55gAI8p9PD0rrHIqbBeBgh7fcLNxtr4o1csLkaLxmvdW0lO-hf0PF46CTvTTQhhpw"
		parked     = "Ab9BNzT_WaBpAo9FUlWZacF7syfF27LGh16nXtyc7u-5EhW3Ubb05fM-EILlOttHRoE38MM-OENK4yg1XymDgSoRUMY6KbdPEr8M82N57v9bXkxb_6bHoNVr7JWQ1eCC82Za_dREVfFFkFKgazl4avofDTycBX2ssELY_qmU_GhSRtvOKiKba_AdDAKJcTHX-kaEZwoUD2GpiaprokGIv4J7euPepdpEEjLafeINkP7iplp63duxvasd"
	)
	synctest.Test(t, func(t *testing.T) {
		p := as(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			name, err1 := askName(ctx, c, "who")
			value, err2 := mcpserver.Remember(c, "k", func() (string, error) { return "lost", nil })
			return mcpserver.Text(name + " " + value), errors.Join(err1, err2)
		}, mcpserver.WithStateKeys(key(1))), "ada")
		assert.Equal(t, "Ada kept", text(p.Result("tools/call", resumed(callT, remembered)), "content/0/text"))
		failed(t, p.Call("tools/call", resumed(callT, parked)), -32602, "has ended")
	})
}

func TestForgedStateCostsLittleMemory(t *testing.T) {
	s := withTool(t, repeatable(greet))
	genuine := text(as(t, s, "").Result("tools/call", callT), "requestState")
	large := `{"name":"t","arguments":{"a":[0` + strings.Repeat(",0", 1<<18) + `]}}`
	for _, state := range []string{"x", genuine} {
		request := stateless(resumed(large, state))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, code := s.Serve(t.Context(), nil, request)
		runtime.ReadMemStats(&after)
		assert.EqualValues(t, -32602, code)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(10*len(large)))
	}
}

func TestStateExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := as(t, withTool(t, repeatable(greet)), "")
		state := text(p.Result("tools/call", callT), "requestState")
		time.Sleep(9 * time.Minute)
		p.Result("tools/call", resumed(callT, state))
		time.Sleep(2 * time.Minute)
		failed(t, p.Call("tools/call", resumed(callT, state)), -32602, "expired")
	})
}

func TestAnEarlierAnswerCannotBeReplaced(t *testing.T) {
	p := as(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		c.DeclareRepeatable()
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
