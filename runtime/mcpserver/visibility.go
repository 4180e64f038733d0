package mcpserver

import (
	"context"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// OfferKind says which of a server's lists an [Offer] belongs to.
type OfferKind string

// The kinds of [Offer].
const (
	OfferTool     OfferKind = "tool"
	OfferPrompt   OfferKind = "prompt"
	OfferResource OfferKind = "resource"
	OfferTemplate OfferKind = "resource template"
)

// Offer is something that a server lists and a client can use.
type Offer struct {
	Kind OfferKind
	// Name is a tool's or a prompt's name, a resource's URI, or a template's text.
	Name string
}

// WithVisibility gives each caller, who is [PrincipalFrom](ctx), tools, prompts and
// resources of their own. What the rule hides is left out of lists, is refused as if
// it did not exist, and sends no updates. A URI that a template serves must be
// visible both as that template and as a resource, in each spelling that
// [ContextWithAuthorizer] lists. Lists and reads are marked as private for caches.
//
// The rule is asked on each use, so it should be quick. If the option is given
// again, all the rules must agree. When a rule changes its mind, call
// [Server.ToolsChanged] or a sibling.
func WithVisibility(visible func(ctx context.Context, offer Offer) bool) Option {
	return func(c *config) {
		if visible == nil {
			panic("mcpserver: WithVisibility needs a rule")
		}
		c.visibility = append(c.visibility, visible)
	}
}

// Shows reports whether the caller in ctx may see an offer. It is for extensions
// that list things by methods of their own. See [WithVisibility].
func (s *Server) Shows(ctx context.Context, offer Offer) bool {
	for _, visible := range s.visibility {
		if !visible(ctx, offer) {
			return false
		}
	}
	return true
}

// notFound returns the error for an offer that is missing or hidden.
func (o Offer) notFound() error {
	if o.Kind == OfferResource {
		return ResourceNotFound(o.Name)
	}
	return invalidParams("the server has no %s %q", o.Kind, clip(o.Name))
}

// A listing describes the result of a method that lists offers.
type listing struct {
	kind       OfferKind
	list, name string // the members that hold the items, and an item's name
}

var listings = map[string]listing{
	mcp.MethodListTools.Name:             {OfferTool, "tools", "name"},
	mcp.MethodListPrompts.Name:           {OfferPrompt, "prompts", "name"},
	mcp.MethodListResources.Name:         {OfferResource, "resources", "uri"},
	mcp.MethodListResourceTemplates.Name: {OfferTemplate, "resourceTemplates", "uriTemplate"},
}

// withVisibility applies the rules to a handler of the program's own. The server's
// handlers do that themselves, so that their errors and cursors give nothing away.
func (s *Server) withVisibility(method string, h Handler) Handler {
	if s.visibility == nil {
		return h
	}
	if l, ok := listings[method]; ok {
		return func(ctx context.Context, c *Call, params wire.Raw) (wire.Raw, error) {
			result, err := h(ctx, c, params)
			if err != nil {
				return result, err
			}
			var shown []wire.Raw
			for item := range result.Get(l.list).Items() {
				if name, _ := item.Get(l.name).Text(); s.Shows(ctx, Offer{l.kind, name}) {
					shown = append(shown, item)
				}
			}
			return result.With(l.list, wire.ArrayOf(shown...)), nil
		}
	}
	return func(ctx context.Context, c *Call, params wire.Raw) (wire.Raw, error) {
		offer, err := offerIn(method, params)
		switch {
		case err != nil:
			return wire.Raw{}, invalidParams("invalid params: %v", err)
		case offer.Kind != "" && !s.Shows(ctx, offer):
			return wire.Raw{}, offer.notFound()
		case offer.Kind == OfferResource && !s.showsAll(ctx, s.resolve(ctx, offer.Name)):
			return wire.Raw{}, offer.notFound()
		// A completion may be for a resource as well as for a template.
		case offer.Kind == OfferTemplate && s.resources.get(offer.Name) != nil && !s.Shows(ctx, Offer{OfferResource, offer.Name}):
			return wire.Raw{}, offer.notFound()
		}
		return h(ctx, c, params)
	}
}

// offerIn returns what a request uses, or the zero Offer.
func offerIn(method string, params wire.Raw) (Offer, error) {
	var kind OfferKind
	switch method {
	case mcp.MethodCallTool.Name:
		kind = OfferTool
	case mcp.MethodGetPrompt.Name:
		kind = OfferPrompt
	case mcp.MethodReadResource.Name:
		kind = OfferResource
	case mcp.MethodComplete.Name:
		kind = OfferTemplate
		if ref, _ := params.Get("ref").Get("type").Text(); ref == "ref/prompt" {
			kind = OfferPrompt
		}
	default:
		return Offer{}, nil
	}
	operations, err := Operations(method, params)
	if err != nil {
		return Offer{}, err
	}
	return Offer{kind, operations[0].Name + operations[0].URI}, nil // Only one is set.
}

// keepPrivate stops shared caches from giving one caller's view to another.
func (s *Server) keepPrivate(result wire.Raw) wire.Raw {
	if s.visibility == nil {
		return result
	}
	if scope, _ := result.Get("cacheScope").Text(); scope != string(mcp.CacheScopePublic) {
		return result
	}
	return result.With("cacheScope", wire.StringOf(string(mcp.CacheScopePrivate)))
}

// Allows is for transports. It reports whether a session's stream, whose caller is
// in ctx, should carry a change. Only the subscribed URI was authorized when the
// client subscribed, so an update of one beneath it has to pass ctx's authorizer.
func (s *Server) Allows(ctx context.Context, session *Session, c Change) bool {
	if wanted := session.Wants(c); !wanted || c.URI == "" {
		return wanted
	}
	authorized := authorizerFrom(ctx) == nil || session.subscribed(c.URI)
	if authorized && s.visibility == nil {
		return true
	}
	found := s.resolve(ctx, c.URI)
	if !s.showsAll(ctx, found) || found.resource == nil && found.template == nil && s.anyTemplateMatches(c.URI) {
		return false
	}
	op := Operation{Method: mcp.MethodSubscribe.Name, URI: c.URI}
	return authorized || Authorize(ctx, op) == nil && found.authorize(ctx, op.Method, op.Params) == nil
}

// showsAll reports whether the caller may see a resource in all of its spellings.
func (s *Server) showsAll(ctx context.Context, found resolution) bool {
	for _, uri := range found.spellings {
		if !s.Shows(ctx, Offer{OfferResource, uri}) {
			return false
		}
	}
	return true
}

// anyTemplateMatches looks at the hidden templates too.
func (s *Server) anyTemplateMatches(uri string) bool {
	entry, _ := bestMatch(s.templates.all(), uri)
	return entry != nil
}
