package gen

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/golang/catalogue"
	"github.com/mcpgen/mcpgen/gen/internal/inspect/lint"
	"github.com/mcpgen/mcpgen/internal/phrase"
)

// LintConfig says which tools to check, and for whom.
type LintConfig struct {
	// Catalogue is as in [ToolsConfig].
	Catalogue Source
	// Provider is one of [Providers].
	Provider string
}

// LintReport is what [Lint] found.
type LintReport struct {
	// Tools is the number of tools that were checked.
	Tools int
	// Findings are in the order of the tools.
	Findings []LintFinding
	// Warnings are the parts of the catalogue that were not checked.
	Warnings []Warning
}

// LintFinding is one thing that a provider refuses.
type LintFinding struct {
	// Tool is the tool's name, and Pointer the place in the catalogue's file.
	Tool, Pointer string
	// Rule names the kind of finding, such as "type-list".
	Rule string
	// Problem and Remedy say what is wrong and what to do, for people.
	Problem, Remedy string
	// Source is the address of the text that the rule rests on.
	Source string
}

// Providers returns the model providers whose rules [Lint] knows.
func Providers() []string { return slices.Sorted(maps.Keys(lint.Rules())) }

// Lint reports what a model provider refuses in the names and input schemas of tools.
func Lint(config LintConfig) (*LintReport, error) {
	rules := lint.Rules()[config.Provider]
	if rules == nil {
		return nil, fmt.Errorf("unknown provider %q: use %s", config.Provider, phrase.Either(Providers()))
	}
	tools, warnings, err := readTools(config.Catalogue)
	if err != nil {
		return nil, err
	}
	report := &LintReport{Tools: len(tools), Warnings: warnings}
	for _, tool := range tools {
		for _, f := range lint.Check(tool, rules) {
			report.Findings = append(report.Findings, LintFinding{
				Tool: tool.Name, Pointer: f.Pointer, Rule: f.Rule.Name, Problem: f.Problem, Remedy: f.Rule.Remedy, Source: f.Rule.Source,
			})
		}
	}
	return report, nil
}

// readTools returns the tools of a catalogue, and warns of those that cannot be called.
func readTools(source Source) (tools []catalogue.Entry, warnings []Warning, err error) {
	var skipped []catalogue.Warning
	list, err := catalogue.Read(source.Data)
	if err == nil {
		tools, skipped, err = list.Entries()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	for _, w := range skipped {
		warnings = append(warnings, Warning{Source: source.Name, Pointer: w.Pointer, Message: w.Message})
	}
	return tools, warnings, nil
}
