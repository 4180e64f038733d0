package shape

import (
	"errors"
	"time"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/ecma"
	_ "github.com/mcpgen/mcpgen/runtime/checker/backtrack" // a declared name may have to be matched against any pattern
)

// pattern is a regular expression of the schema.
type pattern struct {
	source string
	// inGo is the same for package regexp, unless the pattern needs backtracking.
	inGo       string
	backtracks bool
	compiled   *ecma.Pattern // made on first use
}

// pattern reads the regular expression that stands at a place.
func (b *builder) pattern(at *jsondoc.Value, source string) *pattern {
	p := b.patterns[source]
	if p == nil {
		inGo, err := ecma.Translate(source)
		p = &pattern{source: source, inGo: inGo, backtracks: errors.Is(err, ecma.ErrBacktracking)}
		if b.patterns[source] = p; err != nil && !p.backtracks {
			b.fail(at, err)
		}
	}
	return p
}

// governs reports whether an entry of "patternProperties" applies to a member.
func (b *builder) governs(entry *jsondoc.Value, name string) bool {
	p := b.pattern(entry, entry.Key())
	var err error
	if p.compiled == nil {
		p.compiled, err = ecma.Compile(p.source)
	}
	matches := false
	if err == nil && b.err == nil {
		matches, err = p.compiled.Match(name, new(time.Duration))
	}
	if err != nil {
		b.fail(entry, err)
	}
	return matches
}
