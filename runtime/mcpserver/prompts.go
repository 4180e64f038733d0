package mcpserver

import (
	"context"

	"github.com/mcpgen/mcpgen/generated/mcp"
)

// PromptHandler renders a prompt. Every required argument is present.
type PromptHandler func(ctx context.Context, call *Call, arguments map[string]string) (*mcp.GetPromptResult, error)

type promptEntry struct {
	definition mcp.Prompt
	get        PromptHandler
}

// AddPrompt adds a prompt, or replaces the one of that name.
func (s *Server) AddPrompt(p mcp.Prompt, h PromptHandler) {
	s.prompts.set(p.Name, &promptEntry{p, h})
	s.providePrompts()
	s.Announce(Change{Method: mcp.NotificationPromptListChanged.Name})
}

// RemovePrompt removes a prompt, and reports whether there was one of that name.
func (s *Server) RemovePrompt(name string) bool {
	return s.announceIf(s.prompts.remove(name), mcp.NotificationPromptListChanged.Name)
}

func (s *Server) providePrompts() {
	provide(s, mcp.MethodGetPrompt, s.getPrompt)
	provide(s, mcp.MethodListPrompts, func(_ context.Context, c *Call, p *mcp.ListPromptsRequestParams) (*mcp.ListPromptsResult, error) {
		prompts, next, err := page(c, &s.prompts, p.Cursor, func(e *promptEntry) mcp.Prompt { return e.definition })
		return &mcp.ListPromptsResult{Prompts: prompts, NextCursor: next}, err
	})
}

func (s *Server) getPrompt(ctx context.Context, c *Call, p *mcp.GetPromptRequestParams) (*mcp.GetPromptResult, error) {
	entry := s.prompts.get(p.Name)
	if entry == nil {
		return nil, invalidParams("the server has no prompt %q", clip(p.Name))
	}
	for _, argument := range entry.definition.Arguments {
		if _, given := p.Arguments[argument.Name]; argument.GetRequired() && !given {
			return nil, invalidParams("the prompt %q needs the argument %q", p.Name, argument.Name)
		}
	}
	return entry.get(ctx, c, p.Arguments)
}
