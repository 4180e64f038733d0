package pending

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const v2 = `{"jsonrpc":"2.0",`

func parse(text string) jsonrpc.Message { return jsonrpc.Parse([]byte(text), 0) }

func add(t *testing.T, p *Table, id wire.RequestID) <-chan jsonrpc.Reply {
	reply, err := p.Add(id)
	require.NoError(t, err)
	return reply
}

func TestIDsMatchByValue(t *testing.T) {
	var p Table
	number, text := add(t, &p, wire.IntID(3)), add(t, &p, wire.StringID("3"))
	_, err := p.Add(wire.IntID(3))
	require.Error(t, err)

	require.Equal(t, wire.IntID(3), p.Deliver(parse(v2+`"id":3.0,"result":{"a":1}}`)))
	require.Equal(t, jsonrpc.Reply{Result: wire.MustRaw(`{"a":1}`)}, <-number)
	require.Zero(t, p.Deliver(parse(v2+`"id":4,"result":{}}`)))
	require.Empty(t, text)

	require.Equal(t, wire.StringID("3"), p.Deliver(parse(v2+`"id":3,"result":{}}`)))
	reply := <-text
	require.Zero(t, reply.Result)
	require.ErrorIs(t, reply.Err, jsonrpc.ErrInvalidResponse)
	require.ErrorContains(t, reply.Err, `had id "3", but the peer answered with id 3`)
	require.Empty(t, p.calls)
}

func TestErrorWithoutAnID(t *testing.T) {
	var p Table
	parseError := parse(v2 + `"id":null,"error":{"code":-32700,"message":"x"}}`)
	require.Zero(t, p.Deliver(parseError), "no call")
	long, short := add(t, &p, wire.IntID(1)), add(t, &p, wire.IntID(2))
	require.Zero(t, p.Deliver(parseError), "two calls")
	p.Acknowledge(wire.IntID(1))
	require.Zero(t, p.Deliver(parse(v2+`"error":{"code":-32603,"message":"x"}}`)), "another code")
	require.Equal(t, wire.IntID(2), p.Deliver(parseError))
	require.Equal(t, parseError.Error, (<-short).Err)
	require.Empty(t, long)
}

func TestUnusableResponseIsNotThePeersError(t *testing.T) {
	for want, m := range map[error]jsonrpc.Message{
		jsonrpc.ErrInvalidResponse: parse(v2 + `"id":1,"result":{"a":`),
		jsonrpc.ErrTooLarge:        jsonrpc.TooLarge([]byte(v2+`"id":1,"result":{"a":`), 10),
	} {
		var p Table
		reply := add(t, &p, wire.IntID(1))
		require.NotZero(t, p.Deliver(m))
		err := (<-reply).Err
		require.ErrorIs(t, err, want)
		require.NotErrorAs(t, err, new(*jsonrpc.Error))
	}
}

func TestCloseEndsEveryCall(t *testing.T) {
	var p Table
	kept, removed := add(t, &p, wire.IntID(1)), add(t, &p, wire.IntID(2))
	require.True(t, p.Remove(wire.IntID(2)))
	gone := errors.New("gone")
	p.Close(gone)
	require.Equal(t, gone, (<-kept).Err)
	require.Empty(t, removed)
	require.False(t, p.End(wire.IntID(1), jsonrpc.Reply{}))
	_, err := p.Add(wire.IntID(3))
	require.Equal(t, gone, err)
}
