package wire

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// Decode reads r into the value that into points at: by its own code, strictly,
// if it is [Decodable], and otherwise with encoding/json, which is told to keep
// numbers as json.Number. The zero Raw is an error.
//
// So that a program reads what a schema has checked, Decode is stricter than
// encoding/json. A duplicate member is an error, and a name must match in case:
// "N" does not fill a field that is tagged "n". If the field has no tag, such a
// near miss is an error that asks for one.
//
// Converting a long number takes quadratic time. So a type with an unmarshaling
// method gets no number of more than 10,000 characters, and a type of math/big no
// such string either, nor an exponent of more than three digits: see [ErrLimit].
func (r Raw) Decode(into any) error {
	if r.IsZero() {
		return &Error{Expected: "a JSON value", Found: "nothing"}
	}
	if own, ok := into.(Decodable); ok && !isNil(into) {
		return read(wireimpl.NewTextDecoder(r.text, combine(nil)), own)
	}
	s := screen{text: r.text}
	d := wireimpl.NewTextDecoder(r.text, wireimpl.Options{MaxDepth: jsonDepth, Lenient: true})
	s.value(d, reflect.ValueOf(into))
	if failure := d.Finish(); failure != nil {
		return errorOf(failure)
	}
	dec := json.NewDecoder(strings.NewReader(s.result()))
	dec.UseNumber()
	return dec.Decode(into)
}

const (
	jsonDepth       = 10_000 // the limit of encoding/json
	longestNumber   = 10_000
	longestExponent = 3
)

// screen walks a text beside the Go value that it is meant for. It fails for
// what encoding/json must not see, and hides the members that it would mistake.
type screen struct {
	text   string
	edited []byte // the text up to copied, without the hidden members' names
	copied int
}

func (s *screen) result() string {
	if s.copied == 0 {
		return s.text
	}
	return string(s.edited) + s.text[s.copied:]
}

// hide gives the member between two values the empty name, which no field has.
func (s *screen) hide(afterPrevious, value int) {
	quote := afterPrevious + strings.IndexByte(s.text[afterPrevious:], '"')
	s.edited, s.copied = append(append(s.edited, s.text[s.copied:quote]...), `"":`...), value
}

// value screens the next value. The target is invalid if nothing is known of it.
func (s *screen) value(d *wireimpl.Decoder, target reflect.Value) {
	target = destination(target)
	if target.IsValid() && unmarshalsItself(target.Type()) {
		limitNumber(d, target.Type())
		target = reflect.Value{}
	}
	switch d.Peek() {
	case KindObject:
		s.object(d, target)
	case KindArray:
		var item reflect.Value
		if target.Kind() == reflect.Slice || target.Kind() == reflect.Array {
			item = reflect.Zero(target.Type().Elem())
		}
		for i := 0; d.Item(i); i++ {
			s.value(d, item)
		}
	default:
		d.Skip()
	}
}

func (s *screen) object(d *wireimpl.Decoder, target reflect.Value) {
	var o wireimpl.Object
	for previous := d.Mark(); d.Member(&o) && d.Key(&o); previous = d.Mark() {
		var member reflect.Value
		switch target.Kind() {
		case reflect.Map:
			member = reflect.Zero(target.Type().Elem())
		case reflect.Struct:
			switch f, exact := fieldFor(target.Type(), o.Key); {
			case exact:
				var err error
				if member, err = target.FieldByIndexErr(f.Index); err != nil {
					member = reflect.Zero(f.Type) // it lies behind a nil pointer
				}
			case f != nil && f.tagged:
				s.hide(previous, d.Mark())
			case f != nil:
				d.Fail("the name "+phrase.Quote(f.Name)+", or a json tag on that field", phrase.Quote(o.Key))
			}
		}
		s.value(d, member)
	}
}

// destination follows pointers, and interfaces that hold one, as encoding/json does.
func destination(v reflect.Value) reflect.Value {
	const longestChain = 16 // a pointer can lead back to itself
	for range longestChain {
		switch {
		case v.Kind() == reflect.Pointer && v.IsNil():
			v = reflect.Zero(v.Type().Elem())
		case v.Kind() == reflect.Pointer, v.Kind() == reflect.Interface && v.Elem().Kind() == reflect.Pointer:
			v = v.Elem()
		default:
			return v
		}
	}
	return v
}

func unmarshalsItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[json.Unmarshaler]()) || p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// limitNumber fails if the next value is a number that t may take very long to convert.
func limitNumber(d *wireimpl.Decoder, t reflect.Type) {
	big := t.PkgPath() == "math/big" // by name, so that a program need not link it
	keepsText := t == reflect.TypeFor[json.RawMessage]() || reflect.PointerTo(t).Implements(reflect.TypeFor[Decodable]())
	if kind := d.Peek(); keepsText || kind != KindNumber && (kind != KindString || !big) {
		return
	}
	text := d.PeekScalar()
	if len(text) > longestNumber {
		d.FailLimit("a number of at most "+phrase.Count(longestNumber, "character"), strconv.Itoa(len(text)))
		return
	}
	if value, ok := (Raw{text}).Text(); ok {
		text = value
	}
	markers := "eEpP"
	if strings.ContainsAny(text, "xX") {
		markers = "pP" // e is a hexadecimal digit
	}
	if i := strings.LastIndexAny(text, markers); big && i >= 0 && len(strings.TrimLeft(text[i+1:], "+-0")) > longestExponent {
		d.FailLimit("an exponent of at most "+phrase.Count(longestExponent, "digit"), phrase.Quote(text))
	}
}
