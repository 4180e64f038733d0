package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/benchdata"
)

// The contenders, in the order of the columns.
const (
	codecExact = iota
	codecMerged
	codecOfficial
	codecMCPGo
	codecSonic
)

var codecNames = []string{"exact", "merged", "go-sdk", "mcp-go", "sonic"}

// The targets.
const (
	meanOverSDK   = 5.0
	leastOverSDK  = 1.5
	meanOverSonic = 1.0
)

// codecCase is one message, with each contender's operations on it.
type codecCase struct {
	name           string
	decode, encode []func() error
	append         []func() error // mcpgen's alone
}

func compareCodecs(s *session) error {
	if err := checkSonic(); err != nil {
		return err
	}
	messages, err := benchdata.Messages()
	if err != nil {
		return err
	}
	var cases []codecCase
	for _, m := range messages {
		c, err := newCodecCase(m)
		if err != nil {
			return err
		}
		cases = append(cases, c)
	}
	decoding, err := s.codecTimes("Decode", cases, func(c codecCase) []func() error { return c.decode })
	if err != nil {
		return err
	}
	encoding, err := s.codecTimes("Encode", cases, func(c codecCase) []func() error { return c.encode })
	if err != nil {
		return err
	}
	s.table("Codec targets, for the worse of the two packages", slices.Concat(
		[][]string{{"Measure", "Target", "Result", ""}}, decoding, encoding, s.codecAllocations(cases)))
	return nil
}

// newCodecCase first checks that every contender gives back the message that it
// was given, so that none is timed on less than the whole job.
func newCodecCase(m benchdata.Message) (codecCase, error) {
	c := codecCase{name: m.Name}
	for i, codec := range codecsOf(m.Type) {
		v, err := codec.decode(m.Data)
		if err == nil {
			err = checkEncoding(codec.encode, v, m.Data)
		}
		if err == nil && codec.outgoing != nil {
			codec.outgoing(v, wire.MustRaw(string(m.Data)))
			err = checkEncoding(codec.encode, v, m.Data)
		}
		room := make([]byte, 0, 2*len(m.Data))
		appendTo := func(v any) ([]byte, error) { return codec.append(room, v) }
		if err == nil && codec.append != nil {
			err = checkEncoding(appendTo, v, m.Data)
			c.append = append(c.append, func() error { _, err := appendTo(v); return err })
		}
		if err != nil {
			return c, fmt.Errorf("%s on %s: %w", codecNames[i], m.Name, err)
		}
		c.decode = append(c.decode, func() error { _, err := codec.decode(m.Data); return err })
		c.encode = append(c.encode, func() error { _, err := codec.encode(v); return err })
	}
	return c, nil
}

func checkEncoding(encode func(any) ([]byte, error), v any, message []byte) error {
	data, err := encode(v)
	if err != nil {
		return err
	}
	var want, got any
	if err := json.Unmarshal(message, &want); err != nil {
		return err
	}
	if err := json.Unmarshal(data, &got); err != nil {
		return err
	}
	if !covers(got, want) {
		return fmt.Errorf("the message came back changed: %.300s", data)
	}
	return nil
}

// covers reports whether got has all that want has. It may have more members,
// since the SDKs write defaults for some that were absent.
func covers(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for name, value := range want {
			ok = ok && covers(object[name], value)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, covers)
	default:
		return reflect.DeepEqual(got, want)
	}
}

// codecTimes prints the table of one operation, and returns its rows of targets.
func (s *session) codecTimes(operation string, cases []codecCase, ops func(codecCase) []func() error) ([][]string, error) {
	rows := [][]string{slices.Concat([]string{"Message"}, codecNames, []string{"SDK/exact", "SDK/merged", "sonic/exact", "sonic/merged"})}
	var ratios [4][]float64
	for _, c := range cases {
		var samplers []sampler
		for _, op := range ops(c) {
			samplers = append(samplers, s.timer(op))
		}
		ns, err := s.interleave(samplers...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		row := []string{c.name}
		for _, contender := range ns {
			row = append(row, duration(contender.median()))
		}
		sdk := ns[codecOfficial]
		if sdk.over(ns[codecMCPGo]) > 1 {
			sdk = ns[codecMCPGo]
		}
		for i, r := range []float64{
			sdk.over(ns[codecExact]), sdk.over(ns[codecMerged]),
			ns[codecSonic].over(ns[codecExact]), ns[codecSonic].over(ns[codecMerged]),
		} {
			ratios[i], row = append(ratios[i], r), append(row, times(r))
		}
		rows = append(rows, row)
	}
	last := append([]string{"geometric mean"}, make([]string, len(codecNames))...)
	var means []float64
	for i := range ratios {
		means = append(means, geometricMean(ratios[i]))
		last = append(last, times(means[i]))
	}
	s.table(operation+": time for one message, and how many times as long the faster SDK and sonic take", append(rows, last))

	atLeast := func(measure string, target, result float64) []string {
		return []string{operation + ", " + measure, fmt.Sprintf("at least %g×", target), times(result), verdict(result >= target)}
	}
	return [][]string{
		atLeast("mean against the faster SDK", meanOverSDK, min(means[0], means[1])),
		atLeast("worst message against the faster SDK", leastOverSDK, slices.Min(slices.Concat(ratios[0], ratios[1]))),
		atLeast("mean against sonic", meanOverSonic, min(means[2], means[3])),
	}, nil
}

// codecAllocations prints the table of allocations, and returns its rows of targets.
func (s *session) codecAllocations(cases []codecCase) (targets [][]string) {
	count := func(ops []func() error) (counts []float64) {
		for _, op := range ops {
			counts = append(counts, testing.AllocsPerRun(s.rounds, func() { _ = op() })) // they have all succeeded before
		}
		return counts
	}
	rows := [][]string{slices.Concat([]string{"Message"}, codecNames, []string{"append"})}
	appending := 0.0
	for _, c := range cases {
		decode, encode, appends := count(c.decode), count(c.encode), slices.Max(count(c.append))
		row := []string{c.name}
		for i := range codecNames {
			row = append(row, fmt.Sprintf("%g / %g", decode[i], encode[i]))
		}
		rows, appending = append(rows, append(row, fmt.Sprint(appends))), max(appending, appends)
		if c.name == "tools100" || c.name == "resources500" {
			third := func(operation string, ours, theirs float64) []string {
				return []string{
					"Allocations, " + operation + " " + c.name, "at most a third of go-sdk's", fmt.Sprintf("%g of %g", ours, theirs), verdict(3*ours <= theirs),
				}
			}
			targets = append(targets,
				third("decoding", max(decode[codecExact], decode[codecMerged]), decode[codecOfficial]),
				third("encoding", max(encode[codecExact], encode[codecMerged]), encode[codecOfficial]))
		}
	}
	s.table("Allocations: decode / encode, and mcpgen appending to a buffer with room", rows)
	return append(targets, []string{"Allocations, appending", "none", fmt.Sprint(appending), verdict(appending == 0)})
}
