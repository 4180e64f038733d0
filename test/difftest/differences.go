package difftest

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// Difference is a way in which generated code may depart from jsonschema/v5
// with formats off. These are all of them, for JSON that has no duplicate
// member, no invalid UTF-8 and no nesting past the limit.
type Difference string

// The differences in what is accepted.
const (
	// Base64 is built into the verdict, so that a codec which skips it fails.
	Base64      Difference = `"format": "byte" must be standard, padded base64`
	NumberRange Difference = "an integer must fit int64 unless its bounds say otherwise, and a number float64"
	ImpliedType Difference = `a schema with "properties", "required", "additionalProperties" or "items" but no "type" takes only an object or an array`
)

// The differences between a value that was decoded and its encoding.
const (
	Rounding       Difference = "a float64 field rounds a number to the nearest that it can hold within its bounds"
	WrittenDefault Difference = "a member that a writer must send, but a reader must do without, is added"
	NullID         Difference = "an error response's null id is dropped"
)

func implyType(schema object) {
	var types []any
	if schema["properties"] != nil || schema["required"] != nil || schema["additionalProperties"] != nil {
		types = append(types, "object")
	}
	if schema["items"] != nil {
		types = append(types, "array")
	}
	if schema["type"] == nil && types != nil {
		schema["type"] = types
	}
}

// outOfRange reports whether v is a whole number that int64 cannot hold.
func outOfRange(v any) bool {
	r := rational(v)
	return r != nil && r.IsInt() && !r.Num().IsInt64()
}

// roundsTo reports whether out is one of the two float64s on either side of a number that none holds.
func roundsTo(in json.Number, out *big.Rat) bool {
	written := func(f float64) *big.Rat { return rational(json.Number(strconv.FormatFloat(f, 'g', -1, 64))) }
	nearest, err := in.Float64()
	if err != nil {
		return false
	}
	side := rational(in).Cmp(written(nearest))
	return side != 0 && (out.Cmp(written(nearest)) == 0 || out.Cmp(written(math.Nextafter(nearest, float64(side)*math.MaxFloat64))) == 0)
}

// Changed compares a value that was decoded with its encoding. It returns the
// first change that is no [Difference], or "", and counts the others in seen.
func (s *Schema) Changed(in, out any, seen map[Difference]int) string {
	switch in := in.(type) {
	case object:
		if out, ok := out.(object); ok {
			return s.changedMembers(in, out, seen)
		}
	case []any:
		if out, ok := out.([]any); ok && len(in) == len(out) {
			for i := range in {
				if change := s.Changed(in[i], out[i], seen); change != "" {
					return fmt.Sprint("/", i, change)
				}
			}
			return ""
		}
	case json.Number:
		if r := rational(out); r != nil && r.Cmp(rational(in)) == 0 {
			return ""
		} else if r != nil && roundsTo(in, r) {
			seen[Rounding]++
			return ""
		}
	default:
		if in == out {
			return ""
		}
	}
	return fmt.Sprintf(": %v became %v", in, out)
}

func (s *Schema) changedMembers(in, out object, seen map[Difference]int) string {
	for _, name := range keys(in) {
		if _, kept := out[name]; kept {
			if change := s.Changed(in[name], out[name], seen); change != "" {
				return "/" + name + change
			}
		} else if _, isError := in["error"]; isError && in[name] == nil && s.nullIsAbsent[name] {
			seen[NullID]++
		} else {
			return "/" + name + ": was lost"
		}
	}
	for _, name := range keys(out) {
		if _, had := in[name]; had {
			continue
		}
		if value, ok := s.written[name]; !ok || value != fmt.Sprint(out[name]) {
			return "/" + name + ": was added"
		}
		seen[WrittenDefault]++
	}
	return ""
}

// failsOneOf reports whether a value was refused for fitting two branches. The
// decoder finds only one, if the other's Go type cannot hold a number.
func failsOneOf(verdict error) bool {
	e, ok := errors.AsType[*jsonschema.ValidationError](verdict)
	return ok && (strings.HasSuffix(e.KeywordLocation, "/oneOf") && len(e.Causes) == 0 ||
		slices.ContainsFunc(e.Causes, func(cause *jsonschema.ValidationError) bool { return failsOneOf(cause) }))
}
