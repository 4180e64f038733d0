package checkertest

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/internal/ecma"
	_ "github.com/mcpgen/mcpgen/runtime/checker/backtrack"
)

func (m maker) pattern(depth int) string {
	var b strings.Builder
	for range 1 + m.IntN(3) {
		switch choice := m.IntN(12); {
		case choice == 0:
			b.WriteString(pick(m, "^", "$", "^", "$", `\b`, `\B`))
		case choice == 1 && depth > 0:
			b.WriteString(pick(m, "(?=", "(?!", "(?<=", "(?<!") + m.pattern(depth-1) + ")")
		case choice == 2:
			b.WriteString(pick(m, "|", "|", `\1`))
		case choice < 6 && depth > 0:
			b.WriteString(pick(m, "(", "(?:") + m.pattern(depth-1) + ")" + m.quantifier())
		default:
			b.WriteString(pick(m, "a", "a", "b", ".", `\d`, `\D`, `\w`, `\W`, `\s`, `\S`, "[ab]", "[^a]", `[^\s\d]`, `[\S1-9]`, "[^]", "[]", `[\b\-^]`,
				"é", "😀", `\u{1F600}`, `\ud83d\ude00`, `\xe9`, `\cJ`, `\v`, `\.`, "-", " ", "#", `\p{L}`, `\P{Ll}`, `\p{Script=Greek}`, `[\p{Number}_]`) + m.quantifier())
		}
	}
	return b.String()
}

func (m maker) quantifier() string {
	return pick(m, "", "", "", "", "*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{2,}")
}

func (m maker) subject() string {
	var b strings.Builder
	for range m.IntN(6) {
		b.WriteString(pick(m, "a", "a", "a", "b", "b", "B", "1", "_", "-", ".", " ", "\n", pick(m, "\r", "\v", "\u00a0", "\u2028", "\ufeff", "\u0085", "é", "😀", "λ", "٣")))
	}
	return b.String()
}

// The script tries each position itself, since V8 also starts a search between the halves of a surrogate pair.
const nodeScript = `
const cases = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map(c => {
	try { new RegExp(c.Pattern, "u") } catch { return null }
	const re = new RegExp("^[^]*?(?:" + c.Pattern + ")", "u");
	return c.Texts.map(text => re.test(text));
})));`

func TestPatternsAgreeWithNode(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("Node is not installed")
	}
	cases := make([]struct {
		Pattern string
		Texts   []string
	}, 3000)
	for i := range cases {
		m := maker{Rand: rand.New(rand.NewPCG(uint64(i), 1))}
		cases[i].Pattern = pick(m, "", "^") + m.pattern(2) + pick(m, "", "$")
		for range 25 {
			cases[i].Texts = append(cases[i].Texts, m.subject())
		}
	}
	input, err := json.Marshal(cases)
	require.NoError(t, err)
	node := exec.CommandContext(t.Context(), "node", "-e", nodeScript)
	node.Stdin = bytes.NewReader(input)
	output, err := node.Output()
	require.NoError(t, err)
	var answers [][]bool
	require.NoError(t, json.Unmarshal(output, &answers))

	for i, c := range cases {
		p, err := ecma.Compile(c.Pattern)
		if !assert.Equal(t, answers[i] != nil, err == nil, "%s: %v", c.Pattern, err) {
			continue
		}
		for j, want := range answers[i] {
			if got, err := p.Match(c.Texts[j], new(time.Duration)); got != want || err != nil {
				t.Errorf("%s on %q: got %t and %v, want %t", c.Pattern, c.Texts[j], got, err, want)
				break
			}
		}
	}
}
