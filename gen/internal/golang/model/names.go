package model

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var initialisms = setOf(strings.Fields(`ACL API ASCII CPU CSS DNS EOF GUID HTML HTTP HTTPS ID IP JSON MIME QPS RAM RPC SLA
	SMTP SQL SSH TCP TLS TTL UDP UI UID URI URL UTF8 UUID VM XML XMPP XSRF XSS`)...)

func setOf(names ...string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// GoName turns any text into an exported Go identifier.
func GoName(text string) string {
	name := camel(text)
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsUpper(first) {
		return "X" + name
	}
	return name
}

// camel joins the words of text, each capitalised. The result may follow an
// identifier, but need not be one.
func camel(text string) string {
	sign := ""
	if len(text) > 1 && text[1] >= '0' && text[1] <= '9' {
		sign = map[byte]string{'+': "Plus", '-': "Minus"}[text[0]]
	}
	if strings.ToUpper(text) == text {
		text = strings.ToLower(text)
	}
	return sign + joinWords(text)
}

func joinWords(text string) string {
	var name strings.Builder
	for _, word := range words(text) {
		upper := strings.ToUpper(word)
		first, size := utf8.DecodeRuneInString(word)
		switch {
		case initialisms[upper]:
			name.WriteString(upper)
		case strings.HasSuffix(word, "s") && initialisms[upper[:len(upper)-1]]:
			name.WriteString(upper[:len(upper)-1] + "s")
		default:
			name.WriteString(string(unicode.ToUpper(first)) + word[size:])
		}
	}
	return name.String()
}

// words splits text at what is no letter or digit, and where a capital follows anything else.
func words(text string) []string {
	var all []string
	for _, run := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, afterUpper := 0, true
		for i, r := range run {
			if unicode.IsUpper(r) && !afterUpper {
				all, start = append(all, run[start:i]), i
			}
			afterUpper = unicode.IsUpper(r)
		}
		all = append(all, run[start:])
	}
	return all
}

// memberName drops the prefix of a name such as "io.modelcontextprotocol/clientInfo".
func memberName(member string) string {
	if prefix, name, ok := strings.Cut(member, "/"); ok && name != "" && strings.Contains(prefix, ".") {
		member = name
	}
	return GoName(member)
}

// scope hands out the identifiers of one Go scope. Each entry holds the last
// number that was tried after it.
type scope map[string]int

func newScope(taken ...string) scope {
	s := scope{}
	for _, name := range taken {
		s[name] = 1
	}
	return s
}

// claim takes the first of wanted that is free, or else the last with the first
// free number from 2 after it.
func (s scope) claim(wanted ...string) string {
	name := wanted[len(wanted)-1]
	if i := slices.IndexFunc(wanted, func(name string) bool { return s[name] == 0 }); i >= 0 {
		name = wanted[i]
	}
	free := name
	for s[free] > 0 {
		s[name]++
		free = name + strconv.Itoa(s[name])
	}
	s[free] = 1
	return free
}
