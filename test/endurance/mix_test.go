package endurance

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

type message struct {
	Text string `json:"text"`
}

var (
	echoTool     = tool.For[message, message]("echo", "Returns the text.")
	progressTool = tool.For[message, message]("progress", "Reports progress twice, and returns the text.")
	askTool      = tool.For[message, message]("ask", "Returns what the client's model makes of the text.")
	failTool     = tool.For[message, message]("fail", "Fails with the text.")
	waitTool     = tool.For[message, message]("wait", "Reports progress, and waits to be cancelled.")
)

func newServer() *mcpserver.Server {
	s := mcpserver.New(info, mcpserver.WithLogger(quiet), mcpserver.WithPageSize(3))
	mcpserver.AddTool(s, echoTool, func(_ context.Context, _ *mcpserver.Call, in message) (message, error) { return in, nil })
	mcpserver.AddTool(s, failTool, func(_ context.Context, _ *mcpserver.Call, in message) (message, error) {
		return in, errors.New(in.Text)
	})
	mcpserver.AddTool(s, progressTool, func(ctx context.Context, call *mcpserver.Call, in message) (message, error) {
		// Progress may be lost with a connection that the result outlives.
		_ = call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1, Message: &in.Text})
		_ = call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 2, Message: &in.Text})
		return in, nil
	})
	mcpserver.AddTool(s, askTool, func(ctx context.Context, call *mcpserver.Call, in message) (message, error) {
		question := mcp.SamplingMessage{Role: mcp.RoleUser, Content: []mcp.SamplingMessageContentBlock{&mcp.TextContent{Text: in.Text}}}
		got, err := call.CreateMessage(ctx, "model", &mcp.CreateMessageRequestParams{MaxTokens: 1, Messages: []mcp.SamplingMessage{question}})
		if err != nil {
			return message{}, err
		}
		return message{textOf(got.Content[0])}, nil
	})
	mcpserver.AddTool(s, waitTool, func(ctx context.Context, call *mcpserver.Call, in message) (message, error) {
		if err := call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1}); err != nil {
			return in, err
		}
		<-ctx.Done()
		return in, ctx.Err()
	})
	s.AddPrompt(mcp.Prompt{Name: "repeat"}, func(_ context.Context, _ *mcpserver.Call, arguments map[string]string) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Description: new(arguments["text"])}, nil
	})
	s.AddResourceTemplate(mcp.ResourceTemplate{Name: "any", URITemplate: "text://{text}"},
		func(_ context.Context, _ *mcpserver.Call, uri string, variables map[string]string) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{&mcp.TextResourceContents{URI: uri, Text: variables["text"]}}}, nil
		})
	return s
}

func textOf(content any) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.TextResourceContents:
		return c.Text
	}
	return fmt.Sprintf("a %T", content)
}

func shout(_ context.Context, p *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
	text := &mcp.TextContent{Text: strings.ToUpper(textOf(p.Messages[0].Content[0]))}
	return &mcp.CreateMessageResult{Model: "shout", Role: mcp.RoleAssistant, Content: []mcp.SamplingMessageContentBlock{text}}, nil
}

func expect(got, want string, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("wrong answer: got %.80q, want %.80q", got, want)
	}
	return err
}

// mix is the kinds of call, with their shares in percent. Each call has a text
// that no other has, so that it cannot take another's answer for its own.
var mix = []struct {
	name  string
	share int
	call  func(ctx context.Context, c *mcpclient.Client, text string) error
}{
	{"tool", 45, func(ctx context.Context, c *mcpclient.Client, text string) error {
		out, err := mcpclient.CallTool(ctx, c, echoTool, message{text})
		return expect(out.Text, text, err)
	}},
	{"tool with 32 KiB", 1, func(ctx context.Context, c *mcpclient.Client, text string) error {
		text = filling + text
		out, err := mcpclient.CallTool(ctx, c, echoTool, message{text})
		return expect(out.Text, text, err)
	}},
	{"resource", 15, func(ctx context.Context, c *mcpclient.Client, text string) error {
		result, err := c.ReadResource(ctx, &mcp.ReadResourceRequestParams{URI: "text://" + text})
		if err != nil {
			return err
		}
		return expect(textOf(result.Contents[0]), text, nil)
	}},
	{"prompt", 15, func(ctx context.Context, c *mcpclient.Client, text string) error {
		result, err := c.GetPrompt(ctx, &mcp.GetPromptRequestParams{Name: "repeat", Arguments: map[string]string{"text": text}})
		return expect(result.GetDescription(), text, err)
	}},
	{"progress", 10, func(ctx context.Context, c *mcpclient.Client, text string) error {
		steps := make(chan string, 8)
		out, err := mcpclient.CallTool(ctx, c, progressTool, message{text}, mcpclient.OnProgress(func(_ context.Context, p *mcp.ProgressNotificationParams) {
			if p.Message != nil && *p.Message != text {
				steps <- "another call's "
			}
			steps <- fmt.Sprint(p.Progress, " ")
		}))
		var got string
		for len(steps) > 0 {
			got += <-steps
		}
		return expect(got+out.Text, "1 2 "+text, err)
	}},
	{"sampling", 5, func(ctx context.Context, c *mcpclient.Client, text string) error {
		out, err := mcpclient.CallTool(ctx, c, askTool, message{text})
		return expect(out.Text, strings.ToUpper(text), err)
	}},
	{"failing tool", 5, func(ctx context.Context, c *mcpclient.Client, text string) error {
		_, err := mcpclient.CallTool(ctx, c, failTool, message{text})
		if failure, ok := errors.AsType[*tool.ResultError](err); ok {
			return expect(textOf(failure.Result.Content[0]), text, nil)
		}
		return expect("a success", "a failure", err)
	}},
	{"pages", 3, func(ctx context.Context, c *mcpclient.Client, _ string) error {
		var names string
		for t, err := range c.Tools(ctx) {
			if err != nil {
				return err
			}
			names += t.Name + " "
		}
		return expect(names, "ask echo fail progress wait ", nil)
	}},
	{"cancelled", 1, func(ctx context.Context, c *mcpclient.Client, text string) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		_, err := mcpclient.CallTool(ctx, c, waitTool, message{text}, mcpclient.OnProgress(func(context.Context, *mcp.ProgressNotificationParams) { cancel() }))
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			return nil
		}
		return expect("a success", "a cancellation", err)
	}},
}
