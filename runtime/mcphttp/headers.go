package mcphttp

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/internal/mirror"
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

// headerParams lists the x-mcp-header annotations of a tool's input schema.
// An error means that one breaks the rules, which makes the tool invalid over HTTP.
func headerParams(schema wire.Raw) ([]headerParam, error) {
	found, err := mirror.Params(schema)
	var params []headerParam
	for _, p := range found {
		params = append(params, headerParam{http.CanonicalHeaderKey(headerParamPrefix + p.Name), p.Path})
	}
	return params, err
}
