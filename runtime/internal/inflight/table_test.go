package inflight

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

type table = Table[struct{}]

func newTable(inFlight, sessionless int) *table {
	return New[struct{}](Limits{InFlight: inFlight, Sessionless: sessionless})
}

func begin(t *testing.T, table *table, a Arrival) *Request {
	t.Helper()
	r := new(Request)
	_, err := table.Begin(context.Background(), r, a)
	require.NoError(t, err)
	return r
}

func refused(t *testing.T, table *table, a Arrival, reason error) {
	t.Helper()
	_, err := table.Begin(context.Background(), new(Request), a)
	require.ErrorIs(t, err, reason)
}

func finish(table *table, requests ...*Request) {
	for _, r := range requests {
		table.End(r)
		table.Release(r)
	}
}

func from(peer string, id int64) Arrival { return Arrival{Peer: peer, ID: wire.IntID(id)} }

func TestEachPeerHasItsOwnLimit(t *testing.T) {
	table := newTable(1, 1)
	first := begin(t, table, from("a", 1))
	refused(t, table, from("a", 2), ErrOverloaded)
	rest := []*Request{
		begin(t, table, from("b", 1)),
		begin(t, table, Arrival{Peer: "a", ID: wire.IntID(3), Unlimited: true}),
		begin(t, table, Arrival{Peer: "a", ID: wire.IntID(4), Unlimited: true}),
		begin(t, table, Arrival{Peer: "a", ID: wire.IntID(1), Sessionless: true}),
	}
	table.End(first)
	rest = append(rest, begin(t, table, from("a", 1)))
	table.Release(first)
	sessionless := rest[3].peer
	finish(table, rest...)
	require.Empty(t, sessionless.unnamed)
	require.Len(t, table.peers, 1, "of the idle peers, only the latest is kept")
	begin(t, table, from("c", 1))
	require.Len(t, table.peers, 1)
}

func TestRequestsWithoutASessionShareALimit(t *testing.T) {
	table := newTable(1, 3)
	anonymous := Arrival{ID: wire.IntID(1), Sessionless: true}
	known := Arrival{Peer: "p", ID: wire.IntID(1), Sessionless: true}
	begin(t, table, known)
	refused(t, table, known, ErrOverloaded)
	begin(t, table, anonymous)
	last := begin(t, table, anonymous)
	refused(t, table, anonymous, ErrOverloaded)
	begin(t, table, from("s", 1))
	begin(t, table, Arrival{ID: wire.IntID(1), Sessionless: true, Listen: true})

	table.End(last)
	refused(t, table, anonymous, ErrOverloaded)
	table.Release(last)
	begin(t, table, anonymous)
}

func TestAPeerThatDoesNotReadIsRefused(t *testing.T) {
	table := newTable(1, 1)
	var r *Request
	for range maxUnsent + 1 {
		r = begin(t, table, from("a", 1))
		table.End(r)
	}
	refused(t, table, from("a", 1), ErrOverloaded)
	refused(t, table, Arrival{Peer: "a", Unlimited: true}, ErrOverloaded)
	begin(t, table, Arrival{Peer: "a"})
	table.Release(r)
	begin(t, table, from("a", 1))
}

func TestDrainingWaitsForResponsesAndNotifications(t *testing.T) {
	table := newTable(1, 1)
	request := begin(t, table, from("a", 1))
	drained := table.Drain()
	refused(t, table, from("b", 1), ErrDraining)
	notification := new(Request)
	ctx, err := table.Begin(context.Background(), notification, Arrival{Peer: "b"})
	require.NoError(t, err)
	finish(table, request)

	table.CancelAll(ErrDraining)
	require.ErrorIs(t, context.Cause(ctx), ErrDraining)
	refused(t, table, Arrival{Peer: "b"}, ErrDraining)
	table.End(notification)
	select {
	case <-drained:
		t.Fatal("drained before the last release")
	default:
	}
	table.Release(notification)
	<-drained
}

func TestNothingBeginsOnceDrained(t *testing.T) {
	table := newTable(1, 1)
	<-table.Drain()
	<-table.Drain()
	refused(t, table, Arrival{}, ErrDraining)
}

func TestAnEarlyCancellationIsRememberedForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newTable(9, 1)
		table.WithdrawOrRemember("a", wire.IntID(1))
		time.Sleep(earlyLifetime - time.Second)
		table.WithdrawOrRemember("a", wire.IntID(2))
		time.Sleep(earlyLifetime)
		refused(t, table, from("a", 2), ErrWithdrawn)
		begin(t, table, from("a", 2))
		table.WithdrawOrRemember("a", wire.IntID(4))
		time.Sleep(time.Second)
		begin(t, table, from("a", 1))
		refused(t, table, from("a", 4), ErrWithdrawn)

		table.WithdrawOrRemember("a", wire.IntID(3))
		time.Sleep(2 * earlyLifetime)
		begin(t, table, from("a", 3))
	})
}

func TestEarlyCancellationsTakeBoundedMemory(t *testing.T) {
	table := newTable(1, 1)
	for id := range int64(3 * maxEarly) {
		table.WithdrawOrRemember("a", wire.IntID(id))
	}
	require.LessOrEqual(t, len(table.early.newer)+len(table.early.older), 2*maxEarly)
	refused(t, table, from("a", 2*maxEarly), ErrWithdrawn)
}
