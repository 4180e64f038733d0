package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/interop/compare/host"
)

// The contenders among servers and among clients, in the order of the columns.
const (
	bare = iota
	ours
	official
	mcpGo
)

var contenderNames = []string{"bare", "mcpgen", "go-sdk", "mcp-go"}

const (
	withSession    = mcp.Revision20251125
	withoutSession = mcp.Revision20260728
)

// mode is a transport and a revision.
type mode struct {
	http     bool
	revision mcp.Revision
}

var modes = []mode{
	{http: true, revision: withSession},
	{http: true, revision: withoutSession},
	{revision: withSession},
	{revision: withoutSession},
}

func (m mode) stateless() bool { return m.revision == withoutSession }

func (m mode) transport() string {
	if m.http {
		return "HTTP"
	}
	return "stdio"
}

func (m mode) String() string {
	if m.stateless() {
		return m.transport() + ", " + string(m.revision)
	}
	return m.transport() + " with a session"
}

// entrant is a contender that is ready to be measured in one mode.
type entrant struct {
	calls load
	usage func() (host.Usage, error) // of the side that is measured
	stop  func() error
}

// costs are one contender's, by round.
type costs struct{ rate, cpu, allocations series }

// compareCalls measures every contender in every mode and prints the figures.
func (s *session) compareCalls(side string, enter func(contender int, m mode) (entrant, error)) error {
	rows := [][]string{slices.Concat([]string{"", "Measure"}, contenderNames)}
	for _, m := range modes {
		c, err := s.measureCalls(m, enter)
		if err != nil {
			return fmt.Errorf("%s: %w", m, err)
		}
		fasterSDK := c[official]
		if c[mcpGo].rate.over(fasterSDK.rate) > 1 {
			fasterSDK = c[mcpGo]
		}
		against := func(base costs) func(costs) string {
			return func(c costs) string { return times(c.rate.over(base.rate)) }
		}
		rows = append(rows,
			cells([]string{m.String(), "calls a second"}, c, func(c costs) string { return fmt.Sprintf("%.0f", c.rate.median()) }),
			cells([]string{"", "against bare"}, c, against(c[bare])),
			cells([]string{"", "against the faster SDK"}, c, against(fasterSDK)),
			cells([]string{"", "processor time a call"}, c, func(c costs) string { return duration(c.cpu.median()) }),
			cells([]string{"", "allocations a call"}, c, func(c costs) string { return fmt.Sprintf("%.0f", c.allocations.median()) }))
	}
	s.table(fmt.Sprintf("%s: one tool, %d calls in flight", side, inFlight), rows)
	return nil
}

// cells appends one cell for each value to a row.
func cells[T any](row []string, values []T, cell func(T) string) []string {
	for _, v := range values {
		row = append(row, cell(v))
	}
	return row
}

func (s *session) measureCalls(m mode, enter func(int, mode) (entrant, error)) (all []costs, err error) {
	// A sample has to span many collections, so it is longer than a codec's.
	length := max(4*s.sample, 20*time.Millisecond)
	all = make([]costs, len(contenderNames))
	var samplers []sampler
	for i, name := range contenderNames {
		named := func(err error) error {
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		}
		e, failure := enter(i, m)
		if failure != nil {
			return nil, named(failure)
		}
		defer func() {
			if failure := e.stop(); err == nil {
				err = named(failure)
			}
		}()
		if _, err := e.calls(length); err != nil { // to warm up
			return nil, named(err)
		}
		samplers = append(samplers, func() (float64, error) { return 0, named(all[i].sample(e, length)) })
	}
	_, err = s.interleave(samplers...)
	return all, err
}

func (c *costs) sample(e entrant, length time.Duration) error {
	before, err := e.usage()
	if err != nil {
		return err
	}
	start := time.Now()
	calls, err := e.calls(length)
	elapsed := time.Since(start)
	if err != nil {
		return err
	}
	after, err := e.usage()
	if err != nil {
		return err
	}
	c.rate = append(c.rate, float64(calls)/elapsed.Seconds())
	c.cpu = append(c.cpu, float64(after.CPU-before.CPU)/float64(calls))
	c.allocations = append(c.allocations, float64(after.Allocations-before.Allocations)/float64(calls))
	return nil
}
