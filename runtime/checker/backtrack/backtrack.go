// Package backtrack lets package checker enforce the patterns that Go's regexp
// cannot run: those with lookaround, backreferences or very long repeats. It
// links github.com/dlclark/regexp2, and is imported only for that effect:
//
//	import _ "github.com/mcpgen/mcpgen/runtime/checker/backtrack"
//
// Backtracking can take exponential time, so a match is given up after half a
// second, and the check fails with checker.ErrLimit.
package backtrack

import (
	"github.com/dlclark/regexp2"

	"github.com/mcpgen/mcpgen/internal/ecma"
)

func init() { ecma.Backtracker = compile }

func compile(expression string) (ecma.MatchFunc, error) {
	compiled, err := regexp2.Compile(expression, regexp2.None)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = ecma.TimeLimit
	return func(text string) (bool, error) {
		matched, err := compiled.MatchString(text)
		if err != nil {
			return false, ecma.ErrTimeLimit // the library's own error quotes the whole text
		}
		return matched, nil
	}, nil
}
