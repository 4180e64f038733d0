package apps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ui "github.com/mcpgen/mcpgen/generated/ext/apps"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Link ties a tool to a view. [Shows] and [Calls] make the usual ones.
type Link struct {
	// Tool is the tool's name.
	Tool string
	// Meta is listed with the tool. Its ResourceURI is set to the view's.
	Meta ui.ToolMeta

	text func(*mcp.CallToolResult) (string, error)
}

// Shows links a tool whose results the view shows. The view reads the structured
// content. The model, and a host without apps, read what text makes of it, which is
// added to each result that is no failure. With a nil text they read the JSON alone.
func Shows[In, Out any](t tool.Tool[In, Out], text func(Out) string) Link {
	link := Link{Tool: t.Name()}
	if text != nil {
		link.text = func(result *mcp.CallToolResult) (string, error) {
			out, err := t.DecodeResult(result)
			if err != nil {
				return "", err
			}
			return text(out), nil
		}
	}
	return link
}

// Calls links a tool that is for the view and not for the model. It is not listed to a
// host without apps, which would offer it to the model. Any client can still call it.
func Calls[In, Out any](t tool.Tool[In, Out]) Link {
	return Link{Tool: t.Name(), Meta: ui.ToolMeta{Visibility: []ui.ToolVisibility{ui.ToolVisibilityApp}}}
}

// links are by the tool's name.
type links map[string]linked

type linked struct {
	meta     wire.Raw
	forModel bool
	text     func(*mcp.CallToolResult) (string, error)
}

func (l links) add(link Link, uri string) error {
	if link.Tool == "" {
		return errors.New("a link names no tool")
	}
	if _, taken := l[link.Tool]; taken {
		return fmt.Errorf("the tool %q is linked twice; one link lets every view call it", link.Tool)
	}
	link.Meta.ResourceURI = &uri
	meta, err := wire.ToRaw(&link.Meta)
	if err != nil {
		return fmt.Errorf("the tool %q: metadata: %w", link.Tool, err)
	}
	forModel := link.Meta.Visibility == nil || slices.Contains(link.Meta.Visibility, ui.ToolVisibilityModel)
	l[link.Tool] = linked{meta, forModel, link.text}
	return nil
}

func (l links) amendListing(_ context.Context, call *mcpserver.Call, list *mcp.ListToolsResult) error {
	var tools []mcp.Tool
	for _, t := range list.Tools {
		if link, ok := l[t.Name]; ok {
			if !link.forModel {
				list.CacheScope = new(mcp.CacheScopePrivate) // The listing depends on the client.
				if !Supported(call) {
					continue
				}
			}
			if t.Meta == nil {
				t.Meta = new(mcp.MetaObject)
			}
			t.Meta.Extra.Set(metaKey, link.meta)
		}
		tools = append(tools, t)
	}
	list.Tools = tools
	return nil
}

// addText leaves the results of other tools alone, without decoding them.
func (l links) addText(next mcpserver.Handler) mcpserver.Handler {
	withText := map[string]mcpserver.Handler{}
	for name, link := range l {
		if link.text != nil {
			withText[name] = mcpserver.AmendResult(mcp.MethodCallTool, link.amendResult)(next)
		}
	}
	return func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
		if call.Method() == mcp.MethodCallTool.Name {
			if name, _ := params.Get("name").Text(); withText[name] != nil {
				return withText[name](ctx, call, params)
			}
		}
		return next(ctx, call, params)
	}
}

func (link linked) amendResult(_ context.Context, _ *mcpserver.Call, result *mcp.CallToolResult) error {
	if result.GetIsError() {
		return nil
	}
	text, err := link.text(result)
	if err != nil {
		return err
	}
	// Without structured content, a client looks for it in the first block that holds JSON.
	position := 0
	if _, err := wire.ParseRaw([]byte(text)); err == nil && result.StructuredContent.IsZero() {
		position = len(result.Content)
	}
	result.Content = slices.Insert(result.Content, position, mcp.ContentBlock(&mcp.TextContent{Text: text}))
	return nil
}
