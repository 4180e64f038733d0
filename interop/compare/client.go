package main

import (
	"errors"
	"time"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

// compareClients runs each client in this process, against mcpgen's server in another.
func compareClients(s *session) error { return s.compareCalls("Client", s.enterClient) }

func (s *session) enterClient(contender int, m mode) (entrant, error) {
	p, err := s.startServer(ours, m, "")
	if err != nil {
		return entrant{}, err
	}
	connected := p.watch(0)
	c, err := clients[contender](p, m)
	if connected(); err != nil {
		return entrant{}, errors.Join(err, p.stop())
	}
	stop := func() error { return errors.Join(c.close(), p.stop()) }
	if contender == ours {
		// The profile would take in the other clients too, so it has a run of its own.
		if err := profileCalls(s.profilePath("client", m), c.calls, time.Duration(4*s.rounds)*s.sample); err != nil {
			return entrant{}, errors.Join(err, stop())
		}
	}
	calls := func(d time.Duration) (int, error) {
		defer p.watch(d)()
		return c.calls(d)
	}
	return entrant{calls, host.OwnUsage, stop}, nil
}

func profileCalls(path string, calls load, d time.Duration) error {
	if path == "" {
		return nil
	}
	stop, err := host.StartProfile(path)
	if err != nil {
		return err
	}
	defer stop()
	_, err = calls(d)
	return err
}
