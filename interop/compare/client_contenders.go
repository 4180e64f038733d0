package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	goclient "github.com/mark3labs/mcp-go/client"
	gotransport "github.com/mark3labs/mcp-go/client/transport"
	gomcp "github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgen/mcpgen/examples/echo/tools"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

// echoClient is one contender's client, connected.
type echoClient struct {
	calls load
	close func() error
}

var clients = [...]func(*process, mode) (echoClient, error){
	bare: bareClient, ours: ourClient, official: officialClient, mcpGo: mcpGoClient,
}

// pooledClient keeps a connection for each call in flight. Every contender gets
// one, since the default pool of two would have the SDKs dial all the time.
func pooledClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * inFlight}}
}

func checkEcho(text string) error {
	if text != echoText {
		return fmt.Errorf("the echo is %q", text)
	}
	return nil
}

func (m mode) checkRevision(agreed string) error {
	if agreed != string(m.revision) {
		return fmt.Errorf("the client speaks %s", agreed)
	}
	return nil
}

// bareClient sends a canned request with net/http, or is the line load.
func bareClient(p *process, m mode) (echoClient, error) {
	if !m.http {
		calls, err := lineLoad(p, m, true)
		return echoClient{calls, func() error { return nil }}, err
	}
	session := ""
	if !m.stateless() {
		c, err := dial(p)
		if err != nil {
			return echoClient{}, err
		}
		defer c.Close()
		if session, err = c.initialize(m); err != nil {
			return echoClient{}, err
		}
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {acceptBoth}}
	for name, value := range m.callHeaders(session) {
		header.Set(name, value)
	}
	var workers [inFlight]struct {
		call  template
		made  int
		reply bytes.Buffer
	}
	for i := range workers {
		workers[i].call = newTemplate(m.callMessage())
	}
	client, url := pooledClient(), p.url()
	return echoClient{concurrently(func(i int) error {
		w := &workers[i]
		w.made++
		n := w.made*inFlight + i
		request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(w.call.with(n)))
		if err != nil {
			return err
		}
		request.Header = header
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		w.reply.Reset()
		if _, err := w.reply.ReadFrom(response.Body); err != nil {
			return err
		}
		if answered, err := checkReply(w.reply.Bytes()); err != nil || answered != n {
			return wrongReply(w.reply.Bytes())
		}
		return nil
	}), func() error { client.CloseIdleConnections(); return nil }}, nil
}

func ourClient(p *process, m mode) (echoClient, error) {
	ctx, over := context.Background(), stdio.Streams(p.out, p.in)
	if m.http {
		over = mcphttp.NewTransport(p.url(), mcphttp.WithHTTPClient(pooledClient()))
	}
	c, err := mcpclient.Connect(ctx, over, mcp.Implementation{Name: "compare", Version: "1.0.0"}, mcpclient.WithRevision(m.revision))
	if err != nil {
		return echoClient{}, err
	}
	return echoClient{concurrently(func(int) error {
		result, err := mcpclient.CallTool(ctx, c, tools.EchoTool, &tools.EchoArgs{Text: echoText})
		if err != nil {
			return err
		}
		block, _ := only(result.Content).(*mcp.TextContent)
		return checkEcho(block.GetText())
	}), c.Close}, m.checkRevision(string(c.Revision()))
}

type echoArguments struct {
	Text string `json:"text"`
}

func officialClient(p *process, m mode) (echoClient, error) {
	ctx := context.Background()
	var over sdk.Transport = &sdk.IOTransport{Reader: p.out, Writer: p.in}
	if m.http {
		over = &sdk.StreamableClientTransport{Endpoint: p.url(), HTTPClient: pooledClient()}
	}
	c, err := sdk.NewClient(&sdk.Implementation{Name: "compare", Version: "1.0.0"}, nil).
		Connect(ctx, over, &sdk.ClientSessionOptions{ProtocolVersion: string(m.revision)})
	if err != nil {
		return echoClient{}, err
	}
	return echoClient{concurrently(func(int) error {
		result, err := c.CallTool(ctx, &sdk.CallToolParams{Name: "echo", Arguments: echoArguments{echoText}})
		if err != nil {
			return err
		}
		if block, ok := only(result.Content).(*sdk.TextContent); ok {
			return checkEcho(block.Text)
		}
		return checkEcho("")
	}), c.Close}, m.checkRevision(c.InitializeResult().ProtocolVersion)
}

func mcpGoClient(p *process, m mode) (_ echoClient, err error) {
	ctx := context.Background()
	var over gotransport.Interface = gotransport.NewIO(p.out, p.in, io.NopCloser(strings.NewReader("")))
	if m.http {
		if over, err = gotransport.NewStreamableHTTP(p.url(), gotransport.WithHTTPBasicClient(pooledClient())); err != nil {
			return echoClient{}, err
		}
	}
	c := goclient.NewClient(over, goclient.WithProtocolVersion(string(m.revision)))
	if err := c.Start(ctx); err != nil {
		return echoClient{}, err
	}
	hello, err := c.Initialize(ctx, gomcp.InitializeRequest{Params: gomcp.InitializeParams{
		ClientInfo: gomcp.Implementation{Name: "compare", Version: "1.0.0"},
	}})
	if err != nil {
		return echoClient{}, err
	}
	return echoClient{concurrently(func(int) error {
		result, err := c.CallTool(ctx, gomcp.CallToolRequest{Params: gomcp.CallToolParams{Name: "echo", Arguments: echoArguments{echoText}}})
		if err != nil {
			return err
		}
		block, _ := only(result.Content).(gomcp.TextContent)
		return checkEcho(block.Text)
	}), c.Close}, m.checkRevision(hello.ProtocolVersion)
}

// only returns the item of a list of one, and otherwise the zero T.
func only[T any](list []T) (item T) {
	if len(list) == 1 {
		return list[0]
	}
	return item
}
