package endurance

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

var openers = map[string]opener{"sessions": openSession, "legacy": openLegacy, "listens": openListen}

func TestDroppedStreamsLeaveNothing(t *testing.T) {
	for _, kind := range slices.Sorted(maps.Keys(openers)) {
		t.Run(kind, func(t *testing.T) { holdAndDrop(t, kind) })
	}
}

// holdArgument makes the test binary the clients. In a process of their own they
// add nothing to the server's memory or open files, and can all die at once.
const holdArgument = "hold-streams"

var streamCount = sized(500, 10_000)

// hold opens the streams and says so in a line. When each has carried a list
// change, it prints a line with one session's path and headers, and waits.
func hold(kind, address string) error {
	side, err := dialRaw(address)
	if err != nil {
		return err
	}
	streams := make([]stream, streamCount)
	for i := range streams {
		conn, err := dialRaw(address)
		if err == nil {
			defer conn.Close()
			streams[i], err = openers[kind](conn, side)
		}
		if err != nil {
			return fmt.Errorf("stream %d: %w", i, err)
		}
	}
	fmt.Println("open")
	for i, s := range streams {
		if _, err := lineWith(s.events, mcp.NotificationToolListChanged.Name); err != nil {
			return fmt.Errorf("stream %d: %w", i, err)
		}
	}
	fmt.Println("heard", streams[0].path, strings.Join(streams[0].headers, " "))
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func holdAndDrop(t *testing.T, kind string) {
	idle := sized(5*time.Second, 15*time.Second) // long enough that no session expires before it has its stream
	capped(t, 768*mib, 5*time.Minute)
	s := newServer()
	address := serveHTTP(t, s, mcphttp.WithSessionTimeout(idle)).Listener.Addr().String()
	reserveGoroutines(2 * streamCount)
	start := measure()

	self, err := os.Executable()
	require.NoError(t, err)
	clients := exec.CommandContext(t.Context(), self, holdArgument, kind, address)
	clients.Stderr = os.Stderr
	_, err = clients.StdinPipe()
	require.NoError(t, err)
	stdout, err := clients.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, clients.Start())
	lines := bufio.NewReader(stdout)
	_, err = lineWith(lines, "open")
	require.NoError(t, err)
	s.ToolsChanged()
	heard, err := lineWith(lines, "heard")
	require.NoError(t, err)
	held := measure()
	require.GreaterOrEqual(t, held.goroutines, streamCount)
	require.NoError(t, clients.Process.Kill())
	require.Error(t, clients.Wait())

	// Go's maps keep their slots, here and in net/http. A session costs several times this.
	allowance := 64*kib + 200*streamCount
	dropped := time.Now()
	back := func(u usage) bool { return u.goroutines <= start.goroutines && u.heap <= start.heap+allowance }
	end := measure()
	for ; !back(end) && time.Since(dropped) < time.Minute; end = measure() {
		time.Sleep(idle / 10) // Expiry has no event.
	}
	t.Logf("start: %s", start)
	t.Logf("with %d streams: %s", streamCount, held)
	t.Logf("%s after the drop: %s", time.Since(dropped).Round(100*time.Millisecond), end)
	assert.True(t, back(end), "the goroutines should be back at the start, and the heap within %s of it", bytesText(allowance))
	if kind != "listens" {
		conn, err := dialRaw(address)
		require.NoError(t, err)
		defer conn.Close()
		session := strings.Fields(heard)
		_, _, err = conn.post(session[1], ping, session[2:]...)
		for tries := 0; err == nil && tries < 3; tries++ {
			// A few sessions may still fit in the allowance, and the ping has renewed this one.
			time.Sleep(idle + time.Second)
			_, _, err = conn.post(session[1], ping, session[2:]...)
		}
		assert.ErrorContains(t, err, "status 404")
	}
}

// reserveGoroutines has the Go runtime allocate the records of n goroutines,
// which it reuses but never frees.
func reserveGoroutines(n int) {
	var all sync.WaitGroup
	release := make(chan struct{})
	for range n {
		all.Go(func() { <-release })
	}
	close(release)
	all.Wait()
}
