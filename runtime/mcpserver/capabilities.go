package mcpserver

import (
	"context"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// declared adds up the capabilities that options and extensions give a revision.
func (c *config) declared(r mcp.Revision) (sum mcp.ServerCapabilities) {
	all := emptyObject
	for _, declare := range c.declarations {
		raw, err := wire.ToRaw(new(declare(r)), wire.Lenient())
		if err == nil {
			all = all.Merge(raw)
			// What the revision does not define is kept as unknown members, and so is sent too.
			err = wire.Unmarshal(all.Bytes(), &sum, wire.ForRevision(r), wire.Lenient())
		}
		if err != nil {
			panic(fmt.Sprintf("mcpserver: WithCapabilities or WithExtension: the capabilities are not valid: %v", err))
		}
	}
	return sum
}

// capabilities adds what follows from the handlers to what was declared.
func (s *Server) capabilities(r mcp.Revision) mcp.ServerCapabilities {
	serves := func(m wire.MethodInfo) bool { return s.route(m.Name, false, r) != nil }
	c := s.dialect(r).declared
	if c.Logging == nil {
		c.Logging = &mcp.LoggingCapability{}
	}
	if c.Tools == nil && serves(mcp.MethodListTools.MethodInfo) {
		c.Tools = &mcp.ToolsCapability{ListChanged: new(true)}
	}
	if c.Prompts == nil && serves(mcp.MethodListPrompts.MethodInfo) {
		c.Prompts = &mcp.PromptsCapability{ListChanged: new(true)}
	}
	if c.Resources == nil && serves(mcp.MethodReadResource.MethodInfo) {
		c.Resources = &mcp.ResourcesCapability{ListChanged: new(true), Subscribe: new(true)}
	}
	if c.Completions == nil && serves(mcp.MethodComplete.MethodInfo) {
		c.Completions = &mcp.CompletionsCapability{}
	}
	return c
}

func (s *Server) discover(_ context.Context, call *Call, _ *mcp.DiscoverRequestParams) (*mcp.DiscoverResult, error) {
	return &mcp.DiscoverResult{
		SupportedVersions: s.versions(),
		Capabilities:      s.capabilities(call.revision),
		Instructions:      s.instructions,
	}, nil
}
