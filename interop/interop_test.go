package interop

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
)

type transport string

const (
	overStdio transport = "stdio"
	overHTTP  transport = "http"
	overSSE   transport = "sse"
)

var transports = []transport{overStdio, overHTTP, overSSE}

// endpoint is where a client finds a server.
type endpoint struct {
	Transport transport `json:"transport"`
	URL       string    `json:"url"`
	Command   []string  `json:"command"`
}

// A server is one SDK's implementation of what the script needs.
type server struct {
	stdio   func() error
	handler func(t *testing.T, over transport, revision mcp.Revision) http.Handler
}

var servers = map[string]server{"mcpgen": ourServer, "go-sdk": officialServer, "mcp-go": mcpGoServer}

// A client connects with the revision, or with its own choice if that is empty.
type client func(ctx context.Context, t *testing.T, at endpoint, revision mcp.Revision, steps []step) outcome

// serveArgument makes the test binary the stdio server that the next argument names.
const serveArgument = "serve-stdio"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == serveArgument {
		if err := servers[os.Args[2]].stdio(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func start(t *testing.T, name string, over transport, revision mcp.Revision) endpoint {
	if over == overStdio {
		self, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		return endpoint{Transport: over, Command: []string{self, serveArgument, name}}
	}
	s := httptest.NewServer(servers[name].handler(t, over, revision))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return endpoint{Transport: over, URL: s.URL + "/" + string(over)}
}

// A pairing is one run of the script.
type pairing struct {
	over   transport
	pinned mcp.Revision // what the client is told to speak; empty leaves it the choice
	agreed mcp.Revision
}

func (p pairing) String() string {
	if p.pinned == "" {
		return string(p.over) + "/negotiated"
	}
	return string(p.over) + "/" + string(p.pinned)
}

// pairings pins each revision on each transport, and then lets the two sides
// negotiate. They go up to newest, or on legacy SSE to newestOnSSE: no revision
// defines that transport without sessions, but our server allows it.
func pairings(newest, newestOnSSE mcp.Revision) (all []pairing) {
	for _, over := range transports {
		best := newest
		if over == overSSE {
			best = newestOnSSE
		}
		for _, revision := range mcp.Revisions() {
			if revision <= best {
				all = append(all, pairing{over, revision, revision})
			}
		}
		all = append(all, pairing{over, "", best})
	}
	return all
}

func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func (p pairing) run(t *testing.T, c client, serverName string, steps []step) {
	t.Run(p.String(), func(t *testing.T) {
		t.Parallel()
		at := start(t, serverName, p.over, p.agreed)
		steps := stepsFor(steps, p.agreed)
		c(deadline(t), t, at, p.pinned, steps).check(t, p.agreed, steps)
	})
}
