package jsondoc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	// maxAliased bounds the bytes that aliases may repeat, a value counting as aliasCost more.
	maxAliased = 16 << 20
	aliasCost  = 16
	// maxYAMLDepth is the nesting that [Parse] allows too. It also ends an alias inside its own anchor.
	maxYAMLDepth = 1000
)

// ParseYAML reads one YAML 1.2 document as the JSON value that it stands for.
// An error gives the line.
func ParseYAML(data []byte) (*Value, error) {
	// The library knows the version directive of 1.1 only, and its syntax is the same.
	decoder := yaml.NewDecoder(bytes.NewReader(versionDirective.ReplaceAll(data, []byte("${1}1"))))
	var doc, next yaml.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty")
	} else if err != nil {
		return nil, fmt.Errorf("cannot be read as YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, errors.New("the file holds more than one YAML document")
	}
	return new(yamlReader).value(doc.Content[0], 0)
}

var versionDirective = regexp.MustCompile(`\A((?:\s|#.*\n)*%YAML[ \t]+1\.)2`)

type yamlReader struct {
	aliases int // how many are being expanded
	aliased int
}

func (r *yamlReader) value(n *yaml.Node, depth int) (*Value, error) {
	if r.aliases > 0 {
		r.aliased += aliasCost + len(n.Value)
	}
	switch {
	case depth > maxYAMLDepth:
		return nil, fmt.Errorf("line %d: values are nested more than %d deep", n.Line, maxYAMLDepth)
	case r.aliased > maxAliased:
		return nil, fmt.Errorf("line %d: aliases repeat more than %d MiB", n.Line, maxAliased>>20)
	case n.Kind == yaml.AliasNode:
		r.aliases++
		defer func() { r.aliases-- }()
		return r.value(n.Alias, depth)
	case n.Kind == yaml.MappingNode:
		return r.mapping(n, depth)
	case n.Kind == yaml.ScalarNode:
		return yamlScalar(n)
	}
	list := Array()
	for _, item := range n.Content {
		v, err := r.value(item, depth+1)
		if err != nil {
			return nil, err
		}
		list.Append(v)
	}
	return list, nil
}

func (r *yamlReader) mapping(n *yaml.Node, depth int) (*Value, error) {
	object := Object()
	var merged []*Value
	for i := 0; i < len(n.Content); i += 2 {
		key := cmp.Or(n.Content[i].Alias, n.Content[i])
		v, err := r.value(n.Content[i+1], depth+1)
		switch {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d: a key must be text", key.Line)
		case key.Tag == "!!merge":
			merged = append(append(merged, v), v.Items()...)
		case object.Get(key.Value) != nil:
			return nil, fmt.Errorf("line %d: the key %.40q is there twice", key.Line, key.Value)
		default:
			object.Set(key.Value, v)
		}
	}
	for _, other := range merged {
		for _, m := range other.Members() {
			if object.Get(m.key) == nil {
				object.Set(m.key, m)
			}
		}
	}
	return object, nil
}

// maxRadixDigits bounds the time that it takes to turn a number into decimal.
const maxRadixDigits = 1000

var (
	yamlDecimal = regexp.MustCompile(`^(?:\+|(-))?(?:0*([0-9]+)(?:\.([0-9]*))?|\.([0-9]+))([eE][-+]?[0-9]+)?$`)
	yamlRadix   = regexp.MustCompile(`^0(?:o[0-7]+|x[0-9a-fA-F]+)$`)
	yamlSpecial = regexp.MustCompile(`^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$`)
)

// yamlScalar reads a scalar by the core schema of YAML 1.2. The library's own
// reading keeps parts of 1.1, such as 010 for eight, and rounds long numbers.
func yamlScalar(n *yaml.Node) (*Value, error) {
	text := n.Value
	if n.Style != 0 && n.Tag == "!!str" {
		return String(text), nil // quoted, a block, or tagged as text
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return &Value{kind: wire.KindNull, text: "null"}, nil
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return &Value{kind: wire.KindBool, text: strings.ToLower(text)}, nil
	}
	if m := yamlDecimal.FindStringSubmatch(text); m != nil {
		fraction := strings.TrimSuffix("."+m[3]+m[4], ".")
		return &Value{kind: wire.KindNumber, text: m[1] + cmp.Or(m[2], "0") + fraction + m[5]}, nil
	}
	if len(text) <= len("0x")+maxRadixDigits && yamlRadix.MatchString(text) {
		whole, _ := new(big.Int).SetString(text, 0)
		return &Value{kind: wire.KindNumber, text: whole.String()}, nil
	}
	if yamlSpecial.MatchString(text) {
		return nil, fmt.Errorf("line %d: JSON has no number %s", n.Line, text)
	}
	return String(text), nil
}
