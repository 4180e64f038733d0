package mcpserver

// This file turns what a handler returns into the bytes of a response.

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// serve returns the response, which is nil for a notification, and its error code.
func (s *Server) serve(ctx context.Context, call *Call) (*frame.Buffer, int64) {
	result, err := s.run(ctx, call)
	call.end()
	if err == nil && call.response != nil {
		return call.response, 0
	}
	id := call.x.ID
	if id.IsZero() {
		if err != nil {
			_ = s.failure(ctx, call, err) // Only logged: a notification is never answered.
		}
		return nil, 0
	}
	const envelope = len(`{"jsonrpc":"2.0","id":,"result":}`)
	out := frame.NewBuffer(envelope + len(id.String()) + len(result.String()))
	empty := out.Bytes
	if err == nil {
		if out.Bytes, err = jsonrpc.AppendResult(empty, id, result); err == nil {
			return out, 0
		}
		err = invalidResult(err)
	}
	e := s.failure(ctx, call, err)
	if out.Bytes, err = jsonrpc.AppendError(empty, id, e); err != nil {
		e = s.failure(ctx, call, invalidResult(err))
		out.Bytes, _ = jsonrpc.AppendError(empty, id, e) // A code and a message always encode.
	}
	return out, e.Code
}

// encodeResult encodes a handler's result for the client's revision. If nothing will
// look at it on its way out, it may go into c.response instead.
func encodeResult[R any](c *Call, codec wire.Codec[R], result R, unwatched bool) (wire.Raw, error) {
	if isMissing(result) {
		return wire.Raw{}, invalidResult(errors.New("the handler returned neither a result nor an error"))
	}
	result, hasServerInfo := fitResult(c, result)
	if unwatched && (hasServerInfo || !c.stateless) && c.respondsAtOnce() {
		if c.response = encodeResponse(c, codec, result); c.response != nil {
			return emptyObject, nil // It only stands in for the result.
		}
	}
	out, err := codec.ToRaw(result, c.encode...)
	if err != nil {
		return wire.Raw{}, invalidResult(err)
	}
	if hasServerInfo {
		c.mu.Lock()
		c.withServerInfo = out
		c.mu.Unlock()
	}
	return out, nil
}

// respondsAtOnce reports whether the result of the handler, which has returned, answers
// this very request. After a question it belongs to a later round.
func (c *Call) respondsAtOnce() bool {
	return !c.IsDetached() && (!c.hasRounds || !c.parked.Load() && c.stopAsking() == nil)
}

// What the generated encoder writes around the id of a response, up to its result.
var beforeID, beforeResult = func() (string, string) {
	sample, _ := jsonrpc.AppendResult(nil, wire.StringID("?"), emptyObject)
	before, after, _ := strings.Cut(strings.TrimSuffix(string(sample), "{}}"), `"?"`)
	return before, after
}()

// encodeResponse writes a result straight into the buffer that goes to the transport,
// so that a large value is copied once and takes no new memory. It returns nil for an
// invalid result, whose fault the longer way then reports.
func encodeResponse[R any](c *Call, codec wire.Codec[R], result R) *frame.Buffer {
	out := frame.NewBuffer(0)
	head := append(append(append(out.Bytes, beforeID...), c.x.ID.String()...), beforeResult...)
	text, err := wire.Codec[R]{Encode: func(e *wireimpl.Encoder, v R) {
		e.GrowWith(out)
		codec.Encode(e, v)
	}}.Append(head, result, c.encode...)
	if err != nil || text[len(head)] != '{' {
		out.Release()
		return nil
	}
	out.Bytes = append(text, '}')
	return out
}

// isMissing reports whether a result is nil where that cannot mean "nothing to say".
// Encoding it as the zero value would make up an answer.
func isMissing(result any) bool {
	switch result.(type) {
	case *mcp.CallToolResult, *mcp.EmptyResult, *mcp.CompleteResult, *mcp.ListToolsResult,
		*mcp.ListPromptsResult, *mcp.ListResourcesResult, *mcp.ListResourceTemplatesResult:
		return false
	}
	v := reflect.ValueOf(result)
	return v.Kind() == reflect.Pointer && v.IsNil()
}
