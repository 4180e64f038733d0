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

// AddPrompt adds a prompt, or replaces the one of that name. It panics if p has
// no name or is not valid, or if h is nil.
func (s *Server) AddPrompt(p mcp.Prompt, h PromptHandler) {
	mustRegister("AddPrompt", p.Name, h != nil, s.listable(&p))
	s.prompts.set(p.Name, &promptEntry{p, h})
	s.providePrompts()
	s.PromptsChanged()
}

// RemovePrompt removes a prompt, and reports whether there was one of that name.
func (s *Server) RemovePrompt(name string) bool {
	return announceIf(s.prompts.remove(name), s.PromptsChanged)
}

// PromptText returns a prompt of one text message from the user.
func PromptText(text string) *mcp.GetPromptResult {
	return &mcp.GetPromptResult{Messages: []mcp.PromptMessage{{Role: mcp.RoleUser, Content: &mcp.TextContent{Text: text}}}}
}

func (s *Server) providePrompts() {
	provide(s, mcp.MethodGetPrompt, s.getPrompt)
	provide(s, mcp.MethodListPrompts, func(ctx context.Context, c *Call, p *mcp.ListPromptsRequestParams) (*mcp.ListPromptsResult, error) {
		prompts, next, err := page(ctx, c, &s.prompts, p.Cursor, func(e *promptEntry) mcp.Prompt { return e.definition })
		return &mcp.ListPromptsResult{Prompts: prompts, NextCursor: next}, err
	})
}

func (s *Server) getPrompt(ctx context.Context, c *Call, p *mcp.GetPromptRequestParams) (*mcp.GetPromptResult, error) {
	entry := s.prompts.get(p.Name)
	if offer := (Offer{OfferPrompt, p.Name}); entry == nil || !s.Shows(ctx, offer) {
		return nil, offer.notFound()
	}
	for _, argument := range entry.definition.Arguments {
		if _, given := p.Arguments[argument.Name]; argument.GetRequired() && !given {
			return nil, invalidParams("the prompt %q needs the argument %q", p.Name, argument.Name)
		}
	}
	return entry.get(ctx, c, p.Arguments)
}
