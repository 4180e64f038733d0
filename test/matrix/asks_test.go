package matrix

import (
	"context"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// asking labels a call in which the server asks one question in each round.
func asking(method string, questions ...string) func(cell) []string {
	return func(c cell) []string {
		labels := exchange(method)
		for _, question := range questions {
			if c.stateless() {
				labels = append(labels, "> "+method, "< "+method+" input_required", "< "+question+" embedded")
			} else {
				labels = append(labels, "< "+question, "> "+question+" result")
			}
		}
		return labels
	}
}

var (
	options = []mcp.EnumOption{{Const: "x", Title: "X"}, {Const: "y", Title: "Y"}}
	fields  = wire.Map[mcp.PrimitiveSchemaDefinition]{
		{Key: "string", Value: &mcp.StringSchema{Title: title, Description: description, MinLength: new(int64(1)), Default: new("x")}},
		{Key: "number", Value: &mcp.NumberSchema{Type: mcp.NumberTypeInteger, Minimum: new(0.5), Default: new(2.0)}},
		{Key: "boolean", Value: &mcp.BooleanSchema{Default: new(true)}},
		{Key: "untitled", Value: &mcp.UntitledSingleSelectEnumSchema{Enum: []string{"x", "y"}, Default: new("x")}},
		{Key: "titled", Value: &mcp.TitledSingleSelectEnumSchema{OneOf: options, Default: new("x")}},
		{Key: "legacy", Value: &mcp.LegacyTitledEnumSchema{Enum: []string{"x"}, EnumNames: []string{"X"}, Default: new("x")}},
	}
	multipleFields = wire.Map[mcp.PrimitiveSchemaDefinition]{
		{Key: "untitled", Value: &mcp.UntitledMultiSelectEnumSchema{Items: mcp.UntitledEnumItems{Enum: []string{"x", "y"}}}},
		{Key: "titled", Value: &mcp.TitledMultiSelectEnumSchema{Items: mcp.TitledEnumItems{AnyOf: options}, Default: []string{"y"}}},
	}
	visit = &mcp.ElicitRequestURLParams{Message: "Sign in.", URL: "https://example.com/in", ElicitationID: new("visit")}

	giveRoots = mcpclient.OnListRoots(func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
		return &mcp.ListRootsResult{Roots: []mcp.Root{{URI: "file:///a", Name: new("a"), Meta: meta}}}, nil
	})
	acceptURL = mcpclient.OnElicitURL(func(context.Context, *mcp.ElicitRequestURLParams) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: mcp.ElicitActionAccept}, nil
	})
)

func (r *run) askRoots(ctx context.Context, call *mcpserver.Call, key string) error {
	got, err := call.ListRoots(ctx, key)
	if err == nil && assert.Len(r, got.Roots, 1) {
		assert.Equal(r, "file:///a", got.Roots[0].URI)
	}
	return err
}

// form has the client answer one field, which the handler must get.
func form(fields wire.Map[mcp.PrimitiveSchemaDefinition], value mcp.FormValue) func(*run) {
	return func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			schema := mcp.FormSchema{Properties: fields, Required: []string{"untitled"}, Schema: new("https://json-schema.org/draft/2020-12/schema")}
			got, err := call.Elicit(ctx, "form", &mcp.ElicitRequestFormParams{Message: "Choose.", RequestedSchema: schema})
			if err == nil {
				assert.Equal(r, value, got.Content["untitled"])
			}
			return err
		})
		r.callTool(r.connect(mcpclient.OnElicit(func(_ context.Context, p *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
			assert.Len(r, p.RequestedSchema.Properties, len(fields))
			return &mcp.ElicitResult{Action: mcp.ElicitActionAccept, Content: map[string]mcp.FormValue{"untitled": value}}, nil
		})), "a")
	}
}

func sampling(params *mcp.CreateMessageRequestParams, reply ...mcp.SamplingMessageContentBlock) func(*run) {
	return func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			got, err := call.CreateMessage(ctx, "sample", params)
			if err == nil && assert.Len(r, got.Content, len(reply)) {
				assert.IsType(r, reply[0], got.Content[0])
			}
			return err
		})
		r.callTool(r.connect(
			mcpclient.WithCapabilities(mcp.ClientCapabilities{Sampling: &mcp.SamplingCapability{Tools: &mcp.JSONObject{}, Context: &mcp.JSONObject{}}}),
			mcpclient.OnCreateMessage(func(_ context.Context, p *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
				assert.Len(r, p.Messages, len(params.Messages))
				assert.Len(r, p.Tools, len(params.Tools))
				return &mcp.CreateMessageResult{Model: "m", Role: mcp.RoleAssistant, Content: reply, StopReason: new("endTurn")}, nil
			})), "a")
	}
}

func says(role mcp.Role, content ...mcp.SamplingMessageContentBlock) mcp.SamplingMessage {
	return mcp.SamplingMessage{Role: role, Content: content, Meta: meta}
}

func toolUse(id string) *mcp.ToolUseContent {
	return &mcp.ToolUseContent{ID: id, Name: "a", Input: wire.MustRaw(`{}`), Meta: meta}
}

// askFeatures are those in which the server asks the client.
var askFeatures = []feature{
	{"form", between(mcp.Revision20250618, newest, asking("tools/call", "elicitation/create")), form(fields, mcp.FormValueString("y"))},
	{"form with multiple choice", between(mcp.Revision20251125, newest, asking("tools/call", "elicitation/create")), form(multipleFields, mcp.FormValueList{"x", "y"})},

	{"visit", between(mcp.Revision20251125, newest, asking("tools/call", "elicitation/create")), func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			_, err := call.Elicit(ctx, "visit", visit)
			return err
		})
		r.callTool(r.connect(acceptURL), "a")
	}},

	{"visit required", between(mcp.Revision20251125, mcp.Revision20251125, everywhere("> tools/call", "< tools/call error -32042", "< notifications/elicitation/complete")), func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			assert.NoError(r, mcpserver.Notify(ctx, call, mcp.NotificationElicitationComplete, &mcp.ElicitationCompleteNotificationParams{ElicitationID: "earlier"}))
			data, err := wire.RawOf(mcp.URLElicitationRequiredData{Elicitations: []mcp.ElicitRequestURLParams{*visit}})
			assert.NoError(r, err)
			return &jsonrpc.Error{Code: jsonrpc.CodeURLElicitationRequired, Message: "Sign in first.", Data: data}
		})
		_, err := r.connect(acceptURL).CallTool(r.ctx, &mcp.CallToolRequestParams{Name: "a"})
		assert.ErrorContains(r, err, "Sign in first.")
	}},

	{"sampling", asking("tools/call", "sampling/createMessage"), sampling(&mcp.CreateMessageRequestParams{
		MaxTokens: 10, SystemPrompt: new("Be brief."), Temperature: new(0.5), StopSequences: []string{"."},
		IncludeContext: new(mcp.IncludeContextNone), Metadata: wire.MustRaw(`{"user":"a"}`),
		ModelPreferences: &mcp.ModelPreferences{Hints: []mcp.ModelHint{{Name: new("m")}}, CostPriority: new(0.5)},
		Messages:         []mcp.SamplingMessage{says(mcp.RoleUser, textBlock), says(mcp.RoleUser, imageBlock), says(mcp.RoleUser, audioBlock)},
	}, textBlock)},

	{"sampling with tools", between(mcp.Revision20251125, newest, asking("tools/call", "sampling/createMessage")), sampling(&mcp.CreateMessageRequestParams{
		MaxTokens: 10, Tools: []mcp.Tool{definition("a")}, ToolChoice: &mcp.ToolChoice{Mode: new(mcp.ToolChoiceModeAuto)},
		Messages: []mcp.SamplingMessage{
			says(mcp.RoleAssistant, textBlock, toolUse("1")),
			says(mcp.RoleUser, &mcp.ToolResultContent{ToolUseID: "1", Content: blocks, StructuredContent: wire.MustRaw(`{}`), IsError: new(false)}),
		},
	}, toolUse("2"), toolUse("3"))},

	{"roots in two rounds", asking("tools/call", "roots/list", "roots/list"), func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			if err := r.askRoots(ctx, call, "first"); err != nil {
				return err
			}
			return r.askRoots(ctx, call, "second")
		})
		r.callTool(r.connect(giveRoots), "a")
	}},

	{"asking in a prompt and a resource", func(c cell) []string {
		return slices.Concat(asking("prompts/get", "roots/list")(c), asking("resources/read", "roots/list")(c))
	}, func(r *run) {
		r.server.AddPrompt(mcp.Prompt{Name: "a"}, func(ctx context.Context, call *mcpserver.Call, _ map[string]string) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{}, r.askRoots(ctx, call, "roots")
		})
		r.server.AddResource(mcp.Resource{Name: "a", URI: "note://a"}, func(ctx context.Context, call *mcpserver.Call, _ string) (*mcp.ReadResourceResult, error) {
			return readResult(), r.askRoots(ctx, call, "roots")
		})
		c := r.connect(giveRoots)
		_, err := c.GetPrompt(r.ctx, &mcp.GetPromptRequestParams{Name: "a"})
		require.NoError(r, err)
		_, err = c.ReadResource(r.ctx, &mcp.ReadResourceRequestParams{URI: "note://a"})
		require.NoError(r, err)
	}},

	{"missing capability", between(mcp.Revision20260728, newest, everywhere("> tools/call", "< tools/call error -32021")), func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error { return r.askRoots(ctx, call, "roots") })
		_, err := r.connect().CallTool(r.ctx, &mcp.CallToolRequestParams{Name: "a"})
		assert.ErrorContains(r, err, "roots")
	}},

	{"roots change", between(mcp.Revision20241105, mcp.Revision20251125, everywhere("> notifications/roots/list_changed")), func(r *run) {
		heard := make(chan struct{})
		mcpserver.HandleNotification(r.server, mcp.NotificationRootsListChanged, func(context.Context, *mcpserver.Call, *mcp.RootsListChangedNotificationParams) error {
			close(heard)
			return nil
		})
		require.NoError(r, r.connect(giveRoots).RootsChanged(r.ctx))
		receive(r, heard)
	}},

	{"the server pings", between(mcp.Revision20241105, mcp.Revision20251125, asking("tools/call", "ping")), func(r *run) {
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			_, err := mcpserver.Request(ctx, call, mcp.MethodPing, nil)
			return err
		})
		r.callTool(r.connect(), "a")
	}},

	{"the server cancels after progress", between(mcp.Revision20241105, mcp.Revision20251125, everywhere(
		append(exchange("tools/call"), "< roots/list", "> notifications/progress", "< notifications/cancelled")...)), func(r *run) {
		progressed, cancelled := make(chan struct{}), make(chan struct{})
		mcpserver.HandleNotification(r.server, mcp.NotificationProgress, func(context.Context, *mcpserver.Call, *mcp.ProgressNotificationParams) error {
			close(progressed)
			return nil
		})
		r.addTool("a", func(ctx context.Context, call *mcpserver.Call) error {
			ctx, cancel := context.WithCancel(ctx)
			go func() {
				defer cancel()
				select {
				case <-progressed:
				case <-ctx.Done():
				}
			}()
			_, err := mcpserver.Request(ctx, call, mcp.MethodListRoots, &mcp.ListRootsRequestParams{Meta: &mcp.ListRootsMetaObject{ProgressToken: wire.StringToken("t")}})
			assert.ErrorIs(r, err, context.Canceled)
			select { // The call's end would cancel the client's handler too.
			case <-cancelled:
			case <-r.ctx.Done():
			}
			return nil
		})
		var c *mcpclient.Client
		c = r.connect(mcpclient.OnListRoots(func(ctx context.Context, p *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
			defer close(cancelled)
			assert.NoError(r, mcpclient.Notify(r.ctx, c, mcp.NotificationProgress, &mcp.ProgressNotificationParams{ProgressToken: p.Meta.ProgressToken, Progress: 1, Message: title}))
			<-ctx.Done()
			return nil, ctx.Err()
		}))
		r.callTool(c, "a")
	}},
}
