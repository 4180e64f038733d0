package inflight

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const v2 = `{"jsonrpc":"2.0",`

func parse(text string) jsonrpc.Message { return jsonrpc.Parse([]byte(text), 0) }

// await registers a call whose owner is its id.
func await(t *testing.T, p *Table[wire.RequestID], id wire.RequestID) <-chan Reply {
	reply := make(chan Reply, 1)
	require.NoError(t, p.Await("", id, id, reply))
	return reply
}

func deliver(p *Table[wire.RequestID], m jsonrpc.Message) wire.RequestID {
	owner, _ := p.Deliver("", m)
	return owner
}

func TestIDsMatchByValue(t *testing.T) {
	p := New[wire.RequestID](Limits{})
	number, text := await(t, p, wire.IntID(3)), await(t, p, wire.StringID("3"))
	err := p.Await("", wire.IntID(3), wire.RequestID{}, nil)
	require.Error(t, err)

	require.Equal(t, wire.IntID(3), deliver(p, parse(v2+`"id":3.0,"result":{"a":1}}`)))
	require.Equal(t, Reply{Result: wire.MustRaw(`{"a":1}`)}, <-number)
	require.Zero(t, deliver(p, parse(v2+`"id":4,"result":{}}`)))
	require.Empty(t, text)

	require.Equal(t, wire.StringID("3"), deliver(p, parse(v2+`"id":3,"result":{}}`)))
	reply := <-text
	require.Zero(t, reply.Result)
	require.ErrorIs(t, reply.Err, jsonrpc.ErrInvalidResponse)
	require.ErrorContains(t, reply.Err, `had id "3", but the peer answered with id 3`)
	require.Empty(t, p.calls)
}

func TestErrorWithoutAnID(t *testing.T) {
	p := New[wire.RequestID](Limits{})
	parseError := parse(v2 + `"id":null,"error":{"code":-32700,"message":"x"}}`)
	require.Zero(t, deliver(p, parseError), "no call")
	long, short := await(t, p, wire.IntID(1)), await(t, p, wire.IntID(2))
	require.Zero(t, deliver(p, parseError), "two calls")
	p.Acknowledge("", wire.IntID(1))
	require.Zero(t, deliver(p, parse(v2+`"error":{"code":-32603,"message":"x"}}`)), "another code")
	require.Equal(t, wire.IntID(2), deliver(p, parseError))
	require.Equal(t, parseError.Error, (<-short).Err)
	require.Empty(t, long)
}

func TestUnusableResponseIsNotThePeersError(t *testing.T) {
	for want, m := range map[error]jsonrpc.Message{
		jsonrpc.ErrInvalidResponse: parse(v2 + `"id":1,"result":{"a":`),
		jsonrpc.ErrTooLarge:        jsonrpc.TooLarge([]byte(v2+`"id":1,"result":{"a":`), 10),
	} {
		p := New[wire.RequestID](Limits{})
		reply := await(t, p, wire.IntID(1))
		require.NotZero(t, deliver(p, m))
		err := (<-reply).Err
		require.ErrorIs(t, err, want)
		require.NotErrorAs(t, err, new(*jsonrpc.Error))
	}
}

func TestCloseEndsEveryCall(t *testing.T) {
	p := New[wire.RequestID](Limits{})
	kept, removed := await(t, p, wire.IntID(1)), await(t, p, wire.IntID(2))
	require.True(t, p.Forget("", wire.IntID(2)))
	gone := errors.New("gone")
	p.CloseCalls(gone)
	require.Equal(t, gone, (<-kept).Err)
	require.Empty(t, removed)
	require.False(t, p.Finish("", wire.IntID(1), Reply{}))
	err := p.Await("", wire.IntID(3), wire.RequestID{}, nil)
	require.Equal(t, gone, err)
}
