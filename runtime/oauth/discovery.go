package oauth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

// resourceMetadata is the document of RFC 9728.
type resourceMetadata struct {
	Resource      string   `json:"resource"`
	Name          string   `json:"resource_name,omitempty"`
	Issuers       []string `json:"authorization_servers"`
	Scopes        []string `json:"scopes_supported,omitempty"`
	BearerMethods []string `json:"bearer_methods_supported,omitempty"`
}

// issuerMetadata is the document of RFC 8414 and of OpenID Connect discovery.
type issuerMetadata struct {
	Issuer            string   `json:"issuer"`
	AuthorizationURL  string   `json:"authorization_endpoint"`
	TokenURL          string   `json:"token_endpoint"`
	RegistrationURL   string   `json:"registration_endpoint"`
	Scopes            []string `json:"scopes_supported"`
	Grants            []string `json:"grant_types_supported"`
	AuthMethods       []string `json:"token_endpoint_auth_methods_supported"`
	ChallengeMethods  []string `json:"code_challenge_methods_supported"`
	SendsIssuer       bool     `json:"authorization_response_iss_parameter_supported"`
	TakesMetadataURLs bool     `json:"client_id_metadata_document_supported"`
}

// An authority is where and how to get tokens for the MCP server.
type authority struct {
	issuerMetadata
	resource       string
	resourceScopes []string
	trail          trail // as it stood after the issuer's metadata was read
}

var errNoDocument = errors.New("found no metadata")

// discover finds the authority of the server that sent the challenge. Of
// several it takes the preferred issuer, or else the first.
func discover(ctx context.Context, server *url.URL, c challenge, from trail, preferred string) (*authority, error) {
	urls := []string{c.metadataURL}
	if c.metadataURL == "" {
		root := weburl.Origin(server) + resourceMetadataPath
		urls = slices.Compact([]string{root + trimmedPath(server), root})
	}
	doc, after, err := firstDocument[resourceMetadata](ctx, from, urls)
	if errors.Is(err, errNoDocument) && c.metadataURL == "" {
		return discoverAtOrigin(ctx, server, from)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the resource's metadata: %w", err)
	}
	if u, err := parseSecureURL(doc.Resource); err != nil || !contains(u, server) {
		return nil, untrusted("the metadata is for the resource %.200q, not for %q", doc.Resource, weburl.Display(server))
	}
	if len(doc.Issuers) == 0 {
		return nil, errors.New("the resource's metadata lists no authorization_servers")
	}
	issuer := doc.Issuers[max(0, slices.Index(doc.Issuers, preferred))]
	u, err := parseIdentifier(issuer)
	if err != nil {
		return nil, fmt.Errorf("the resource's authorization server: %w", err)
	}
	meta, after, err := firstDocument[issuerMetadata](ctx, after, issuerMetadataURLs(u))
	if err != nil {
		return nil, fmt.Errorf("reading the authorization server's metadata: %w", err)
	}
	if meta.Issuer != issuer {
		return nil, untrusted("the metadata of %.200q names another issuer, %.200q", issuer, meta.Issuer)
	}
	return &authority{meta, doc.Resource, doc.Scopes, after}, nil
}

// discoverAtOrigin follows revision 2025-03-26, in which the server's origin is
// the authorization server and has fixed paths unless it publishes others.
func discoverAtOrigin(ctx context.Context, server *url.URL, from trail) (*authority, error) {
	base := weburl.Origin(server)
	meta, after, err := firstDocument[issuerMetadata](ctx, from, issuerMetadataURLs(&url.URL{Scheme: server.Scheme, Host: server.Host}))
	switch {
	case errors.Is(err, errNoDocument):
		after, meta = from, issuerMetadata{
			Issuer:           base,
			AuthorizationURL: base + "/authorize",
			TokenURL:         base + "/token",
			RegistrationURL:  base + "/register",
			ChallengeMethods: []string{"S256"},
		}
	case err != nil:
		return nil, fmt.Errorf("reading the authorization server's metadata: %w", err)
	case strings.TrimSuffix(meta.Issuer, "/") != base:
		return nil, untrusted("the metadata of %q names another issuer, %.200q", base, meta.Issuer)
	}
	return &authority{meta, base + trimmedPath(server), nil, after}, nil
}

func issuerMetadataURLs(issuer *url.URL) []string {
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	base, path := weburl.Origin(issuer), trimmedPath(issuer)
	return slices.Compact([]string{base + oauth + path, base + openID + path, base + path + openID})
}

// firstDocument reads the first of the URLs that serves a JSON object, and
// returns the trail that led to it.
func firstDocument[T any](ctx context.Context, from trail, urls []string) (doc T, after trail, err error) {
	var tried []string
	var outage error
	for _, u := range urls {
		if _, err := parseSecureURL(u); err != nil {
			return doc, from, err
		}
		t := from.fork()
		status, body, err := t.exchange(ctx, http.MethodGet, u, nil)
		if err != nil {
			return doc, from, err
		}
		// Sites answer unknown paths with a login page as often as with 404.
		if status == http.StatusOK && bytes.HasPrefix(body, []byte("{")) {
			if err := json.Unmarshal(body, &doc); err != nil {
				return doc, from, fmt.Errorf("%.200q: %w", u, err)
			}
			return doc, *t, nil
		}
		if isOutage(status) {
			outage = errors.New("the metadata is unavailable")
		}
		tried = append(tried, fmt.Sprintf("%.200q (status %d)", u, status))
	}
	return doc, from, fmt.Errorf("%w at %s", cmp.Or(outage, errNoDocument), strings.Join(tried, " or "))
}

// isOutage reports whether a status says nothing about the request itself.
func isOutage(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// exchange sends JSON, if there is any, and reads a bounded answer.
func (t *trail) exchange(ctx context.Context, method, u string, send []byte) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, method, u, bytes.NewReader(send))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Accept", "application/json")
	if send != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := t.client().Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, maxDocumentBytes+1)); err != nil {
		return 0, nil, fmt.Errorf("%.200q: %w", u, err)
	}
	body = trimJSON(body)
	if len(body) > maxDocumentBytes && bytes.HasPrefix(body, []byte("{")) {
		return 0, nil, fmt.Errorf("%.200q: the answer is over the limit of %d bytes", u, maxDocumentBytes)
	}
	return resp.StatusCode, body, nil
}

// trimJSON drops a byte order mark and leading white space.
func trimJSON(data []byte) []byte { return bytes.TrimLeft(data, "\ufeff \t\r\n") }
