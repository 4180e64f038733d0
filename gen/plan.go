package gen

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/checker"
)

// plan is a model and what to say about its origin.
type plan struct {
	model    *model.Package
	source   string
	warnings []Warning
	formats  []string // those that the schemas have
}

func makePlan(config Config) (p *plan, err error) {
	sources := slices.DeleteFunc([]bool{config.Schema != nil, len(config.Revisions) > 0, config.Extension != ""}, func(set bool) bool { return !set })
	switch {
	case len(sources) != 1:
		return nil, errors.New("name either revisions or a schema to generate from, or else an extension")
	case config.Core && len(config.Revisions) > 0:
		return nil, errors.New("only a schema can build on the core types, not a revision")
	}
	l, err := openLibrary(config.Schemas, config.NoErrata)
	if err != nil {
		return nil, err
	}
	input := model.Input{Policy: l.policy}
	if config.Extension != "" {
		if input.Docs, err = l.openExtension(&config); err != nil {
			return nil, err
		}
	}
	if input.GoTypes, err = config.goTypes(config.ImportPath); err != nil {
		return nil, err
	}
	input.Only, input.Renames = config.Only, model.NewRenames(config.Rename)
	l.reading = shape.Options{Literal: config.Literal, Formats: slices.Collect(maps.Keys(config.GoTypes))}
	if config.Schema != nil {
		p, err = l.planSchema(config, input)
	} else {
		p, err = l.planRevisions(config.Revisions, input)
	}
	if err != nil {
		return nil, err
	}
	p.warnings = append(p.warnings, unusedFormats(p.source, p.model, p.formats)...)
	return p, errors.Join(input.Renames.Err(), p.compileChecks())
}

func (l *library) planSchema(config Config, input model.Input) (*plan, error) {
	source := *config.Schema
	schema, err := l.readFile(source)
	if err != nil {
		return nil, err
	}
	revision, err := l.identify(source)
	if err != nil {
		return nil, err
	}
	if config.Core {
		if input.Core, err = openCore(); err != nil {
			return nil, err
		}
	}
	if input.Constants, err = previousConstants(config.Previous); err != nil {
		return nil, err
	}
	p := &plan{source: filepath.Base(source.Name), formats: load.Formats(schema.doc.Root)}
	if config.Extension != "" {
		p.source = "the MCP extension " + config.Extension
	}
	input.Revisions = []model.Revision{{Name: revision, Schema: schema.shapes}}
	if p.model, err = model.Build(input); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	return p, nil
}

// planRevisions adds the revisions, their policy and their docs to input.
func (l *library) planRevisions(names []string, input model.Input) (*plan, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	p := &plan{source: "MCP " + strings.Join(names, ", ")}
	input.Policy, input.Docs, input.Merged = l.policy, l.docs, len(names) > 1
	// A package that the user has shaped makes no promise, and may lack what the policy speaks of.
	whole := input.Merged && len(input.Only)+len(input.GoTypes) == 0 && input.Renames == nil && !l.reading.Literal
	locked := whole && l.isLocked(names)
	if locked {
		input.Promised = l.lock.API
	}
	for _, name := range l.mergeOrder(names) {
		schema, err := l.readRevision(name)
		if err != nil {
			return nil, err
		}
		p.formats = append(p.formats, load.Formats(schema.doc.Root)...)
		input.Revisions = append(input.Revisions, model.Revision{Name: name, Schema: schema.shapes})
	}
	var err error
	p.model, err = model.Build(input)
	problems, _ := errors.AsType[model.Problems](err)
	if err != nil && problems == nil {
		return nil, err
	}
	if locked {
		for _, broken := range l.lock.Check(p.model.API()) {
			if !slices.ContainsFunc(problems, func(p model.Problem) bool { return p.Position == broken.Position }) {
				problems = append(problems, broken)
			}
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	if whole {
		p.warnings = l.unmatchedDecisions(p.model)
	}
	return p, nil
}

// compileChecks reports now what the checker would refuse at the first use of the package.
func (p *plan) compileChecks() error {
	set := checker.NewSet(p.model.Checks.JSON(), checker.Options{})
	for _, check := range p.model.Checks.Used {
		if _, err := set.Compile(check.Location()); err != nil {
			return fmt.Errorf("%s: a rule cannot be enforced: %w", p.source, err)
		}
	}
	return nil
}

// unmatchedDecisions warns of what may be typing errors in the policy. A
// built-in decision may well concern a revision that the package leaves out.
func (l *library) unmatchedDecisions(pkg *model.Package) (warnings []Warning) {
	var excused []model.Decision
	if len(pkg.Revisions) < len(l.revisions()) {
		excused = l.builtInMerge.Unmatched(pkg)
	}
	for _, d := range l.policy.Merge.Unmatched(pkg) {
		if !slices.Contains(excused, d) {
			warnings = append(warnings, Warning{Source: "policy.json", Pointer: "/merge/" + d.List, Message: fmt.Sprintf("%q matches no member", d.Pattern)})
		}
	}
	return warnings
}
