// Package server is the HTTP side of mcphttp's Handler: it checks headers, chooses
// status codes and writes event streams. What is in flight belongs to an
// [mcpserver.Endpoint], and what outlasts a connection to package replica.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/workers"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/replica"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// Config holds the settings that the options of package mcphttp describe.
type Config struct {
	replica.Config
	Limits          mcpserver.Limits
	MaxMessageBytes int
	WriteTimeout    time.Duration
	Sessionless     bool

	Origins, Hosts []string
	Authentication func(http.Handler) http.Handler
}

// Handler serves one server on two endpoints.
type Handler struct {
	// Streamable and Legacy are the endpoints of the two transports.
	Streamable, Legacy http.Handler

	config    Config
	server    *mcpserver.Server
	calls     *mcpserver.Endpoint
	replica   *replica.Replica
	log       *slog.Logger
	wireLog   *wirelog.Log
	revisions []wire.Revision
	older     bool               // some of the revisions have sessions
	delivery  mcpserver.Delivery // the part that all requests share

	workers      workers.Pool
	open         openReplies
	forwarded    atomic.Int64           // rounds that wait for another replica
	usualHost    atomic.Pointer[string] // the first Host that was known; most requests repeat it
	flushWarning sync.Once
	mirrors      header.Cache
}

// New returns a handler for s.
func New(s *mcpserver.Server, config Config) *Handler {
	h := &Handler{config: config, server: s, calls: s.NewEndpoint(config.Limits), log: s.Logger(), wireLog: s.WireLog(), revisions: s.Revisions()}
	h.older = slices.ContainsFunc(h.revisions, func(r wire.Revision) bool { return !mcpserver.Stateless(r) })
	h.open.interval = config.KeepAlive
	if h.replica = replica.New(s, h.calls, config.Config); h.replica.Shared() {
		h.delivery = mcpserver.Delivery{Replica: h.replica.Name(), Claim: h.replica.Claim}
	}
	h.Streamable, h.Legacy = h.guard(h.serveStreamable), h.guard(h.serveLegacy)
	return h
}

// Shutdown is that of mcphttp's Handler.
func (h *Handler) Shutdown(ctx context.Context) error {
	defer h.workers.Close()
	defer h.replica.Close()
	h.calls.Drain()
	select {
	case <-h.open.none():
	case <-ctx.Done():
	}
	// The calls that have ended may have left handlers that wait for a next round.
	select {
	case <-h.server.NoneWaiting():
	case <-time.After(h.replica.ReturnTime()):
	case <-ctx.Done():
	}
	if err := h.calls.Shutdown(ctx); err != nil {
		return err
	}
	return h.replica.Settle(ctx)
}
