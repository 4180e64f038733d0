package mcpserver

// This file finds what a URI names. Many spellings name one resource, so access
// rules, which compare texts, are asked about more than the one that was sent.

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// resourceCatalog also finds its resources by other spellings of their URIs.
type resourceCatalog struct {
	catalog[resourceEntry]

	indexMu   sync.RWMutex        // taken before the catalog's lock
	byMeaning map[string][]string // the registered URIs, sorted
	longest   int                 // of the keys that byMeaning has had
}

func (c *resourceCatalog) add(entry *resourceEntry) {
	c.indexMu.Lock()
	defer c.indexMu.Unlock()
	uri := entry.definition.URI
	c.set(uri, entry)
	key := meaning(uri)
	c.longest = max(c.longest, len(key))
	put(&c.byMeaning, key, appendNew(c.byMeaning[key], uri))
	slices.Sort(c.byMeaning[key])
}

func (c *resourceCatalog) drop(uri string) bool {
	c.indexMu.Lock()
	defer c.indexMu.Unlock()
	key := meaning(uri)
	if rest := slices.DeleteFunc(c.byMeaning[key], func(other string) bool { return other == uri }); len(rest) > 0 {
		c.byMeaning[key] = rest
	} else {
		delete(c.byMeaning, key)
	}
	return c.remove(uri)
}

// like returns a resource that means the same as one of the URIs, or nil.
func (c *resourceCatalog) like(uris ...string) *resourceEntry {
	c.indexMu.RLock()
	defer c.indexMu.RUnlock()
	for _, uri := range uris {
		if len(uri) > len("%41")*c.longest {
			continue // No decoding makes it short enough, and a long query is costly to take apart.
		}
		if same := c.byMeaning[meaning(uri)]; same != nil {
			return c.get(same[0])
		}
	}
	return nil
}

// resolution is what a URI names: a resource, else a template, or nothing.
type resolution struct {
	resource  *resourceEntry
	template  *templateEntry
	variables map[string]string
	spellings []string // that access rules must allow; the first is the URI as it came
	tooLong   bool     // to be matched against the templates that might serve it
}

// resolve looks among all resources, and the templates that the caller may see.
func (s *Server) resolve(ctx context.Context, uri string) resolution {
	found := resolution{resource: s.resources.get(uri), spellings: []string{uri}}
	if found.resource != nil {
		return found
	}
	normal := normalize(uri)
	candidates := slices.DeleteFunc(s.templates.all(), func(e *templateEntry) bool {
		return !strings.HasPrefix(normal, e.parts[0].literal) || !s.Shows(ctx, Offer{OfferTemplate, e.definition.URITemplate})
	})
	if len(uri) > maxTemplateURI {
		found.tooLong = len(candidates) > 0
	} else {
		found.template, found.variables = bestMatch(candidates, uri)
	}
	found.spellings = appendNew(found.spellings, tidyEscapes(uri))
	if found.template != nil {
		found.spellings = appendNew(found.spellings, found.template.synonyms(found.variables)...)
	}
	if found.resource = s.resources.like(found.spellings...); found.resource != nil {
		found.spellings = appendNew(found.spellings, found.resource.definition.URI)
	}
	return found
}

// bestMatch returns the template that serves a URI, and its variables.
func bestMatch(candidates []*templateEntry, uri string) (*templateEntry, map[string]string) {
	if _, err := url.PathUnescape(uri); err != nil {
		return nil, nil // A "%" that begins no escape has no plain meaning.
	}
	uri = normalize(uri)
	slices.SortFunc(candidates, func(a, b *templateEntry) int {
		return cmp.Or(cmp.Compare(b.literal, a.literal), cmp.Compare(a.definition.URITemplate, b.definition.URITemplate))
	})
	// Stray punctuation comes last, or {a} would take what is meant for {a}{;b}.
	for _, levels := range [][]leniency{{asExpanded, anyParameters}, {anyPunctuation}} {
		for _, entry := range candidates {
			for _, level := range levels {
				if variables := entry.match(uri, level); variables != nil {
					return entry, variables
				}
			}
		}
	}
	return nil, nil
}

// authorize asks ctx's authorizer about the spellings that the request did not name.
func (r resolution) authorize(ctx context.Context, method string, params wire.Raw) error {
	for _, uri := range r.spellings[1:] {
		if err := Authorize(ctx, Operation{Method: method, URI: uri, Params: params}); err != nil {
			return err
		}
	}
	return nil
}
