package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpgen/mcpgen/runtime/checker"
	_ "github.com/mcpgen/mcpgen/runtime/checker/backtrack" // real schemas have patterns that look ahead
)

// schemaResult is how many times as long as mcpgen another checker takes on one schema.
type schemaResult struct {
	schema string
	ratio  float64
}

// compareCheckers times the check of JSON text against a schema that is compiled
// already. The others must parse the text first, and that is part of their time.
func compareCheckers(s *session) error {
	corpora, err := s.corpora()
	if err != nil {
		return err
	}
	var node *ajvProcess
	if s.ajv != "" {
		if node, err = startAjv(s.ajv); err != nil {
			return err
		}
		defer node.stop()
		s.printf("\n%s\n", node.versions)
	}
	rows := [][]string{{"Schemas", "Against", "compared", "geometric mean", "median", "worst", ""}}
	for _, c := range corpora {
		results := map[string][]schemaResult{}
		for _, schema := range c.schemas {
			if err := s.hurried().checkSchema(schema, node, results); err != nil {
				return fmt.Errorf("%s: %w", schema.name, err)
			}
		}
		if len(results[v6Name]) == 0 {
			return fmt.Errorf("%s: no schema could be compared", c.name)
		}
		for _, peer := range []string{v6Name, ajvName} {
			found := slices.SortedFunc(slices.Values(results[peer]), func(a, b schemaResult) int { return cmp.Compare(a.ratio, b.ratio) })
			if len(found) == 0 {
				continue
			}
			var ratios series
			for _, r := range found {
				ratios = append(ratios, r.ratio)
			}
			rows = append(rows, []string{
				c.name, peer, fmt.Sprintf("%d of %d", len(found), len(c.schemas)),
				times(geometricMean(ratios)), times(ratios.median()), times(ratios[0]), found[0].schema,
			})
		}
	}
	s.table("Checking JSON text: how many times as long as mcpgen the others take, with their parsing", rows)
	return nil
}

const v6Name, ajvName = "jsonschema/v6", "ajv"

// checkSchema adds one schema's results, on those of its texts that mcpgen accepts.
// It leaves out a peer that cannot compile the schema, or that refuses one of those.
func (s *session) checkSchema(c schemaCase, node *ajvProcess, results map[string][]schemaResult) error {
	schema, err := checker.Compile(c.schema, checker.Options{})
	if err != nil {
		return nil // mostly because it refers to other documents
	}
	if c.texts = slices.DeleteFunc(c.texts, func(text string) bool { return schema.Check(text) != nil }); len(c.texts) == 0 {
		return nil
	}
	length := s.sample / 10 // there are hundreds of schemas
	samplers := []sampler{s.timer(func() error {
		for _, text := range c.texts {
			if err := schema.Check(text); err != nil {
				return err
			}
		}
		return nil
	}, length)}
	var peers []string
	if op, err := v6Check(c); err == nil && op() == nil {
		peers, samplers = append(peers, v6Name), append(samplers, s.timer(op, length))
	}
	if node != nil {
		accepted, err := node.load(c, s.sample)
		if err != nil {
			return err
		}
		if accepted {
			peers, samplers = append(peers, ajvName), append(samplers, node.timer(length, s.cpu))
		}
	}
	ns, err := s.interleave(samplers...)
	if err != nil {
		return err
	}
	for i, peer := range peers {
		results[peer] = append(results[peer], schemaResult{c.name, ns[i+1].over(ns[0])})
	}
	return nil
}

// v6Check returns an operation that checks all of a case's texts with jsonschema/v6.
func v6Check(c schemaCase) (func() error, error) {
	const url = "memory:///schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // which loads nothing
	// It asserts formats in the older drafts. The others do not, so it is spared that
	// work, except for "regex", which cannot be replaced.
	for name := range strings.FieldsSeq(`date date-time duration email hostname ipv4 ipv6 iri iri-reference json-pointer
		period relative-json-pointer semver time uri uri-reference uri-template uuid`) {
		compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(any) error { return nil }})
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(c.schema))
	if err == nil {
		err = compiler.AddResource(url, document)
	}
	if err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(url)
	return func() error {
		for _, text := range c.texts {
			value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
			if err == nil {
				err = schema.Validate(value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, err
}
