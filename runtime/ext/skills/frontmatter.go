package skills

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxFrontmatterDepth also ends an alias that refers to itself.
const maxFrontmatterDepth = 32

var errLargeFrontmatter = fmt.Errorf("the front matter is over the limit of %d KiB", MaxFrontmatterBytes>>10)

// parseMainFile returns the front matter of a SKILL.md as a JSON object, and the
// Markdown after it, with plain line feeds.
func parseMainFile(data []byte) (frontmatter wire.Raw, body string, err error) {
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return wire.Raw{}, "", errors.New("the text is not UTF-8")
	}
	text := string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	offset := 0
	for line := range strings.Lines(text) {
		switch isFence := strings.TrimRight(line, " \t\n") == "---"; {
		case offset > MaxFrontmatterBytes:
			return wire.Raw{}, "", errLargeFrontmatter
		case offset == 0 && !isFence:
			return wire.Raw{}, "", errors.New("line 1: expected ---, which opens the front matter")
		case offset > 0 && isFence:
			// The opening line is YAML too, and keeps the line numbers in errors right.
			frontmatter, err = parseYAML(text[:offset])
			return frontmatter, text[offset+len(line):], err
		}
		offset += len(line)
	}
	return wire.Raw{}, "", errors.New("expected front matter between two lines of ---")
}

func parseYAML(text string) (wire.Raw, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&document); err != nil {
		return wire.Raw{}, err
	}
	// A second document would hold fields that no entry shows.
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return wire.Raw{}, errors.New("the front matter goes on after the end of its YAML document")
	}
	if len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
		return wire.Raw{}, errors.New("the front matter must be a YAML mapping")
	}
	return new(converter).value(document.Content[0], 0)
}

// converter turns YAML into JSON. The library's own conversion follows YAML 1.1 in
// part, and would make a time of 2026-01-02, which other SDKs leave as a string.
type converter struct {
	size int // so far, with aliases expanded
}

func (c *converter) value(node *yaml.Node, depth int) (wire.Raw, error) {
	if c.size += 1 + len(node.Value); c.size > 2*MaxFrontmatterBytes {
		return wire.Raw{}, fmt.Errorf("line %d: with its aliases expanded, %w", node.Line, errLargeFrontmatter)
	}
	if depth > maxFrontmatterDepth {
		return wire.Raw{}, fmt.Errorf("line %d: the front matter is nested more than %d deep", node.Line, maxFrontmatterDepth)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias, depth+1)
	case yaml.MappingNode:
		return c.object(node, depth)
	case yaml.SequenceNode:
		items := make([]wire.Raw, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = c.value(item, depth+1); err != nil {
				return wire.Raw{}, err
			}
		}
		return wire.ArrayOf(items...), nil
	default:
		return scalar(node)
	}
}

func (c *converter) object(node *yaml.Node, depth int) (wire.Raw, error) {
	var members wire.Map[wire.Raw]
	seen := map[string]bool{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind != yaml.ScalarNode {
			return wire.Raw{}, fmt.Errorf("line %d: a key must be plain text", key.Line)
		}
		if seen[key.Value] {
			return wire.Raw{}, fmt.Errorf("line %d: the key %.64q is there twice", key.Line, key.Value)
		}
		seen[key.Value] = true
		c.size += len(key.Value)
		value, err := c.value(node.Content[i+1], depth+1)
		if err != nil {
			return wire.Raw{}, err
		}
		members = append(members, wire.Entry[wire.Raw]{Key: key.Value, Value: value})
	}
	return wire.ObjectOf(members), nil
}

// These are the numbers of YAML 1.2's core schema.
var (
	decimalInteger = regexp.MustCompile(`^[-+]?[0-9]+$`)
	otherInteger   = regexp.MustCompile(`^(0o[0-7]+|0x[0-9a-fA-F]+)$`)
	fraction       = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	notFinite      = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

const maxNumberLength = 1000

func scalar(node *yaml.Node) (wire.Raw, error) {
	text := node.Value
	if node.Style != 0 && node.ShortTag() == "!!str" { // quoted, a block, or tagged
		return wire.StringOf(text), nil
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return wire.MustRaw("null"), nil
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return wire.MustRaw(strings.ToLower(text)), nil
	}
	if !fraction.MatchString(text) && !otherInteger.MatchString(text) && !notFinite.MatchString(text) {
		return wire.StringOf(text), nil
	}
	if len(text) <= maxNumberLength {
		base := 0 // by its prefix
		if decimalInteger.MatchString(text) {
			base = 10
		}
		if integer, ok := new(big.Int).SetString(text, base); ok {
			return wire.MustRaw(integer.String()), nil
		}
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return wire.RawOf(number)
		}
	}
	return wire.Raw{}, fmt.Errorf("line %d: JSON cannot carry the number %.64s: put it in quotes", node.Line, text)
}
