package wireimpl

import (
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/internal/jsonptr"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// Failure is the first fault that an Encoder or a Decoder met. Package wire makes
// its errors from it.
type Failure struct {
	Pointer, Expected, Found string
	Offset                   int
	Class                    Class

	// A refusal is a value that Revision cannot carry. Found then names what the
	// revision lacks, and Expected is empty unless a rule of the revision was broken.
	Refusal  Refusal
	Revision string

	member string // the pointer from the value at Offset to the one at fault
}

// Class sorts failures. Only an invalid value lets a union try another variant.
type Class uint8

// The classes of failure.
const (
	ClassInvalid Class = iota
	ClassDuplicate
	ClassSyntax
	ClassLimit
)

// Refusal says what a revision lacks. Package wire describes each kind.
type Refusal uint8

// The kinds of refusal.
const (
	NotRefused Refusal = iota
	RefusedType
	RefusedVariant
	RefusedMember
	RefusedValue
	MissingMember
)

func describeString(s string) string { return "the string " + phrase.Quote(s) }

func describeInt(n int64) string { return "the number " + strconv.FormatInt(n, 10) }

func floatText(v float64) string { return string(jsonvalue.AppendFloat(nil, v)) }

// pointerAt returns the JSON pointer of the value that starts or ends where
// prefix, the beginning of a JSON text, stops. Working it out only after a
// failure saves generated code from keeping a path.
func pointerAt(prefix string) string {
	type level struct {
		object bool
		key    string // with its quotes; empty between members
		index  int
	}
	var path []level
	for i := 0; i < len(prefix); i++ {
		top := len(path) - 1
		switch c := prefix[i]; c {
		case '{', '[':
			path = append(path, level{object: c == '{'})
		case '}', ']':
			path = path[:max(top, 0)]
		case ',':
			if top >= 0 {
				path[top].key = ""
				path[top].index++
			}
		case '"':
			end, fault := scan.String(prefix, i)
			if fault != "" {
				end = len(prefix)
			} else if top >= 0 && path[top].key == "" {
				path[top].key = prefix[i:end]
			}
			i = end - 1
		}
	}
	var b strings.Builder
	for _, l := range path {
		if !l.object {
			b.WriteString("/" + strconv.Itoa(l.index))
		} else if l.key != "" {
			b.WriteString(jsonptr.Append("", scan.Unquote(l.key)))
		}
	}
	return b.String()
}
