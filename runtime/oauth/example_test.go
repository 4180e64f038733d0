package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/oauth"
)

func ExampleResourceServer() {
	const resource, issuer = "https://mcp.example.com/mcp", "https://as.example.com"
	guard, err := oauth.NewResourceServer(oauth.ServerConfig{
		Resource: resource,
		Issuers:  []string{issuer},
		// A real verifier checks a signature or asks the issuer: see examples/protected.
		Verify: func(_ context.Context, token string) (*mcpserver.Principal, error) {
			if token != "for-alice" {
				return nil, errors.New("unknown token")
			}
			return &mcpserver.Principal{Issuer: issuer, Subject: "alice", Audience: []string{resource}, Expiry: time.Now().Add(time.Hour)}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	handler := guard.Protect(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println("hello,", mcpserver.PrincipalFrom(r.Context()).Subject)
	}))

	req, refused := httptest.NewRequest(http.MethodPost, resource, nil), httptest.NewRecorder()
	handler.ServeHTTP(refused, req)
	fmt.Println(refused.Code, refused.Header().Get("WWW-Authenticate"))

	req.Header.Set("Authorization", "Bearer for-alice")
	handler.ServeHTTP(httptest.NewRecorder(), req)
	// Output:
	// 401 Bearer resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource/mcp"
	// hello, alice
}

// A command-line program logs its user in and remembers the login.
func ExampleTransport() {
	ctx := context.Background()
	const serverURL = "https://mcp.example.com/mcp"
	configDir, err := os.UserConfigDir()
	if err != nil {
		log.Fatal(err)
	}

	browser, err := oauth.ListenLoopback("127.0.0.1:0", func(loginURL string) error {
		_, err := fmt.Fprintln(os.Stderr, "To log in, open", loginURL)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	defer browser.Close()

	auth, err := oauth.NewTransport(serverURL, oauth.ClientConfig{
		Name:        "notes",
		RedirectURL: browser.RedirectURL(),
		Authorize:   browser.Authorize,
		Store:       oauth.FileStore(filepath.Join(configDir, "notes", "logins")),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer auth.Close()

	transport := mcphttp.NewTransport(serverURL, mcphttp.WithHTTPClient(&http.Client{Transport: auth}))
	client, err := mcpclient.Connect(ctx, transport, mcp.Implementation{Name: "notes", Version: "1.0.0"})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
}

// A service acts for itself, with no user.
func ExampleTransport_clientCredentials() {
	auth, err := oauth.NewTransport("https://mcp.example.com/mcp", oauth.ClientConfig{
		ClientCredentials: true,
		Issuer:            "https://as.example.com",
		ClientID:          "reports",
		ClientSecret:      os.Getenv("CLIENT_SECRET"),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer auth.Close()

	if refusal, ok := errors.AsType[*oauth.Error](auth.Login(context.Background())); ok {
		log.Fatal("refused: ", refusal.Code)
	}
}

// A workload logs in with the token that its platform keeps in a file.
func ExampleTransport_workload() {
	auth, err := oauth.NewTransport("https://mcp.example.com/mcp", oauth.ClientConfig{
		Issuer: "https://as.example.com",
		WorkloadToken: func(context.Context, string) (string, error) {
			token, err := os.ReadFile("/var/run/secrets/tokens/mcp")
			return string(token), err
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer auth.Close()
}

// A user who has logged in to the program through the company's single sign-on
// sees no second login page.
func ExampleIdentityProvider() {
	currentIDToken := func(context.Context) (string, error) { return os.Getenv("ID_TOKEN"), nil }
	auth, err := oauth.NewTransport("https://mcp.example.com/mcp", oauth.ClientConfig{
		Issuer:       "https://as.example.com",
		ClientID:     "editor",
		ClientSecret: os.Getenv("CLIENT_SECRET"),
		IdentityProvider: &oauth.IdentityProvider{
			Issuer:   "https://sso.example.com",
			ClientID: "editor-at-sso",
			Identity: currentIDToken,
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer auth.Close()
}
