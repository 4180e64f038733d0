package endurance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

const (
	workers = 4  // calls in flight on each client
	stages  = 10 // memory is measured after each
	// hang is how long a call may take. It is not a speed: calls take milliseconds.
	hang = 30 * time.Second
)

// soak is the state of TestCallsOverReconnectingClients.
type soak struct {
	*testing.T
	faultEvery                                int64
	answered, lost, cuts, deletes, reconnects atomic.Int64
}

type soakClient struct {
	*mcpclient.Client
	name  string
	wires *wires
	calls atomic.Int64
}

func TestCallsOverReconnectingClients(t *testing.T) {
	total := sized(10_000, 1_000_000)
	capped(t, 256*mib, sized(3*time.Minute, 30*time.Minute))
	s := &soak{T: t, faultEvery: sized[int64](50, 500)}
	clients := s.connect()

	// Each client makes the same number of calls, so the fast ones hide no others.
	each := (total-1)/(stages*len(clients)*workers) + 1
	var heaps []int
	for stage := range stages {
		var all sync.WaitGroup
		for i, c := range clients {
			for worker := range workers {
				all.Go(func() { s.work(c, rand.New(rand.NewPCG(uint64(stage), uint64(i*workers+worker))), each) })
			}
		}
		all.Wait()
		require.False(t, t.Failed())
		now := measure()
		heaps = append(heaps, now.heap)
		t.Logf("after %d calls: %s", s.answered.Load()+s.lost.Load(), now)
	}

	t.Logf("%d right answers; %d calls lost to %d cuts and %d deleted sessions; %d reconnections",
		s.answered.Load(), s.lost.Load(), s.cuts.Load(), s.deletes.Load(), s.reconnects.Load())
	assert.Positive(t, s.lost.Load())
	assert.Positive(t, s.deletes.Load())
	assert.Positive(t, s.reconnects.Load())
	assert.Less(t, s.lost.Load(), 3*workers*(s.cuts.Load()+s.deletes.Load()), "a fault should cost little more than the calls in flight")
	// At full size, this is passed by a leak of three bytes a call.
	assert.Less(t, slices.Min(heaps[stages-3:]), slices.Max(heaps[:3])+2*mib, "the heap grows")
}

// connect returns a client for each revision on each transport.
func (s *soak) connect() (clients []*soakClient) {
	server := newServer()
	// A handler whose question was lost with its connection waits for the answer timeout.
	s.Cleanup(func() { assert.NoError(s, server.Shutdown(context.Background())) })
	// Response streams are kept for resumption. With the default of five minutes,
	// the run would end before memory could level off.
	url := serveHTTP(s.T, server, mcphttp.WithReplayWindow(sized(time.Second, 5*time.Second)), mcphttp.WithPollInterval(10*time.Millisecond)).URL
	for _, revision := range mcp.Revisions() {
		for _, over := range []string{"stdio", "mcp", "sse"} {
			if over == "sse" && mcpserver.Stateless(revision) {
				continue
			}
			w := newWires(server)
			var transport mcpclient.Transport = w
			if over != "stdio" {
				transport = mcphttp.NewTransport(url+"/"+over, mcphttp.WithHTTPClient(&http.Client{Transport: w}))
			}
			c, err := mcpclient.Connect(s.Context(), transport, info, mcpclient.WithRevision(revision), mcpclient.WithLogger(quiet),
				mcpclient.OnCreateMessage(shout), mcpclient.OnReconnect(func() { s.reconnects.Add(1) }))
			require.NoError(s, err)
			s.Cleanup(func() {
				c.Close()
				w.cut()
				w.serving.Wait()
			})
			clients = append(clients, &soakClient{Client: c, name: over + "-" + string(revision), wires: w})
		}
	}
	return clients
}

func (s *soak) work(c *soakClient, random *rand.Rand, calls int) {
	for i := 0; i < calls && !s.Failed(); i++ {
		n := c.calls.Add(1)
		if n%s.faultEvery == 0 {
			if n/s.faultEvery%2 == 0 && c.wires.forget() {
				s.deletes.Add(1)
			} else {
				c.wires.cut()
				s.cuts.Add(1)
			}
		}
		kind := 0
		for roll := random.IntN(100); roll >= mix[kind].share; kind++ {
			roll -= mix[kind].share
		}
		ctx, cancel := context.WithTimeout(s.Context(), hang)
		err := mix[kind].call(ctx, c.Client, fmt.Sprintf("%s-%d", c.name, n))
		hung := ctx.Err() != nil
		cancel()
		switch {
		case hung:
			s.Errorf("%s: call %d (%s) hung: %v", c.name, n, mix[kind].name, err)
		case err == nil:
			s.answered.Add(1)
		case errors.Is(err, mcpclient.ErrConnectionLost) || errors.Is(err, mcpclient.ErrUnavailable) || errors.Is(err, mcpclient.ErrSessionLost):
			s.lost.Add(1)
		default:
			s.Errorf("%s: call %d (%s): %v", c.name, n, mix[kind].name, err)
		}
	}
}
