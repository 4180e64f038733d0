package mcpclient

import (
	"context"
	"fmt"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// CallTool calls a tool through its descriptor. A result that reports failure
// is returned as a [*tool.ResultError].
func CallTool[In, Out any](ctx context.Context, c *Client, t tool.Tool[In, Out], in In, opts ...CallOption) (out Out, err error) {
	if err := t.Err(); err != nil {
		return out, err
	}
	m, definition := mcp.MethodCallTool, t.Definition()
	arguments, err := t.EncodeArguments(in)
	if err != nil {
		return out, fmt.Errorf("%s: in the arguments of %q: %w", m.Name, definition.Name, err)
	}
	k := c.newCall(ctx, m.Name, typedParams(m.MethodInfo, m.Params, &mcp.CallToolRequestParams{Name: definition.Name, Arguments: arguments}), opts)
	k.inputSchema = definition.InputSchema
	result, err := complete(k, m.Result)
	if err != nil {
		return out, err
	}
	if out, err = t.DecodeResult(result); err != nil && !result.GetIsError() {
		err = fmt.Errorf("%s: %w", m.Name, invalidResult(err))
	}
	return out, err
}

// CallTool calls a tool by name. A tool that ran and failed is not an error
// here: its result has IsError set.
func (c *Client) CallTool(ctx context.Context, params *mcp.CallToolRequestParams, opts ...CallOption) (*mcp.CallToolResult, error) {
	return Call(ctx, c, mcp.MethodCallTool, params, opts...)
}

// Text returns a result's text blocks, joined by newlines.
func Text(result *mcp.CallToolResult) string {
	var texts []string
	for _, block := range result.GetContent() {
		if text, ok := block.(*mcp.TextContent); ok {
			texts = append(texts, text.GetText())
		}
	}
	return strings.Join(texts, "\n")
}

// hasEarlyStructure reports whether a tool's structured content is of a kind
// that only a later revision allows. Servers of both eras send it to all clients.
func (k *call) hasEarlyStructure(d dialect, result wire.Raw) bool {
	content := result.Get("structuredContent")
	return k.method == mcp.MethodCallTool.Name && !stateless(d.revision) && !content.IsZero() && content.Kind() != wire.KindObject
}

// relist shows the transport the current tools, after the server refused a call
// whose headers did not mirror its arguments.
func (k *call) relist(refusal error) error {
	for _, err := range k.client.Tools(k.ctx, WithTimeout(k.cfg.timeout)) {
		if err != nil {
			return fmt.Errorf("%w; then %w", refusal, err)
		}
	}
	return nil
}

var listCodec = wire.Codec[[]wire.Raw]{Encode: func(e *wire.Encoder, items []wire.Raw) {
	if e.BeginArray() {
		for _, item := range items {
			e.Item()
			e.Raw(item)
		}
		e.EndArray()
	}
}}

// acceptTools drops the tools that the transport cannot call from a listing.
func (l *link) acceptTools(result wire.Raw) (wire.Raw, error) {
	if l.conn.AcceptTool == nil {
		return result, nil
	}
	var kept []wire.Raw
	dropped := false
	for item := range result.Get("tools").Items() {
		name, _ := item.Get("name").Text()
		if err := l.conn.AcceptTool(name, item.Get("inputSchema")); err != nil {
			l.client.logger.Warn("mcpclient: dropped a tool from the listing", "tool", name, "error", err)
			dropped = true
			continue
		}
		kept = append(kept, item)
	}
	if !dropped {
		return result, nil
	}
	tools, err := listCodec.ToRaw(kept)
	if err != nil {
		return wire.Raw{}, err
	}
	return withMembers(result, wire.Map[wire.Raw]{{Key: "tools", Value: tools}})
}
