package ecma_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/internal/ecma"
	_ "github.com/mcpgen/mcpgen/runtime/checker/backtrack"
)

func letters(n int) string { return strings.Repeat("a", n) }

var examples = []struct {
	pattern, matches, fails string
	backtracks              bool
}{
	{`^\s$`, "\u00a0", "\u0085", false},
	{`^\d\w$`, "1_", "٣é", false},
	{`^.$`, "😀", "\u2028", false},
	{`a$`, "ba", "a\n", false},
	{`^[^]\cJ\0$`, "\n\n\x00", "\n\n0", false},
	{`^(?:[]|b)`, "b", "a", false},
	{`^\ud83d\ude00\u{e9}$`, "😀é", "😀e", false},
	{`^\p{Letter}\P{sc=Greek}$`, "λa", "λλ", false},
	{`\bé`, "aé", " é", false},
	{`^[[:alpha:]]$`, ":]", "b", false},
	{`^[\w-.]\_{a}]$`, "-_{a}]", ",_{a}]", false},
	{`(?i)\A(?P<n>[^k])a\z`, "bA", "Ka", false},
	{`(?i:^\W[\Wx]$)`, "-X", "ks", false},
	{`^a{1,2048}$`, letters(2048), letters(2049), false},
	{`^a{1,2048}$`, letters(1001), "", false},
	{`^a{1500,}$`, letters(1500), letters(1499), false},
	{`^a{0,65535}$`, letters(65535), letters(65536), true},
	{`^(?!\.)(?!.*\.\.)[a-z.]+$`, "a.b", "a..b", true},
	{`(?<![a-z])\d$`, "é1", "1\n", true},
	{`^(?<q>['"]).*\k<q>$`, `'a'`, `'a"`, true},
	{`^(?:(a)|b)+\1$`, "ab", "aba", true},
	{`(?m)^b$`, "a\rb\r", "ab", true},
}

func TestPatterns(t *testing.T) {
	for _, c := range examples {
		if _, err := ecma.Translate(c.pattern); errors.Is(err, ecma.ErrBacktracking) != c.backtracks {
			t.Errorf("%s: translating gives %v", c.pattern, err)
		}
		p, err := ecma.Compile(c.pattern)
		if err != nil {
			t.Fatalf("%s: %v", c.pattern, err)
		}
		for text, want := range map[string]bool{c.matches: true, c.fails: false} {
			if got, err := p.Match(text, new(time.Duration)); got != want || err != nil {
				t.Errorf("%s on %.20q: got %t and %v", c.pattern, text, got, err)
			}
		}
	}
}

func TestWhatIsNoPatternIsRefused(t *testing.T) {
	for _, pattern := range []string{
		`(`, `)`, `[a`, `*`, `a**`, `a{2,1}`, `[b-a]`, `\`, `\1`, `\k<x>`, `\u{110000}`, `\p{Nothing}`, `(?#a)`,
		strings.Repeat("(", 5000), strings.Repeat(`\p{L}`, 5000),
	} {
		if _, err := ecma.Compile(pattern); err == nil {
			t.Errorf("%.20s compiles", pattern)
		}
	}
}

func TestASlowMatchWithoutBacktrackingMeetsTheLimit(t *testing.T) {
	p, err := ecma.Compile(strings.Repeat(`.{1000}`, 20) + "!")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Match(strings.Repeat("é", 100_000), new(time.Duration)); !errors.Is(err, ecma.ErrTimeLimit) {
		t.Errorf("got %v", err)
	}
}

// FuzzTranslate compares the three engines: the automaton, Go's regexp, and the
// backtracking one, to which an empty lookahead sends the same pattern.
func FuzzTranslate(f *testing.F) {
	for _, c := range examples {
		f.Add(c.pattern, c.matches[:min(len(c.matches), 20)])
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		translated, err := ecma.Translate(pattern)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		want := regexp.MustCompile(translated).MatchString(text)
		for _, spelled := range []string{pattern, "(?=)(?:" + pattern + ")"} {
			p, err := ecma.Compile(spelled)
			if err != nil {
				t.Fatalf("%s: %v", spelled, err)
			}
			if got, err := p.Match(text, new(time.Duration)); got != want && err == nil {
				t.Fatalf("%s on %q: got %t, but %s gives %t", spelled, text, got, translated, want)
			}
		}
	})
}
