package relay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	goleak.VerifyTestMain(m)
}

const (
	schema    = `{"type":"object","properties":{"zebra":{"type":"integer","maximum":18446744073709551616},"apple":{"type":"string"}}}`
	newBlock  = `{"type":"hologram","depth":1.50}`
	bigNumber = "9007199254740993"
)

var text = linepeer.Text

// upstream is a server with something of everything that a gateway could lose.
type upstream struct {
	*mcpserver.Server
	starts, requests   atomic.Int32
	waiting, cancelled chan struct{}
}

func decoded[T any](codec wire.Codec[T], text string) T {
	value, err := codec.Unmarshal([]byte(text), wire.Lenient())
	if err != nil {
		panic(err)
	}
	return value
}

func newUpstream(t *testing.T, rev mcp.Revision) *upstream {
	u := &upstream{waiting: make(chan struct{}, 1), cancelled: make(chan struct{}, 1)}
	count := func(next mcpserver.Handler) mcpserver.Handler {
		return func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
			if text(params, "name") == "ask" && params.Get("requestState").IsZero() {
				u.requests.Add(1)
			}
			return next(ctx, call, params)
		}
	}
	u.Server = mcpserver.New(mcp.Implementation{Name: "upstream", Version: "1"},
		mcpserver.WithRevisions(rev), mcpserver.WithPassThrough(), mcpserver.WithInstructions("Be kind."), mcpserver.WithMiddleware(count))
	t.Cleanup(func() { assert.NoError(t, u.Shutdown(context.Background())) })
	mcpserver.Handle(u.Server, mcp.MethodListTools, func(context.Context, *mcpserver.Call, *mcp.ListToolsRequestParams) (*mcp.ListToolsResult, error) {
		return decoded(mcp.MethodListTools.Result, `{"tools":[{"name":"mirror","inputSchema":`+schema+`,"x-tool":1}],"nextCursor":"more"}`), nil
	})
	mcpserver.Handle(u.Server, mcp.MethodCallTool, u.callTool)
	u.AddPrompt(mcp.Prompt{Name: "p"}, func(_ context.Context, _ *mcpserver.Call, arguments map[string]string) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Description: new(arguments["a"])}, nil
	})
	u.AddResource(mcp.Resource{Name: "r", URI: "a:b"}, func(_ context.Context, _ *mcpserver.Call, uri string) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{&mcp.TextResourceContents{URI: uri, Text: "read"}}}, nil
	})
	mcpserver.Handle(u.Server, mcp.MethodComplete, func(context.Context, *mcpserver.Call, *mcp.CompleteRequestParams) (*mcp.CompleteResult, error) {
		return decoded(mcp.MethodComplete.Result, `{"completion":{"values":["done"]}}`), nil
	})
	u.HandleUnknown(func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
		if call.Method() == "x/wait" {
			u.waiting <- struct{}{}
			<-ctx.Done()
		}
		return params.Get("reply"), nil
	})
	return u
}

func (u *upstream) callTool(ctx context.Context, call *mcpserver.Call, p *mcp.CallToolRequestParams) (*mcp.CallToolResult, error) {
	switch p.Name {
	case "mirror":
		return decoded(mcp.MethodCallTool.Result, fmt.Sprintf(`{"content":[{"type":"text","text":"t","x-block":2},%s],"x-seen":[%s,%s,%s],"_meta":{"x/meta":3}}`,
			newBlock, p.Arguments, p.Extra.Get("x-param"), call.Meta().Get("traceparent"))), nil
	case "report":
		return nil, errors.Join(
			call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1, Total: new(2.0)}),
			call.Log(ctx, mcp.LoggingLevelDebug, "too fine"),
			call.Log(ctx, mcp.LoggingLevelError, wire.MustRaw(bigNumber)))
	case "wait":
		u.waiting <- struct{}{}
		<-ctx.Done()
		u.cancelled <- struct{}{}
		return nil, ctx.Err()
	case "ask":
		u.starts.Add(1)
		return interview(ctx, call, text(p.Arguments, "elicit") == "true")
	}
	return nil, &jsonrpc.Error{Code: 4711, Message: "refused", Data: wire.MustRaw(`{"z":` + bigNumber + `,"a":null}`)}
}

// interview asks one question after another.
func interview(ctx context.Context, call *mcpserver.Call, elicit bool) (*mcp.CallToolResult, error) {
	roots, err := call.ListRoots(ctx, "roots")
	if err != nil {
		return nil, err
	}
	reply, err := call.CreateMessage(ctx, "reply", &mcp.CreateMessageRequestParams{MaxTokens: 1})
	if err != nil {
		return nil, err
	}
	answers := roots.Roots[0].URI + " " + reply.Model
	for i := 0; elicit && i < 2; i++ {
		filled, err := call.Elicit(ctx, "form", decoded(mcp.MethodElicit.Params,
			fmt.Sprintf(`{"message":"%d","requestedSchema":{"type":"object","properties":{"z":{"type":"integer"},"a":{"type":"boolean"}}}}`, i)))
		if err != nil {
			return nil, err
		}
		answers += fmt.Sprint(" ", filled.Content["z"], filled.Extra.Get("x-answer"))
	}
	return mcpserver.Text(answers), nil
}

func answer(question wire.Raw) string {
	switch text(question, "method") {
	case "roots/list":
		return `{"roots":[{"uri":"file:///work"}]}`
	case "sampling/createMessage":
		return `{"role":"assistant","model":"m","content":{"type":"text","text":"hi"}}`
	}
	return `{"action":"accept","content":{"z":` + bigNumber + `},"x-answer":` + text(question, "params/message") + `}`
}

// A server serves s until the test ends.
type server func(t *testing.T, s *mcpserver.Server) mcpclient.Transport

var transports = map[string]server{"stdio": overPipes, "http": overHTTP}

func overPipes(t *testing.T, s *mcpserver.Server) mcpclient.Transport {
	p := linepeer.Dial(context.WithoutCancel(t.Context()), t, s, stdio.WithShutdownGrace(time.Millisecond))
	return stdio.Streams(p.Out, p.In)
}

func overHTTP(t *testing.T, s *mcpserver.Server) mcpclient.Transport {
	h := mcphttp.NewHandler(s)
	web := httptest.NewServer(h)
	t.Cleanup(func() {
		assert.NoError(t, h.Shutdown(context.Background()))
		web.Close()
	})
	return mcphttp.NewTransport(web.URL, mcphttp.WithHTTPClient(web.Client()))
}

func start(t *testing.T, transport mcpclient.Transport) *Gateway {
	g, err := Connect(t.Context(), transport, Config{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, errors.Join(g.server.Shutdown(context.Background()), g.upstream.Close())) })
	return g
}

// eachPair runs test for every revision of upstream and client, on both transports.
func eachPair(t *testing.T, test func(t *testing.T, u *upstream, p *linepeer.Peer)) {
	for name, serve := range transports {
		for _, above := range mcp.Revisions() {
			for _, below := range mcp.Revisions() {
				t.Run(fmt.Sprintf("%s upstream %s client %s", name, above, below), func(t *testing.T) {
					u := newUpstream(t, above)
					g := start(t, serve(t, u.Server))
					require.Equal(t, above, g.upstream.Revision())
					test(t, u, linepeer.Open(t, g.server, below))
				})
			}
		}
	}
}

func TestNothingIsLost(t *testing.T) {
	eachPair(t, func(t *testing.T, _ *upstream, p *linepeer.Peer) {
		list := p.Result("tools/list", "{}")
		assert.Equal(t, schema, text(list, "tools/0/inputSchema"))
		assert.Equal(t, "1 more", text(list, "tools/0/x-tool")+" "+text(list, "nextCursor"))

		got := p.Result("tools/call", `{"name":"mirror","arguments":{"zebra":`+bigNumber+`,"apple":1e400},"x-param":true,"_meta":{"traceparent":"00"}}`)
		assert.Equal(t, `[{"zebra":`+bigNumber+`,"apple":1e400},true,"00"]`, text(got, "x-seen"))
		assert.Equal(t, "2", text(got, "content/0/x-block"))
		assert.Equal(t, newBlock, text(got, "content/1"))
		assert.Equal(t, "3", got.Get("_meta").Get("x/meta").String())
		stateless := mcpserver.Stateless(p.Revision)
		assert.Equal(t, stateless, strings.Contains(got.String(), "resultType"))
		assert.Equal(t, stateless, strings.Contains(got.String(), "serverInfo"))

		refusal := p.Call("tools/call", `{"name":"other"}`)
		linepeer.Failed(t, refusal, 4711, "refused")
		assert.Equal(t, `{"z":`+bigNumber+`,"a":null}`, text(refusal, "error/data"))
	})
}

func TestTheOtherMethods(t *testing.T) {
	eachPair(t, func(t *testing.T, _ *upstream, p *linepeer.Peer) {
		assert.Equal(t, "p", text(p.Result("prompts/list", "{}"), "prompts/0/name"))
		assert.Equal(t, "b", text(p.Result("prompts/get", `{"name":"p","arguments":{"a":"b"}}`), "description"))
		assert.Equal(t, "a:b", text(p.Result("resources/list", "{}"), "resources/0/uri"))
		assert.Equal(t, "[]", text(p.Result("resources/templates/list", "{}"), "resourceTemplates"))
		assert.Equal(t, "read", text(p.Result("resources/read", `{"uri":"a:b"}`), "contents/0/text"))
		assert.Equal(t, "done", text(p.Result("completion/complete", `{"ref":{"type":"ref/prompt","name":"p"},"argument":{"name":"a","value":""}}`), "completion/values/0"))
		assert.Equal(t, bigNumber, text(p.Result("x/custom", `{"reply":{"n":`+bigNumber+`}}`), "n"))
		notFound := -32002
		if mcpserver.Stateless(p.Revision) {
			notFound = -32602
			assert.Equal(t, "Be kind.", text(p.Result("server/discover", "{}"), "instructions"))
		}
		linepeer.Failed(t, p.Call("resources/read", `{"uri":"a:c"}`), notFound, "a:c")
	})
}

func TestProgressAndLogs(t *testing.T) {
	eachPair(t, func(t *testing.T, _ *upstream, p *linepeer.Peer) {
		got := p.Converse("tools/call", `{"name":"report","_meta":{"progressToken":"mine","io.modelcontextprotocol/logLevel":"info"}}`, nil)
		require.Len(t, got.Notifications, 2)
		assert.JSONEq(t, `{"progressToken":"mine","progress":1,"total":2}`, text(got.Notifications[0], "params"))
		assert.Equal(t, bigNumber, text(got.Notifications[1], "params/data"))
	})
}

func TestCancellation(t *testing.T) {
	eachPair(t, func(t *testing.T, u *upstream, p *linepeer.Peer) {
		id := p.Request("tools/call", `{"name":"wait"}`)
		linepeer.Wait(t, u.waiting)
		p.Cancel(id)
		linepeer.Wait(t, u.cancelled)
		p.Quiet()
	})
}

func TestQuestionsCrossErasAndTheUpstreamIsCalledOnce(t *testing.T) {
	eachPair(t, func(t *testing.T, u *upstream, p *linepeer.Peer) {
		elicit := min(p.Revision, u.Revisions()[0]) >= mcp.Revision20250618
		want, questions := "file:///work m", 2
		if elicit {
			want, questions = want+" "+bigNumber+"0 "+bigNumber+"1", 4
		}
		got := p.Converse("tools/call", fmt.Sprintf(`{"name":"ask","arguments":{"elicit":%t}}`, elicit), answer)
		assert.Equal(t, want, text(got.Response, "result/content/0/text"), "%s", got.Response)
		require.Len(t, got.Questions, questions)
		if elicit {
			assert.Equal(t, `{"z":{"type":"integer"},"a":{"type":"boolean"}}`, text(got.Questions[2], "params/requestedSchema/properties"))
		}
		if mcpserver.Stateless(p.Revision) {
			assert.Equal(t, questions+1, got.Requests)
		}
		assert.EqualValues(t, 1, u.starts.Load())
		assert.EqualValues(t, 1, u.requests.Load())

		if !elicit {
			got = p.Converse("tools/call", `{"name":"ask","arguments":{"elicit":true}}`, answer)
			assert.Contains(t, text(got.Response, "error/message"), "capability for elicitation")
		}
	})
}

func TestChanges(t *testing.T) {
	eachPair(t, func(t *testing.T, u *upstream, p *linepeer.Peer) {
		if mcpserver.Stateless(p.Revision) {
			p.Request("subscriptions/listen", `{"notifications":{"promptsListChanged":true,"resourceSubscriptions":["a:b"]}}`)
			p.Next()
		} else {
			p.Result("resources/subscribe", `{"uri":"a:b"}`)
		}
		u.ResourceUpdated("a:b")
		assert.Equal(t, "a:b", text(p.Next(), "params/uri"))
		u.RemovePrompt("p")
		assert.Equal(t, "notifications/prompts/list_changed", text(p.Next(), "method"))
	})
}

func TestAChangeOfRootsGoesUp(t *testing.T) {
	u := newUpstream(t, mcp.Revision20241105)
	heard := make(chan struct{})
	mcpserver.HandleNotification(u.Server, mcp.NotificationRootsListChanged, func(context.Context, *mcpserver.Call, *mcp.RootsListChangedNotificationParams) error {
		close(heard)
		return nil
	})
	linepeer.Open(t, start(t, overPipes(t, u.Server)).server, mcp.Revision20251125).Send(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
	linepeer.Wait(t, heard)
}

func TestALostUpstreamFailsTheCall(t *testing.T) {
	u := newUpstream(t, mcp.Revision20251125)
	link := linepeer.Dial(t.Context(), t, u.Server, stdio.WithShutdownGrace(time.Millisecond))
	p := linepeer.Open(t, start(t, stdio.Streams(link.Out, link.In)).server, mcp.Revision20260728)
	p.Request("tools/call", `{"name":"wait"}`)
	linepeer.Wait(t, u.waiting)
	require.NoError(t, link.Out.Close())
	linepeer.Failed(t, p.Next(), -32603, "")
	p.Quiet()
}
