package mcpserver

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustParse(t *testing.T, text string) *uriTemplate {
	t.Helper()
	template, err := parseTemplate(text)
	require.NoError(t, err, text)
	return template
}

func TestExpansion(t *testing.T) {
	values := map[string][]string{"s": {"é b/%41%"}, "e": {""}, "l": {"x", "y,z"}}
	for template, want := range map[string]string{
		"é%2f{s}":       "%C3%A9%2f%C3%A9%20b%2F%2541%25",
		"{+s}":          "%C3%A9%20b/%41%25",
		"{s:2}{#s:4}":   "%C3%A9%20#%C3%A9%20b/",
		"{u,e,l}":       ",x,y%2Cz",
		"{.l*}{/l,e}":   ".x.y%2Cz/x,y%2Cz/",
		"{;e,u,l*}":     ";e;l=x;l=y%2Cz",
		"{?u,e,l}{&l*}": "?e=&l=x,y%2Cz&l=x&l=y%2Cz",
		"a{?u}{#u}":     "a",
	} {
		assert.Equal(t, want, mustParse(t, template).expand(values), template)
	}
}

func TestTemplateVariables(t *testing.T) {
	long := strings.Repeat("a,", 30_000)
	for _, test := range [][3]string{
		{"n/{a}", "n/", "map[]"},
		{"n/{a}", "n/%C3%A9%2F", "map[a:é/]"},
		{"n/{a}", "n/%70ay", ""},
		{"n/{a}", "n/%c3%a9", ""},
		{"n/{a}", "n/%FF", ""},
		{"n/{+a}", "n/%70%2F%20", "map[a:%70%2F ]"},
		{"n/{a,b:3}", "n/1,234", "map[a:1 b:234]"},
		{"n/{a:1}/{a}", "n/t/tea", "map[a:tea]"},
		{"n/{a:1}/{a}", "n/x/tea", ""},
		{"n{/a,b}{.c}", "n/1/2", "map[a:1 b:2]"},
		{"n/{a}.json", "n/v1.2.json", "map[a:v1.2]"},
		{"n/{+a}{?b}", "n/x/y?b=1", "map[a:x/y b:1]"},
		{"n{/a*}", "n/1/2/3", "map[a:1/2/3]"},
		{"n{;a,b}{#c}", "n;a;b=2#x/y", "map[a: b:2 c:x/y]"},
		{"n{?a,b}", "n?b=1", "map[b:1]"},
		{"n{?a,b}", "n?b=1+1", ""},
		{"n{?a,b}", "n?b=2&a=1", ""},
		{"n{?a,b}", "n?a=1&c=2", ""},
		{"n{?a*}", "n?a=1&a=3", "map[a:1,3]"},
		{"n?x=1{&a}", "n?x=1&a=2", "map[a:2]"},
		{"n(1)/{a}", "n(1)/x/y", ""},
		{"n/{a*}{b*}{c}", "n/" + long, "map[c:" + long + "]"},
	} {
		got := ""
		if variables := mustParse(t, test[0]).match(test[1]); variables != nil {
			got = fmt.Sprint(variables)
		}
		assert.Equal(t, test[2], got, test[0])
	}
}

func TestMalformedTemplates(t *testing.T) {
	for _, text := range []string{"", "{", "}", "{}", "{+}", "a b", "%4", "\xff", "{a:0}", "{a:10000}", "{a*:1}", "{=a}", "{a..b}", "{a,}", "{" + strings.Repeat("a,", 64) + "a}"} {
		_, err := parseTemplate(text)
		assert.Error(t, err, text)
	}
}

func TestMatchingIsTheInverseOfExpansion(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	word := func() (s string) {
		for range random.IntN(4) {
			s += pick("a", "4", "1", ".", "-", "~", " ", "/", "?", "#", "&", "=", ",", ";", "%", "%41", "%2f", "é", "😀", "\x00", "+")
		}
		return s
	}
	for range 3000 {
		// Where a literal ends each expression of one string, only one reading is possible.
		text, values, unambiguous := "x:", map[string][]string{}, true
		for i := range 1 + random.IntN(3) {
			op, specs := pick("", "+", "#", ".", "/", ";", "?", "&"), []string{}
			for j := range 1 + random.IntN(2) {
				name, modifier := fmt.Sprintf("v%d%d", i, j), pick("", "", "", "*", ":2")
				specs = append(specs, name+modifier)
				if random.IntN(5) > 0 {
					values[name] = []string{word()}
					if modifier != ":2" && random.IntN(4) == 0 {
						values[name] = append(values[name], word())
					}
				}
				unambiguous = unambiguous && j == 0 && modifier == "" && len(values[name]) < 2
			}
			literal := pick("!", "!é", "!%7e", "", "/", ".")
			text += "{" + op + strings.Join(specs, ",") + "}" + literal
			unambiguous = unambiguous && strings.HasPrefix(literal, "!") && !operators[op].reserved
		}
		template := mustParse(t, text)
		uri := template.expand(values)
		variables := template.match(uri)
		require.NotNil(t, variables, "%s expands %q to %s", text, values, uri)
		for name, items := range values {
			if unambiguous {
				require.Equal(t, items[0], variables[name], "%s in %s", text, uri)
			}
		}

		// No other spelling of a character gives the same variables, unless as a synonym.
		i := random.IntN(len(uri))
		respelled := uri[:i] + pick(fmt.Sprintf("%%%02X", uri[i]), strings.ToLower(uri[i:i+1])) + uri[i+1:]
		if respelled != uri && assert.ObjectsAreEqual(variables, template.match(respelled)) {
			require.Contains(t, ",./", uri[i:i+1], "%s: %s and %s", text, uri, respelled)
			require.NotEmpty(t, template.synonyms(respelled, variables), "%s: %s and %s", text, uri, respelled)
		}
	}
}
