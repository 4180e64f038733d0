package mcpserver_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type Query struct {
	City string `json:"city" jsonschema:"The name of a city."`
}

type Forecast struct {
	Celsius float64 `json:"celsius"`
}

func Example() {
	s := mcpserver.New(mcp.Implementation{Name: "weather", Version: "1.0.0"})
	mcpserver.AddTool(s, tool.For[Query, Forecast]("forecast", "Tomorrow's weather."),
		func(_ context.Context, _ *mcpserver.Call, q Query) (Forecast, error) {
			if q.City != "Oslo" {
				return Forecast{}, fmt.Errorf("no station in %s", q.City)
			}
			return Forecast{Celsius: -3}, nil
		})
	if err := stdio.Serve(context.Background(), s); err != nil {
		log.Fatal(err)
	}
}

// try makes one request of s, as a user who accepts every form, and prints a member of the result.
func try(s *mcpserver.Server, method, params, member string) {
	ctx := context.Background()
	c, stop, err := mcptest.Dial(ctx, s, mcpclient.OnElicit(func(_ context.Context, p *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
		fmt.Println("asked:", p.Message)
		return &mcp.ElicitResult{Action: mcp.ElicitActionAccept, Content: map[string]mcp.FormValue{"city": mcp.FormValueString("Oslo")}}, nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	result, err := c.CallRaw(ctx, method, wire.MustRaw(params))
	if err := errors.Join(err, stop()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Get(member).Canonical())
}

func ExampleRemember() {
	s := mcpserver.New(mcp.Implementation{Name: "shop", Version: "1.0.0"})
	quotes := 0
	fetchQuote := func() (int, error) { quotes++; return 40 + quotes, nil }

	buy := func(ctx context.Context, call *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
		price, err := mcpserver.Remember(call, "price", fetchQuote) // Runs once.
		if err != nil {
			return nil, err
		}
		answer, err := call.Elicit(ctx, "confirm", &mcp.ElicitRequestFormParams{Message: fmt.Sprintf("Pay %d?", price)})
		if err != nil {
			return nil, err // ErrInputRequired, until there is an answer.
		}
		if answer.Action != mcp.ElicitActionAccept {
			return mcpserver.Text("Not bought."), nil
		}
		return mcpserver.Text(fmt.Sprintf("Bought for %d.", price)), nil
	}

	mcpserver.AddTool(s, tool.For[struct{}, *mcp.CallToolResult]("buy", "Buys it."), buy)
	try(s, "tools/call", `{"name":"buy"}`, "content")
	// Output:
	// asked: Pay 41?
	// [{"text":"Bought for 41.","type":"text"}]
}

func ExampleAskForm() {
	s := mcpserver.New(mcp.Implementation{Name: "shop", Version: "1.0.0"})

	type address struct {
		City string `json:"city" jsonschema:"Where the parcel goes."`
	}
	ship := func(ctx context.Context, call *mcpserver.Call, _ struct{}) (string, error) {
		to, err := mcpserver.AskForm[address](ctx, call, "address", "Where to?")
		if err != nil {
			return "", err // Also if the user declines.
		}
		return "Shipped to " + to.City, nil
	}

	mcpserver.AddTool(s, tool.For[struct{}, string]("ship", "Ships it."), ship)
	try(s, "tools/call", `{"name":"ship"}`, "content")
	// Output:
	// asked: Where to?
	// [{"text":"Shipped to Oslo","type":"text"}]
}

func ExampleCall_Elicit() {
	s := mcpserver.New(mcp.Implementation{Name: "files", Version: "1.0.0"})
	tidy := func(ctx context.Context, call *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
		fmt.Println("started")
		for _, name := range []string{"a.tmp", "b.tmp"} {
			answer, err := call.Elicit(ctx, "delete", &mcp.ElicitRequestFormParams{Message: "Delete " + name + "?"})
			if err != nil {
				return nil, err
			}
			fmt.Println(name, answer.Action)
		}
		return mcpserver.Text("Tidy."), nil
	}
	mcpserver.AddTool(s, tool.For[struct{}, *mcp.CallToolResult]("tidy", "Deletes stray files."), tidy)
	try(s, "tools/call", `{"name":"tidy"}`, "content")
	// Output:
	// started
	// asked: Delete a.tmp?
	// a.tmp accept
	// asked: Delete b.tmp?
	// b.tmp accept
	// [{"text":"Tidy.","type":"text"}]
}

func ExampleServer_AddResourceTemplate() {
	s := mcpserver.New(mcp.Implementation{Name: "notes", Version: "1.0.0"})
	notes := map[string]string{"monday": "Buy tea."}
	s.AddResourceTemplate(mcp.ResourceTemplate{Name: "note", URITemplate: "notes://{day}"},
		func(_ context.Context, _ *mcpserver.Call, uri string, variables map[string]string) (*mcp.ReadResourceResult, error) {
			note, ok := notes[variables["day"]]
			if !ok {
				return nil, mcpserver.ResourceNotFound(uri)
			}
			return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{&mcp.TextResourceContents{URI: uri, Text: note}}}, nil
		})
	try(s, "resources/read", `{"uri":"notes://monday"}`, "contents")
	// Output: [{"text":"Buy tea.","uri":"notes://monday"}]
}

func ExampleHandle() {
	s := mcpserver.New(mcp.Implementation{Name: "notes", Version: "1.0.0"})
	mcpserver.Handle(s, mcp.MethodComplete,
		func(_ context.Context, _ *mcpserver.Call, p *mcp.CompleteRequestParams) (*mcp.CompleteResult, error) {
			var result mcp.CompleteResult
			for _, day := range []string{"monday", "tuesday", "thursday"} {
				if strings.HasPrefix(day, p.Argument.Value) {
					result.Completion.Values = append(result.Completion.Values, day)
				}
			}
			return &result, nil
		})
	try(s, "completion/complete", `{"ref":{"type":"ref/resource","uri":"notes://{day}"},"argument":{"name":"day","value":"t"}}`, "completion")
	// Output: {"values":["tuesday","thursday"]}
}

func ExampleWithExtension() {
	labels := mcpserver.Extension{
		ID: "com.example/labels",
		Middleware: []mcpserver.Middleware{mcpserver.AmendResult(mcp.MethodListTools,
			func(_ context.Context, _ *mcpserver.Call, list *mcp.ListToolsResult) error {
				for i := range list.Tools {
					list.Tools[i].Title = new(strings.ToUpper(list.Tools[i].Name))
				}
				return nil
			})},
	}
	s := mcpserver.New(mcp.Implementation{Name: "labelled", Version: "1.0.0"}, mcpserver.WithExtension(labels))
	try(s, "server/discover", `{}`, "capabilities")
	// Output: {"extensions":{"com.example/labels":{}},"logging":{}}
}

func ExampleWithMiddleware() {
	trace := func(next mcpserver.Handler) mcpserver.Handler {
		return func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
			result, err := next(ctx, call, params)
			fmt.Println(call.Method(), err)
			return result, err
		}
	}
	s := mcpserver.New(mcp.Implementation{Name: "traced", Version: "1.0.0"}, mcpserver.WithMiddleware(trace))
	try(s, "server/discover", `{}`, "capabilities")
	// Output:
	// server/discover <nil>
	// server/discover <nil>
	// {"logging":{}}
}
