package difftest

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// MethodTypes names the Go types of a method's message and of its result, which a notification lacks.
type MethodTypes struct{ Message, Result string }

var methodDeclaration = regexp.MustCompile(`(?s)is the method[ \n/]+"([^"]+)":[ \n/]+see[ \n/]+\[(\w+)\].*? = wire\.\w+\[[^,\]]+(?:, \*?(\w+))?\]`)

// ReadMethodTypes reads the methods.go of a generated package, and returns the types by the method's name.
func ReadMethodTypes(t testing.TB, path string) map[string]MethodTypes {
	t.Helper()
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	types := map[string]MethodTypes{}
	for _, m := range methodDeclaration.FindAllStringSubmatch(string(source), -1) {
		types[m[1]] = MethodTypes{Message: m[2], Result: m[3]}
	}
	require.NotEmpty(t, types)
	return types
}
