package rig_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	goclient "github.com/mark3labs/mcp-go/client"
	gotransport "github.com/mark3labs/mcp-go/client/transport"
	gomcp "github.com/mark3labs/mcp-go/mcp"
	goserver "github.com/mark3labs/mcp-go/server"
	sdkrpc "github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"

	"scratch/rig"
)

// A library is an SDK as its users set it up.
type library struct {
	handler func(register func(any), revision mcp.Revision) http.Handler
	connect func(t *testing.T, url string, revision mcp.Revision) any
	// refusal is how a handler fails the request, with code 4001.
	refusal error
}

var libraries = map[string]library{
	"mcpgen": {
		handler: func(register func(any), _ mcp.Revision) http.Handler {
			s := mcpserver.New(mcp.Implementation{Name: "server", Version: "1"})
			register(s)
			return mcphttp.NewHandler(s)
		},
		connect: func(t *testing.T, url string, revision mcp.Revision) any { return connectOurs(t, url, revision) },
		refusal: jsonrpc.Errorf(4001, "refused"),
	},
	"go-sdk": {
		handler: func(register func(any), revision mcp.Revision) http.Handler {
			s := sdk.NewServer(&sdk.Implementation{Name: "server", Version: "1"}, nil)
			register(s)
			return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &sdk.StreamableHTTPOptions{Stateless: revision >= mcp.Revision20260728})
		},
		connect: func(t *testing.T, url string, revision mcp.Revision) any {
			c, err := sdk.NewClient(&sdk.Implementation{Name: "client", Version: "1"}, nil).
				Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: url}, &sdk.ClientSessionOptions{ProtocolVersion: string(revision)})
			require.NoError(t, err)
			t.Cleanup(func() { _ = c.Close() })
			return c
		},
		refusal: &sdkrpc.Error{Code: 4001, Message: "refused"},
	},
	"mcp-go": {
		handler: func(register func(any), _ mcp.Revision) http.Handler {
			s := goserver.NewMCPServer("server", "1", goserver.WithToolCapabilities(false))
			register(s)
			return goserver.NewStreamableHTTPServer(s)
		},
		connect: func(t *testing.T, url string, revision mcp.Revision) any {
			over, err := gotransport.NewStreamableHTTP(url)
			require.NoError(t, err)
			c := goclient.NewClient(over, goclient.WithProtocolVersion(string(revision)))
			require.NoError(t, c.Start(t.Context()))
			t.Cleanup(func() { _ = c.Close() })
			_, err = c.Initialize(t.Context(), gomcp.InitializeRequest{Params: gomcp.InitializeParams{
				ProtocolVersion: string(revision), ClientInfo: gomcp.Implementation{Name: "client", Version: "1"},
			}})
			require.NoError(t, err)
			return c
		},
		refusal: goserver.NewHandlerError(goRefusal{}),
	},
}

type goRefusal struct{}

func (goRefusal) Error() string { return "refused" }

func (goRefusal) JSONRPCError() gomcp.JSONRPCError {
	return gomcp.JSONRPCError{Error: gomcp.JSONRPCErrorDetails{Code: 4001, Message: "refused"}}
}

func connectOurs(t *testing.T, url string, revision mcp.Revision) *mcpclient.Client {
	c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(url), mcp.Implementation{Name: "client", Version: "1"}, mcpclient.WithRevision(revision))
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func serve(t *testing.T, sdk string, register func(any), revision mcp.Revision) (url string) {
	server := httptest.NewServer(libraries[sdk].handler(register, revision))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// A pair is a package's Server on its SDK, and two clients of it.
type pair struct {
	rig.Package
	// raw is our untyped client, which shows what is on the wire.
	raw *mcpclient.Client
	// typed is the package's Client.
	typed any
}

func start(t *testing.T, p rig.Package, revision mcp.Revision) pair {
	url := serve(t, p.SDK, p.Register, revision)
	return pair{p, connectOurs(t, url, revision), p.NewClient(libraries[p.SDK].connect(t, url, revision))}
}
