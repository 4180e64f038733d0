package catalogue

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

// keepFormerNames serves a type that has become an alias of a shared model. What
// was named after it, such as the enum of a member, now goes by the model's name.
// Each such name in previous stays, as a synonym.
func (c *Catalogue) keepFormerNames(previous Record) {
	moved := map[string]string{}
	for _, a := range c.Model.Aliases {
		if a.Type.Name != "" {
			moved[a.Key()] = a.Type.Key()
		}
	}
	byOwner := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(previous)) {
		if end := strings.IndexFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }); end > 0 {
			byOwner[key[:end]] = append(byOwner[key[:end]], key)
		}
	}
	for owners := slices.Sorted(maps.Keys(moved)); len(owners) > 0; owners = owners[1:] {
		for _, key := range byOwner[owners[0]] {
			step := key[len(owners[0]):]
			name, current := previous[key], c.Names.Record[moved[owners[0]]+step]
			if current == "" || c.Names.taken[name] {
				continue
			}
			former := model.Former{Keyword: "type", Name: name, Current: c.renames.Given(current)}
			switch {
			case step[0] == '=':
				former.Keyword = "const"
			case step == " codec" || step == " unmarshal":
				former.Keyword = "var"
			}
			c.Names.Record[key], c.Names.taken[name], moved[name] = name, true, current
			c.Model.Former, owners = append(c.Model.Former, former), append(owners, name)
		}
	}
}
