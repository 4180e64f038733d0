package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/mcpgen/mcpgen/gen"
)

// diffJSONFormat rises when a member of the JSON output goes or changes its meaning.
const diffJSONFormat = 1

var diffFormats = map[string]func(w io.Writer, from, to string, changes []gen.Change) error{
	"text": writeDiffText, "markdown": writeDiffMarkdown, "json": writeDiffJSON,
}

// splitChanges divides changes, of which the breaking ones come first.
func splitChanges(changes []gen.Change) (breaking, compatible []gen.Change) {
	n := 0
	for n < len(changes) && changes[n].Breaking() {
		n++
	}
	return changes[:n], changes[n:]
}

func diffSummary(changes []gen.Change) string {
	if len(changes) == 0 {
		return "no changes on the wire"
	}
	breaking, compatible := splitChanges(changes)
	return fmt.Sprintf("%d breaking, %d compatible", len(breaking), len(compatible))
}

// oneLine keeps outside text from starting a line of its own.
func oneLine(text string) string { return strings.ReplaceAll(printable(text), "\n", `\n`) }

func writeDiffText(w io.Writer, from, to string, changes []gen.Change) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s → %s: %s\n", oneLine(from), oneLine(to), diffSummary(changes))
	heading := ""
	for _, c := range changes {
		section, verdict := "Compatible", ""
		if c.Breaking() {
			section, verdict = "Breaking", "; breaks "+strings.Join(c.Breaks, " and ")
		}
		if section != heading {
			heading = section
			fmt.Fprintf(&b, "\n%s:\n", heading)
		}
		fmt.Fprintf(&b, "  %s: %s%s [%s]\n", oneLine(c.Location), oneLine(c.Detail), verdict, c.Rule)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "$", `\$`, "<", "&lt;", "&", "&amp;",
)

func markdownText(text string) string { return markdownEscapes.Replace(oneLine(text)) }

func markdownCode(text string) string {
	if strings.ContainsAny(text, "`|") {
		return markdownText(text)
	}
	return "`" + oneLine(text) + "`"
}

func writeDiffMarkdown(w io.Writer, from, to string, changes []gen.Change) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s → %s: %s\n", markdownText(from), markdownText(to), diffSummary(changes))
	breaking, compatible := splitChanges(changes)
	if len(breaking) > 0 {
		b.WriteString("\n### Breaking\n\n| Where | Change | Breaks | Rule |\n|---|---|---|---|\n")
	}
	for _, c := range breaking {
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", markdownCode(c.Location), markdownText(c.Detail), strings.Join(c.Breaks, ", "), c.Rule)
	}
	if len(compatible) > 0 {
		b.WriteString("\n### Compatible\n\n| Where | Change | Rule |\n|---|---|---|\n")
	}
	for _, c := range compatible {
		fmt.Fprintf(&b, "| %s | %s | %s |\n", markdownCode(c.Location), markdownText(c.Detail), c.Rule)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func writeDiffJSON(w io.Writer, from, to string, changes []gen.Change) error {
	type change struct {
		Rule     string   `json:"rule"`
		Location string   `json:"location"`
		Detail   string   `json:"detail"`
		Breaking bool     `json:"breaking"`
		Breaks   []string `json:"breaks"`
		Position string   `json:"position"`
		Methods  []string `json:"methods"`
	}
	report := struct {
		Format  int      `json:"format"`
		Old     string   `json:"old"`
		New     string   `json:"new"`
		Changes []change `json:"changes"`
	}{diffJSONFormat, from, to, []change{}}
	for _, c := range changes {
		report.Changes = append(report.Changes, change{
			c.Rule, c.Location, c.Detail, c.Breaking(), append([]string{}, c.Breaks...), c.Position, append([]string{}, c.Methods...),
		})
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(report); err != nil {
		return err
	}
	_, err := io.WriteString(w, printableJSON(text.Bytes()))
	return err
}
