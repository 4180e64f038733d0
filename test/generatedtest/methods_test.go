package generatedtest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// method is a row of the audit's method table.
type method struct {
	Revision                                 mcp.Revision
	Method, Direction, Kind, Request, Result string
	ParamsRequired                           bool
}

// declaration matches a method's variable in methods.go, and gives the method's
// name, the type of its message and, for a request, that of its result.
var declaration = regexp.MustCompile(`method[\s/]+"(.+)":[\s/]+see[\s/]+\[(\w+)\]\.\n(?://.*\n)*var \w+ = wire\.\w+\[[^,\]]+(?:, \*?(\w+))?\]`)

// rowsOf lists a revision's methods from the table of the named generated package.
func rowsOf(t *testing.T, pkg string, table []wire.MethodInfo, revision mcp.Revision) (rows []method) {
	source, err := os.ReadFile(filepath.Join("..", "..", "generated", pkg, "methods.go"))
	require.NoError(t, err)
	types := map[string][]string{}
	for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
		types[match[1]] = match[2:]
	}
	require.Len(t, types, len(table))
	for _, m := range table {
		use, ok := m.In(revision)
		if !ok {
			continue
		}
		row := method{Revision: revision, Method: m.Name, Kind: "request", Request: types[m.Name][0], Result: types[m.Name][1], ParamsRequired: use.ParamsRequired}
		row.Direction = map[wire.Direction]string{
			wire.ClientToServer: "client->server", wire.ServerToClient: "server->client", wire.ClientToServer | wire.ServerToClient: "both",
		}[use.Direction]
		if m.Notification {
			row.Kind = "notification"
		}
		if use.Embedded {
			row.Kind, row.Direction = "input-request", row.Direction+" (embedded in InputRequiredResult)"
		}
		if row.Result == "Result" {
			row.Result = "EmptyResult" // its alias
		}
		rows = append(rows, row)
	}
	return rows
}

func (p exactPackage) rows(t *testing.T) []method {
	return rowsOf(t, "mcp"+strings.ReplaceAll(string(p.revision), "-", ""), p.methods, p.revision)
}

func TestMergedMethodTableIsTheSumOfTheExactOnes(t *testing.T) {
	for _, p := range exactPackages {
		require.NotEmpty(t, p.rows(t))
		assert.Equal(t, p.rows(t), rowsOf(t, "mcp", mcp.Methods(), p.revision))
	}
}

func TestMethodTablesAgreeWithTheAudit(t *testing.T) {
	dir := os.Getenv("MCPGEN_TESTDATA")
	if dir == "" {
		t.Skip("MCPGEN_TESTDATA is not set, so the audit is not at hand")
	}
	data, err := os.ReadFile(filepath.Join(dir, "audit", "methods.jsonl"))
	require.NoError(t, err)
	var want, got []method
	for line := range bytes.Lines(data) {
		var row method
		require.NoError(t, json.Unmarshal(line, &row))
		want = append(want, row)
	}
	for _, p := range exactPackages {
		got = append(got, p.rows(t)...)
	}
	assert.ElementsMatch(t, want, got)
}
