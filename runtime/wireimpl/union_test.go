package wireimpl_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func required(name string, values ...string) wireimpl.Member {
	return wireimpl.Member{Name: name, Required: wireimpl.Every, Values: values}
}

func object(name string, members ...wireimpl.Member) wireimpl.Variant {
	return wireimpl.Variant{Name: name, Kinds: wire.KindObject, Members: members}
}

// interpreter decodes a union as generated code would, and gives the variant's
// name. A member named "child" holds the union again, and one whose name starts
// with "n" is an integer in the first variant and a string in the others.
type interpreter struct {
	*wireimpl.Union
	calls int
}

func (u *interpreter) decode(d *wireimpl.Decoder) string {
	return wireimpl.DecodeUnion(d, u.Union, u.variant)
}

func (u *interpreter) variant(d *wireimpl.Decoder, i int) string {
	u.calls++
	if i < 0 {
		return "unknown " + d.Raw()
	}
	u.object(d, i, u.Variants[i].Members)
	return u.Variants[i].Name
}

func (u *interpreter) object(d *wireimpl.Decoder, variant int, members []wireimpl.Member) {
	var o wireimpl.Object
	for d.Member(&o) {
		i := slices.IndexFunc(members, func(m wireimpl.Member) bool { return m.Name == o.Key })
		if i < 0 {
			d.Extra(&o, new(wireimpl.Extra))
			continue
		}
		switch m := members[i]; {
		case m.Forbidden:
			d.Forbid(&o)
		case m.Required != 0 && !d.Field(&o, i), m.Required == 0 && !d.OptionalField(&o, i):
		case len(m.Values) == 1:
			d.Const(m.Values[0])
		case m.Values != nil:
			d.RawIn(d.Raw(), m.Values...)
		case m.Members != nil:
			u.object(d, variant, m.Members)
		case m.Name == "child":
			u.decode(d)
		case m.Name[0] == 'n' && variant == 0:
			d.Int()
		case m.Name[0] == 'n':
			_ = d.String()
		default:
			d.Raw()
		}
	}
	for i, m := range members {
		if m.Required != 0 {
			d.Require(&o, i, m.Name)
		}
	}
}

func (u *interpreter) read(text string, opts ...wire.Option) (string, error) {
	return wire.Codec[string]{Decode: u.decode}.Unmarshal([]byte(text), opts...)
}

func union(exclusive bool, variants ...wireimpl.Variant) *interpreter {
	return &interpreter{Union: &wireimpl.Union{Name: "U", Exclusive: exclusive, Variants: variants}}
}

func TestChoosingAVariant(t *testing.T) {
	format := wireimpl.Member{Name: "format", Values: []string{`"date"`, `"uri"`}}
	tagged := union(false,
		object("Text", required("type", `"text"`), required("text"), format, wireimpl.Member{Name: "child"}),
		object("Choice", required("type", `"text"`), required("text"), required("enum")),
		object("Number", required("type", `"integer"`, `"number"`)))
	envelope := union(false,
		object("Request", required("id"), required("method")),
		object("Notification", required("method"), wireimpl.Member{Name: "id", Forbidden: true}),
		object("Result", required("id"), required("result"), wireimpl.Member{Name: "error", Forbidden: true}))
	inline := union(false,
		object("Plain", wireimpl.Member{Name: "items", Required: wireimpl.Every, Members: []wireimpl.Member{required("enum")}}),
		object("Titled", wireimpl.Member{Name: "items", Required: wireimpl.Every, Members: []wireimpl.Member{required("anyOf")}}))
	modes := union(false,
		object("Form", wireimpl.Member{Name: "mode", Values: []string{`"form"`}}),
		object("URL", required("mode", `"url"`)))
	overlapping := []wireimpl.Variant{object("A", wireimpl.Member{Name: "n"}, wireimpl.Member{Name: "a"}), object("B", wireimpl.Member{Name: "n"}, wireimpl.Member{Name: "b"})}
	anyOf, oneOf := union(false, overlapping...), union(true, overlapping...)

	const kept, known = "kept", `expected the member "type" of U to be "text", "integer" or "number", found `
	for _, c := range []struct {
		union               *interpreter
		in, strict, lenient string // lenient is empty where it is the same
	}{
		{tagged, `{"type":"text","text":""}`, "Text", ""},
		{tagged, `{"enum":[],"text":"","type":"te\u0078t"}`, "Choice", ""},
		{tagged, `{ "type" : "number" }`, "Number", ""},
		{tagged, `{"type":"text"}`, `/text: expected the required member "text", found it missing`, kept},
		{tagged, `{"text":""}`, `/type: expected the required member "type", found it missing`, kept},
		{tagged, `{"type":"video"}`, known + `the string "video"`, kept},
		{tagged, `{"x":1,"type":5}`, known + `the number 5`, kept},
		{tagged, `{"type":"text","text":"","child":{"type":null}}`, "/child: " + known + "null", "Text"},
		{tagged, `{"type":"text","text":"","format":"phone"}`, `/format: expected "date" or "uri", found the string "phone"`, "Text"},
		{tagged, `[1]`, `expected an object, found an array`, kept},
		{tagged, `{"type":"video","type":"text"}`, `/type: expected each member once, found a duplicate of "type"`, ""},
		{tagged, `{"type":"number","x":1,"x":2}`, `/x: expected each member once, found a duplicate of "x"`, ""},
		{tagged, `{"x":[1,],"type":"video"}`, `/x/1: malformed JSON at offset 8: expected a value, found ']'`, ""},
		{envelope, `{"method":"m","id":1}`, "Request", ""},
		{envelope, `{"method":"m"}`, "Notification", ""},
		{envelope, `{"id":1,"result":{},"error":{}}`, `/error: expected no member "error" here, found one`, kept},
		{inline, `{"items":{"anyOf":[]}}`, "Titled", ""},
		{inline, `{"items":{}}`, `/items/enum: expected the required member "enum", found it missing`, kept},
		{modes, `{}`, "Form", ""},
		{modes, `{"mode":"url"}`, "URL", ""},
		{modes, `{"mode":null}`, `expected the member "mode" of U to be "form" or "url", found null`, "Form"},
		{anyOf, `{}`, "A", ""},
		{anyOf, `{"b":1}`, "B", ""},
		{anyOf, `{"x":1,"a":1,"n":""}`, "B", ""},
		{anyOf, `{"n":true}`, `/n: expected an integer, found true`, ""},
		{anyOf, `{"b":1,"n":true}`, `/n: expected a string, found true`, ""},
		{oneOf, `{"n":1}`, "A", ""},
		{oneOf, `{"n":""}`, "B", ""},
		{oneOf, `{}`, `expected exactly one variant of U, found a value that is both A and B`, "A"},
	} {
		switch c.lenient {
		case "":
			c.lenient = c.strict
		case kept:
			c.lenient = "unknown " + c.in
		}
		equal(t, "strict "+c.in, outcome(c.union.read(c.in)), c.strict)
		equal(t, "lenient "+c.in, outcome(c.union.read(c.in, wire.Lenient())), c.lenient)
	}
}

func TestVariantsFollowTheRevision(t *testing.T) {
	audio := object("Audio", required("type", `"audio"`))
	audio.Only = onlyNewer
	u := union(false, object("Text", required("type", `"text"`)), audio)
	codec := wire.Codec[string]{Decode: func(d *wireimpl.Decoder) string {
		d.Enter(revisions, 3, "U")
		return u.decode(d)
	}}
	for revision, want := range map[wire.Revision]string{
		"": "Audio", newer: "Audio", older: `expected the member "type" of U to be "text", found the string "audio"`,
	} {
		equal(t, string(revision), outcome(codec.Unmarshal([]byte(`{"type":"audio"}`), wire.ForRevision(revision))), want)
	}
}

func TestScalarsGoToTheVariantThatTrulyFits(t *testing.T) {
	u := &wireimpl.Union{Variants: []wireimpl.Variant{{Kinds: wire.KindNumber}, {Kinds: wire.KindNumber}, {Kinds: wire.KindBool}}}
	codec := wire.Codec[string]{Decode: func(d *wireimpl.Decoder) string {
		return wireimpl.DecodeUnion(d, u, func(d *wireimpl.Decoder, i int) string {
			switch i {
			case 0:
				d.MinInt(d.Int(), 0)
				return "count"
			case 1:
				d.MinFloat(d.Float(), -5, false)
				return "float"
			}
			return d.Raw()
		})
	}}
	for in, want := range map[string][2]string{
		`1`: {"count", "count"}, `1.5`: {"float", "float"}, `-1`: {"float", "float"}, `true`: {"true", "true"},
		`-9`:  {"expected at least 0, found the number -9", "count"},
		`"a"`: {`expected a boolean or a number, found the string "a"`, `"a"`},
	} {
		equal(t, in, [2]string{outcome(codec.Unmarshal([]byte(in))), outcome(codec.Unmarshal([]byte(in), wire.Lenient()))}, want)
	}
}

// Whatever the ranking, a union accepts what anyOf or oneOf does.
func TestUnionsAcceptWhatTheirVariantsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	names := []string{"t", "n", "a", "child"}
	var value func(depth int) string
	value = func(depth int) string {
		var members []string
		for _, i := range r.Perm(len(names))[:r.IntN(len(names)+1)] {
			v := pick(r, `"x"`, `"y"`, `1`, `1.0`, `null`, `[{"pad":["`+strings.Repeat("-", 70)+`"]}]`)
			if names[i] == "child" && depth > 0 {
				v = value(depth - 1)
			}
			members = append(members, `"`+names[i]+`":`+v)
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	accepted := 0
	for range 1000 {
		u := union(r.IntN(2) == 0, make([]wireimpl.Variant, 1+r.IntN(5))...)
		for i := range u.Variants {
			u.Variants[i] = object("V")
			for _, j := range r.Perm(len(names))[:r.IntN(len(names))] {
				m := wireimpl.Member{Name: names[j], Required: wireimpl.Every * wireimpl.Set(r.IntN(2))}
				m.Values = [][]string{nil, nil, nil, {`"x"`}, {`1`}, {`"x"`, `"y"`}, {`"y"`, `1`}}[r.IntN(7)]
				m.Forbidden = m.Required == 0 && m.Values == nil && r.IntN(4) == 0
				u.Variants[i].Members = append(u.Variants[i].Members, m)
			}
		}
		for range 20 {
			in, fitting := value(3), 0
			for i := range u.Variants {
				if read(in, func(d *wireimpl.Decoder) { u.variant(d, i) }) == nil {
					fitting++
				}
			}
			_, err := u.read(in)
			if want := fitting == 1 || fitting > 1 && !u.Exclusive; want != (err == nil) {
				t.Fatalf("%s fits %d of %+v, but got %v", in, fitting, u.Union, err)
			} else if want {
				accepted++
			}
			if got, err := u.read(in, wire.Lenient()); fitting > 0 && got != "V" {
				t.Fatalf("%s, leniently: %s, %v", in, got, err)
			}
		}
	}
	if accepted < 2000 || accepted > 18_000 {
		t.Errorf("%d of 20,000 values were accepted, which tests one side only", accepted)
	}
}

// Scanning the payload again at each level would read 200 GB.
func TestNestedUnionsWithTheTagLastAreLinear(t *testing.T) {
	const depth = 50_000
	child := wireimpl.Member{Name: "child"}
	u := union(false, object("A", required("type", `"a"`), child), object("B", required("type", `"b"`), child))
	payload := `"x":[` + strings.Repeat("0,", 2<<20) + `0]`
	in := nest(`{"child":`, `{`+payload+`,"type":"a"}`, `,"type":"b"}`, depth)
	equal(t, "variant", outcome(u.read(in, wire.MaxDepth(100_000))), "B")
	equal(t, "attempts", u.calls, depth+1)

	_, err := u.read(strings.Replace(in, `"a"`, `"c"`, 1), wire.MaxDepth(100_000))
	equal(t, "pointer", wireError(t, err).Pointer, strings.Repeat("/child", depth))
	if _, err := u.read(in); !errors.Is(err, wire.ErrLimit) {
		t.Errorf("at the default depth got %v, want ErrLimit", err)
	}
}

func TestRetriesAreBounded(t *testing.T) {
	members := []wireimpl.Member{{Name: "child"}, {Name: "n"}}
	u := union(false, object("A", members...), object("B", members...))
	equal(t, "a few levels", outcome(u.read(nest(`{"child":`, `{}`, `,"n":""}`, 8))), "B")
	for _, option := range []wire.Option{{}, wire.Lenient()} {
		u.calls = 0
		_, err := u.read(nest(`{"child":`, `{}`, `,"n":""}`, 200), option)
		if !errors.Is(err, wire.ErrLimit) || u.calls > 100_000 {
			t.Errorf("got %v after %d attempts, want ErrLimit soon", err, u.calls)
		}
	}

	wide := union(true, slices.Repeat([]wireimpl.Variant{object("V", required("n"))}, 100)...)
	err := read("["+strings.Repeat(`{"n":1},`, 5000)+`{"n":1}]`, func(d *wireimpl.Decoder) {
		for i := 0; d.Item(i); i++ {
			wide.decode(d)
		}
	})
	equal(t, "a wide union", err, nil)
}
