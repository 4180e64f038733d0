package catalogue

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

// toolSuffix keeps the descriptor of "get_job_result" apart from the result of "get_job".
const toolSuffix = "Tool"

// A Record says which Go name each thing has, by a key that says where it stands.
// A definition has a key for each schema that repeats it.
type Record map[string]string

// recordFormat is the version of what [Record.Lines] writes.
const recordFormat = "1"

// ParseRecord reads what [Record.Lines] wrote, as comments in a Go file. It
// skips every other line.
func ParseRecord(text string) (Record, error) {
	r := Record{}
	for line := range strings.Lines(text) {
		name, quoted, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "// "), " = ")
		if name == "format" && quoted != recordFormat {
			return nil, fmt.Errorf("it has format %.20s, and this mcpgen reads format %s; use a newer mcpgen", quoted, recordFormat)
		}
		if key, err := strconv.Unquote(quoted); err == nil && token.IsIdentifier(name) && token.IsExported(name) {
			r[key] = name
		}
	}
	return r, nil
}

// Lines returns the format, then the record in order of names. Each line is printable ASCII
// apart from its identifier.
func (r Record) Lines() []string {
	var lines []string
	for key, name := range r {
		lines = append(lines, name+" = "+strconv.QuoteToASCII(key))
	}
	slices.Sort(lines)
	return slices.Insert(lines, 0, "format = "+recordFormat)
}

// within returns the part of r whose keys are in use.
func (r Record) within(n *Names) Record {
	kept := maps.Clone(r)
	maps.DeleteFunc(kept, func(key, _ string) bool { return n.Record[key] == "" })
	return kept
}

// Names hands out the identifiers of a package. A name depends only on the
// thing that has it, unless two want the same: then the one that had it before
// keeps it, or else the first to ask.
type Names struct {
	Record Record

	previous Record
	reserved map[string]bool // the names in previous
	taken    map[string]bool
	granted  map[string]bool // taken for a type that the model has yet to declare
	numbers  map[string]int  // the last number that was tried after a name or a key
}

func newNames(previous Record) *Names {
	n := &Names{
		Record: Record{}, previous: previous,
		reserved: map[string]bool{}, taken: map[string]bool{}, granted: map[string]bool{}, numbers: map[string]int{},
	}
	for _, name := range previous {
		n.reserved[name] = true
	}
	return n
}

// identifier is the Go name for outside text, spelled so that the model leaves it as it is.
func identifier(text string) string {
	name := model.GoName(text)
	for again := model.GoName(name); again != name; again = model.GoName(name) {
		name = again
	}
	return name
}

func (n *Names) claimTool(name string) string {
	return n.claim([]string{"tool " + name}, toolSuffix, identifier(name))
}

// grant takes a name that the model will ask for as a definition's.
func (n *Names) grant(keys []string, wanted ...string) string {
	name := n.claim(keys, "", wanted...)
	n.granted[name] = true
	return name
}

// claimForModel is [model.Input.Claim].
func (n *Names) claimForModel(key string, wanted ...string) string {
	if key == wanted[0] && n.granted[key] {
		delete(n.granted, key)
		return key
	}
	return n.claim([]string{key}, "", wanted...)
}

// claim names the thing that has these keys: as before, or else with the first
// of wanted that is free, or else with a number after the last of them.
func (n *Names) claim(keys []string, suffix string, wanted ...string) string {
	keys = slices.Clone(keys)
	name := ""
	for i, key := range keys {
		for n.Record[keys[i]] != "" {
			keys[i] = key + " " + n.next(" "+key)
		}
		if old := n.previous[keys[i]]; name == "" && !n.taken[old] {
			name = old
		}
	}
	for i := 0; name == ""; i++ {
		stem := wanted[min(i, len(wanted)-1)]
		if i >= len(wanted) {
			stem += n.next(stem + suffix)
		}
		if !n.taken[stem+suffix] && !n.reserved[stem+suffix] {
			name = stem + suffix
		}
	}
	n.taken[name] = true
	for _, key := range keys {
		n.Record[key] = name
	}
	return name
}

// next counts from 2 for each stem.
func (n *Names) next(stem string) string {
	n.numbers[stem]++
	return strconv.Itoa(n.numbers[stem] + 1)
}
