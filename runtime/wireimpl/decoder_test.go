package wireimpl_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func roundTrip(text string, opts ...wire.Option) string {
	v, err := noteCodec.Unmarshal([]byte(text), opts...)
	if err != nil {
		return err.Error()
	}
	return outcome(noteCodec.Marshal(v, opts...))
}

func TestStrictAndLenient(t *testing.T) {
	const head, same, asStrict = `{"type":"note","text":"a"`, "=", "^"
	for _, c := range []struct{ in, strict, lenient string }{
		{head + `}`, same, same},
		{head + `,"z":1.50,"a":{"k":1,"k":2}}`, same, same},
		{head + `,"data":null}`, same, same},
		{head + `,"data":"\ud800"}`, same, same},
		{"\r\n{ \"te\\u0078t\" :\t\"a\" , \"type\":\"no\\u0074e\" }\n", head + `}`, asStrict},
		{head + ",\"data\":[1,\r\n \"a b\"]}", head + `,"data":[1,"a b"]}`, asStrict},
		{head + `,"size":1e2}`, head + `,"size":100}`, asStrict},
		{head + `,"title":null}`, `/title: expected a string, found null`, head + `}`},
		{head + `,"replies":null}`, `/replies: expected an array, found null`, head + `}`},
		{head + `,"size":-1}`, `/size: expected at least 0, found the number -1`, same},
		{head + `,"size":1.5}`, `/size: expected an integer, found the number 1.5`, asStrict},
		{head + `,"size":"1"}`, `/size: expected an integer, found the string "1"`, asStrict},
		{head + `,"secret":1}`, `/secret: expected no member "secret" here, found one`, asStrict},
		{head + `,"text":"b"}`, `/text: expected each member once, found a duplicate of "text"`, asStrict},
		{head + `,"a/~":1,"a\/~":2}`, `/a~1~0: expected each member once, found a duplicate of "a/~"`, asStrict},
		{head + `,"replies":[],"replies":[]}`, `/replies: expected each member once, found a duplicate of "replies"`, asStrict},
		{head + `,"size":null,"size":1}`, `/size: expected an integer, found null`, `/size: expected each member once, found a duplicate of "size"`},
		{head + `,"replies":[` + head + `},{"type":"note","text":5}]}`, `/replies/1/text: expected a string, found the number 5`, asStrict},
		{head + `,"replies":[{"type":"note"}]}`, `/replies/0/text: expected the required member "text", found it missing`, asStrict},
		{head + `,"x":1,"replies":[` + head + `,"x":2,"y":3}],"y":4}`, head + `,"replies":[` + head + `,"x":2,"y":3}],"x":1,"y":4}`, asStrict},
		{`{"type":"nose"}`, `/type: expected "note", found the string "nose"`, asStrict},
		{`{"type":"note","text":null}`, `/text: expected a string, found null`, asStrict},
		{`[]`, `expected an object, found an array`, `/type: expected the required member "type", found it missing`},
		{`[1]`, `expected an object, found an array`, asStrict},
		{"{\"type\":\"note\",\"text\":\"a\xff\xfe\"}", `/text: malformed JSON at offset 24: expected valid UTF-8, found the byte 0xff`, "{\"type\":\"note\",\"text\":\"a\uFFFD\uFFFD\"}"},
		{`{"type":"note","text":"\ud83d!"}`, `/text: malformed JSON at offset 23: expected valid UTF-8, found the lone surrogate \ud83d`, "{\"type\":\"note\",\"text\":\"\uFFFD!\"}"},
		{`{"type":"note","text":"\ud83d\ude00\/\u000a"}`, `{"type":"note","text":"😀/\n"}`, asStrict},
	} {
		expand := strings.NewReplacer(same, c.in)
		c.strict = expand.Replace(c.strict)
		if c.lenient = expand.Replace(c.lenient); c.lenient == asStrict {
			c.lenient = c.strict
		}
		equal(t, "strict "+c.in, roundTrip(c.in), c.strict)
		equal(t, "lenient "+c.in, roundTrip(c.in, wire.Lenient()), c.lenient)
	}
}

func TestSyntaxErrorsGiveTheOffset(t *testing.T) {
	for _, c := range []struct {
		in, pointer string
		offset      int
		found       string
	}{
		{``, "", 0, "the end of the input"},
		{"\uFEFF{}", "", 0, `'\ufeff'`},
		{`{} x`, "", 3, `'x'`},
		{"1\x00", "", 1, `'\x00'`},
		{`{"a":1,}`, "", 7, `'}'`},
		{`{"a" 1}`, "/a", 5, `'1'`},
		{`{"a":[1,]}`, "/a/1", 8, `']'`},
		{`{"a":[1}`, "/a/0", 7, `'}'`},
		{`[01]`, "/0", 2, `'1'`},
		{`[1.]`, "/0", 3, `']'`},
		{`[-]`, "/0", 2, `']'`},
		{`[1e+]`, "/0", 4, `']'`},
		{`[nul]`, "/0", 4, `']'`},
		{`["a`, "/0", 3, "the end of the input"},
		{`["\`, "/0", 3, "the end of the input"},
		{`["\x"]`, "/0", 3, `'x'`},
		{`["\u12g4"]`, "/0", 6, `'g'`},
		{"[\"a\nb\"]", "/0", 3, `'\n'`},
	} {
		_, skipped := wire.ParseRaw([]byte(c.in))
		_, walked := tree.Unmarshal([]byte(c.in))
		mistyped := read(c.in, func(d *wireimpl.Decoder) { d.Fail("no value", "one") })
		for _, err := range []error{skipped, walked, mistyped} {
			e := wireError(t, err)
			equal(t, c.in, fmt.Sprint(errors.Is(err, wire.ErrSyntax), e.Pointer, e.Offset, e.Found),
				fmt.Sprint(true, c.pointer, c.offset, c.found))
		}
	}
}

func TestOffsetCountsTheInputBeforeRepair(t *testing.T) {
	_, err := tree.Unmarshal([]byte("[\"\xff\xffé\",x]"), wire.Lenient())
	equal(t, "offset", wireError(t, err).Offset, 8)
}

func TestMessagesAreShortAndOnOneLine(t *testing.T) {
	long := strings.Repeat(`é\n`+"\u009b", 1<<15)
	for _, in := range []string{
		`{"size":"` + long + `"}`,
		`{"size":` + strings.Repeat("9", 1<<16) + `}`,
		`{"` + long + `":1,"` + long + `":2}`,
	} {
		if text := roundTrip(in); len(text) > 800 || strings.ContainsAny(text, "\n\u009b\uFFFD") || !strings.Contains(text, "…") {
			t.Errorf("got %.1000q", text)
		}
	}
}

func TestRejectUnknownAppliesAtAnyDepth(t *testing.T) {
	const in = `{"type":"note","text":"","data":{"open":1},"replies":[{"x":1}]}`
	equal(t, in, roundTrip(in, wire.RejectUnknown()), `/replies/0/x: expected only declared members, found the unknown member "x"`)
}

func TestDepthIsLimited(t *testing.T) {
	for name, parse := range map[string]func(string, ...wire.Option) error{
		"raw": func(s string, opts ...wire.Option) error {
			return read(s, func(d *wireimpl.Decoder) { d.Raw() }, opts...)
		},
		"typed": func(s string, opts ...wire.Option) error {
			return read(s, func(d *wireimpl.Decoder) { readTree(d) }, opts...)
		},
	} {
		for _, c := range []struct {
			depth  int
			option wire.Option
			want   error
		}{
			{1000, wire.Option{}, nil},
			{1001, wire.Option{}, wire.ErrLimit},
			{100_000, wire.Option{}, wire.ErrLimit},
			{3, wire.MaxDepth(2), wire.ErrLimit},
			{100_000, wire.MaxDepth(100_000), nil},
			{100_001, wire.MaxDepth(1 << 30), wire.ErrLimit},
		} {
			for _, in := range []string{nest(`[`, ``, `]`, c.depth), nest(`{"a":`, `1`, `}`, c.depth)} {
				if err := parse(in, c.option); !errors.Is(err, c.want) {
					t.Errorf("%s, depth %d: got %v, want %v", name, c.depth, err, c.want)
				}
			}
		}
	}
	const mixed = `{"type":"note","text":"","data":[[]]}`
	equal(t, mixed, roundTrip(mixed, wire.MaxDepth(2)), "/data/0: expected at most 2 levels of nesting, found more")
}

// Comparing each name with each other would not end within the test's timeout
// at the largest size.
func TestDuplicatesAmongManyMembers(t *testing.T) {
	for _, size := range []int{1, 16, 17, 18, 300_000} {
		var b strings.Builder
		b.WriteString(`{"type":"note","text":""`)
		for i := range size {
			fmt.Fprintf(&b, `,"k%07d":0`, i)
		}
		equal(t, "distinct", roundTrip(b.String()+"}"), b.String()+"}")
		for _, i := range []int{0, size - 1} {
			_, err := noteCodec.Unmarshal(fmt.Appendf(nil, `%s,"k%07d":0}`, b.String(), i))
			equal(t, "duplicate", wireError(t, err).Pointer, fmt.Sprintf("/k%07d", i))
		}
	}
}

func TestObjectTracksDeclaredMembers(t *testing.T) {
	for _, i := range []int{0, 63, 64, 500} {
		for in, want := range map[string]bool{`{"a":1}`: true, `{"a":null}`: false, `{}`: false} {
			err := read(in, func(d *wireimpl.Decoder) {
				var o wireimpl.Object
				for d.Member(&o) {
					if d.OptionalField(&o, i) {
						d.Int()
					}
				}
				equal(t, in, o.Has(i), want)
				equal(t, in, o.Has(i+1), false)
				equal(t, in, o.Len(), strings.Count(in, ":"))
				d.Require(&o, i, "a")
			}, wire.Lenient())
			equal(t, in, err == nil, want)
		}
	}
}

func TestKeepAndClosed(t *testing.T) {
	var x wireimpl.Extra
	keep := func(d *wireimpl.Decoder) {
		var o wireimpl.Object
		for d.Member(&o) {
			mark := d.Mark()
			d.Int()
			d.Keep(&o, &x, mark)
		}
	}
	closed := func(d *wireimpl.Decoder) {
		var o wireimpl.Object
		for d.Member(&o) {
			d.Closed(&o, &x)
		}
	}
	equal(t, "keep", read(`{"a": 1.0 }`, keep, wire.RejectUnknown()), nil)
	before := x
	equal(t, "keep", outcome("", read(`{"a":2,"a":3}`, keep)), `/a: expected each member once, found a duplicate of "a"`)
	equal(t, "a copy", before.Get("a"), "1.0")
	equal(t, "closed", outcome("", read(`{"b":1}`, closed)), `/b: expected only declared members, found the unknown member "b"`)
	equal(t, "closed, lenient", read(`{"b":1}`, closed, wire.Lenient()), nil)
	equal(t, "closed, lenient", x.Get("b"), "1")
}

func TestConstComparesByValue(t *testing.T) {
	for _, c := range []struct {
		constant, in string
		want         bool
	}{
		{`1`, `1`, true}, {`1`, `1.0`, true}, {`1`, `10`, false}, {`1`, `1.5`, false}, {`1`, `"1"`, false},
		{`true`, ` true`, true}, {`null`, `false`, false}, {`{"a":1,"b":[]}`, `{"b":[ ],"a":1e0}`, true},
	} {
		err := read(c.in, func(d *wireimpl.Decoder) { d.Const(c.constant) })
		equal(t, c.in, err == nil, c.want)
		equal(t, c.in, errors.Is(err, wire.ErrSyntax), false)
	}
}

func TestTheFirstErrorSticks(t *testing.T) {
	err := read(`[1,2]`, func(d *wireimpl.Decoder) {
		d.Item(0)
		mark := d.Mark()
		d.Bool()
		var o wireimpl.Object
		got := []any{d.Failed(), d.Int(), d.Float(), d.String(), d.Raw(), d.Since(mark), d.ID(), d.Null(), d.Item(1), d.Member(&o), d.Key(&o)}
		equal(t, "reads", fmt.Sprint(got), "[true 0 0     false false false false]")
		d.Fail("something", "else")
	})
	equal(t, "error", outcome("", err), "/0: expected a boolean, found the number 1")
}

func TestValuesOutliveTheirBufferAndDecoder(t *testing.T) {
	const in = `{"type":"note","text":"a\n","title":"t","size":1,"data":[1],"x":2}`
	data := []byte(in)
	var v note
	equal(t, "error", wire.Unmarshal(data, &v), nil)
	clear(data)
	roundTrip(`{"type":"note","text":"b\t","title":"u","size":2}`)
	equal(t, "value", outcome(wire.Marshal(v)), in)
}
