package mcpclient_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type Query struct {
	City string `json:"city"`
}

type Forecast struct {
	Celsius int `json:"celsius"`
}

var forecast = tool.For[Query, Forecast]("forecast", "Tomorrow's weather.")

// weatherServer starts the server that the examples call.
func weatherServer() (s *mcpserver.Server, url string, stop func()) {
	s = mcpserver.New(mcp.Implementation{Name: "weather", Version: "1.0.0"})
	mcpserver.AddTool(s, forecast, func(ctx context.Context, call *mcpserver.Call, q Query) (Forecast, error) {
		if q.City == "" {
			if _, err := call.Elicit(ctx, "here", &mcp.ElicitRequestFormParams{Message: "Use your location?"}); err != nil {
				return Forecast{}, err
			}
		}
		_ = call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1, Total: new(2.0)})
		return Forecast{Celsius: 4}, nil
	})
	h := mcphttp.NewHandler(s)
	web := httptest.NewServer(h)
	return s, web.URL, func() {
		_ = h.Shutdown(context.Background())
		web.Close()
	}
}

func weatherClient(opts ...mcpclient.Option) (c *mcpclient.Client, s *mcpserver.Server, stop func()) {
	s, url, stopServer := weatherServer()
	c, err := mcpclient.Connect(context.Background(), mcphttp.NewTransport(url), info, opts...)
	if err != nil {
		log.Fatal(err)
	}
	return c, s, func() {
		_ = c.Close()
		stopServer()
	}
}

func Example() {
	ctx := context.Background()
	_, url, stop := weatherServer()
	defer stop()

	c, err := mcpclient.Connect(ctx, mcphttp.NewTransport(url), mcp.Implementation{Name: "demo", Version: "1.0.0"})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	for t, err := range c.Tools(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(t.Name)
	}
	tomorrow, err := mcpclient.CallTool(ctx, c, forecast, Query{City: "Oslo"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tomorrow.Celsius)
	// Output:
	// forecast
	// 4
}

func ExampleOnElicit() {
	ctx := context.Background()
	_, url, stop := weatherServer()
	defer stop()

	c, err := mcpclient.Connect(ctx, mcphttp.NewTransport(url), info,
		mcpclient.OnElicit(func(_ context.Context, form *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
			fmt.Println(form.Message)
			return &mcp.ElicitResult{Action: mcp.ElicitActionAccept}, nil
		}))
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	tomorrow, err := mcpclient.CallTool(ctx, c, forecast, Query{},
		mcpclient.OnProgress(func(_ context.Context, p *mcp.ProgressNotificationParams) {
			fmt.Println(p.Progress, "of", p.GetTotal())
		}))
	fmt.Println(tomorrow.Celsius, err)
	// Output:
	// Use your location?
	// 1 of 2
	// 4 <nil>
}

func ExampleOnNotification() {
	changed := make(chan struct{}, 1)
	onChange := mcpclient.OnNotification(mcp.NotificationToolListChanged,
		func(context.Context, *mcp.ToolListChangedNotificationParams) { changed <- struct{}{} })
	_, server, stop := weatherClient(onChange)
	defer stop()

	server.RemoveTool("forecast")
	<-changed
	fmt.Println("time to list the tools again")
	// Output: time to list the tools again
}

func ExampleWithMiddleware() {
	report := mcpclient.WithMiddleware(func(next mcpclient.Handler) mcpclient.Handler {
		return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
			meta := params.Get("_meta").With("example.com/tenant", wire.StringOf("acme"))
			result, err := next(ctx, r, params.With("_meta", meta))
			fmt.Println(r.Method(), err)
			return result, err
		}
	})
	c, _, stop := weatherClient(report)
	defer stop()

	_, _ = mcpclient.CallTool(context.Background(), c, forecast, Query{City: "Oslo"})
	// Output: tools/call <nil>
}

func ExampleText() {
	c, _, stop := weatherClient()
	defer stop()

	result, err := c.CallTool(context.Background(), &mcp.CallToolRequestParams{Name: "forecast", Arguments: wire.MustRaw(`{"city":"Oslo"}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mcpclient.Text(result))
	// Output: {"celsius":4}
}

func ExampleClient_CallRaw() {
	ctx := context.Background()
	c, _, stop := weatherClient()
	defer stop()

	_, err := c.CallRaw(ctx, "example.com/search", wire.MustRaw(`{"text":"rain"}`))
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		fmt.Println(refusal.Code)
	}
	// Output: -32601
}
