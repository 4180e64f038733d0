package mcpclient

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/mirror"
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

// inputSchema returns the schema that directs a tool call's headers: that of the
// last listing, or else that of the caller's descriptor.
func (a *attempt) inputSchema() wire.Raw {
	l := a.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.schemas) > 0 {
		name, _ := a.message.Params.Get("name").Text()
		if schema, listed := l.schemas[name]; listed {
			return schema
		}
	}
	return a.call.inputSchema
}

// relist lists the tools after the server refused a call for its headers. It
// returns nil if they would now be different. If not, the refusal may be one that
// the tool got from another server, after it had begun to run.
func (a *attempt) relist(refusal error) error {
	k := a.call
	fresh := func(c *callConfig) { c.timeout, c.skipMiddleware = k.cfg.timeout, true }
	for _, err := range k.client.Tools(k.ctx, fresh) {
		if err != nil {
			return fmt.Errorf("%w; then %w", refusal, err)
		}
	}
	before, _ := mirror.Params(a.message.InputSchema)
	after, _ := mirror.Params(a.inputSchema())
	if slices.EqualFunc(before, after, func(p, q mirror.Param) bool { return p.Name == q.Name && slices.Equal(p.Path, q.Path) }) {
		return refusal
	}
	return nil
}

// learnTools records which headers the tools of a page need, and returns the page
// without the tools whose headers cannot be sent.
func (l *link) learnTools(page wire.Raw) wire.Raw {
	return l.client.skipItems(mcp.MethodListTools.Name, page, "tools", func(item wire.Raw) error {
		name, _ := item.Get("name").Text()
		schema := item.Get("inputSchema")
		headers, err := mirror.Params(schema)
		if len(headers) == 0 {
			schema = wire.Raw{}
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.schemas[strings.Clone(name)] = schema.Clone() // or it would keep the page alive
		return err
	})
}
