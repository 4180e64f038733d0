package mcpserver

import (
	"cmp"
	"context"
	"errors"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ResourceHandler reads a resource. Contents without a URI get the one that was
// asked for.
type ResourceHandler func(ctx context.Context, call *Call, uri string) (*mcp.ReadResourceResult, error)

// TemplateHandler reads a resource whose URI matches a template. The variables
// are fully decoded, once, so one may hold a slash or "..". A list
// keeps its separators, and a repeated query parameter is joined by commas. For a
// URI that names nothing, return [ResourceNotFound].
type TemplateHandler func(ctx context.Context, call *Call, uri string, variables map[string]string) (*mcp.ReadResourceResult, error)

type resourceEntry struct {
	definition mcp.Resource
	read       ResourceHandler
}

type templateEntry struct {
	definition mcp.ResourceTemplate
	*uriTemplate
	read TemplateHandler
}

// maxTemplateURI bounds the work of trying every template.
const maxTemplateURI = 64 << 10

// AddResource adds a resource, or replaces the one with that URI. It panics if r
// has no URI or is not valid, or if h is nil.
func (s *Server) AddResource(r mcp.Resource, h ResourceHandler) {
	err := s.listable(&r)
	if r.URI == "" {
		err = errors.New("it has no URI")
	}
	mustRegister("AddResource", r.URI, h != nil, err)
	s.resources.add(&resourceEntry{r, h})
	s.provideResources()
	s.ResourcesChanged()
}

// RemoveResource removes a resource, and reports whether there was one with that URI.
func (s *Server) RemoveResource(uri string) bool {
	return announceIf(s.resources.drop(uri), s.ResourcesChanged)
}

// AddResourceTemplate adds an RFC 6570 template, or replaces an equal one. It
// panics if t is not valid or its template is malformed, or if h is nil.
//
// A URI of up to 64 KiB that is no resource's, in any spelling, goes to the matching
// template with the most literal text. Escapes may be needless or in lower case, and
// a query may be in any order and have unknown parameters. {name} matches letters,
// digits, "-._~," and escapes, or nothing at all. If no template matches that way, it
// also takes punctuation such as "@" or ":", but never "/", "?" or "#", which need {+name}.
func (s *Server) AddResourceTemplate(t mcp.ResourceTemplate, h TemplateHandler) {
	template, err := parseTemplate(t.URITemplate)
	mustRegister("AddResourceTemplate", t.URITemplate, h != nil, cmp.Or(err, s.listable(&t)))
	s.templates.set(t.URITemplate, &templateEntry{t, template, h})
	s.provideResources()
	s.ResourcesChanged()
}

// RemoveResourceTemplate removes a template, and reports whether there was one.
func (s *Server) RemoveResourceTemplate(uriTemplate string) bool {
	return announceIf(s.templates.remove(uriTemplate), s.ResourcesChanged)
}

// HandleSubscribe calls h for each resource that a client subscribes to, in
// either era. A subscription also covers the URIs beneath its own, as cut at "/". An
// error refuses the subscription. By default, or after a nil h, all are accepted.
func (s *Server) HandleSubscribe(h func(ctx context.Context, call *Call, uri string) error) {
	s.routesMu.Lock()
	defer s.routesMu.Unlock()
	s.onSubscribe = h
}

func (s *Server) allowSubscription(ctx context.Context, c *Call, uri string) error {
	if authorizerFrom(ctx) != nil {
		if err := s.resolve(ctx, uri).authorize(ctx, c.x.Method, c.x.Params); err != nil {
			return err
		}
	}
	s.routesMu.RLock()
	h := s.onSubscribe
	s.routesMu.RUnlock()
	if h == nil {
		return nil
	}
	return h(ctx, c, uri)
}

// ResourceText returns a text resource, under the URI that was asked for. An
// empty media type is left out.
func ResourceText(mimeType, text string) *mcp.ReadResourceResult {
	contents := &mcp.TextResourceContents{Text: text}
	if mimeType != "" {
		contents.MIMEType = &mimeType
	}
	return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{contents}}
}

// ResourceNotFound returns the error for a URI that names no resource. The
// client sees the code that its revision uses for that.
func ResourceNotFound(uri string) error {
	e := jsonrpc.Errorf(jsonrpc.CodeResourceNotFound, "the server has no resource %q", clip(uri))
	e.Data, _ = wire.RawOf(map[string]string{"uri": uri}) // Strings always encode.
	return e
}

func (s *Server) provideResources() {
	provide(s, mcp.MethodListResources, func(ctx context.Context, c *Call, p *mcp.ListResourcesRequestParams) (*mcp.ListResourcesResult, error) {
		resources, next, err := page(ctx, c, &s.resources.catalog, p.Cursor, func(e *resourceEntry) mcp.Resource { return e.definition })
		return &mcp.ListResourcesResult{Resources: resources, NextCursor: next}, err
	})
	provide(s, mcp.MethodListResourceTemplates, func(ctx context.Context, c *Call, p *mcp.ListResourceTemplatesRequestParams) (*mcp.ListResourceTemplatesResult, error) {
		templates, next, err := page(ctx, c, &s.templates, p.Cursor, func(e *templateEntry) mcp.ResourceTemplate { return e.definition })
		return &mcp.ListResourceTemplatesResult{ResourceTemplates: templates, NextCursor: next}, err
	})
	provide(s, mcp.MethodSubscribe, s.subscribe)
	provide(s, mcp.MethodUnsubscribe, unsubscribe)
	provide(s, mcp.MethodReadResource, s.readResource)
}

func (s *Server) readResource(ctx context.Context, c *Call, p *mcp.ReadResourceRequestParams) (*mcp.ReadResourceResult, error) {
	found := s.resolve(ctx, p.URI)
	if !s.showsAll(ctx, found) {
		return nil, ResourceNotFound(p.URI)
	}
	switch err := found.authorize(ctx, c.x.Method, c.x.Params); {
	case err != nil:
		return nil, err
	case found.resource != nil:
		return found.resource.read(ctx, c, found.resource.definition.URI)
	case found.template != nil:
		return found.template.read(ctx, c, p.URI, found.variables)
	case found.tooLong:
		return nil, invalidParams("invalid params: /uri: over the limit of %d bytes for matching a template", maxTemplateURI)
	}
	return nil, ResourceNotFound(p.URI)
}
