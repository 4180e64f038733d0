// Package header has the HTTP headers of MCP, which the server and the client share.
package header

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/runtime/internal/mirror"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Header names, in net/http's canonical spelling so that they can index an http.Header.
const (
	Session     = "Mcp-Session-Id"
	Revision    = "Mcp-Protocol-Version"
	Method      = "Mcp-Method"
	Name        = "Mcp-Name"
	ParamPrefix = "Mcp-Param-"
	LastEvent   = "Last-Event-Id"
)

// The media types of a message and of a stream of messages.
const (
	MediaJSON   = "application/json"
	MediaEvents = "text/event-stream"
)

const (
	base64Open  = "=?base64?"
	base64Close = "?="
)

// NameMember returns the member of a method's params that Mcp-Name mirrors, or "".
func NameMember(method string) string {
	switch method {
	case "tools/call", "prompts/get":
		return "name"
	case "resources/read":
		return "uri"
	}
	return ""
}

// EncodeValue wraps text that would not survive as a header's value.
func EncodeValue(text string) string {
	if _, wrapped := cutBase64(text); !wrapped && printable(text) && strings.Trim(text, " \t") == text {
		return text
	}
	return base64Open + base64.StdEncoding.EncodeToString([]byte(text)) + base64Close
}

// DecodeValue undoes EncodeValue.
func DecodeValue(value string) (string, error) {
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

// Param is a tool argument that a header mirrors.
type Param struct {
	Header string   // the whole name, with its prefix
	path   []string // members, from the arguments down
}

// Argument returns the mirrored argument, or the zero Raw.
func (p Param) Argument(arguments wire.Raw) wire.Raw {
	for _, name := range p.path {
		arguments = arguments.Get(name)
	}
	return arguments
}

// Value returns the argument as a header's text, before EncodeValue.
// It reports false when the argument is absent or of a kind that has no header.
func (p Param) Value(arguments wire.Raw) (string, bool) {
	switch v := p.Argument(arguments); v.Kind() {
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

// Params lists the x-mcp-header annotations of a tool's input schema.
// An error means that one breaks the rules, which makes the tool invalid over HTTP.
func Params(schema wire.Raw) ([]Param, error) {
	found, err := mirror.Params(schema)
	var params []Param
	for _, p := range found {
		params = append(params, Param{http.CanonicalHeaderKey(ParamPrefix + p.Name), p.Path})
	}
	return params, err
}

// maxCached bounds a Cache, which would keep the schemas of removed tools.
const maxCached = 4096

// Cache spares each call the walk over its tool's schema. The zero value is ready for use.
type Cache struct {
	byTool sync.Map // a name to its *cached
	stored atomic.Uint64
}

type cached struct {
	schema wire.Raw
	params []Param
}

// Params is like the function [Params], for the present schema of the named tool.
func (c *Cache) Params(tool string, schema wire.Raw) ([]Param, error) {
	if last, ok := c.byTool.Load(tool); ok && last.(*cached).schema == schema {
		return last.(*cached).params, nil
	}
	params, err := Params(schema)
	if len(params) > 0 {
		if c.stored.Add(1)%maxCached == 0 {
			c.byTool.Clear()
		}
		c.byTool.Store(strings.Clone(tool), &cached{schema, params})
	}
	return params, err
}
