package main

import (
	"encoding/json"
	"fmt"
	"math"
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
	codecSegmentio
	codecSonic
	codecSonicStd
	codecGoccy
)

var codecNames = []string{"exact", "merged", "go-sdk", "mcp-go", "segmentio", "sonic", "sonic std", "goccy"}

// rivals are what the merged package is set against: on each message, the fastest of some contenders.
var rivals = []struct {
	name       string
	contenders []int
}{
	{"sonic", []int{codecSonic}},
	{"sonic std", []int{codecSonicStd}},
	{"goccy", []int{codecGoccy}},
	{"the faster SDK", []int{codecOfficial, codecMCPGo}},
	{"the faster SDK or segmentio", []int{codecOfficial, codecMCPGo, codecSegmentio}},
}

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
	if err := s.codecTimes("Decode", cases, func(c codecCase) []func() error { return c.decode }); err != nil {
		return err
	}
	if err := s.codecTimes("Encode", cases, func(c codecCase) []func() error { return c.encode }); err != nil {
		return err
	}
	s.codecAllocations(cases)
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

// codecTimes prints the tables of one operation.
func (s *session) codecTimes(operation string, cases []codecCase, ops func(codecCase) []func() error) error {
	durations, ratios := [][]string{slices.Concat([]string{"Message"}, codecNames)}, [][]string{{"Message"}}
	means, results := []string{"geometric mean"}, make([][]float64, len(rivals))
	for _, c := range cases {
		ns, err := s.race(ops(c)...)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		durations = append(durations, append([]string{c.name}, medians(ns)...))
		row := []string{c.name}
		for i, r := range rivals {
			ratio := math.Inf(1)
			for _, contender := range r.contenders {
				ratio = min(ratio, ns[contender].over(ns[codecMerged]))
			}
			results[i], row = append(results[i], ratio), append(row, times(ratio))
		}
		ratios = append(ratios, row)
	}
	for i, r := range rivals {
		ratios[0], means = append(ratios[0], r.name), append(means, times(geometricMean(results[i])))
	}
	s.table(operation+": time for one message", durations)
	s.table(operation+": how many times as long as the merged package the others take", append(ratios, means))
	return nil
}

func (s *session) codecAllocations(cases []codecCase) {
	count := func(ops []func() error) (counts []float64) {
		for _, op := range ops {
			counts = append(counts, testing.AllocsPerRun(s.rounds, func() { _ = op() })) // they have all succeeded before
		}
		return counts
	}
	rows := [][]string{slices.Concat([]string{"Message"}, codecNames, []string{"append"})}
	for _, c := range cases {
		decode, encode, row := count(c.decode), count(c.encode), []string{c.name}
		for i := range codecNames {
			row = append(row, fmt.Sprintf("%g / %g", decode[i], encode[i]))
		}
		rows = append(rows, append(row, fmt.Sprint(slices.Max(count(c.append)))))
	}
	s.table("Allocations: decode / encode, and mcpgen appending to a buffer with room", rows)
}
