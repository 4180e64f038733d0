package main

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
)

// shapingFlags declares the flags that shape generated types. what says what --only selects.
func shapingFlags(flags *pflag.FlagSet, shaping *gen.Shaping, what string) {
	flags.BoolVar(&shaping.Literal, "literal", false, `let a schema with "properties" or "items" but no "type" take any other value too`)
	flags.StringSliceVar(&shaping.Only, "only", nil, "generate only the "+what+" `NAME[,NAME…]`, and what they need")
	flags.Func("go-type", "use a Go type for a format or a position, as `KEY=TYPE`; repeatable", addPair(&shaping.GoTypes))
	flags.Func("rename", "give a Go name, or the field at Type.member, another name, as `OLD=NEW`; repeatable", addPair(&shaping.Rename))
}

// addPair returns the parser of a flag whose values go into a map.
func addPair(pairs *map[string]string) func(string) error {
	return func(text string) error {
		equals := strings.LastIndexByte(text, '=') // a member's name may have one too
		if equals <= 0 || equals == len(text)-1 {
			return usagef("expected two names with = between them")
		}
		if *pairs == nil {
			*pairs = map[string]string{}
		}
		(*pairs)[text[:equals]] = text[equals+1:]
		return nil
	}
}
