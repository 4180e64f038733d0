package mcpserver

import (
	"cmp"
	"context"
	"errors"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type toolEntry struct {
	definition mcp.Tool
	call       func(context.Context, *Call, wire.Raw) (*mcp.CallToolResult, error)
}

// AddTool adds a tool, or replaces the one of that name. The handler gets
// arguments that have passed t's checks (see [tool.Tool.DecodeArguments]).
//
// An error from the handler becomes a result with isError set and the error's
// text, which a model can read. A [*jsonrpc.Error] that the handler made fails the
// request instead; one that it got from a peer ([jsonrpc.PeerError]) does not.
//
// AddTool panics if h is nil, or if t.Err() or [Server.CheckTool] gives an error.
// Call those first for a tool whose definition comes from outside the program.
func AddTool[In, Out any](s *Server, t tool.Tool[In, Out], h func(context.Context, *Call, In) (Out, error)) {
	definition := t.Definition()
	mustRegister("AddTool", definition.Name, h != nil, cmp.Or(t.Err(), s.CheckTool(definition)))
	definition.InputSchema = objectRoot(definition.InputSchema)
	s.tools.set(definition.Name, &toolEntry{definition, func(ctx context.Context, c *Call, arguments wire.Raw) (*mcp.CallToolResult, error) {
		in, err := t.DecodeArguments(arguments)
		if err != nil {
			return c.refuseArguments(err)
		}
		out, err := h(ctx, c, in)
		if err != nil {
			return c.toolFailure(err)
		}
		result, err := t.EncodeResult(out)
		if err != nil {
			return nil, invalidResult(err)
		}
		return result, nil
	}})
	s.provideTools()
	s.ToolsChanged()
}

// RemoveTool removes a tool, and reports whether there was one of that name.
// Calls in flight carry on.
func (s *Server) RemoveTool(name string) bool {
	return announceIf(s.tools.remove(name), s.ToolsChanged)
}

// Tool returns the definition of a tool that was added with [AddTool], or else
// what the function of [WithToolLookup] finds. It does not find a tool that is
// hidden from the caller in ctx.
func (s *Server) Tool(ctx context.Context, name string) (mcp.Tool, bool) {
	if !s.Shows(ctx, Offer{OfferTool, name}) {
		return mcp.Tool{}, false
	}
	if entry := s.tools.get(name); entry != nil {
		return entry.definition, true
	}
	if s.lookUpTool != nil {
		return s.lookUpTool(ctx, name)
	}
	return mcp.Tool{}, false
}

// Text returns a tool's result of one text block.
func Text(text string) *mcp.CallToolResult {
	// One allocation holds the result, its list and the block.
	all := &struct {
		result  mcp.CallToolResult
		content [1]mcp.ContentBlock
		block   mcp.TextContent
	}{block: mcp.TextContent{Text: text}}
	all.content[0] = &all.block
	all.result.Content = all.content[:]
	return &all.result
}

func errorResult(text string) *mcp.CallToolResult {
	result := Text(text)
	result.IsError = new(true)
	return result
}

func (c *Call) toolFailure(err error) (*mcp.CallToolResult, error) {
	if _, ours := errors.AsType[*fault](err); ours || errors.Is(err, ErrInputRequired) || c.protocolError(err) != nil {
		return nil, err
	}
	return errorResult(err.Error()), nil
}

func (s *Server) provideTools() {
	provide(s, mcp.MethodCallTool, func(ctx context.Context, c *Call, p *mcp.CallToolRequestParams) (*mcp.CallToolResult, error) {
		entry := s.tools.get(p.Name)
		if offer := (Offer{OfferTool, p.Name}); entry == nil || !s.Shows(ctx, offer) {
			return nil, offer.notFound()
		}
		return entry.call(ctx, c, p.Arguments)
	})
	provide(s, mcp.MethodListTools, func(ctx context.Context, c *Call, p *mcp.ListToolsRequestParams) (*mcp.ListToolsResult, error) {
		tools, next, err := page(ctx, c, &s.tools, p.Cursor, func(e *toolEntry) mcp.Tool { return e.definition })
		return &mcp.ListToolsResult{Tools: tools, NextCursor: next}, err
	})
}
