package use

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/scratch/edges"
)

func TestBoundsHoldForTheLiteralAndForItsFloat(t *testing.T) {
	// An empty result means that the value is refused.
	for text, want := range map[string]string{
		`{"max":100.000000000000001}`:     "",
		`{"max":99.999999999999999999}`:   `{"max":100}`,
		`{"n":-1e-400}`:                   "",
		`{"tenth":0.10}`:                  `{"tenth":0.1}`,
		`{"lt":1}`:                        "",
		`{"lt":0.99999999999999999}`:      `{"lt":0.9999999999999999}`,
		`{"pos":[1,0]}`:                   "",
		`{"pos":[1,1e-400]}`:              `{"pos":[1,5e-324]}`,
		`{"min":9007199254740992}`:        "",
		`{"min":9007199254740993}`:        `{"min":9007199254740994}`,
		`{"big":9223372036854775808}`:     "",
		`{"big":9223372036854775807}`:     `{"big":9223372036854775000}`,
		`{"twice":1.00000000000000001}`:   "",
		`{"twice":1.00000000000000002}`:   `{"twice":1.0000000000000002}`,
		`{"narrow":1.0000000000000002}`:   "",
		`{"narrow":1.000000000000000001}`: `{"narrow":1.000000000000000001}`,
	} {
		var bounds edges.Bounds
		if err := json.Unmarshal([]byte(text), &bounds); want == "" {
			assert.Error(t, err, text)
		} else if assert.NoError(t, err, text) {
			assertWritten(t, want, bounds)
		}
	}
	for _, bounds := range []edges.Bounds{{Min: new(9007199254740992.0)}, {Big: new(9223372036854775807.0)}, {Lt: new(1.0)}} {
		assert.Error(t, bounds.Validate())
	}
	assert.NoError(t, edges.Bounds{Big: new(new(edges.Bounds).GetBig())}.Validate())
}

func assertWritten(t *testing.T, want string, value json.Marshaler) {
	t.Helper()
	got, err := value.MarshalJSON()
	require.NoError(t, err, want)
	assert.Equal(t, want, string(got))
}

func TestOnlyATagIsWrittenUnasked(t *testing.T) {
	assertWritten(t, `{"name":"x"}`, edges.Flags{Name: new("x")})
	assertWritten(t, `{"deleteAll":true}`, edges.Flags{DeleteAll: new(true)})
	assert.Error(t, edges.Flags{DeleteAll: new(false)}.Validate())
	assertWritten(t, `{"a":1}`, edges.Either{A: new(int64(1))})
	assertWritten(t, `{"kind":"room"}`, edges.Room{})
	assertWritten(t, `{"op":"drop"}`, edges.Drop{})
	assert.Equal(t, "link", edges.Place(&edges.Link{}).GetKind())
}

func TestAnOwnTypeKeepsItsDefault(t *testing.T) {
	var times edges.Times
	assert.Equal(t, 2020, times.GetSince().Year())
	assert.Equal(t, 2021, times.GetUntil().Year())
	assert.Zero(t, times.GetNever())
	require.NoError(t, wire.Unmarshal([]byte(`{"since":"1999-01-01T00:00:00Z","until":null}`), &times))
	assert.Equal(t, 1999, times.GetSince().Year())
	assert.Zero(t, times.GetUntil())
}
