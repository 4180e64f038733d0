package oauth

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

// An endpoint is one of the URLs at which clients reach a protected server.
type endpoint struct {
	origin   string
	path     string // escaped, and without a final slash
	metadata []byte
}

func (e *endpoint) metadataURL() string { return e.origin + resourceMetadataPath + e.path }

func (s *ResourceServer) addEndpoint(resource string) error {
	u, err := parseIdentifier(resource)
	if err != nil {
		return err
	}
	e := endpoint{origin: weburl.Origin(u), path: trimmedPath(u)}
	if slices.ContainsFunc(s.endpoints, func(other endpoint) bool { return other.path == e.path }) {
		return errors.New("another resource has the same path")
	}
	e.metadata, err = json.Marshal(resourceMetadata{
		Resource:        resource,
		Name:            s.config.Name,
		Issuers:         s.config.Issuers,
		Scopes:          s.config.Scopes,
		BearerMethods:   []string{"header"},
		ProofAlgorithms: s.config.DPoP.algorithms(),
		NeedsDPoP:       s.config.DPoP != nil && s.config.DPoP.Required,
	})
	s.endpoints = append(s.endpoints, e)
	return err
}

// endpointAt returns the endpoint with that path; or else the first whose path
// ends so, since a proxy may have removed a prefix; or else the main one.
func (s *ResourceServer) endpointAt(path string) *endpoint {
	path = strings.TrimSuffix(path, "/")
	i := slices.IndexFunc(s.endpoints, func(e endpoint) bool { return e.path == path })
	if i < 0 {
		i = slices.IndexFunc(s.endpoints, func(e endpoint) bool { return strings.HasSuffix(e.path, path) })
	}
	return &s.endpoints[max(i, 0)]
}

// MetadataPath is where clients look for the [ResourceServer.Metadata] of
// Resource: /.well-known/oauth-protected-resource followed by its path.
func (s *ResourceServer) MetadataPath() string { return resourceMetadataPath + s.endpoints[0].path }

// MetadataPaths returns MetadataPath, and the like for each of OtherResources.
func (s *ResourceServer) MetadataPaths() []string {
	paths := make([]string, len(s.endpoints))
	for i, e := range s.endpoints {
		paths[i] = resourceMetadataPath + e.path
	}
	return paths
}

// Metadata serves the protected resource metadata (RFC 9728) at each of
// MetadataPaths. The documents are public, so pages of any origin may read them.
func (s *ResourceServer) Metadata() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Access-Control-Allow-Origin", "*")
		switch r.Method {
		case http.MethodGet, http.MethodHead:
			h.Set("Content-Type", "application/json")
			_, _ = w.Write(s.endpointAt(strings.TrimPrefix(r.URL.EscapedPath(), resourceMetadataPath)).metadata)
		case http.MethodOptions:
			h.Set("Access-Control-Allow-Headers", "*")
			w.WriteHeader(http.StatusNoContent)
		default:
			h.Set("Allow", "GET, HEAD, OPTIONS")
			http.Error(w, "the metadata is read with GET", http.StatusMethodNotAllowed)
		}
	})
}
