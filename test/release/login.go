package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

// A site is a protected resource and its authorization server in one.
type site struct {
	origin   string
	accepted atomic.Pointer[string] // the access token that the resource takes
}

func serveSite(address string) (s *site, stop func() error) {
	listener, err := net.Listen("tcp", address)
	must(err)
	s = &site{origin: "http://" + listener.Addr().String()}
	s.accepted.Store(new("first"))
	server := &http.Server{Handler: s}
	go func() { _ = server.Serve(listener) }()
	return s, server.Close
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/metadata":
		fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, s.origin)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register",`+
			`"response_types_supported":["code"],"code_challenge_methods_supported":["S256"],"token_endpoint_auth_methods_supported":["none"]}`, s.origin)
	case "/register":
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"registered","token_endpoint_auth_method":"none"}`)
	case "/token":
		token := "first"
		if r.FormValue("refresh_token") == "refresh" && r.FormValue("client_id") == "registered" {
			token = "second"
		}
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600,"refresh_token":"refresh"}`, token)
	default:
		if token := *s.accepted.Load(); r.Header.Get("Authorization") == "Bearer "+token {
			fmt.Fprint(w, "welcome, ", token)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.origin+`/metadata"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// visit reads the resource as a program that has just started.
func (s *site) visit(dir folder, authorize func(context.Context, string) (url.Values, error)) string {
	transport, err := oauth.NewTransport(s.origin+"/mcp", oauth.ClientConfig{
		Name: "release", RedirectURL: "http://127.0.0.1/callback", Authorize: authorize,
		Store: oauth.FileStore(filepath.Join(string(dir), "logins")),
	})
	must(err)
	defer transport.Close()
	response, err := (&http.Client{Transport: transport}).Get(s.origin + "/mcp")
	must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(err)
	return string(text)
}

func writeLogin(dir folder) {
	s, stop := serveSite("127.0.0.1:0")
	defer func() { must(stop()) }()
	dir.save("address", s.origin[len("http://"):])
	expect(s.visit(dir, func(_ context.Context, loginURL string) (url.Values, error) {
		u, err := url.Parse(loginURL)
		must(err)
		return url.Values{"code": {"code"}, "state": u.Query()["state"]}, nil
	}), "welcome, first")
}

func readLogin(dir folder) {
	s, stop := serveSite(dir.load("address"))
	defer func() { must(stop()) }()
	nobodyIsThere := func(context.Context, string) (url.Values, error) {
		return nil, errors.New("the stored login was not used")
	}
	expect(s.visit(dir, nobodyIsThere), "welcome, first")
	s.accepted.Store(new("second")) // Only the stored refresh token and client id get this one.
	expect(s.visit(dir, nobodyIsThere), "welcome, second")
}
