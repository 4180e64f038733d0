package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/oauth"
)

// authority is an authorization server that says what its tokens mean (RFC 7662).
type authority struct{ url, introspection, clientID, secret string }

type tokenInfo struct {
	jwt.Claims
	Active   bool   `json:"active"`
	ClientID string `json:"client_id"`
	Scope    string `json:"scope"`
}

func (a authority) verify(ctx context.Context, token string) (*mcpserver.Principal, error) {
	info, err := a.introspect(ctx, token)
	if err != nil {
		if ctx.Err() == nil { // A caller who hangs up must not be able to fill the log.
			slog.ErrorContext(ctx, "a token could not be checked", "error", err)
		}
		return nil, oauth.ErrCannotVerify
	}
	if !info.Active || info.Subject == "" {
		return nil, errors.New("the token is not a user's, or not active")
	}
	return &mcpserver.Principal{
		Issuer: a.url, Subject: info.Subject, ClientID: info.ClientID,
		Audience: info.Audience, Expiry: info.Expiry.Time(), Scopes: strings.Fields(info.Scope),
	}, nil
}

func (a authority) introspect(ctx context.Context, token string) (info tokenInfo, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.introspection, strings.NewReader(url.Values{"token": {token}}.Encode()))
	if err != nil {
		return info, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.SetBasicAuth(url.QueryEscape(a.clientID), url.QueryEscape(a.secret))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return info, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return info, fmt.Errorf("the authorization server answered with %s", response.Status)
	}
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&info)
	return info, err
}
