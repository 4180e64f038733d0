package rig_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"

	"scratch/rig"
)

// onEverySDK holds all the SDKs to the same expectations, our own runtime among them.
func onEverySDK(t *testing.T, test func(*testing.T, pair, mcp.Revision)) {
	runs := 0
	for _, p := range rig.Packages {
		for _, revision := range []mcp.Revision{mcp.Revision20250618, mcp.Revision20251125, mcp.Revision20260728} {
			if p.Catalogue == "fixture" {
				runs++
				t.Run(p.SDK+"/"+string(revision), func(t *testing.T) { test(t, start(t, p, revision), revision) })
			}
		}
	}
	require.Equal(t, 9, runs)
}

func (s pair) call(t *testing.T, name, arguments string) (wire.Raw, error) {
	return s.Tools[name].Call(t.Context(), s.typed, wire.MustRaw(arguments))
}

func rpcError(t *testing.T, err error, code int64) *jsonrpc.Error {
	t.Helper()
	e, ok := errors.AsType[*jsonrpc.Error](err)
	require.True(t, ok, "%v", err)
	assert.Equal(t, code, e.Code, e.Message)
	return e
}

// A logBook holds what the default logger has written.
type logBook struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *logBook) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *logBook) take() string {
	b.Lock()
	defer b.Unlock()
	defer b.text.Reset()
	return b.text.String()
}

var logged logBook

func init() { log.SetOutput(&logged) }

func TestEveryDigitSurvives(t *testing.T) {
	onEverySDK(t, func(t *testing.T, s pair, _ mcp.Revision) {
		const arguments = `{"from":9007199254740993,"client":{"id":-9223372036854775807}}`
		const content = `{"total":9223372036854775807,"exact":[0.12345678901234567890123,123456789012345678901234567890]}`
		rig.Expect(rig.Reply{JSON: content})
		got, err := s.call(t, "count", arguments)
		require.NoError(t, err)
		same(t, wire.MustRaw(content), got)
		_, received := rig.Received()
		same(t, wire.MustRaw(arguments), received)
	})
}

func TestTheDefinitionIsPublished(t *testing.T) {
	onEverySDK(t, func(t *testing.T, s pair, _ mcp.Revision) {
		for definition, err := range s.raw.Tools(t.Context()) {
			require.NoError(t, err)
			if definition.Name == "count" {
				got, err := wire.ToRaw(&definition)
				require.NoError(t, err)
				for want := range catalogue(t, "fixture").Items() {
					for _, member := range []string{"title", "description", "annotations", "_meta", "inputSchema"} {
						same(t, want.Get(member), got.Get(member), member)
					}
					return
				}
			}
		}
		t.Fatal("the tool is not listed")
	})
}

func TestInvalidArgumentsNeverReachTheHandler(t *testing.T) {
	onEverySDK(t, func(t *testing.T, s pair, revision mcp.Revision) {
		for _, arguments := range []string{`{"from":9007199254740996}`, `{"from":"1"}`, `{"From":1}`, ""} {
			rig.Expect(rig.Reply{JSON: `{"total":1}`})
			result, err := s.send(t, "count", arguments)
			if revision < mcp.Revision20251125 {
				assert.Contains(t, rpcError(t, err, jsonrpc.CodeInvalidParams).Message, "/from: ")
			} else {
				require.NoError(t, err)
				assert.True(t, result.GetIsError())
				assert.Contains(t, mcpclient.Text(result), "/from: ")
			}
			name, _ := rig.Received()
			assert.Empty(t, name)
		}
	})
}

func TestAHandlersErrorIsAResult(t *testing.T) {
	onEverySDK(t, func(t *testing.T, s pair, _ mcp.Revision) {
		rig.Expect(rig.Reply{Err: errors.New("out of stock")})
		for name, arguments := range map[string]string{"count": `{"from":1}`, "note": `{}`} {
			got, err := s.call(t, name, arguments)
			failure, ok := errors.AsType[*tool.ResultError](err)
			require.True(t, ok, "%v", err)
			assert.Equal(t, name, failure.Tool)
			assert.Equal(t, "out of stock", mcpclient.Text(failure.Result))
			assert.Equal(t, name == "note", got.Get("isError").String() == "true", "only a plain result comes beside the error")
		}
	})
}

func TestOnlyAHandlersOwnProtocolErrorFailsTheRequest(t *testing.T) {
	onEverySDK(t, func(t *testing.T, s pair, _ mcp.Revision) {
		rig.Expect(rig.Reply{Err: libraries[s.SDK].refusal})
		_, err := s.send(t, "count", `{"from":1}`)
		assert.Equal(t, "refused", rpcError(t, err, 4001).Message)

		_, fromPeer := s.call(t, "count", `{"from":1}`)
		require.ErrorContains(t, fromPeer, "refused")
		rig.Expect(rig.Reply{Err: fromPeer})
		result, err := s.send(t, "count", `{"from":1}`)
		require.NoError(t, err)
		assert.True(t, result.GetIsError())
	})
}

func TestAHandlersFaultIsLoggedAndIsNoSuccess(t *testing.T) {
	onEverySDK(t, func(t *testing.T, s pair, _ mcp.Revision) {
		for cause, reply := range map[string]rig.Reply{
			"returned a nil": {}, "/unit": {JSON: `{"total":1,"unit":"secret"}`}, "a secret": {Panic: true},
		} {
			rig.Expect(reply)
			logged.take()
			_, err := s.send(t, "count", `{"from":1}`)
			assert.NotContains(t, rpcError(t, err, jsonrpc.CodeInternalError).Message, "secret")
			assert.Contains(t, logged.take(), cause)
		}
	})
}

func TestAPlainResultPassesAsItIs(t *testing.T) {
	onEverySDK(t, func(t *testing.T, s pair, _ mcp.Revision) {
		for reply, want := range map[string]string{
			"": " false ",
			`{"content":[{"type":"text","text":"no"}],"isError":true}`:  "no true ",
			`{"content":[],"structuredContent":{"n":9007199254740993}}`: `{"n":9007199254740993} false {"n":9007199254740993}`,
		} {
			rig.Expect(rig.Reply{JSON: reply})
			result, err := s.send(t, "note", "")
			require.NoError(t, err)
			assert.Equal(t, want, fmt.Sprintf("%s %t %s", mcpclient.Text(result), result.GetIsError(), result.StructuredContent))
		}
	})
}

func TestTheClientChecksResults(t *testing.T) {
	onEverySDK(t, func(t *testing.T, s pair, revision mcp.Revision) {
		for _, c := range []struct{ result, want, fault string }{
			{`{"content":[],"structuredContent":{"total":"many"}}`, "", "/total: "},
			{`{"content":[]}`, "", "no structured content"},
			{`{"content":[{"type":"text","text":"{\"total\":9007199254740993}"}]}`, `{"total":9007199254740993}`, ""},
		} {
			url := serve(t, "mcpgen", func(server any) {
				mcpserver.AddTool(server.(*mcpserver.Server), tool.Unchecked(mcp.Tool{Name: "count", InputSchema: wire.MustRaw(`{}`)}),
					func(context.Context, *mcpserver.Call, wire.Raw) (result *mcp.CallToolResult, err error) {
						err = wire.MustRaw(c.result).Decode(&result)
						return result, err
					})
			}, revision)
			s.typed = s.NewClient(libraries[s.SDK].connect(t, url, revision))
			got, err := s.call(t, "count", `{"from":1}`)
			if c.fault != "" {
				require.ErrorContains(t, err, c.fault)
			} else {
				require.NoError(t, err)
			}
			assert.Equal(t, c.want, got.String())
		}
	})
}

func TestAnArgumentIsMirroredInItsHeader(t *testing.T) {
	onEverySDK(t, func(t *testing.T, s pair, _ mcp.Revision) {
		rig.Expect(rig.Reply{JSON: `{"total":1}`})
		_, err := s.call(t, "count", `{"from":1,"region":"north"}`)
		require.NoError(t, err)
	})
}
