package ecma

import (
	"slices"
	"strings"
	"unicode"
)

// A class is a set of code points. After [class.tidy] its ranges are sorted and
// do not touch.
type class []span

type span struct{ low, high rune }

var (
	digits     = class{{'0', '9'}}
	wordChars  = class{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}
	lineBreaks = class{{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}}
	spaces     = class{{'\t', '\r'}, {' ', ' '}, {0xa0, 0xa0}, {0x1680, 0x1680}, {0x2000, 0x200a}, {0x2028, 0x2029}, {0x202f, 0x202f}, {0x205f, 0x205f}, {0x3000, 0x3000}, {0xfeff, 0xfeff}}
	everything = class{{0, unicode.MaxRune}}
)

func single(r rune) class { return class{{r, r}} }

func (c class) tidy() class {
	var merged class
	for _, s := range slices.SortedFunc(slices.Values(c), func(a, b span) int { return int(a.low - b.low) }) {
		if last := len(merged) - 1; last >= 0 && s.low <= merged[last].high+1 {
			merged[last].high = max(merged[last].high, s.high)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (c class) negated() class {
	var rest class
	next := rune(0)
	for _, s := range c.tidy() {
		if s.low > next {
			rest = append(rest, span{next, s.low - 1})
		}
		next = s.high + 1
	}
	if next <= unicode.MaxRune {
		rest = append(rest, span{next, unicode.MaxRune})
	}
	return rest
}

func (c class) withOtherCases() class {
	all := slices.Clone(c)
	for _, s := range c.tidy() {
		for _, cased := range unicode.CaseRanges {
			for r := max(s.low, rune(cased.Lo)); r <= min(s.high, rune(cased.Hi)); r++ {
				for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
					all = append(all, span{other, other})
				}
			}
		}
	}
	return all
}

func fromTables(tables ...*unicode.RangeTable) (c class) {
	add := func(low, high, stride rune) {
		if stride == 1 {
			c = append(c, span{low, high})
			return
		}
		for r := low; r <= high; r += stride {
			c = append(c, span{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return c.tidy()
}

// property returns the class of \p{name}, or nil if Go has no table for it.
func property(name string) class {
	switch name {
	case "Any":
		return everything
	case "ASCII":
		return class{{0, unicode.MaxASCII}}
	case "Assigned":
		return fromTables(unicode.Cn).negated()
	case "Alphabetic", "Alpha":
		return fromTables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
	case "Lowercase", "Lower":
		return fromTables(unicode.Ll, unicode.Other_Lowercase)
	case "Uppercase", "Upper":
		return fromTables(unicode.Lu, unicode.Other_Uppercase)
	case "Math":
		return fromTables(unicode.Sm, unicode.Other_Math)
	}
	category := func(name string) *unicode.RangeTable {
		if short, ok := unicode.CategoryAliases[name]; ok {
			name = short
		}
		return unicode.Categories[name]
	}
	var table *unicode.RangeTable
	switch key, value, _ := strings.Cut(name, "="); key {
	case "General_Category", "gc":
		table = category(value)
	case "Script", "sc":
		table = unicode.Scripts[value]
	default:
		if table = category(name); table == nil {
			table = unicode.Properties[name]
		}
	}
	if table == nil {
		return nil
	}
	return fromTables(table)
}
