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

	"github.com/go-jose/go-jose/v4"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

// resourceMetadata is the document of RFC 9728.
type resourceMetadata struct {
	Resource        string   `json:"resource"`
	Name            string   `json:"resource_name,omitempty"`
	Issuers         []string `json:"authorization_servers"`
	Scopes          []string `json:"scopes_supported,omitempty"`
	BearerMethods   []string `json:"bearer_methods_supported,omitempty"`
	ProofAlgorithms []string `json:"dpop_signing_alg_values_supported,omitempty"`
	NeedsDPoP       bool     `json:"dpop_bound_access_tokens_required,omitempty"`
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
	ProofAlgorithms   []string `json:"dpop_signing_alg_values_supported"`
	SendsIssuer       bool     `json:"authorization_response_iss_parameter_supported"`
	TakesMetadataURLs bool     `json:"client_id_metadata_document_supported"`
}

// An authority is where and how to get tokens for the MCP server.
type authority struct {
	issuerMetadata
	resource       string
	resourceScopes []string
	chain          requestChain // as it stood after the issuer's metadata was read

	resourceTakesDPoP, resourceNeedsDPoP bool
	nonce                                string // the token endpoint's latest; only updates use it
}

var errNoDocument = errors.New("found no metadata")

// discover finds the authority of the server that sent the challenge. Of
// several it takes the preferred issuer, or else the first.
func discover(ctx context.Context, server *url.URL, c challenge, from requestChain, preferred string) (*authority, error) {
	root := weburl.Origin(server) + resourceMetadataPath
	urls := union([]string{cmp.Or(c.metadataURL, root+trimmedPath(server)), root + trimmedPath(server), root})
	doc, after, err := firstDocument[resourceMetadata](ctx, from, urls)
	if errors.Is(err, errNoDocument) && c.metadataURL == "" {
		return discoverAtOrigin(ctx, server, from)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the resource's metadata: %w", err)
	}
	if u, err := parseSecureURL(doc.Resource); err != nil || !contains(u, server) {
		return nil, untrusted("the metadata is for the resource %.200q, not for %q", displayURL(doc.Resource), weburl.Display(server))
	}
	if len(doc.Issuers) == 0 {
		return nil, errors.New("the resource's metadata lists no authorization_servers")
	}
	issuer := doc.Issuers[max(0, slices.IndexFunc(doc.Issuers, func(listed string) bool { return sameIssuer(listed, preferred) }))]
	meta, after, err := discoverIssuer(ctx, after, issuer)
	if err != nil {
		return nil, err
	}
	return &authority{
		issuerMetadata: meta, resource: doc.Resource, resourceScopes: doc.Scopes, chain: after,
		resourceTakesDPoP: slices.Contains(doc.ProofAlgorithms, string(jose.ES256)), resourceNeedsDPoP: doc.NeedsDPoP,
	}, nil
}

// discoverIssuer reads an issuer's metadata, and returns the chain that led to it.
func discoverIssuer(ctx context.Context, from requestChain, issuer string) (issuerMetadata, requestChain, error) {
	u, err := parseIdentifier(issuer)
	if err != nil {
		return issuerMetadata{}, from, fmt.Errorf("the authorization server: %w", err)
	}
	meta, after, err := firstDocument[issuerMetadata](ctx, from, issuerMetadataURLs(u))
	switch {
	case err != nil:
		err = fmt.Errorf("reading the authorization server's metadata: %w", err)
	case !sameIssuer(meta.Issuer, issuer):
		err = untrusted("the metadata of %.200q names another issuer, %.200q", issuer, displayURL(meta.Issuer))
	}
	return meta, after, err
}

// discoverAtOrigin follows revision 2025-03-26, in which the server's origin is
// the authorization server and has fixed paths unless it publishes others.
func discoverAtOrigin(ctx context.Context, server *url.URL, from requestChain) (*authority, error) {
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
	case !sameIssuer(meta.Issuer, base):
		return nil, untrusted("the metadata of %q names another issuer, %.200q", base, displayURL(meta.Issuer))
	}
	return &authority{issuerMetadata: meta, resource: base + trimmedPath(server), chain: after}, nil
}

func issuerMetadataURLs(issuer *url.URL) []string {
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	base, path := weburl.Origin(issuer), trimmedPath(issuer)
	return slices.Compact([]string{base + oauth + path, base + openID + path, base + path + openID})
}

// A document is one of the two kinds of metadata.
type document interface {
	// recognizable tells metadata, even with faults, from other JSON.
	recognizable() bool
}

func (m resourceMetadata) recognizable() bool { return m.Resource != "" || m.Issuers != nil }
func (m issuerMetadata) recognizable() bool   { return m.Issuer != "" || m.TokenURL != "" }

// firstDocument reads the first of the URLs that serves the document, and
// returns the chain that led to it. Sites answer unknown paths with a web page
// or a JSON error as often as with 404, so any other answer leads on to the next
// URL. The error is errNoDocument only if none of them may have had the document.
func firstDocument[T document](ctx context.Context, from requestChain, urls []string) (none T, _ requestChain, _ error) {
	var tried []string
	var failure error
	for _, u := range urls {
		if _, err := parseSecureURL(u); err != nil {
			return none, from, err
		}
		chain := from.fork()
		status, body, err := chain.exchange(ctx, http.MethodGet, u, nil)
		if errors.Is(err, ErrUntrusted) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
			return none, from, err
		}
		var doc T
		switch decodeErr := json.Unmarshal(body, &doc); {
		case err != nil:
		case isOutage(status):
			err = fmt.Errorf("%w at %.200q (status %d)", errMetadataUnavailable, displayURL(u), status)
		case status != http.StatusOK || !doc.recognizable():
			tried = append(tried, fmt.Sprintf("%.200q (status %d)", displayURL(u), status))
		case decodeErr != nil:
			err = fmt.Errorf("%.200q: %w", displayURL(u), decodeErr)
		default:
			return doc, *chain, nil
		}
		failure = cmp.Or(failure, err)
	}
	return none, from, cmp.Or(failure, fmt.Errorf("%w at %s", errNoDocument, strings.Join(tried, " or ")))
}

// isOutage reports whether a status says nothing about the request itself.
func isOutage(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// exchange sends JSON, if there is any, and reads a bounded answer.
func (c *requestChain) exchange(ctx context.Context, method, u string, send []byte) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, method, u, bytes.NewReader(send))
	if err != nil {
		return 0, nil, withoutQuery(err)
	}
	req.Header.Set("Accept", "application/json")
	if send != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := c.client().Do(req)
	if err != nil {
		return 0, nil, withoutQuery(err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, maxDocumentBytes+1)); err != nil {
		return 0, nil, fmt.Errorf("%.200q: %w", displayURL(u), err)
	}
	body = trimJSON(body)
	if len(body) > maxDocumentBytes && bytes.HasPrefix(body, []byte("{")) {
		return 0, nil, fmt.Errorf("%.200q: the answer is over the limit of %d bytes", displayURL(u), maxDocumentBytes)
	}
	return resp.StatusCode, body, nil
}

// trimJSON drops a byte order mark and leading white space.
func trimJSON(data []byte) []byte { return bytes.TrimLeft(data, "\ufeff \t\r\n") }
