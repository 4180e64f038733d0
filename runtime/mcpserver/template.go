package mcpserver

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"
)

// uriTemplate matches URIs in linear time. The library's own Match is quadratic
// in the items of a list, so this uses its regular expression, which has one
// group for each expression, and takes the groups apart.
type uriTemplate struct {
	pattern     *regexp.Regexp
	expressions []expression
	prefix      string // the text before the first expression
	literal     int    // how much text is outside expressions
}

type expression struct {
	separator string
	named     bool // its values are spelled name=value
	variables []string
}

var expressionSyntax = regexp.MustCompile(`\{([+#./;?&]?)([^}]*)\}`)

// maxVariables is within what a counted repetition of package regexp allows.
const maxVariables = 1000

func parseTemplate(text string) (*uriTemplate, error) {
	if text == "" {
		return nil, errors.New("it has no template")
	}
	parsed, err := uritemplate.New(text)
	if err != nil {
		return nil, err
	}
	t := &uriTemplate{literal: len(text)}
	t.prefix, _, _ = strings.Cut(text, "{")
	for _, match := range expressionSyntax.FindAllStringSubmatch(text, -1) {
		t.literal -= len(match[0])
		e := expression{separator: ","}
		switch operator := match[1]; operator {
		case ".", "/", ";":
			e.separator, e.named = operator, operator == ";"
		case "?", "&":
			e.separator, e.named = "&", true
		}
		for variable := range strings.SplitSeq(match[2], ",") {
			name, _, _ := strings.Cut(strings.TrimSuffix(variable, "*"), ":")
			e.variables = append(e.variables, name)
		}
		if len(e.variables) > maxVariables {
			return nil, fmt.Errorf("an expression is over the limit of %d variables", maxVariables)
		}
		t.expressions = append(t.expressions, e)
	}
	t.pattern = parsed.Regexp()
	return t, nil
}

// match returns the variables that the URI gives, or nil if it does not match.
func (t *uriTemplate) match(uri string) map[string]string {
	groups := t.pattern.FindStringSubmatch(uri)
	if groups == nil {
		return nil
	}
	values := map[string][]string{}
	for i, e := range t.expressions {
		text := groups[i+1]
		if text == "" {
			continue
		}
		if !e.named {
			for j, value := range strings.SplitN(text, e.separator, len(e.variables)) {
				values[e.variables[j]] = []string{value}
			}
			continue
		}
		for pair := range strings.SplitSeq(text, e.separator) {
			if name, value, _ := strings.Cut(pair, "="); slices.Contains(e.variables, name) {
				values[name] = append(values[name], value)
			}
		}
	}
	variables := make(map[string]string, len(values))
	for name, list := range values {
		value, err := url.PathUnescape(strings.Join(list, ","))
		if err != nil {
			return nil
		}
		variables[name] = value
	}
	return variables
}
