package mcpserver

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestNoStateIsNewTwiceThoughTheRecordIsBounded(t *testing.T) {
	var used usedStates
	soon := time.Now().Add(time.Hour).UnixMilli()
	for i := range 100 {
		assert.True(t, used.add(stateID{byte(i)}, soon+int64(i), 8))
		for j := range i + 1 {
			assert.False(t, used.add(stateID{byte(j)}, soon+int64(j), 8))
		}
		assert.LessOrEqual(t, len(used.newer.ids)+len(used.older.ids), 16)
	}
}
