package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

// compareServers puts each server, in a process of its own, under the same load.
func compareServers(s *session) error {
	if err := s.compareCalls("Server", s.enterServer); err != nil {
		return err
	}
	sessions := 2000
	if s.quick {
		sessions = 200
	}
	var idle []idleCost
	for contender := ours; contender < len(programs); contender++ {
		cost, err := s.measureIdle(contender, sessions)
		if err != nil {
			return fmt.Errorf("idle sessions of %s: %w", contenderNames[contender], err)
		}
		idle = append(idle, cost)
	}
	s.table("An idle session", [][]string{
		append([]string{""}, contenderNames[ours:]...),
		cells([]string{"memory"}, idle, func(c idleCost) string { return fmt.Sprintf("%.1f KB", c.bytes/1000) }),
		cells([]string{"goroutines"}, idle, func(c idleCost) string { return fmt.Sprint(c.goroutines) }),
	})
	return nil
}

func (s *session) enterServer(contender int, m mode) (entrant, error) {
	profile := ""
	if contender == ours {
		profile = s.profilePath("server", m)
	}
	p, err := s.startServer(contender, m, profile)
	if err != nil {
		return entrant{}, err
	}
	newLoad := lineLoad
	if m.http {
		newLoad = httpLoad
	}
	calls, err := newLoad(p, m, contender != bare)
	if err != nil {
		return entrant{}, errors.Join(err, p.stop())
	}
	return entrant{calls, p.usage, p.stop}, nil
}

// idleCost is what one more session holds.
type idleCost struct{ bytes, goroutines float64 }

// measureIdle opens sessions over one connection, and makes one call in each.
func (s *session) measureIdle(contender, sessions int) (cost idleCost, err error) {
	m := mode{http: true, revision: withSession}
	p, err := s.startServer(contender, m, "")
	if err != nil {
		return cost, err
	}
	defer func() { err = errors.Join(err, p.stop()) }()
	defer p.watch(0)()
	c, err := dial(p)
	if err != nil {
		return cost, err
	}
	defer c.Close()
	open := func(sessions int) (host.Usage, error) {
		for range sessions {
			id, err := c.initialize(m)
			if err == nil {
				err = c.caller(m, id, true)(0)
			}
			if err != nil {
				return host.Usage{}, err
			}
		}
		return p.settledUsage()
	}
	before, err := open(sessions / 10) // what is made on first use is no session's
	if err != nil {
		return cost, err
	}
	after, err := open(sessions)
	n := float64(sessions)
	return idleCost{
		bytes: (float64(after.Bytes) - float64(before.Bytes)) / n,
		// Rounded to a tenth, since goroutines of net/http come and go.
		goroutines: math.Round(10*float64(max(after.Goroutines-before.Goroutines, 0))/n) / 10,
	}, err
}
