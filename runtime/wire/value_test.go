package wire_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func TestIDsComeBackByteForByte(t *testing.T) {
	for _, text := range []string{
		`1`, `"1"`, `0`, `-1`, `""`, `1.0`, `1e3`, `9007199254740993`, `18446744073709551616`,
		`-0`, `1E+999999999999999999999`, `"\u0041\/"`, `"\ud800"`,
	} {
		var id wire.RequestID
		var token wire.ProgressToken
		equal(t, text, json.Unmarshal([]byte(text), &id), nil)
		equal(t, text, json.Unmarshal([]byte(text), &token), nil)
		equal(t, text, outcome(json.Marshal(id.Clone())), text)
		equal(t, text, outcome(json.Marshal(token.Clone())), text)
		equal(t, text, id.IsZero() || token.IsZero(), false)
	}
	for _, text := range []string{`true`, `{}`, `null`, `[1]`, `01`, `"a`} {
		id := wire.IntID(7)
		if id.UnmarshalJSON([]byte(text)) == nil || id != wire.IntID(7) {
			t.Errorf("%s: read as the id %v", text, id)
		}
		if wire.Unmarshal([]byte(text), new(wire.ProgressToken)) == nil {
			t.Errorf("%s: read as a token", text)
		}
	}
	equal(t, "string", wire.StringID("a\"\n").String(), `"a\"\n"`)
	equal(t, "1 and \"1\"", wire.IntToken(1).Equal(wire.StringToken("1")), false)
	equal(t, "zero", wire.RequestID{}.Equal(wire.StringID("")), false)
	equal(t, "zero is valid", wire.RequestID{}.Validate() == nil, false)
}

// Each row is the spellings of one value, the canonical one first.
var spellings = [][]string{
	{`0`, `-0`, `0.00`, `0e99999999999999999999999`, `-0.0E-5`},
	{`1`, `1.0`, `10e-1`, `0.01e+2`, `1e000000000000000000000000`},
	{`-1`, `-1.0`},
	{`1000`, `1e3`},
	{`12.5`, `125e-1`, `12.50`},
	{`0.000001`, `1e-6`},
	{`1e-7`, `0.0000001`},
	{`9007199254740992`},
	{`9007199254740993`},
	{`100000000000000000000`, `1e20`},
	{`1e21`, `1000000000000000000000`},
	{`1e999999999`, `10e999999998`},
	{`1e999999999999999999`, `0.1e1000000000000000000`},
	{`1e100000000000000000000`, `10e99999999999999999999`, `0.1e100000000000000000001`},
	{`1e100000000000000000001`},
	{`15e-100000000000000000000`, `1.5e-99999999999999999999`},
	{`"1"`, `"\u0031"`},
	{`"/é😀"`, `"\/\u00E9\ud83d\ude00"`},
	{`"\n\"\\\u001f"`, `"\u000A\u0022\u005c\u001F"`},
	{`"\ud800"`, `"\uD800"`},
	{`"\ud801"`},
	{"\"\uFFFD\""},
	{`null`},
	{`[]`, `[ ]`},
	{`[1,2]`},
	{`[2,1]`, `[ 2.0 , 1 ]`},
	{`{"a":{"x":[],"y":{}},"a b":1}`, `{ "a b" : 1e0, "\u0061":{"y":{ },"x":[]}}`},
}

func TestEqualityIsByValue(t *testing.T) {
	for i, row := range spellings {
		for _, a := range row {
			equal(t, a, wire.MustRaw(a).Canonical().String(), row[0])
			for j, other := range spellings {
				b := other[len(other)-1]
				equal(t, a+" and "+b, wire.MustRaw(a).Equal(wire.MustRaw(b)), i == j)
				var x, y wire.RequestID
				if wire.Unmarshal([]byte(a), &x) == nil && wire.Unmarshal([]byte(b), &y) == nil {
					equal(t, a+" and "+b, x.Equal(y), i == j)
					equal(t, a+" and "+b, x.Key() == y.Key(), i == j)
					equal(t, a+" and "+b, x == y, a == b)
				}
			}
		}
	}
}

func TestCanonicalOfExtremes(t *testing.T) {
	nines := strings.Repeat("9", 1<<20)
	equal(t, "exponent", wire.MustRaw("10e"+nines).Canonical().String(), "1e1"+strings.Repeat("0", len(nines)))
	deep, err := wire.RawCodec.Unmarshal([]byte(nest(`{"b":`, `0`, `,"a":1}`, 100_000)), wire.MaxDepth(100_000))
	equal(t, "error", err, nil)
	equal(t, "depth", deep.Canonical().String(), nest(`{"a":1,"b":`, `0`, `}`, 100_000))
}

func TestIntegersNeverRound(t *testing.T) {
	const fraction, large = "an integer", "an integer that fits an int64"
	for text, want := range map[string]string{
		`0`: "0", `-0`: "0", `1.0`: "1", `1e2`: "100", `-12.50e1`: "-125", `100e-2`: "1", `0e99999999999999999999`: "0",
		`9007199254740993`:        "9007199254740993",
		`9223372036854775807`:     "9223372036854775807",
		`-9223372036854775808`:    "-9223372036854775808",
		`9.223372036854775807e18`: "9223372036854775807",
		`9223372036854775808`:     large,
		`-9223372036854775809`:    large,
		`18446744073709551617`:    large,
		`1e19`:                    large,
		`1e18446744073709551617`:  large,
		`1.5`:                     fraction,
		`1.0000000000000000001`:   fraction,
		`1e-18446744073709551616`: fraction,
	} {
		n, err := wire.Number(text).Int64()
		var decoded int64
		decodeErr := read(text, func(d *wireimpl.Decoder) { decoded = d.Int() })
		equal(t, text, outcome(fmt.Sprint(decoded), decodeErr), outcome(fmt.Sprint(n), err))
		got := fmt.Sprint(n)
		if err != nil {
			got = wireError(t, err).Expected
		}
		equal(t, text, got, want)
		equal(t, text+" of any size", read(text, func(d *wireimpl.Decoder) { d.Integer() }) == nil, want != fraction)
	}
}

func TestIntReadsOnlyWhatJSONAllows(t *testing.T) {
	for text, want := range map[string]string{
		` 7 `: "7", `10`: "10", `1E1`: "10", `999999999999999999`: "999999999999999999",
		`01`:  "malformed JSON at offset 1: expected no digit after a leading zero, found '1'",
		`1.`:  "malformed JSON at offset 2: expected a digit, found the end of the input",
		`1x`:  "malformed JSON at offset 1: expected the end of the input, found 'x'",
		`"1"`: `expected an integer, found the string "1"`,
	} {
		var n int64
		err := read(text, func(d *wireimpl.Decoder) { n = d.Int() })
		equal(t, text, outcome(fmt.Sprint(n), err), want)
	}
}

func TestFloats(t *testing.T) {
	zeros := strings.Repeat("0", 200_000)
	for text, want := range map[string]string{
		`1e-999`:                   "0",
		`-2.5`:                     "-2.5",
		`1e999`:                    "expected a number that fits a float64, found the number 1e999",
		`NaN`:                      `expected the literal of a number, found "NaN"`,
		"15" + zeros + "e-200001":  "1.5",
		"-0." + zeros + "2e200001": "-2",
		"0." + zeros:               "0",
	} {
		v, err := wire.Number(text).Float64()
		equal(t, text, outcome(wire.FloatNumber(v), err), want)
	}
}

func TestRawAccessors(t *testing.T) {
	r := wire.MustRaw(` { "a" : [ 1 , "]" , {} ] , "\u0062":"x\n", "c":1, "c":null } `)
	var members []string
	for name, value := range r.Members() {
		members = append(members, name+"="+value.String())
	}
	equal(t, "members", strings.Join(members, ";"), `a=[ 1 , "]" , {} ];b="x\n";c=1;c=null`)
	equal(t, "items", fmt.Sprint(slices.Collect(r.Get("a").Items())), `[1 "]" {}]`)
	equal(t, "last duplicate", r.Get("c").Kind(), wire.KindNull)
	equal(t, "absent", r.Get("z").Get("z").IsZero(), true)
	text, ok := r.Get("b").Text()
	equal(t, "text", ok && text == "x\n", true)
	for _, r := range []wire.Raw{{}, wire.MustRaw(`{ }`), wire.MustRaw(`[ ]`), wire.MustRaw(`1`)} {
		_, ok := r.Text()
		equal(t, r.String(), ok || len(slices.Collect(r.Items()))+len(maps.Collect(r.Members())) > 0, false)
	}
}

func TestRawToAndFromGo(t *testing.T) {
	for want, v := range map[string]any{
		`{"a":"<b>"}`:               map[string]string{"a": "<b>"},
		`{"type":"note","text":""}`: note{},
		`null`:                      (*note)(nil),
		"[\"\uFFFD\",null]":         []any{json.RawMessage("\"\xff\""), wire.Raw{}},
		`/size: expected at least 0, found the number -1`: &note{Size: new(int64(-1))},
		`json: unsupported type: chan int`:                make(chan int),
	} {
		r, err := wire.RawOf(v)
		equal(t, "RawOf", outcome(r.Bytes(), err), want)
	}

	var into struct {
		N any
		R wire.Raw
	}
	equal(t, "Decode", wire.MustRaw(`{"N":18446744073709551616,"R":null}`).Decode(&into), nil)
	equal(t, "Decode", fmt.Sprint(into), "{18446744073709551616 null}")
	equal(t, "Decodable", wireError(t, wire.MustRaw(`{"type":"note"}`).Decode(new(note))).Pointer, "/text")
	equal(t, "zero", wireError(t, wire.Raw{}.Decode(&into)).Found, "nothing")
	r, err := wire.RawCodec.FromRaw(wire.Raw{})
	equal(t, "FromRaw of zero", outcome(r.String(), err), "{}")
}

func TestMustRawPanics(t *testing.T) {
	defer func() { equal(t, "panicked", recover() != nil, true) }()
	wire.MustRaw(`{`)
}

func TestExtraCopiesAreIndependent(t *testing.T) {
	list := func(x wire.Extra) (s string) {
		for name, value := range x.All() {
			s += name + value.String()
		}
		return s
	}
	v, err := noteCodec.Unmarshal([]byte(`{"type":"note","text":"","c":1,"b":2,"a":3}`))
	if err != nil {
		t.Fatal(err)
	}
	x, y, z := v.Extra, v.Extra, v.Extra
	x.Set("d", wire.MustRaw("4"))
	y.Set("e", wire.MustRaw("5"))
	y.Set("b", wire.MustRaw("6"))
	z.Delete("c")
	z.Set("a", wire.Raw{})
	equal(t, "members", fmt.Sprint([]string{list(v.Extra), list(x), list(y), list(z)}), "[c1b2a3 c1b2a3d4 c1b6a3e5 b2]")
	equal(t, "names that are written alike", extra("\xfe", "1", "\xff", "2").Len(), 1)
}

func TestNullable(t *testing.T) {
	for n, want := range map[wire.Nullable[int]]string{
		{}:               "0 false false true",
		wire.Null[int](): "0 false true false",
		wire.Some(0):     "0 true false false",
	} {
		v, ok := n.Get()
		equal(t, "Get, IsNull and IsZero", fmt.Sprint(v, ok, n.IsNull(), n.IsZero()), want)
	}
}

func TestBase64Bytes(t *testing.T) {
	equal(t, "Base64Of", wire.Base64Of([]byte("\xfb\xff")), "+/8=")
	for _, b := range []wire.Base64{"+/8=", "+/8", "-_8=", "-_8"} {
		equal(t, string(b), outcome(b.Bytes()), "\xfb\xff")
	}
	equal(t, "bad", outcome(wire.Base64("a!b=").Bytes()), `decoding "a!b=": illegal base64 data at input byte 1`)
}

func TestMethodUses(t *testing.T) {
	const older, newer wire.Revision = "2024-11-05", "2025-06-18"
	core := wire.MethodInfo{Uses: []wire.MethodUse{{Revision: newer, Direction: wire.ServerToClient}}}
	use, ok := core.In(newer)
	equal(t, "its revision", ok && use.Direction == wire.ServerToClient, true)
	_, ok = core.In(older)
	equal(t, "another", ok, false)
	_, ok = wire.MethodInfo{Uses: []wire.MethodUse{{Direction: wire.ClientToServer}}}.In(older)
	equal(t, "an extension", ok, true)
}
