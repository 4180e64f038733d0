package generatedtest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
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

func rowsOf(table []wire.MethodInfo, revision mcp.Revision) (rows []method) {
	for _, m := range table {
		use, ok := m.In(revision)
		if !ok {
			continue
		}
		row := method{Revision: revision, Method: m.Name, Kind: "request", Request: m.MessageType, Result: m.ResultType, ParamsRequired: use.ParamsRequired}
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

func TestMergedMethodTableIsTheSumOfTheExactOnes(t *testing.T) {
	for _, p := range exactPackages {
		require.NotEmpty(t, rowsOf(p.methods, p.revision))
		assert.Equal(t, rowsOf(p.methods, p.revision), rowsOf(mcp.Methods(), p.revision))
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
		got = append(got, rowsOf(p.methods, p.revision)...)
	}
	assert.ElementsMatch(t, want, got)
}
