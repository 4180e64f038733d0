//go:build !race

// The race detector makes sync.Pool drop items, which changes these counts.

package generatedtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/test/benchdata"
)

func TestAllocations(t *testing.T) {
	decoding := map[string]float64{"call": 3, "small": 4, "text64k": 5, "image1m": 5, "tools100": 175, "resources500": 97}
	for _, m := range benchdata.Made() {
		for _, read := range benchReaders[m.Type] {
			ops := operationsOn(t, read, m.Data)
			count := func(op func() error) float64 {
				return testing.AllocsPerRun(20, func() { require.NoError(t, op()) })
			}
			assert.Zero(t, count(ops.append), "appending %s", m.Name)
			assert.LessOrEqual(t, count(ops.decode), decoding[m.Name], "decoding %s", m.Name)
		}
	}
}
