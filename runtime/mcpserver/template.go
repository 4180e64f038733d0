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
// Matching is the inverse of expansion: a regular expression proposes values, in
// linear time, and they count only if they expand to the very same URI. So no
// other spelling of a URI reaches its resource.
type uriTemplate struct {
	parts   []templatePart
	pattern *regexp.Regexp
	groups  []*templateVariable // for each group of pattern after the whole match
	literal int                 // how much text is outside expressions
}

// templatePart is literal text, already encoded, and the expression after it, if any.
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
	reserved         bool // reserved characters and escapes pass as they are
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
		part := templatePart{literal: escape(match[1], true)}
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
		t.parts = append(t.parts, part)
		t.literal += len(part.literal)
	}
	return t, t.compile()
}

func (t *uriTemplate) compile() (err error) {
	var pattern strings.Builder
	for i, part := range t.parts {
		pattern.WriteString(regexp.QuoteMeta(part.literal))
		// Before another variable one takes as little as it can, so that {+path}
		// leaves the query to {?q}.
		expressionFollows := i+1 < len(t.parts) && t.parts[i+1].literal == ""
		add := func(before string, j int) {
			v := part.variables[j]
			t.groups = append(t.groups, v)
			fmt.Fprintf(&pattern, "(?:%s(%s))", regexp.QuoteMeta(before), v.pattern(expressionFollows || j+1 < len(part.variables)))
		}
		if len(part.variables) == 0 {
			continue
		}
		op := part.variables[0].operator
		if op.first == op.separator {
			for j := range part.variables {
				add(op.first, j)
				pattern.WriteString("?")
			}
			continue
		}
		// Any variable may be the first that has a value, and only the others follow a separator.
		pattern.WriteString("(?:")
		for first := range part.variables {
			add(op.first, first)
			for j := first + 1; j < len(part.variables); j++ {
				add(op.separator, j)
				pattern.WriteString("?")
			}
			pattern.WriteString("|")
		}
		pattern.WriteString(")")
	}
	t.pattern, err = regexp.Compile("^" + pattern.String() + "$")
	return err
}

// pattern matches the expansion of one variable.
func (v *templateVariable) pattern(lazy bool) string {
	character := plainCharacterPattern
	if v.reserved {
		character = reservedCharacterPattern
	}
	least, most, few := 0, "", ""
	if v.named && v.ifEmpty == "" {
		least = 1 // An empty value has no "=".
	}
	switch {
	case v.maxChars == 0 && !v.exploded:
		character = `(?:` + character + `|,)`
	case v.maxChars > 0 && v.maxChars <= 1000: // Package regexp counts no further.
		most = strconv.Itoa(v.maxChars)
	}
	if lazy {
		few = "?"
	}
	value := fmt.Sprintf("%s{%d,%s}%s", character, least, most, few)
	if least == 1 {
		value = regexp.QuoteMeta(v.name) + `(?:=` + value + `)?`
	} else if v.named {
		value = regexp.QuoteMeta(v.name) + `=` + value
	}
	if v.exploded {
		value += `(?:` + regexp.QuoteMeta(v.separator) + value + `)*` + few
	}
	return value
}

// joiner is what stands between the items of a list that a handler gets as text.
func (v *templateVariable) joiner() string {
	if v.exploded && !v.named {
		return v.separator
	}
	return ","
}

// items is the inverse of expanding one variable.
func (v *templateVariable) items(text string) (items []string) {
	pieces := []string{text}
	if v.exploded {
		pieces = strings.Split(text, v.separator)
	}
	for _, piece := range pieces {
		if v.named {
			_, piece, _ = strings.Cut(piece, "=")
		}
		if v.reserved {
			items = append(items, unescape(piece, true))
			continue
		}
		for item := range strings.SplitSeq(piece, ",") {
			items = append(items, unescape(item, false))
		}
	}
	return items
}

// match returns the variables that expand to the URI, or nil if there are none.
func (t *uriTemplate) match(uri string) map[string]string {
	spans := t.pattern.FindStringSubmatchIndex(uri)
	if spans == nil {
		return nil
	}
	variables, found := map[string]string{}, map[string][]string{}
	for i, v := range t.groups {
		start, end := spans[2*i+2], spans[2*i+3]
		if start < 0 {
			continue
		}
		// An expression that expands to nothing says nothing about its variables.
		if start == end && v.first == "" && !t.amongOthers(spans, i) {
			continue
		}
		// Of a variable that occurs twice, one may be a prefix.
		items := v.items(uri[start:end])
		if text := strings.Join(items, v.joiner()); found[v.name] == nil || len(text) > len(variables[v.name]) {
			variables[v.name], found[v.name] = text, items
		}
	}
	if t.expand(found) != uri {
		return nil
	}
	return variables
}

// synonyms returns the other URIs that a handler may take for the same resource. A
// list reaches it as the string that holds the items and their separators, and it
// may read "a/../b" as the path "b".
func (t *uriTemplate) synonyms(uri string, variables map[string]string) (others []string) {
	for _, asPath := range []bool{false, true} {
		asStrings, asLists := map[string][]string{}, map[string][]string{}
		for _, v := range t.groups {
			if text, ok := variables[v.name]; ok {
				if asPath && text != "" {
					text = path.Clean(text)
				}
				asStrings[v.name], asLists[v.name] = []string{text}, strings.Split(text, v.joiner())
			}
		}
		others = append(others, t.expand(asStrings), t.expand(asLists))
	}
	slices.Sort(others)
	return slices.DeleteFunc(slices.Compact(others), func(other string) bool { return other == uri })
}

// amongOthers reports whether another variable of the same expression as group i
// has matched.
func (t *uriTemplate) amongOthers(spans []int, i int) bool {
	for j, v := range t.groups {
		if j != i && v.part == t.groups[i].part && spans[2*j+2] >= 0 {
			return true
		}
	}
	return false
}

// expand returns the URI for some values. A string is a list of one item.
func (t *uriTemplate) expand(values map[string][]string) string {
	var uri strings.Builder
	for _, part := range t.parts {
		uri.WriteString(part.literal)
		started := false
		for _, v := range part.variables {
			var items []string
			for _, item := range values[v.name] {
				if item = escape(item, v.reserved); v.maxChars > 0 {
					item = strings.Join(characterSyntax.FindAllString(item, v.maxChars), "")
				}
				items = append(items, item)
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
