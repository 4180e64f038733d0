package generatedtest

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var envelopes = []string{
	`{"jsonrpc":"2.0","id":%s,"method":"tools/list"}`,
	`{"jsonrpc":"2.0","id":%s,"result":{}}`,
	`{"jsonrpc":"2.0","id":%s,"error":{"code":-1,"message":"no"}}`,
}

// eachEnvelopeCodec runs f for every exact package, and for the merged one in every revision.
func eachEnvelopeCodec(t *testing.T, f func(t *testing.T, read reader, peer wire.Option)) {
	for _, p := range exactPackages {
		t.Run("exact "+string(p.revision), func(t *testing.T) { f(t, p.message, wire.ForRevision(p.revision)) })
		t.Run("merged "+string(p.revision), func(t *testing.T) { f(t, unionOf(mcp.JSONRPCMessageCodec), wire.ForRevision(p.revision)) })
	}
}

func TestIDsComeBackByteForByte(t *testing.T) {
	ids := []string{`1`, `"1"`, `0`, `-1`, `""`, `1.0`, `1e3`, `9007199254740993`, `18446744073709551616`, `-0`, `1.5`, `1e999999999`, `"\u0031"`}
	eachEnvelopeCodec(t, func(t *testing.T, read reader, peer wire.Option) {
		for _, envelope := range envelopes {
			for _, id := range ids {
				v, err := read(fmt.Appendf(nil, envelope, id), peer)
				require.NoError(t, err)
				data, err := wire.Marshal(v, peer)
				require.NoError(t, err)
				assert.Equal(t, id, wire.MustRaw(string(data)).Get("id").String())
			}
		}
	})
}

func TestIDsMatchByValueWithinTheirKind(t *testing.T) {
	eachEnvelopeCodec(t, func(t *testing.T, read reader, peer wire.Option) {
		id := func(text string) wire.RequestID {
			v, err := read(fmt.Appendf(nil, envelopes[1], text), peer)
			require.NoError(t, err)
			return reflect.ValueOf(v).Elem().FieldByName("ID").Interface().(wire.RequestID)
		}
		for _, c := range []struct {
			a, b  string
			equal bool
		}{
			{`1`, `"1"`, false}, {`0`, `""`, false}, {`9007199254740993`, `9007199254740992`, false},
			{`3`, `3.0`, true}, {`1000`, `1e3`, true}, {`"1"`, `"\u0031"`, true},
		} {
			a, b := id(c.a), id(c.b)
			assert.Equal(t, c.equal, a.Equal(b), "%s and %s", a, b)
			assert.Equal(t, c.equal, a.Key() == b.Key(), "%s and %s", a, b)
			assert.False(t, a == b, "== compares spelling")
		}
	})
}

func TestBadIDsAreRefusedInBothModes(t *testing.T) {
	eachEnvelopeCodec(t, func(t *testing.T, read reader, peer wire.Option) {
		for i, envelope := range envelopes {
			for _, id := range []string{`true`, `{}`, `[1]`, `null`} {
				data := fmt.Appendf(nil, envelope, id)
				v, err := read(data, peer)
				if isError := i == 2; isError && id == `null` {
					require.NoError(t, err)
					assertEncodes(t, `{"jsonrpc":"2.0","error":{"code":-1,"message":"no"}}`, v, peer)
					continue
				}
				assertErrorAt(t, "/id", err)
				v, err = read(data, peer, wire.Lenient())
				if id != `null` {
					assertErrorAt(t, "/id", err)
					continue
				}
				require.NoError(t, err)
				assert.Equal(t, "UnknownJSONRPCMessage", reflect.TypeOf(v).Elem().Name(), "%s", data)
			}
		}
	})
}
