//go:build amd64 && !purego

package scan

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"
)

func needVectors(t testing.TB) {
	if !vectors {
		t.Skip("the processor has no AVX2")
	}
}

// answers is all that the package says of one text and one offset in it.
type answers struct {
	plainEnd, stringEnd, base64End, stop int
	expected, unescaped, quoted          string
	validUTF8                            bool
}

// ask uses room for what it appends.
func ask(t testing.TB, s string, i int, room []byte) (a answers) {
	a.plainEnd, a.base64End, a.validUTF8 = PlainEnd(s, i), Base64End(s), ValidUTF8(s)
	a.stringEnd, a.expected = String(s, i)
	for j := range room {
		room[j] = '.'
	}
	a.quoted = string(AppendQuoted(room[:0], s))
	if rest := room[min(len(a.quoted), len(room)):]; len(bytes.Trim(rest, ".")) > 0 {
		t.Fatalf("quoting %q wrote past the result: %q", s, rest)
	}
	unescaped, stop := AppendUnescaped(room[:0], s, i, i%2 == 0)
	a.unescaped, a.stop = string(unescaped), stop
	return a
}

// comparePaths holds the vector loops against the portable ones, and the
// validation of a container against encoding/json.
func comparePaths(t testing.TB, s string, i int, room []byte) {
	vectors = false
	want := ask(t, s, i, room)
	vectors = true
	if got := ask(t, s, i, room); got != want {
		t.Fatalf("%q from %d, with room for %d:\n got %#v\nwant %#v", s, i, len(room), got, want)
	}

	copied := OnlyASCII
	if len(s) > len(room) || NameEnd(s, 0) < len(s) {
		copied = NotCopied
	} else if strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		copied = NoEscapes
	}
	if got := QuickCopy(room, s); got != copied || got != NotCopied && string(room[:len(s)]) != s {
		t.Fatalf("%q, with room for %d: copying gave %d and %q", s, len(room), got, room)
	}

	end, lineBreak := QuickContainer(s, i, 63)
	if end >= 0 && (!json.Valid([]byte(s[i:end])) || lineBreak != strings.ContainsAny(s[i:end], "\r\n")) {
		t.Fatalf("%q from %d: took up to %d, with line break %t", s, i, end, lineBreak)
	}
	if c := At(s, i); end < 0 && len(s) >= block && (c == '{' || c == '[') && strings.Count(s, "[")+strings.Count(s, "{") <= 63 {
		if json.NewDecoder(strings.NewReader(s[i:])).Decode(new(json.RawMessage)) == nil {
			t.Fatalf("%q from %d: refused", s, i)
		}
	}
}

// The pieces of which texts are made. One of the faults may be put in.
var (
	inStrings = []string{"a", "some plain text", `\\`, `\\`, `\"`, `\n`, `\t`, `\/`, `\b`, `\f`, `\r`, `\u00e9`, `\ud83d\ude00`, "é", "→", "😀"}
	toQuote   = []string{"a", "some plain text", `\`, `"`, "\n", "\t", "\r", "\b", "\f", "é", "→", "😀", "\x7f"}
	inBase64  = []string{"AZaz", "09+/", "Mm5P"}
	scalars   = []string{"true", "false", "null", "0", "-0", "12", "-3.50", "1e9", "0.1E-2", "2e+10", `""`, "[]", "{ }"}
	faults    = []string{`\`, `"`, `\x`, `\u12`, `\ud800`, "\x00", "\x1f", "\x80", "\xc3", "\xe2\x86", "\xff", "=", ",", ":", "]", "}", "0", ".", "e", "-", " "}
)

func pick(r *rand.Rand, pieces []string) string { return pieces[r.IntN(len(pieces))] }

func joined(r *rand.Rand, pieces []string, size int) (s string) {
	for pieces = pieces[:1+r.IntN(len(pieces))]; len(s) < size; {
		s += pick(r, pieces)
	}
	return s
}

func randomValue(r *rand.Rand, size int) string {
	quoted := func() string { return `"` + joined(r, inStrings, r.IntN(size+1)) + `"` }
	space := func() string { return pick(r, []string{"", "", "", "", "", "", " ", "\t ", "\n", "\r"}) }
	if size < 16 {
		return pick(r, append(scalars, quoted(), quoted(), quoted()))
	}
	object, parts := r.IntN(2) == 0, make([]string, 1+r.IntN(3))
	for i := range parts {
		if parts[i] = space() + randomValue(r, size/3) + space(); object {
			parts[i] = space() + quoted() + space() + ":" + parts[i]
		}
	}
	if object {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// longestText is more than two turns of the widest loop.
const longestText = 330

// eachText yields texts of every length up to longestText.
func eachText(rounds int, yield func(r *rand.Rand, s string)) {
	r := rand.New(rand.NewPCG(1, 2))
	for size := range longestText {
		for range rounds {
			for _, s := range []string{
				joined(r, inStrings, size)[:size], joined(r, toQuote, size)[:size], joined(r, inBase64, size)[:size], randomValue(r, size),
			} {
				yield(r, s)
				at := r.IntN(len(s) + 1)
				yield(r, s[:at])
				yield(r, s[:at]+pick(r, faults)+s[min(at+r.IntN(2), len(s)):])
			}
		}
	}
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func TestPathsAgreeAtEveryLengthAndAlignment(t *testing.T) {
	needVectors(t)
	memory, room, turn := make([]byte, 1<<16), make([]byte, 1<<16), 0
	eachText(block, func(r *rand.Rand, s string) {
		alignment := turn / 12 % block // a round has twelve texts
		turn++
		s = view(append(memory[alignment:alignment], s...))
		size := r.IntN(3*len(s) + 1)
		comparePaths(t, s, r.IntN(2)*r.IntN(len(s)+1), room[:size:size])
	})
}

func TestPathsAgreeOnEveryByteInEveryPlace(t *testing.T) {
	needVectors(t)
	room := make([]byte, 400)
	for c := range 256 {
		for at := range 132 {
			before, after := strings.Repeat("A", at), string([]byte{byte(c)})+strings.Repeat("A", 135-at)
			comparePaths(t, before+after, 0, room)
			if at < 2*block {
				comparePaths(t, `["\n`+before+`\`+after+`"]`, 0, room)
				comparePaths(t, before+`\`+after, 0, room)
			}
		}
		const valid = `{"a":[-10.5e+3,0,true,false,null,"\u00e9"] , "b":{}}`
		for at := range valid {
			comparePaths(t, valid[:at]+string([]byte{byte(c)})+valid[at+1:], 0, room)
		}
	}
}

func TestVectorsKnowUTF8(t *testing.T) {
	needVectors(t)
	edges := []byte{0x7f, 0x80, 0xbf, 0xc2}
	for _, at := range []int{0, 29, 30, 31, 157, 158, 159, 286, 296} {
		text := bytes.Repeat([]byte("a"), 300)
		for pair := 0x7f00; pair <= 0xffff; pair++ {
			for rest := range 16 {
				text[at], text[at+1], text[at+2], text[at+3] = byte(pair>>8), byte(pair), edges[rest/4], edges[rest%4]
				if ValidUTF8(view(text)) != utf8.Valid(text[at:at+4]) {
					t.Fatalf("% x at %d", text[at:at+4], at)
				}
			}
		}
	}
}

func TestQuickContainerKeepsToItsLevels(t *testing.T) {
	needVectors(t)
	for depth := 1; depth < 70; depth++ {
		s := strings.Repeat(`{"a":`, depth/2) + strings.Repeat("[", depth-depth/2) + strings.Repeat("]", depth-depth/2) + strings.Repeat("}", depth/2)
		for levels := -1; levels < 70; levels++ {
			end, _ := QuickContainer(s+strings.Repeat(" ", block), 0, levels)
			if want := depth <= min(levels, 63); (end == len(s)) != want || !want && end >= 0 {
				t.Fatalf("depth %d, %d levels: got %d", depth, levels, end)
			}
		}
	}
}

func FuzzPathsAgree(f *testing.F) {
	needVectors(f)
	r := rand.New(rand.NewPCG(3, 4))
	for _, s := range []string{joined(r, inStrings, 99), joined(r, toQuote, 99), joined(r, inBase64, 200), randomValue(r, 99)} {
		f.Add(s, uint16(0), uint16(300))
	}
	f.Fuzz(func(t *testing.T, s string, i, room uint16) {
		comparePaths(t, s, int(i)%(len(s)+1), make([]byte, room%1024))
	})
}
