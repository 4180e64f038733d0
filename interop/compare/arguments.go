package main

import (
	"encoding/json"
	"fmt"

	"github.com/mcpgen/mcpgen/test/benchdata"
	"github.com/mcpgen/mcpgen/test/benchdata/tools"
)

// The structs for encoding/json have no pointers, and nothing checks their values.
type (
	plainSearch struct {
		Query string   `json:"query"`
		Limit int64    `json:"limit"`
		Paths []string `json:"paths"`
	}
	plainIssue struct {
		Project  string   `json:"project"`
		Title    string   `json:"title"`
		Body     string   `json:"body"`
		Priority string   `json:"priority"`
		Labels   []string `json:"labels"`
		Draft    bool     `json:"draft"`
		Hours    float64  `json:"hours"`
	}
	plainEdit struct {
		Path  string `json:"path"`
		Edits []struct {
			Line int64  `json:"line"`
			Text string `json:"text"`
		} `json:"edits"`
	}
	plainWrite struct {
		Path    string `json:"path"`
		Content string `json:"content"`
	}
)

func argumentCodecs[Plain, T any, P generatedType[T]]() []messageCodec {
	return []messageCodec{exactCodec[T, P](), plainCodec[Plain](json.Unmarshal, json.Marshal)}
}

// compareArguments decodes the arguments of tools into the types that `mcpgen tools` writes.
func compareArguments(s *session) error {
	rows := [][]string{{"Tool", "bytes", "generated", "encoding/json", "ratio"}}
	var ratios []float64
	for _, tool := range []struct {
		name   string
		codecs []messageCodec
	}{
		{"search", argumentCodecs[plainSearch, tools.SearchArgs]()},
		{"open_issue", argumentCodecs[plainIssue, tools.OpenIssueArgs]()},
		{"edit", argumentCodecs[plainEdit, tools.EditArgs]()},
		{"write", argumentCodecs[plainWrite, tools.WriteArgs]()},
	} {
		data := []byte(benchdata.Arguments()[tool.name])
		var ops []func() error
		for _, codec := range tool.codecs {
			v, err := codec.decode(data)
			if err == nil {
				err = checkEncoding(codec.encode, v, data)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", tool.name, err)
			}
			ops = append(ops, func() error { _, err := codec.decode(data); return err })
		}
		ns, err := s.race(ops...)
		if err != nil {
			return fmt.Errorf("%s: %w", tool.name, err)
		}
		ratios = append(ratios, ns[1].over(ns[0]))
		rows = append(rows, append(append([]string{tool.name, fmt.Sprint(len(data))}, medians(ns)...), times(ns[1].over(ns[0]))))
	}
	rows = append(rows, []string{"geometric mean", "", "", "", times(geometricMean(ratios))})
	s.table("Decoding a tool's arguments: generated code with every check, and encoding/json with none", rows)
	return nil
}
