package tool_test

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Types that marshal in one direction only, or differently in each.
type (
	writesText int
	readsText  int
	writesJSON struct{ N int }
	readsJSON  struct{ N int }
	mixed      int // writes JSON and reads text
	shouted    string
	textByte   byte
)

func (n writesText) MarshalText() ([]byte, error) { return []byte("#" + strconv.Itoa(int(n))), nil }
func (n *readsText) UnmarshalText(text []byte) error {
	*n = readsText(len(text))
	return nil
}
func (v writesJSON) MarshalJSON() ([]byte, error) { return json.Marshal([]int{v.N}) }
func (v *readsJSON) UnmarshalJSON(text []byte) error {
	v.N = len(text)
	return nil
}
func (n mixed) MarshalJSON() ([]byte, error) { return json.Marshal([]int{int(n)}) }
func (n *mixed) UnmarshalText(text []byte) error {
	*n = mixed(len(text))
	return nil
}
func (s shouted) MarshalText() ([]byte, error)  { return []byte(strings.ToUpper(string(s))), nil }
func (b textByte) MarshalText() ([]byte, error) { return []byte{'0' + byte(b)}, nil }

// unsetIsMinusOne is a type whose Go zero value is not the one that omitzero leaves out.
type unsetIsMinusOne int

func (n unsetIsMinusOne) IsZero() bool { return n == -1 }

type omitting struct {
	A unsetIsMinusOne `json:"a,omitzero"`
	B *time.Time      `json:"b,omitzero"`
	C *int            `json:"c"`
	D **int           `json:"d,omitempty"`
	E int             `json:"it's"` //nolint:staticcheck // encoding/json passes over this name.
}

// agreesWithEncodingJSON compares both directions for T. The schema takes exactly those of some
// texts that encoding/json reads, with the same outcome, and describes what it writes.
func agreesWithEncodingJSON[T any](t *testing.T, values ...T) {
	t.Helper()
	x := tool.For[holder[T], holder[T]]("t", "")
	require.NoError(t, x.Err())
	for _, text := range []string{`7`, `"abcd"`, `true`, `[1]`, `["a"]`, `{"N":1}`} {
		text = `{"v":` + text + `}`
		var want holder[T]
		jsonErr := json.Unmarshal([]byte(text), &want)
		got, err := x.DecodeArguments(wire.MustRaw(text))
		if err != nil {
			// We refuse an unknown member, and an array where the schema says base64.
			stricter := strings.Contains(err.Error(), "unknown member") || strings.Contains(x.Definition().InputSchema.String(), "base64")
			assert.True(t, jsonErr != nil || stricter, "%T refuses %s: %v", want, text, err)
			continue
		}
		assert.NoError(t, errors.Join(jsonErr, validate(t, x.Definition().InputSchema, text)), "%T takes %s", want, text)
		assert.Equal(t, want, got)
	}
	for _, value := range values {
		want, err := json.Marshal(&holder[T]{value})
		require.NoError(t, err)
		result, err := x.EncodeResult(holder[T]{value})
		require.NoError(t, err)
		assert.JSONEq(t, string(want), result.StructuredContent.String())
		assert.NoError(t, validate(t, x.Definition().OutputSchema, string(want)), "%T", value)
	}
}

func TestSchemasFollowEncodingJSONInEachDirection(t *testing.T) {
	agreesWithEncodingJSON[writesText](t, 3)
	agreesWithEncodingJSON[readsText](t, 3)
	agreesWithEncodingJSON(t, writesJSON{3})
	agreesWithEncodingJSON(t, readsJSON{3})
	agreesWithEncodingJSON[mixed](t, 3)
	agreesWithEncodingJSON[shouted](t, "a")
	agreesWithEncodingJSON(t, nil, new(writesText(3)))
	agreesWithEncodingJSON(t, []readsText{3})
	agreesWithEncodingJSON(t, []textByte{3})
	agreesWithEncodingJSON(t, map[writesText]int{3: 1})
	agreesWithEncodingJSON(t, map[readsText]int{3: 1})
	agreesWithEncodingJSON(t, map[shouted]int{"a": 1})
	agreesWithEncodingJSON(t, omitting{}, omitting{A: -1, B: new(time.Time), C: new(1), D: new((*int)(nil))})
}

func TestAOneWayTypeHasASchemaForEachDirection(t *testing.T) {
	kinds := func(d tool.Tool[holder[writesText], holder[readsText]]) (in, out string) {
		return d.Definition().InputSchema.Get("properties").Get("v").String(), d.Definition().OutputSchema.Get("properties").Get("v").String()
	}
	in, out := kinds(tool.For[holder[writesText], holder[readsText]]("t", ""))
	assert.Equal(t, `{"type":"integer"}`, in)
	assert.Equal(t, `{"type":"integer"}`, out)

	// A client sends what the server reads, or nothing.
	arguments, err := plain[holder[writesText]]().EncodeArguments(holder[writesText]{3})
	require.NoError(t, err)
	assert.Equal(t, `{"v":3}`, arguments.String())
	_, err = plain[holder[readsText]]().EncodeArguments(holder[readsText]{3})
	assert.ErrorContains(t, err, "/v: expected a string")
}

func TestTwoSpellingsOfOneKeyAreRefused(t *testing.T) {
	_, err := plain[map[int]int]().DecodeArguments(wire.MustRaw(`{"1":1,"01":2}`))
	assert.ErrorContains(t, err, "another spelling")
}
