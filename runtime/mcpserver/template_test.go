package mcpserver

import (
	"fmt"
	"math/rand/v2"
	"regexp"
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

func matchAlone(template *uriTemplate, uri string) map[string]string {
	_, variables := bestMatch([]*templateEntry{{uriTemplate: template}}, uri)
	return variables
}

func TestExpansion(t *testing.T) {
	values := map[string][]string{"s": {"é b/%41%"}, "e": {""}, "l": {"x", "y,z"}}
	for template, want := range map[string]string{
		"é%2f{s}":       "%C3%A9%2F%C3%A9%20b%2F%2541%25",
		"{+s}":          "%C3%A9%20b/%2541%25",
		"{s:2}{#s:4}":   "%C3%A9%20#%C3%A9%20b/",
		"{u,e,l}":       ",x,y%2Cz",
		"{.l*}{/l,e}":   ".x.y%2Cz/x,y%2Cz/",
		"{;e,u,l*}":     ";e;l=x;l=y%2Cz",
		"{?u,e,l}{&l*}": "?e=&l=x,y%2Cz&l=x&l=y%2Cz",
		"a{?u}{#u}":     "a",
	} {
		assert.Equal(t, want, mustParse(t, template).expand(values, spellCanonical), template)
	}
}

func TestTemplateVariables(t *testing.T) {
	long := strings.Repeat("a,", 30_000)
	for _, test := range [][3]string{
		{"n/{a}", "n/", "map[]"},
		{"n/{a}", "n/%C3%A9%2F", "map[a:é/]"},
		{"n/{a}", "n/%70ay%7E", "map[a:pay~]"},
		{"n/{a}", "n/%c3%a9%3a", "map[a:é:]"},
		{"n/{a}", "n/%FF", "map[a:\xff]"},
		{"n/{a}", "n/%%34%31", ""},
		{"n/{a}/p", "n/b+x@c:(é)/p", "map[a:b+x@c:(é)]"},
		{"n/{a}", "n/x?y", ""},
		{"n/{a}", "n/x#y", ""},
		{"n/{a}{;b}", "n/x;b=1", "map[a:x b:1]"},
		{"é/{a}", "%c3%a9/x", "map[a:x]"},
		{"n/{+a}", "n/%70%2F%20", "map[a:p/ ]"},
		{"n/{+a}", "n/my%20report%20%281%29.txt", "map[a:my report (1).txt]"},
		{"n/{+a}", "n/a/caf%c3%a9%40%2520b", "map[a:a/café@%20b]"},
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
		{"n{?a,b}", "n?b=2&a=1", "map[a:1 b:2]"},
		{"n{?a,b}", "n?a=1&c=2", "map[a:1]"},
		{"n{?a,b}", "n?a", "map[a:]"},
		{"n{?a,b}", "n?", "map[]"},
		{"n{?a,b}", "n?b=x:y&a=1", "map[a:1 b:x:y]"},
		{"n{?a,b}", "n?a=/p", ""},
		{"n{?a}{&b}", "n?b=2&a=1", "map[a:1 b:2]"},
		{"n{?a:1}", "n?a=12", ""},
		{"n{;a,b}", "n;b=2;a=1", "map[a:1 b:2]"},
		{"n{?a*}", "n?a=1&a=3", "map[a:1,3]"},
		{"n?x=1{&a}", "n?x=1&a=2", "map[a:2]"},
		{"n(1)/{a}", "n(1)/x/y", ""},
		{"n/{a*}{b*}{c}", "n/" + long, "map[c:" + long + "]"},
	} {
		got := ""
		if variables := matchAlone(mustParse(t, test[0]), test[1]); variables != nil {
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
	escapes := regexp.MustCompile(escapePattern)
	for range 1500 {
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
			unambiguous = unambiguous && strings.HasPrefix(literal, "!") && (!operators[op].reserved || i == 0)
		}
		template := mustParse(t, text)
		uri := template.expand(values, spellCanonical)
		variables := matchAlone(template, uri)
		require.NotNil(t, variables, "%s expands %q to %s", text, values, uri)
		for name, items := range values {
			if unambiguous {
				require.Equal(t, items[0], variables[name], "%s in %s", text, uri)
			}
		}

		// Needless and lower-case escapes change nothing.
		respelled := respell(uri, func(c byte, wasEscaped bool) bool {
			return wasEscaped || among(c, unreservedCharacters) && random.IntN(3) == 0
		})
		require.Equal(t, variables, matchAlone(template, escapes.ReplaceAllStringFunc(respelled, strings.ToLower)), "%s: %s", text, respelled)
		if unambiguous {
			require.Contains(t, template.synonyms(variables), uri, text)
		}
	}
}
