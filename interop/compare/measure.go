package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

// sampler takes one measurement of one contender.
type sampler func() (float64, error)

// series is one contender's measurements, by round.
type series []float64

// interleave samples every contender once a round, so that a slow spell of the
// machine meets them all. Each round starts with the next contender, and each
// sample with a collection, so that nobody pays for another's garbage.
func (s *session) interleave(samplers ...sampler) ([]series, error) {
	results := make([]series, len(samplers))
	for round := range s.rounds {
		for turn := range samplers {
			i := (round + turn) % len(samplers)
			runtime.GC()
			value, err := samplers[i]()
			if err != nil {
				return nil, err
			}
			results[i] = append(results[i], value)
		}
	}
	return results, nil
}

// hurried returns a session with a third of the rounds, for work that is long or has many cases.
func (s *session) hurried() *session {
	fewer := *s
	fewer.rounds = (s.rounds + 2) / 3
	return &fewer
}

// race times some operations beside each other.
func (s *session) race(ops ...func() error) ([]series, error) {
	var samplers []sampler
	for _, op := range ops {
		samplers = append(samplers, s.timer(op, s.sample))
	}
	return s.interleave(samplers...)
}

var started = time.Now()

// now reads the session's clock.
func (s *session) now() time.Duration {
	if !s.cpu {
		return time.Since(started)
	}
	used, _ := host.CPUTime() // main has seen it work
	return used
}

// timer returns a sampler of the nanoseconds that op takes. It reads the clock
// once for a batch of calls, and batches grow until the sample is long enough.
func (s *session) timer(op func() error, length time.Duration) sampler {
	return func() (float64, error) {
		start, calls := s.now(), 0
		for {
			for range calls/4 + 1 {
				if err := op(); err != nil {
					return 0, err
				}
				calls++
			}
			if elapsed := s.now() - start; elapsed >= length && elapsed > 0 {
				return float64(elapsed) / float64(calls), nil
			}
		}
	}
}

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// medians shows the time of each contender.
func medians(contenders []series) (cells []string) {
	for _, ns := range contenders {
		cells = append(cells, duration(ns.median()))
	}
	return cells
}

// over returns the median of the ratios of s to other, round by round.
func (s series) over(other series) float64 {
	ratios := make(series, len(s))
	for i := range s {
		ratios[i] = s[i] / other[i]
	}
	return ratios.median()
}

func geometricMean(ratios []float64) float64 {
	sum := 0.0
	for _, r := range ratios {
		sum += math.Log(r)
	}
	return math.Exp(sum / float64(len(ratios)))
}

func times(ratio float64) string { return fmt.Sprintf("%.2f×", ratio) }

// duration shows nanoseconds to about three digits.
func duration(ns float64) string {
	unit := math.Pow10(max(int(math.Log10(ns))-2, 0))
	return time.Duration(ns).Round(time.Duration(unit)).String()
}
