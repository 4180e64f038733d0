package mcpserver

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// uriTemplate is an RFC 6570 template whose variables are strings or lists.
type uriTemplate struct {
	parts     []templatePart
	variables []*templateVariable // of all parts
	literal   int                 // how much text is outside expressions
	repeats   bool                // a variable occurs twice
	matchers  [anyPunctuation + 1]matcher
}

// templatePart is literal text, normalized, and the expression after it, if any.
type templatePart struct {
	literal   string
	variables []*templateVariable
}

type templateVariable struct {
	operator
	part     int // the index of its expression
	name     string
	maxChars int // 0 for all
	exploded bool
}

// operator is a row of the table in appendix A of the RFC.
type operator struct {
	first, separator string
	named            bool
	ifEmpty          string
	reserved         bool // reserved characters pass as they are
}

var operators = map[string]operator{
	"":  {separator: ","},
	"+": {separator: ",", reserved: true},
	"#": {first: "#", separator: ",", reserved: true},
	".": {first: ".", separator: "."},
	"/": {first: "/", separator: "/"},
	";": {first: ";", separator: ";", named: true},
	"?": {first: "?", separator: "&", named: true, ifEmpty: "="},
	"&": {first: "&", separator: "&", named: true, ifEmpty: "="},
}

const (
	maxTemplateVariables = 64 // in one expression

	nameCharacterPattern = `(?:\w|` + escapePattern + `)`
)

var (
	partSyntax     = regexp.MustCompile(`^((?:[^\x00-\x20\x7f"%<>\\^\x60{|}]|` + escapePattern + `)*)(?:\{([+#./;?&]?)([^{}]+)\})?`)
	variableSyntax = regexp.MustCompile(`^(` + nameCharacterPattern + `(?:\.?` + nameCharacterPattern + `)*)(?:(\*)|:([1-9][0-9]{0,3}))?$`)
)

func parseTemplate(text string) (*uriTemplate, error) {
	if text == "" || !utf8.ValidString(text) {
		return nil, errors.New("the template is empty or not UTF-8")
	}
	t := &uriTemplate{}
	for text != "" {
		match := partSyntax.FindStringSubmatch(text)
		if match[0] == "" {
			return nil, fmt.Errorf("the template is malformed at %q", clip(text))
		}
		text = text[len(match[0]):]
		part := templatePart{literal: normalize(match[1])}
		if match[3] != "" {
			for spec := range strings.SplitSeq(match[3], ",") {
				v := variableSyntax.FindStringSubmatch(spec)
				if v == nil {
					return nil, fmt.Errorf("the template has the malformed variable %q", clip(spec))
				}
				maxChars, _ := strconv.Atoi(v[3]) // It is digits, or empty for 0.
				part.variables = append(part.variables, &templateVariable{operators[match[2]], len(t.parts), v[1], maxChars, v[2] != ""})
			}
		}
		if len(part.variables) > maxTemplateVariables {
			return nil, fmt.Errorf("an expression is over the limit of %d variables", maxTemplateVariables)
		}
		for _, v := range part.variables {
			t.repeats = t.repeats || slices.ContainsFunc(t.variables, func(other *templateVariable) bool { return other.name == v.name })
			t.variables = append(t.variables, v)
		}
		t.parts = append(t.parts, part)
		t.literal += len(part.literal)
	}
	for level := range t.matchers {
		if err := t.matchers[level].compile(t.parts, leniency(level)); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// joiner is what stands between the items of a list that a handler gets as text.
func (v *templateVariable) joiner() string {
	if v.exploded && !v.named {
		return v.separator
	}
	return ","
}

// prefix returns as much of a value as the variable expands.
func (v *templateVariable) prefix(value string) string {
	count := 0
	for i := range value {
		if count++; v.maxChars > 0 && count > v.maxChars {
			return value[:i]
		}
	}
	return value
}

// synonyms returns the usual spellings of the URI for some variables, the canonical
// one first. It adds those that a handler may take for the same resource: a list
// reaches it as the string that holds the items and their separators, and it may read
// "a/../b" as the path "b".
func (t *uriTemplate) synonyms(variables map[string]string) (uris []string) {
	for _, asPath := range []bool{false, true} {
		asStrings, asLists := map[string][]string{}, map[string][]string{}
		for _, v := range t.variables {
			if text, ok := variables[v.name]; ok {
				if asPath && text != "" {
					text = path.Clean(text)
				}
				asStrings[v.name], asLists[v.name] = []string{text}, strings.Split(text, v.joiner())
			}
		}
		for how := range spellReadable + 1 {
			uris = appendNew(uris, t.expand(asStrings, how), t.expand(asLists, how))
		}
	}
	return uris
}

// appendNew appends the texts that list does not have yet.
func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// expand returns the URI for some values. A string is a list of one item.
func (t *uriTemplate) expand(values map[string][]string, how spelling) string {
	var uri strings.Builder
	for _, part := range t.parts {
		uri.WriteString(part.literal)
		started := false
		for _, v := range part.variables {
			var items []string
			for _, item := range values[v.name] {
				items = append(items, v.escape(v.prefix(item), how))
			}
			if !v.exploded && items != nil {
				items = []string{strings.Join(items, ",")}
			}
			for _, item := range items {
				if started {
					uri.WriteString(v.separator)
				} else {
					uri.WriteString(v.first)
				}
				started = true
				switch {
				case v.named && item == "":
					item = v.name + v.ifEmpty
				case v.named:
					item = v.name + "=" + item
				}
				uri.WriteString(item)
			}
		}
	}
	return uri.String()
}
