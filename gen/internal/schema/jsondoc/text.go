package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// Parse reads a document. An error gives the line and column.
func Parse(data []byte) (*Value, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("the file is empty")
	}
	v, err := wire.Codec[*Value]{Decode: decode}.Unmarshal(data, wire.Lenient())
	if bad, ok := errors.AsType[*wire.Error](err); ok {
		before := data[:min(bad.Offset, len(data))]
		line := bytes.Count(before, []byte("\n")) + 1
		column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		if first := bytes.TrimSpace(data); line == 1 && !bytes.ContainsAny(first[:1], `{["`) {
			first, _, _ = bytes.Cut(first, []byte("\n"))
			return nil, fmt.Errorf("line 1, column %d: cannot be read as JSON: it starts with %.40q", column, bytes.TrimSpace(first))
		}
		return nil, fmt.Errorf("line %d, column %d: cannot be read as JSON: expected %s, found %s", line, column, bad.Expected, bad.Found)
	}
	return v, err
}

func decode(d *wireimpl.Decoder) *Value {
	switch kind := d.Peek(); kind {
	case wire.KindObject:
		v := Object()
		var o wireimpl.Object
		for d.Member(&o) && d.Key(&o) {
			v.Set(o.Key, decode(d))
		}
		return v
	case wire.KindArray:
		v := Array()
		for i := 0; d.Item(i); i++ {
			v.Append(decode(d))
		}
		return v
	case wire.KindString:
		return String(d.String())
	default:
		return &Value{kind: kind, text: wire.RawCodec.Decode(d).String()}
	}
}

// JSON returns v as compact JSON text.
func (v *Value) JSON() string { return string(v.appendJSON(nil)) }

// Indented returns v as the text of a file.
func (v *Value) Indented() []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, v.appendJSON(nil), "", "  ") // appendJSON writes valid JSON
	return append(out.Bytes(), '\n')
}

// Canonical returns a text that two values share exactly when they are equal.
func (v *Value) Canonical() string {
	if v.Is(wire.KindString) {
		return v.JSON()
	}
	raw := wire.MustRaw(v.JSON()).Canonical()
	if v.Is(wire.KindNumber) {
		if n, err := wire.Number(v.text).Int64(); err == nil {
			return strconv.FormatInt(n, 10)
		}
	}
	return raw.String()
}

func (v *Value) appendJSON(out []byte) []byte {
	switch v.kind {
	case wire.KindString:
		return append(out, Quote(v.text)...)
	case wire.KindObject, wire.KindArray:
		brackets := "[]"
		if v.kind == wire.KindObject {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, child := range v.children {
			if i > 0 {
				out = append(out, ',')
			}
			if v.kind == wire.KindObject {
				out = append(append(out, Quote(child.key)...), ':')
			}
			out = child.appendJSON(out)
		}
		return append(out, brackets[1])
	default:
		return append(out, v.text...)
	}
}

// Quote returns s as a JSON string.
func Quote(s string) string {
	out, _ := wire.Codec[string]{Encode: (*wireimpl.Encoder).String}.Marshal(s) // every string can be written
	return string(out)
}

// Unquote returns the content of a JSON string, and any other JSON text as it is.
func Unquote(text string) string {
	if s, ok := wire.MustRaw(text).Text(); ok {
		return s
	}
	return text
}
