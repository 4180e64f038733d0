package mcpserver_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func answerAnything(question wire.Raw) string {
	switch text(question, "method") {
	case "roots/list":
		return `{"roots":[{"uri":"file:///work"}]}`
	case "sampling/createMessage":
		return `{"role":"assistant","model":"m","content":{"type":"text","text":"hi"}}`
	}
	return accept("Ada")
}

func TestRememberedValuesLastThroughTheRounds(t *testing.T) {
	linepeer.Each(t, mcp.Revision20250618, func(t *testing.T, rev mcp.Revision) {
		var runs, draws atomic.Int64
		s := withTool(t, func(ctx context.Context, c call) (result, error) {
			runs.Add(1)
			assert.NoError(t, c.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1}))
			ticket, err := mcpserver.Remember(c, "ticket", func() (int64, error) { return 1<<60 + draws.Add(1), nil })
			assert.NoError(t, err)
			first, err := askName(ctx, c, "first")
			if err != nil {
				return nil, fmt.Errorf("wrapped: %w", err)
			}
			second, err := askName(ctx, c, "second")
			return mcpserver.Text(fmt.Sprintln(first, second, ticket)), err
		})
		got := linepeer.Open(t, s, rev).Converse("tools/call", `{"name":"t","_meta":{"progressToken":1}}`, names("Ada", "Bo"))
		assert.Equal(t, "Ada Bo 1152921504606846977\n", text(got.Response, "result/content/0/text"))
		assert.Equal(t, mcpserver.Stateless(rev), runs.Load() == 3, "it runs again only without a session")
		assert.Len(t, got.Questions, 2)
		assert.Len(t, got.Notifications, 1, "repeated progress is dropped")
	})
}

func TestSeveralQuestionsShareARound(t *testing.T) {
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		var runs atomic.Int32
		both := func(ctx context.Context, c call) (string, error) {
			c.DeclareRepeatable()
			runs.Add(1)
			roots, err1 := c.ListRoots(ctx, "roots")
			reply, err2 := c.CreateMessage(ctx, "reply", &mcp.CreateMessageRequestParams{MaxTokens: 9})
			if err := errors.Join(err1, err2); err != nil {
				return "", err
			}
			return roots.Roots[0].URI + " " + reply.Model, nil
		}
		s := newServer(t)
		s.AddPrompt(mcp.Prompt{Name: "t"}, func(ctx context.Context, c call, _ map[string]string) (*mcp.GetPromptResult, error) {
			answers, err := both(ctx, c)
			return &mcp.GetPromptResult{Description: &answers}, err
		})
		s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, func(ctx context.Context, c call, _ string) (*mcp.ReadResourceResult, error) {
			answers, err := both(ctx, c)
			if err != nil {
				return nil, err
			}
			return readText(ctx, c, answers)
		})
		p := linepeer.Open(t, s, rev)
		assert.Equal(t, "file:///work m", text(p.Converse("prompts/get", callT, answerAnything).Response, "result/description"))
		assert.Equal(t, "file:///work m", text(p.Converse("resources/read", `{"uri":"a:b"}`, answerAnything).Response, "result/contents/0/uri"))
		assert.Equal(t, mcpserver.Stateless(rev), runs.Load() == 4, "two runs of each handler")
	})
}

func TestAnAnswerWithoutStateCountsForNothing(t *testing.T) {
	eachWayToAsk(t, greet, func(t *testing.T, h func(context.Context, call) (result, error)) {
		got := as(t, withTool(t, h), "").Result("tools/call", `{"name":"t","inputResponses":{"who":`+accept("Ada")+`}}`)
		assert.Equal(t, "elicitation/create", text(got, "inputRequests/who/method"))
	})
}

func TestAHandlerMayAllowAnAnswerInAdvance(t *testing.T) {
	eachWayToAsk(t, func(ctx context.Context, c call) (result, error) {
		c.AllowAdvanceAnswer("who")
		return greet(ctx, c)
	}, testAdvanceAnswers)
}

func testAdvanceAnswers(t *testing.T, h func(context.Context, call) (result, error)) {
	p := as(t, withTool(t, h), "")
	answering := func(responses string) wire.Raw {
		return p.Call("tools/call", `{"name":"t","inputResponses":`+responses+`}`)
	}
	assert.Equal(t, "Ada", text(answering(`{"who":`+accept("Ada")+`,"other":`+accept("Bo")+`}`), "result/content/0/text"), "state is not needed")
	for _, responses := range []string{`{"other":` + accept("Bo") + `}`, `null`} {
		again := answering(responses)
		assert.Equal(t, "elicitation/create", text(again, "result/inputRequests/who/method"))
		assert.NotEmpty(t, text(again, "result/requestState"))
	}
	failed(t, answering(`{"who":12}`), -32602, "who")
	failed(t, answering(`{"who":{"roots":[]}}`), -32602, "/action")
	failed(t, answering(`[1]`), -32602, "/inputResponses")
}

func TestASessionsClientCannotAnswerInAdvance(t *testing.T) {
	got := linepeer.Open(t, withTool(t, greet), mcp.Revision20251125).Converse("tools/call", `{"name":"t","inputResponses":{"who":`+accept("Bo")+`}}`, names("Ada"))
	assert.Equal(t, "Ada", text(got.Response, "result/content/0/text"))
}

func TestAnswersAreCheckedAgainstTheForm(t *testing.T) {
	question := form(`{"type":"object","required":["s"],"properties":{
		"s":{"type":"string","minLength":1,"maxLength":2}, "i":{"type":"integer","minimum":1,"maximum":5}, "b":{"type":"boolean"},
		"e":{"type":"string","enum":["x"]}, "o":{"type":"string","oneOf":[{"const":"x","title":"X"}]},
		"m":{"type":"array","maxItems":1,"items":{"anyOf":[{"const":"x","title":"X"}]}}}}`)
	s := withTool(t, func(ctx context.Context, c call) (result, error) {
		answer, err := c.Elicit(ctx, "k", question)
		if err != nil {
			return nil, err
		}
		return mcpserver.Text(string(answer.Action)), nil
	})
	linepeer.Each(t, mcp.Revision20251125, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, s, rev)
		answering := func(answer string) wire.Raw {
			return p.Converse("tools/call", callT, func(wire.Raw) string { return answer }).Response
		}
		assert.Equal(t, "accept", text(answering(`{"action":"accept","content":{"s":"éé","i":5.0,"b":false,"e":"x","o":"x","m":["x"]}}`), "result/content/0/text"))
		assert.Equal(t, "decline", text(answering(`{"action":"decline"}`), "result/content/0/text"))
		failed(t, answering(`{"action":"shrug"}`), -32602, "/action")
		for content, field := range map[string]string{
			`"i":1`: "s", `"s":""`: "s", `"s":"abc"`: "s", `"s":1`: "s",
			`"s":"a","i":1.5`: "i", `"s":"a","i":0`: "i", `"s":"a","i":6`: "i", `"s":"a","i":1e9999999`: "i", `"s":"a","b":"true"`: "b",
			`"s":"a","e":"y"`: "e", `"s":"a","o":"X"`: "o", `"s":"a","m":["y"]`: "m", `"s":"a","m":["x","x"]`: "m",
		} {
			failed(t, answering(`{"action":"accept","content":{`+content+`}}`), -32602, "/content/"+field)
		}
	})
}

func TestUndeclaredCapabilities(t *testing.T) {
	for _, test := range []struct {
		declared, required string
		ask                func(context.Context, call) (any, error)
	}{
		{`{}`, `{"roots":{}}`, func(ctx context.Context, c call) (any, error) { return c.ListRoots(ctx, "k") }},
		{`{"elicitation":{"url":{}}}`, `{"elicitation":{"form":{}}}`, func(ctx context.Context, c call) (any, error) { return greet(ctx, c) }},
		{`{"elicitation":{}}`, `{"elicitation":{"url":{}}}`, func(ctx context.Context, c call) (any, error) {
			var pending error
			if mcpserver.Stateless(c.Revision()) {
				_, pending = repeatable(greet)(ctx, c)
			}
			_, err := c.Elicit(ctx, "k", &mcp.ElicitRequestURLParams{URL: "https://example.com"})
			return nil, errors.Join(pending, err)
		}},
		{`{"sampling":{}}`, `{"sampling":{"tools":{}}}`, func(ctx context.Context, c call) (any, error) {
			return c.CreateMessage(ctx, "k", &mcp.CreateMessageRequestParams{ToolChoice: &mcp.ToolChoice{}})
		}},
	} {
		for rev, code := range map[mcp.Revision]int{mcp.Revision20251125: -32603, mcp.Revision20260728: -32021} {
			p := linepeer.Dial(t.Context(), t, withTool(t, func(ctx context.Context, c call) (result, error) {
				_, err := test.ask(ctx, c)
				return nil, err
			}))
			p.Capabilities = test.declared
			p.Start(rev)
			response := p.Call("tools/call", callT)
			failed(t, response, code, "capability")
			assert.Equal(t, test.required, text(response, "error/data/requiredCapabilities"))
		}
	}
	failed(t, linepeer.Open(t, withTool(t, greet), mcp.Revision20250326).Call("tools/call", callT), -32603, "elicitation")
}

func TestAnEmptyListDeclaresAsAnEmptyObjectDoes(t *testing.T) {
	linepeer.Each(t, mcp.Revision20251125, func(t *testing.T, rev mcp.Revision) {
		for declared, want := range map[string]string{`{"elicitation":[]}`: "Ada", `[]`: ""} {
			p := linepeer.Dial(t.Context(), t, withTool(t, greet))
			p.Capabilities = declared
			p.Start(rev)
			p.Result("tools/list", "{}")
			assert.Equal(t, want, text(p.Converse("tools/call", callT, names("Ada")).Response, "result/content/0/text"))
		}
	})
}

func TestOnlyThreeMethodsCanAsk(t *testing.T) {
	s := newServer(t)
	mcpserver.Handle(s, custom("x/ask"), func(ctx context.Context, c call, _ wire.Raw) (wire.Raw, error) {
		_, err := greet(ctx, c)
		assert.ErrorIs(t, err, mcpserver.ErrMethodCannotAsk)
		return wire.Raw{}, err
	})
	failed(t, linepeer.Open(t, s, mcp.Revision20260728).Call("x/ask", "{}"), -32603, "internal error")
}

func TestRoundsAreLimited(t *testing.T) {
	eachWayToAsk(t, func(ctx context.Context, c call) (result, error) {
		for i := 0; ; i++ {
			if _, err := askName(ctx, c, fmt.Sprint(i)); err != nil {
				return nil, err
			}
		}
	}, func(t *testing.T, h func(context.Context, call) (result, error)) {
		linepeer.Each(t, mcp.Revision20251125, func(t *testing.T, rev mcp.Revision) {
			got := linepeer.Open(t, withTool(t, h, mcpserver.WithMaxRounds(3)), rev).Converse("tools/call", callT, answerAnything)
			failed(t, got.Response, -32603, "3 rounds")
			assert.Len(t, got.Questions, 3)
		})
	})
}

func TestAQuestionInASessionAlwaysEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := linepeer.Open(t, withTool(t, greet, mcpserver.WithAnswerTimeout(time.Second)), mcp.Revision20251125)
		ask := func() (callID, questionID string) { return p.Request("tools/call", callT), text(p.Next(), "id") }
		toolError := func(want string) {
			response := p.Next()
			assert.Equal(t, "true", text(response, "result/isError"), "%s", response)
			assert.Contains(t, text(response, "result/content/0/text"), want)
		}

		_, question := ask()
		p.Send(`{"jsonrpc":"2.0","id":` + question + `,"error":{"code":-32601,"message":"not today"}}`)
		toolError("not today")

		_, question = ask()
		p.Send(`{"jsonrpc":"2.0","id":"` + question + `","result":` + accept("Ada") + `}`)
		toolError(`"` + question + `"`)

		_, question = ask()
		assert.Equal(t, question, text(p.Next(), "params/requestId"))
		toolError("limit of 1s")

		id, question := ask()
		p.Cancel(id)
		assert.Equal(t, question, text(p.Next(), "params/requestId"))
		p.Quiet()

		ask()
		require.NoError(t, p.In.Close())
		toolError("closed")
	})
}

func TestRememberGivesBackWhatItCanEncode(t *testing.T) {
	got := linepeer.Open(t, withTool(t, func(_ context.Context, c call) (result, error) {
		none, err := mcpserver.Remember(c, "nil", func() (*mcp.Root, error) { return nil, nil })
		assert.NoError(t, err)
		assert.Nil(t, none)
		_, err = mcpserver.Remember(c, "channel", func() (chan int, error) { return make(chan int), nil })
		assert.ErrorContains(t, err, `"channel"`)
		_, err = mcpserver.Remember(c, "result", func() (result, error) { return nil, io.EOF })
		assert.ErrorIs(t, err, io.EOF)
		return mcpserver.Remember(c, "result", func() (result, error) { return mcpserver.Text("second try"), nil })
	}), mcp.Revision20260728).Result("tools/call", callT)
	assert.Equal(t, "second try", text(got, "content/0/text"))
}
