package mcphttp

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Header names, in net/http's canonical spelling so that they can index an http.Header.
const (
	headerSession     = "Mcp-Session-Id"
	headerRevision    = "Mcp-Protocol-Version"
	headerMethod      = "Mcp-Method"
	headerName        = "Mcp-Name"
	headerParamPrefix = "Mcp-Param-"
	headerLastEvent   = "Last-Event-Id"
)

const (
	mediaJSON   = "application/json"
	mediaEvents = "text/event-stream"
)

const (
	base64Open  = "=?base64?"
	base64Close = "?="
)

// nameMember returns the member of a method's params that Mcp-Name mirrors, or "".
func nameMember(method string) string {
	switch method {
	case "tools/call", "prompts/get":
		return "name"
	case "resources/read":
		return "uri"
	}
	return ""
}

// encodeHeaderValue wraps text that would not survive as a header's value.
func encodeHeaderValue(text string) string {
	if _, wrapped := cutBase64(text); !wrapped && printable(text) && strings.Trim(text, " \t") == text {
		return text
	}
	return base64Open + base64.StdEncoding.EncodeToString([]byte(text)) + base64Close
}

// decodeHeaderValue undoes encodeHeaderValue.
func decodeHeaderValue(value string) (string, error) {
	if !printable(value) {
		return "", errors.New("it has characters outside printable ASCII")
	}
	encoded, wrapped := cutBase64(value)
	if !wrapped {
		return value, nil
	}
	text, err := base64.StdEncoding.Strict().DecodeString(encoded)
	return string(text), err
}

func cutBase64(value string) (string, bool) {
	rest, ok := strings.CutPrefix(value, base64Open)
	if !ok {
		return "", false
	}
	return strings.CutSuffix(rest, base64Close)
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && (r < ' ' || r > '~') })
}

func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// headerParam is a tool argument that a header mirrors.
type headerParam struct {
	header string   // the whole name, with its prefix
	path   []string // members, from the arguments down
}

// argument returns the mirrored argument, or the zero Raw.
func (p headerParam) argument(arguments wire.Raw) wire.Raw {
	for _, name := range p.path {
		arguments = arguments.Get(name)
	}
	return arguments
}

// value returns the argument as a header's text, before encodeHeaderValue.
// It reports false when the argument is absent or of a kind that has no header.
func (p headerParam) value(arguments wire.Raw) (string, bool) {
	switch v := p.argument(arguments); v.Kind() {
	case wire.KindString:
		return v.Text()
	case wire.KindBool:
		return v.String(), true
	case wire.KindNumber:
		if n, err := wire.Number(v.String()).Int64(); err == nil {
			return strconv.FormatInt(n, 10), true
		}
		return v.String(), true
	}
	return "", false
}

const headerKeyword = "x-mcp-header"

// headerParams lists the x-mcp-header annotations of a tool's input schema.
// An error means that one breaks the rules, which makes the tool invalid over HTTP.
func headerParams(schema wire.Raw) ([]headerParam, error) {
	if text := schema.String(); !strings.Contains(text, headerKeyword) && !strings.Contains(text, `\u00`) {
		return nil, nil
	}
	w := headerWalk{seen: map[string]bool{}}
	if err := w.schema(schema, nil, true); err != nil {
		return nil, err
	}
	return w.params, nil
}

type headerWalk struct {
	params []headerParam
	seen   map[string]bool
}

// schema visits a schema or a list of them. direct says that only "properties" led here.
func (w *headerWalk) schema(schema wire.Raw, path []string, direct bool) error {
	if schema.Kind() == wire.KindArray {
		for item := range schema.Items() {
			if err := w.schema(item, path, false); err != nil {
				return err
			}
		}
		return nil
	}
	for keyword, value := range schema.Members() {
		var err error
		switch keyword {
		case headerKeyword:
			err = w.annotation(value, schema.Get("type"), path, direct)
		case "const", "default", "enum", "examples": // these hold values, not schemas
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			for name, member := range value.Members() {
				if err = w.schema(member, append(path, name), direct && keyword == "properties"); err != nil {
					break
				}
			}
		default:
			err = w.schema(value, path, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *headerWalk) annotation(value, types wire.Raw, path []string, direct bool) error {
	name, _ := value.Text()
	var fault string
	switch {
	case !direct || len(path) == 0:
		fault = `is not on a property that "properties" alone leads to`
	case !isToken(name):
		fault = "is not a valid header name"
	case w.seen[strings.ToLower(name)]:
		fault = "is used twice"
	case !fitsHeader(types):
		fault = "is on a property that is not a string, an integer or a boolean"
	default:
		w.seen[strings.ToLower(name)] = true
		w.params = append(w.params, headerParam{headerParamPrefix + name, slices.Clone(path)})
		return nil
	}
	return fmt.Errorf("%s %.80s at %q %s", headerKeyword, value, strings.Join(path, "."), fault)
}

// fitsHeader reports whether a schema's "type" allows only what a header can carry, and perhaps null.
func fitsHeader(types wire.Raw) bool {
	list := []wire.Raw{types}
	if types.Kind() == wire.KindArray {
		list = slices.Collect(types.Items())
	}
	fits := false
	for _, t := range list {
		switch name, _ := t.Text(); name {
		case "string", "integer", "boolean":
			fits = true
		case "null":
		default:
			return false
		}
	}
	return fits
}
