package schemacheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

const (
	// The library takes cubic time in the depth at which it finds a fault.
	maxDepth = 128
	// It expands every number that it compares into a fraction.
	maxExponent = 1000
	maxDigits   = 1000
	// It has no memory of what it has checked, so references that fan out
	// take exponential time. A validation gets this many steps.
	baseSteps        = 50_000
	maxStepsPerValue = 1024
)

// maxValues bounds what a peer can make a server check. The library keeps about
// 300 bytes for each wrong value, and cannot be cancelled.
const maxValues = 250_000

// ValidateSmall is [Schema.Validate] for a peer's input: it first refuses an
// instance with too many values.
func (s *Schema) ValidateSmall(instance []byte) error {
	values, inString := 1, false
	for i := 0; i < len(instance); i++ {
		switch c := instance[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == ',' || c == '[' || c == '{'):
			if values++; values > maxValues {
				return &Error{Cause: fmt.Sprintf("more than %d values, which is past the validator's limit", maxValues), kind: ErrLimit}
			}
		}
	}
	return s.Validate(instance)
}

func parse(data []byte) (any, error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	var doc any
	err := d.Decode(&doc)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("%w, at byte %d", err, syntax.Offset)
	}
	switch {
	case errors.Is(err, io.EOF):
		err = errors.New("the text is empty")
	case err == nil && len(bytes.Trim(data[d.InputOffset():], " \t\r\n")) > 0:
		err = fmt.Errorf("more text follows the value, at byte %d", d.InputOffset())
	}
	if err != nil {
		return nil, &Error{Cause: "not JSON: " + err.Error(), kind: ErrSyntax}
	}
	return doc, nil
}

// A masked value stands for one that is past a limit. It passes where the
// schema allows anything, and stops the validation where the schema looks at it.
type masked struct{}

type masks struct {
	first  *Error // about the masked value with the least pointer
	values int64
	path   []string
}

func mask(doc any) (any, *masks) {
	m := new(masks)
	return m.walk(doc), m
}

func (m *masks) walk(v any) any {
	m.values++
	if len(m.path) > maxDepth {
		return m.hide(fmt.Sprintf("nested more than %d levels deep, which is past the validator's limit", maxDepth))
	}
	switch v := v.(type) {
	case map[string]any:
		for name, member := range v {
			v[name] = m.descend(name, member)
		}
	case []any:
		for i, item := range v {
			v[i] = m.descend(strconv.Itoa(i), item)
		}
	case json.Number:
		if isHuge(string(v)) {
			return m.hide(fmt.Sprintf("%s is past the validator's limit of %d digits and an exponent of ±%d", describe(v), maxDigits, maxExponent))
		}
	}
	return v
}

func (m *masks) descend(token string, v any) any {
	m.path = append(m.path, token)
	v = m.walk(v)
	m.path = m.path[:len(m.path)-1]
	return v
}

func (m *masks) hide(cause string) masked {
	var pointer strings.Builder
	for _, token := range m.path {
		pointer.WriteString("/" + escaper.Replace(token))
	}
	if m.first == nil || pointer.String() < m.first.Pointer {
		m.first = &Error{Pointer: pointer.String(), Cause: cause, kind: ErrLimit}
	}
	return masked{}
}

func isHuge(number string) bool {
	if len(number) > maxDigits {
		return true
	}
	i := strings.IndexAny(number, "eE")
	if i < 0 {
		return false
	}
	exponent, err := strconv.Atoi(number[i+1:])
	return err != nil || exponent > maxExponent || exponent < -maxExponent
}

// A budget is an extension of the library that runs with every subschema, and
// ends a validation that has used up its steps.
type budget struct{ left int64 }

type step struct {
	budget   *budget
	inspects bool // the subschema has keywords that would pass over a masked value
}

func (b *budget) Compile(_ jsonschema.CompilerContext, keywords map[string]any) (jsonschema.ExtSchema, error) {
	s := step{budget: b}
	for name := range keywords {
		switch name {
		case "title", "description", "default", "examples", "$comment", "$ref", "allOf", "anyOf", "oneOf":
		default:
			s.inspects = true
		}
	}
	return s, nil
}

func (s step) Validate(_ jsonschema.ValidationContext, v any) error {
	s.budget.left--
	switch v := v.(type) {
	case map[string]any:
		s.budget.left -= int64(len(v))
	case []any:
		s.budget.left -= int64(len(v))
	case masked:
		if s.inspects {
			panic(jsonschema.InvalidJSONTypeError("masked"))
		}
	}
	if s.budget.left < 0 {
		panic(&Error{Cause: "the schema's references multiply, and checking this value is past the validator's limit of steps", kind: ErrLimit})
	}
	return nil
}
