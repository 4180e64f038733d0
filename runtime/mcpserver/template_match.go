package mcpserver

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// leniency says how far a URI may stray from what its template expands to. The
// levels are tried in order, so that an expansion always gives back its own values.
type leniency int

const (
	asExpanded     leniency = iota
	anyParameters           // named values come in any order, and among unknown ones
	anyPunctuation          // values also have punctuation that expansion would escape
)

// matcher takes a normalized URI apart, in linear time.
type matcher struct {
	pattern *regexp.Regexp
	// groups has the variable for each group of pattern after the whole match. From
	// anyParameters on, a named expression is one group, under its first variable.
	groups []*templateVariable
}

func (m *matcher) compile(parts []templatePart, level leniency) (err error) {
	var pattern strings.Builder
	for i, part := range parts {
		pattern.WriteString(regexp.QuoteMeta(part.literal))
		// Before another variable one takes as little as it can, so that {+path}
		// leaves the query to {?q}.
		expressionFollows := i+1 < len(parts) && parts[i+1].literal == ""
		add := func(before string, j int) {
			v := part.variables[j]
			m.groups = append(m.groups, v)
			fmt.Fprintf(&pattern, "(?:%s(%s))", regexp.QuoteMeta(before), v.pattern(level, expressionFollows || j+1 < len(part.variables)))
		}
		if len(part.variables) == 0 {
			continue
		}
		op := part.variables[0].operator
		if op.named && level >= anyParameters {
			m.groups = append(m.groups, part.variables[0])
			fmt.Fprintf(&pattern, "(?:%s(%s*))?", regexp.QuoteMeta(op.first), op.character(level, ",="+op.separator))
			continue
		}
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
	m.pattern, err = regexp.Compile("^" + pattern.String() + "$")
	return err
}

// character matches one character of a value, or one of others.
func (op operator) character(level leniency, others string) string {
	if op.reserved {
		others = reservedCharacters
	} else if level == anyPunctuation {
		others += op.plainPunctuation()
	}
	return characterPattern(others)
}

// pattern matches the expansion of one variable.
func (v *templateVariable) pattern(level leniency, lazy bool) string {
	character := v.character(level, "")
	least, most, few := 0, "", ""
	if v.named && v.ifEmpty == "" {
		least = 1 // An empty value has no "=".
	}
	switch {
	case v.maxChars == 0 && !v.exploded:
		character = v.character(level, ",")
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
			items = append(items, unescape(piece))
			continue
		}
		for item := range strings.SplitSeq(piece, ",") {
			items = append(items, unescape(item))
		}
	}
	return items
}

// match returns the decoded variables of a normalized URI, or nil if it does not match.
func (t *uriTemplate) match(uri string, level leniency) map[string]string {
	m := &t.matchers[level]
	spans := m.pattern.FindStringSubmatchIndex(uri)
	if spans == nil {
		return nil
	}
	read := map[*templateVariable][]string{}
	for i, v := range m.groups {
		switch start, end := spans[2*i+2], spans[2*i+3]; {
		case start < 0:
		case v.named && level >= anyParameters:
			t.readParameters(read, uri[start:end], v.separator)
		// An expression that expands to nothing says nothing about its variables.
		case start < end || v.first != "" || m.amongOthers(spans, i):
			read[v] = v.items(uri[start:end])
		}
	}
	variables, lists := map[string]string{}, map[string][]string{}
	for _, v := range t.variables {
		text := strings.Join(read[v], v.joiner())
		if v.prefix(text) != text {
			return nil
		}
		// Of a variable that occurs twice, one may be a prefix.
		if read[v] != nil && (lists[v.name] == nil || len(text) > len(variables[v.name])) {
			variables[v.name], lists[v.name] = text, read[v]
		}
	}
	if t.repeats && unescape(t.expand(lists, spellCanonical)) != unescape(uri) {
		return nil // The occurrences disagree.
	}
	return variables
}

// readParameters adds each name=value in text to the variable of that name, if any.
func (t *uriTemplate) readParameters(read map[*templateVariable][]string, text, separator string) {
	for pair := range strings.SplitSeq(text, separator) {
		name, _, _ := strings.Cut(pair, "=")
		for _, v := range t.variables {
			if v.separator == separator && v.name == name {
				read[v] = append(read[v], v.items(pair)...)
			}
		}
	}
}

// amongOthers reports whether another variable of the same expression as group i
// has matched.
func (m *matcher) amongOthers(spans []int, i int) bool {
	for j, v := range m.groups {
		if j != i && v.part == m.groups[i].part && spans[2*j+2] >= 0 {
			return true
		}
	}
	return false
}
