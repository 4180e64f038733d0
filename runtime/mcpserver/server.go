package mcpserver

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/workers"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Server holds the handlers of an MCP server. All its methods may be called
// concurrently, also while it is serving, and any number of transports may
// share it.
type Server struct {
	config
	info     mcp.Implementation
	identity *mcp.ResultMetaObject
	dialects []*dialect // oldest first
	chain    Handler
	// unwatched says that neither middleware nor a rule of visibility looks at results.
	unwatched bool

	routesMu    sync.RWMutex
	routes      map[string][]route
	unknown     Handler
	onSubscribe func(context.Context, *Call, string) error

	tools     catalog[toolEntry]
	prompts   catalog[promptEntry]
	resources resourceCatalog
	templates catalog[templateEntry]

	audience audience

	room       waitingRoom
	usedStates usedStates
	workers    workers.Pool

	closing   chan struct{}
	closeOnce sync.Once
}

// dialect is a revision with its codec options, made once.
type dialect struct {
	revision       mcp.Revision
	stateless      bool
	passThrough    bool
	encode, decode []wire.Option
	declared       mcp.ServerCapabilities
}

// New returns a server that introduces itself as info. It panics if an option
// is invalid, as the option's documentation says.
func New(info mcp.Implementation, opts ...Option) *Server {
	s := &Server{config: newConfig(opts), info: info, routes: map[string][]route{}, closing: make(chan struct{})}
	s.identity = &mcp.ResultMetaObject{ServerInfo: &s.info}
	for _, r := range s.revisions {
		d := &dialect{revision: r, stateless: Stateless(r), passThrough: s.passThrough, declared: s.declared(r)}
		d.decode = []wire.Option{wire.ForRevision(r), wire.MaxDepth(s.maxDepth), wire.Lenient()}
		if d.encode = d.decode[:2:2]; s.passThrough {
			d.encode = d.decode
		}
		s.dialects = append(s.dialects, d)
	}
	s.chain, s.unwatched = s.dispatch, len(s.middleware)+len(s.innermost)+len(s.visibility) == 0
	for _, m := range slices.Backward(slices.Concat(s.middleware, s.innermost)) {
		s.chain = m(s.chain)
	}

	provide(s, mcp.MethodInitialize, s.initialize)
	provide(s, mcp.MethodDiscover, s.discover)
	provide(s, mcp.MethodPing, ping)
	provide(s, mcp.MethodSetLevel, setLevel)
	provide(s, mcp.MethodSubscriptionsListen, s.listen)
	for _, d := range s.dialects {
		if d.declared.Tools != nil {
			s.provideTools()
		}
		if d.declared.Prompts != nil {
			s.providePrompts()
		}
		if d.declared.Resources != nil {
			s.provideResources()
		}
	}
	for _, e := range s.extensions {
		if e.Register != nil {
			e.Register(s)
		}
	}
	return s
}

// Stateless reports whether r is a revision without sessions, in which every
// request names its revision and capabilities. It goes by r's date, and does not
// say that r is known.
func Stateless(r mcp.Revision) bool { return r >= mcp.Revision20260728 }

// Revisions returns the revisions that the server speaks, oldest first.
func (s *Server) Revisions() []mcp.Revision { return slices.Clone(s.revisions) }

// Logger returns the logger for the server's own diagnostics, which bounds their
// rate and length. See [WithLogger].
func (s *Server) Logger() *slog.Logger { return s.logger }

// Shutdown ends what outlives an ordinary request, for good: it closes the
// subscriptions/listen streams gracefully, cancels the handlers that wait for an
// answer, and waits until they have returned or ctx ends. Shut the transports down first: they wait
// for the requests in flight.
func (s *Server) Shutdown(ctx context.Context) error {
	s.closeOnce.Do(func() { close(s.closing) })
	s.room.close()
	s.workers.Close()
	select {
	case <-s.NoneWaiting():
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for cancelled handlers to return: %w", context.Cause(ctx))
	}
}

func (s *Server) dialect(r mcp.Revision) *dialect {
	for _, d := range s.dialects {
		if d.revision == r {
			return d
		}
	}
	return nil
}

// newest returns the newest dialect of an era, or nil if the server has none.
func (s *Server) newest(stateless bool) *dialect {
	for _, d := range slices.Backward(s.dialects) {
		if d.stateless == stateless {
			return d
		}
	}
	return nil
}

func (s *Server) versions() []string {
	names := make([]string, 0, len(s.revisions))
	for _, r := range slices.Backward(s.revisions) {
		names = append(names, string(r))
	}
	return names
}
