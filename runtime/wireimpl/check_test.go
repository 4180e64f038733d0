package wireimpl_test

import (
	"regexp"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func TestChecks(t *testing.T) {
	type D = *wireimpl.Decoder
	for _, c := range []struct {
		check     reader
		good, bad string
		want      string
	}{
		{func(d D) { d.MinInt(d.Int(), 2) }, `2`, `1`, `/0: expected at least 2, found the number 1`},
		{func(d D) { d.MaxInt(d.Int(), 2) }, `2`, `3`, `/0: expected at most 2, found the number 3`},
		{func(d D) { d.MultipleOf(d.Int(), 5) }, `-10`, `7`, `/0: expected a multiple of 5, found the number 7`},
		{func(d D) { d.IntIn(d.Int(), 1, 2, 3) }, `3`, `4`, `/0: expected 1, 2 or 3, found the number 4`},
		{func(d D) { d.MinFloat(d.Float(), 0.5, false) }, `0.5`, `0.4`, `/0: expected at least 0.5, found the number 0.4`},
		{func(d D) { d.MinFloat(d.Float(), 0.5, true) }, `0.6`, `0.5`, `/0: expected more than 0.5, found the number 0.5`},
		{func(d D) { d.MaxFloat(d.Float(), 1, false) }, `1`, `1.5`, `/0: expected at most 1, found the number 1.5`},
		{func(d D) { d.MaxFloat(d.Float(), 1, true) }, `0`, `1`, `/0: expected less than 1, found the number 1`},
		{func(d D) { d.MinLength(d.String(), 2) }, `"ab"`, `"😀"`, `/0: expected at least 2 characters, found 1`},
		{func(d D) { d.MaxLength(d.String(), 1) }, `"😀"`, `"ab"`, `/0: expected at most 1 character, found 2`},
		{func(d D) { d.Pattern(d.String(), regexp.MustCompile(`^a`)) }, `"ab"`, `"ba"`, `/0: expected a string that matches ^a, found the string "ba"`},
		{func(d D) { d.StringIn(d.String(), "a", "b") }, `"b"`, `"c"`, `/0: expected "a" or "b", found the string "c"`},
		{func(d D) { d.MinItems(int(d.Int()), 1) }, `1`, `0`, `/0: expected at least 1 item, found 0`},
		{func(d D) { d.MaxItems(int(d.Int()), 2) }, `2`, `3`, `/0: expected at most 2 items, found 3`},
		{func(d D) { d.MinMembers(int(d.Int()), 1) }, `1`, `0`, `/0: expected at least 1 member, found 0`},
		{func(d D) { d.MaxMembers(int(d.Int()), 2) }, `2`, `3`, `/0: expected at most 2 members, found 3`},
		{func(d D) { d.Base64() }, `"aGk="`, `"aGk"`, `/0: expected padded standard base64, found the string "aGk"`},
		{func(d D) { d.RawIn(d.Raw(), `1`, `[2]`) }, `[2.0]`, `"1"`, `/0: expected 1 or [2], found the string "1"`},
		{func(d D) { d.RawMember(d.Raw(), "t", `"o"`) }, `{"a":[],"t":"\u006f"}`, `{"t":1}`, `/0/t: expected "o", found the number 1`},
		{func(d D) { d.RawMember(d.Raw(), "t", `1`) }, `{"t":1}`, `{"a":{"t":1}}`, `/0/t: expected the required member "t", found it missing`},
		{func(d D) { d.RawMember(d.Raw(), "t", `1`) }, `{"t":1}`, `true`, `/0: expected an object, found true`},
		{func(d D) { d.UniqueItems(d.Raw()) }, `[1,"1",[1]]`, `[0,{"a":1},{"a":1.0}]`, `/0: expected unique items, found items 1 and 2 equal`},
		{func(d D) { d.Alternatives(false, "a or b", d.Bool(), false) }, `true`, `false`, `/0: expected a or b, found an object that meets none of these`},
		{func(d D) { d.Alternatives(true, "a or b", d.Bool(), true) }, `false`, `true`, `/0: expected a or b, found an object that meets 2 of these, where only one is allowed`},
	} {
		items := func(d D) {
			for i := 0; d.Item(i); i++ {
				c.check(d)
			}
		}
		equal(t, c.good, read("["+c.good+"]", items), nil)
		equal(t, c.bad, outcome("", read("["+c.bad+"]", items)), c.want)
		equal(t, "lenient "+c.bad, read("["+c.bad+"]", items, wire.Lenient()), nil)
	}
}

func TestRawKindAppliesWhenLenient(t *testing.T) {
	check := func(d *wireimpl.Decoder) { d.RawKind(d.Raw(), wire.KindString|wire.KindObject) }
	equal(t, "object", read(`{}`, check), nil)
	equal(t, "null", outcome("", read(`null`, check, wire.Lenient())), "expected a string or an object, found null")
}
