package wireimpl_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func standard(t *testing.T, data []byte) (v any) {
	t.Helper()
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(&v); err != nil {
		t.Fatalf("encoding/json refuses %q: %v", data, err)
	}
	return v
}

// compare holds the skipping scanner, the typed reader and the writer to what
// encoding/json makes of data.
func compare(t *testing.T, data []byte) {
	valid := json.Valid(data)
	raw, err := wire.RawCodec.Unmarshal(data, wire.Lenient())
	if errors.Is(err, wire.ErrLimit) {
		return
	}
	if valid != (err == nil) {
		t.Fatalf("%q: valid is %v, but got %v", data, valid, err)
	}
	if _, err := wire.ParseRaw(data); (err == nil) != (valid && utf8.Valid(data)) {
		t.Fatalf("%q: strictly got %v", data, err)
	}
	v, err := tree.Unmarshal(data, wire.Lenient())
	if !valid {
		if !errors.Is(err, wire.ErrSyntax) {
			t.Fatalf("%q: got %v, want ErrSyntax", data, err)
		}
		return
	}

	outputs := [][]byte{raw.Bytes()}
	if err == nil {
		written, err := tree.Marshal(v)
		if err != nil {
			t.Fatalf("%q: %v", data, err)
		}
		outputs = append(outputs, written)
	} else if !strings.HasPrefix(wireError(t, err).Found, "a duplicate") {
		t.Fatalf("%q: %v", data, err)
	}
	want := standard(t, data)
	for _, out := range outputs {
		if !utf8.Valid(out) || bytes.ContainsAny(out, "\r\n") || !reflect.DeepEqual(standard(t, out), want) {
			t.Fatalf("%q became %q", data, out)
		}
	}
	if canonical := raw.Canonical(); !json.Valid(canonical.Bytes()) || canonical.Canonical() != canonical {
		t.Fatalf("%q is canonically %q", data, canonical)
	}
	if members, ok := want.(map[string]any); ok {
		for name, value := range members {
			if got := raw.Get(name); !reflect.DeepEqual(standard(t, got.Bytes()), value) {
				t.Fatalf("%q: member %q is %q", data, name, got)
			}
		}
	}
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomString(r *rand.Rand) string {
	s := `"`
	for range r.IntN(6) {
		s += pick(r, "a", "plain text", " ", "é", "😀", "\x7f", "\xff", "\xe2\x82", `\"`, `\\`, `\/`, `\n`, `\b`,
			`\u0000`, `\u00e9`, `\ud83d`, `\uDE00`, "{", "]", ",", ":", "!#")
	}
	return s + `"`
}

func randomNumber(r *rand.Rand) string {
	return pick(r, "", "-") + pick(r, "0", "1", "50", "9223372036854775807", "9223372036854775808", fmt.Sprint(r.Uint64()>>r.IntN(64))) +
		pick(r, "", "", ".0", ".5", ".00100") + pick(r, "", "", "e0", "E+2", "e-1", fmt.Sprint("e", r.IntN(60)-30))
}

func randomJSON(r *rand.Rand, depth int) string {
	space := pick(r, "", "", "", " ", "\r\n\t")
	var parts []string
	switch kind := r.IntN(3 + min(depth, 3)); kind {
	case 0:
		return space + pick(r, "true", "false", "null")
	case 1:
		return randomNumber(r) + space
	case 2:
		return space + randomString(r)
	case 3:
		for range r.IntN(4) {
			parts = append(parts, randomJSON(r, depth-1))
		}
		return "[" + strings.Join(parts, ",") + space + "]"
	}
	for range r.IntN(4) {
		parts = append(parts, randomString(r)+space+":"+randomJSON(r, depth-1))
	}
	return "{" + space + strings.Join(parts, ",") + "}"
}

func TestAgreesWithEncodingJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		text := randomJSON(r, 5)
		compare(t, []byte(text))
		i := r.IntN(len(text))
		compare(t, []byte(text[:i]))
		compare(t, []byte(text[:i]+pick(r, "", `"`, `\`, ",", ":", "[", "}", "0", "e", "\x00", "\x1f", "\v")+text[i+r.IntN(2):]))
	}
}

func FuzzScanner(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		f.Add([]byte(randomJSON(r, 4)))
	}
	f.Fuzz(compare)
}

// Strings are scanned a word at a time, so each byte is tried in each lane.
func TestEveryByteAtEveryPosition(t *testing.T) {
	for _, size := range []int{4, 8, 12, 16, 20, 24, 36} {
		for i := range size {
			for c := range 256 {
				b := bytes.Repeat([]byte("A"), size)
				b[i] = byte(c)
				s := string(b)
				compare(t, []byte(`"`+s+`"`))

				written, _ := tree.Marshal(s)
				if !utf8.Valid(written) || standard(t, written) != string([]rune(s)) {
					t.Fatalf("%q was written as %q", s, written)
				}

				_, want := base64.StdEncoding.DecodeString(s)
				got := wire.Validate(writer(func(e *wireimpl.Encoder) { e.Base64(s) }))
				if (got == nil) != (want == nil) {
					t.Fatalf("%q as base64: got %v, want %v", s, got, want)
				}
				var decoded wire.Base64
				got = read(string(written), func(d *wireimpl.Decoder) { decoded = wire.Base64(d.Base64()) })
				if (got == nil) != (want == nil) || got == nil && string(decoded) != s {
					t.Fatalf("%q was read as the base64 %q, %v", written, decoded, got)
				}
			}
		}
	}
	for s, want := range map[string]bool{"": true, "AA==": true, "A===": false, "====": false, "AA==AAAA": false, "AAAAA": false} {
		equal(t, s, wire.Validate(writer(func(e *wireimpl.Encoder) { e.Base64(s) })) == nil, want)
	}
}

// Runs of escapes are read in bulk, into a buffer that may fill anywhere in one.
func TestLongStringsWithEscapes(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 300 {
		var text strings.Builder
		for range r.IntN(200) {
			text.WriteString(strings.Repeat(pick(r, "a", "plain text", "é", `\n`, `\"`, `\\`, `\u0001`, `\ud83d\ude00`), r.IntN(12)))
		}
		quoted := `"` + text.String() + `"`
		compare(t, []byte(quoted))
		got, _ := wire.MustRaw(quoted).Text()
		equal(t, quoted, any(got), standard(t, []byte(quoted)))
	}
}

func TestBase64MayHaveEscapes(t *testing.T) {
	var got wire.Base64
	equal(t, "error", read(` "a\/\u002B="`, func(d *wireimpl.Decoder) { got = wire.Base64(d.Base64()) }), nil)
	equal(t, "value", got, "a/+=")
}

// Strings are copied a word at a time, which must need no room beyond the result.
func TestAppendStaysWithinItsResult(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 5000 {
		var s string
		for range r.IntN(8) {
			s += pick(r, "a", "plain text", "é", "\xff", "\n", "\x01", `"`)
		}
		want, _ := json.Marshal(string([]rune(s)))
		buf := bytes.Repeat([]byte("."), len(want)+8)
		_, err := tree.Append(buf[:0], s)
		equal(t, s, outcome(buf, err), string(want)+"........")
		got, _ := tree.Append(buf[:0:len(want)], s)
		equal(t, "in place", &got[0], &buf[0])
	}
}

func TestNumbersAgreeWithExactArithmetic(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	canonicals := map[string]string{}
	for range 20_000 {
		text := randomNumber(r)
		exact, _ := new(big.Rat).SetString(text)
		n, err := wire.Number(text).Int64()
		if fits := exact.IsInt() && exact.Num().IsInt64(); fits != (err == nil) || fits && n != exact.Num().Int64() {
			t.Fatalf("%s: got %d, %v", text, n, err)
		}
		canonical := wire.MustRaw(text).Canonical().String()
		if back, _ := new(big.Rat).SetString(canonical); back.Cmp(exact) != 0 {
			t.Fatalf("%s is canonically %s", text, canonical)
		}
		if other, ok := canonicals[exact.String()]; ok && other != canonical {
			t.Fatalf("%s is canonically both %s and %s", text, other, canonical)
		}
		canonicals[exact.String()] = canonical

		f := math.Ldexp(r.NormFloat64(), r.IntN(200)-100)
		equal(t, "float", string(wire.FloatNumber(f)), outcome(json.Marshal(f)))
	}
}
