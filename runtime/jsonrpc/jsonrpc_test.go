package jsonrpc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const v2 = `{"jsonrpc":"2.0",`

func parse(text string) jsonrpc.Message { return jsonrpc.Parse([]byte(text), 0) }

var frames = []struct {
	in   string
	kind jsonrpc.Kind
	id   string
	code int64
}{
	{v2 + `"id":"17","method":"ping"}`, jsonrpc.Request, `"17"`, 0},
	{"\ufeff " + v2 + `"id":1.0,"method":"ping","params":null}` + "\r\n", jsonrpc.Request, `1.0`, 0},
	{v2 + `"method":"notifications/initialized"}`, jsonrpc.Notification, ``, 0},
	{v2 + `"id":1,"result":{}}`, jsonrpc.Response, `1`, 0},
	{v2 + `"id":1,"result":{},"error":null}`, jsonrpc.Response, `1`, 0},
	{v2 + `"id":1,"result":null,"error":{"code":7,"message":"x"}}`, jsonrpc.Response, `1`, 7},
	{v2 + `"id":null,"error":{"code":7,"message":"x"}}`, jsonrpc.Response, ``, 7},
	{``, jsonrpc.Invalid, ``, jsonrpc.CodeParseError},
	{`ready`, jsonrpc.Invalid, ``, jsonrpc.CodeParseError},
	{`5`, jsonrpc.Invalid, ``, jsonrpc.CodeInvalidRequest},
	{`[]`, jsonrpc.Invalid, ``, jsonrpc.CodeInvalidRequest},
	{`[{"id":1,`, jsonrpc.Invalid, ``, jsonrpc.CodeParseError},
	{`[` + strings.Repeat("1,", 10_000) + `1]`, jsonrpc.Invalid, ``, jsonrpc.CodeInvalidRequest},
	{v2 + `"id":4,"method":"ping","params":{`, jsonrpc.Invalid, `4`, jsonrpc.CodeParseError},
	{v2 + `"id":true,"method":"ping"}`, jsonrpc.Invalid, ``, jsonrpc.CodeInvalidRequest},
	{v2 + `"id":null,"method":"ping"}`, jsonrpc.Invalid, ``, jsonrpc.CodeInvalidRequest},
	{v2 + `"method":"a","method":"b","id":4}`, jsonrpc.Invalid, `4`, jsonrpc.CodeInvalidRequest},
	{`{"id":4,"method":"ping"}`, jsonrpc.Invalid, `4`, jsonrpc.CodeInvalidRequest},
	{v2 + `"method":"a","params":{"a":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + `},"id":4}`, jsonrpc.Invalid, `4`, jsonrpc.CodeInvalidRequest},
	{v2 + `"id":4,"result":5}`, jsonrpc.InvalidResponse, `4`, jsonrpc.CodeInvalidRequest},
	{v2 + `"id":4,"result":{},"error":{"code":7,"message":"x"}}`, jsonrpc.InvalidResponse, `4`, jsonrpc.CodeInvalidRequest},
	{v2 + `"id":4,"error":"no"}`, jsonrpc.InvalidResponse, `4`, jsonrpc.CodeInvalidRequest},
	{v2 + `"id":null,"result":{}}`, jsonrpc.InvalidResponse, ``, jsonrpc.CodeInvalidRequest},
}

func TestParse(t *testing.T) {
	for _, c := range frames {
		t.Run(fmt.Sprintf("%.70s", c.in), func(t *testing.T) {
			m := parse(c.in)
			require.Equal(t, c.kind, m.Kind, "%v", m.Error)
			require.Equal(t, c.id, m.ID.String())
			if c.code == 0 {
				require.Nil(t, m.Error)
			} else {
				require.ErrorIs(t, m.Error, &jsonrpc.Error{Code: c.code})
			}
		})
	}
}

func TestOneBadItemDoesNotCostTheBatch(t *testing.T) {
	m := parse(`[` + v2 + `"id":1,"method":"ping"},7,[` + v2 + `"method":"a"}],` + v2 + `"method":"b"}]`)
	require.Equal(t, jsonrpc.Batch, m.Kind)
	var kinds []jsonrpc.Kind
	for _, item := range m.Batch {
		kinds = append(kinds, item.Kind)
	}
	require.Equal(t, []jsonrpc.Kind{jsonrpc.Request, jsonrpc.Invalid, jsonrpc.Invalid, jsonrpc.Notification}, kinds)
}

func TestErrorKeepsDataAndUnknownMembers(t *testing.T) {
	const in = v2 + `"id":18446744073709551616,"error":{"code":7,"message":"x","data":{"n":9007199254740993},"hint":"y"}}`
	m := parse(in)
	out, err := jsonrpc.AppendError(nil, m.ID, m.Error)
	require.NoError(t, err)
	require.True(t, wire.MustRaw(in).Equal(wire.MustRaw(string(out))), "%s", out)
}

// FuzzParse checks that whatever must be answered can be, with the same id.
func FuzzParse(f *testing.F) {
	for _, c := range frames {
		f.Add(c.in[:min(len(c.in), 200)])
	}
	f.Fuzz(func(t *testing.T, in string) {
		m := parse(in)
		for _, m := range append(m.Batch, m) {
			if m.Kind == jsonrpc.Invalid {
				out, err := jsonrpc.AppendError(nil, m.ID, m.Error)
				require.NoError(t, err)
				back := parse(string(out))
				require.Equal(t, jsonrpc.Response, back.Kind)
				require.Equal(t, m.ID, back.ID)
			}
		}
	})
}

func TestToolArgumentsAreNeverRepaired(t *testing.T) {
	call := func(params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
	}
	bad := call("{\"name\":\"t\",\"arguments\":{\"a\":\"\xff\"}}")
	for _, m := range []jsonrpc.Message{jsonrpc.Parse([]byte(bad), 0), jsonrpc.Parse([]byte("["+bad+"]"), 0).Batch[0]} {
		require.Equal(t, jsonrpc.Invalid, m.Kind)
		require.EqualValues(t, jsonrpc.CodeInvalidParams, m.Error.Code)
		require.Equal(t, wire.IntID(1), m.ID)
	}
	for _, params := range []string{"{\"name\":\"t\",\"arguments\":{\"a\":\"\uFFFD\"}}", "{\"name\":\"t\xff\",\"arguments\":{}}"} {
		require.Equal(t, jsonrpc.Request, jsonrpc.Parse([]byte(call(params)), 0).Kind)
	}
}
