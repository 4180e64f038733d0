package generatedtest

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/generated/mcp20241105"
	"github.com/mcpgen/mcpgen/generated/mcp20250326"
	"github.com/mcpgen/mcpgen/generated/mcp20250618"
	"github.com/mcpgen/mcpgen/generated/mcp20251125"
	"github.com/mcpgen/mcpgen/generated/mcp20260728"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	rev20241105 = mcp.Revision20241105
	rev20250326 = mcp.Revision20250326
	rev20250618 = mcp.Revision20250618
	rev20251125 = mcp.Revision20251125
	rev20260728 = mcp.Revision20260728
)

// reader decodes into a new value of one type.
type reader func(data []byte, opts ...wire.Option) (wire.Encodable, error)

func structOf[T wire.Encodable, P interface {
	*T
	wire.Decodable
}](data []byte, opts ...wire.Option) (wire.Encodable, error) {
	var v T
	err := wire.Unmarshal(data, P(&v), opts...)
	return v, err
}

func unionOf[T wire.Encodable](codec wire.Codec[T]) reader {
	return func(data []byte, opts ...wire.Option) (wire.Encodable, error) { return codec.Unmarshal(data, opts...) }
}

// exactPackage is what the tests use of one revision's own package.
type exactPackage struct {
	revision                 mcp.Revision
	methods                  []wire.MethodInfo
	message, request, result reader
}

var exactPackages = []exactPackage{
	{rev20241105, mcp20241105.Methods(), unionOf(mcp20241105.JSONRPCMessageCodec), unionOf(mcp20241105.ClientRequestCodec), unionOf(mcp20241105.ServerResultCodec)},
	{rev20250326, mcp20250326.Methods(), unionOf(mcp20250326.JSONRPCMessageCodec), unionOf(mcp20250326.ClientRequestCodec), unionOf(mcp20250326.ServerResultCodec)},
	{rev20250618, mcp20250618.Methods(), unionOf(mcp20250618.JSONRPCMessageCodec), unionOf(mcp20250618.ClientRequestCodec), unionOf(mcp20250618.ServerResultCodec)},
	{rev20251125, mcp20251125.Methods(), unionOf(mcp20251125.JSONRPCMessageCodec), unionOf(mcp20251125.ClientRequestCodec), unionOf(mcp20251125.ServerResultCodec)},
	{rev20260728, mcp20260728.Methods(), unionOf(mcp20260728.JSONRPCMessageCodec), unionOf(mcp20260728.ClientRequestCodec), unionOf(mcp20260728.ServerResultCodec)},
}

func assertErrorAt(t *testing.T, pointer string, err error) {
	t.Helper()
	e, ok := errors.AsType[*wire.Error](err)
	require.True(t, ok, "expected an error at %q, found %v", pointer, err)
	assert.Equal(t, pointer, e.Pointer, e.Error())
}

// assertEncodes compares by value, with every digit.
func assertEncodes(t *testing.T, want string, v wire.Encodable, opts ...wire.Option) {
	t.Helper()
	data, err := wire.Marshal(v, opts...)
	require.NoError(t, err)
	assert.Equal(t, wire.MustRaw(want).Canonical().String(), wire.MustRaw(string(data)).Canonical().String())
}
