package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// These limits end a listing whose cursors never do.
const (
	maxPages     = 100_000
	maxIdlePages = 1000 // in a row, with no new item
)

// Pages iterates over a listing, such as an extension's. The fetch function returns
// one page and the next cursor, and key identifies an item. An item that an earlier
// page had is skipped. The listing is whole, or ends with an error.
func Pages[T any](fetch func(cursor *string) ([]T, *string, error), key func(*T) string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := walkPages(fetch, key, func(item T) bool { return yield(item, nil) }); err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

func walkPages[T any](fetch func(*string) ([]T, *string, error), key func(*T) string, yield func(T) bool) error {
	var cursor *string
	pageOfCursor, pageOfItem := map[string]int{}, map[string]int{}
	for page, lastNew := 1, 0; page <= maxPages; page++ {
		items, next, err := fetch(cursor)
		if err != nil {
			return err
		}
		for i := range items {
			name := key(&items[i])
			if first, seen := pageOfItem[name]; seen && first != page {
				continue
			}
			pageOfItem[strings.Clone(name)], lastNew = page, page
			if !yield(items[i]) {
				return nil
			}
		}
		if next == nil {
			return nil
		}
		// A cursor may repeat while new items come, since the server may keep the position.
		switch first, seen := pageOfCursor[*next]; {
		case !seen:
			pageOfCursor[strings.Clone(*next)] = page
		case lastNew < page && first == 1 && *cursor == "":
			return nil // the server writes "" for no cursor, and so has begun again
		case lastNew < page:
			return fmt.Errorf("%w: the listing may not be whole, since page %d repeats a cursor and has nothing new", jsonrpc.ErrInvalidResponse, page)
		}
		if cursor = next; page-lastNew == maxIdlePages {
			return fmt.Errorf("%w: %d pages in a row had nothing new", jsonrpc.ErrInvalidResponse, maxIdlePages)
		}
	}
	return fmt.Errorf("%w: the listing has more than %d pages", jsonrpc.ErrInvalidResponse, maxPages)
}

// decodePage decodes a page of any listing, without the items that are not valid.
func decodePage[R any](k *call, d dialect, codec wire.Codec[R], page wire.Raw) (R, error) {
	result, err := decode(d, codec, page)
	if member := listAtFault(err); member != "" {
		result, err = decode(d, codec, k.client.skipItems(k.method, page, member, func(item wire.Raw) error {
			_, err := decode(d, codec, wire.Raw{}.With(member, wire.ArrayOf(item)))
			if listAtFault(err) != member { // the page around it is incomplete here
				return nil
			}
			return err
		}))
	}
	// Lenient decoding may have set a cursor aside, which would end the listing early.
	if cursor := page.Get("nextCursor"); err == nil && !cursor.IsZero() && cursor.Kind() != wire.KindString && cursor.Kind() != wire.KindNull {
		err = fmt.Errorf("/nextCursor: expected a string, found %v", cursor.Kind())
	}
	return result, err
}

// listAtFault returns the member of a result in whose items err lies, or "".
func listAtFault(err error) string {
	if e, ok := errors.AsType[*wire.Error](err); ok {
		if steps := strings.Split(e.Pointer, "/"); len(steps) > 2 && strings.Trim(steps[2], "0123456789") == "" {
			return steps[1]
		}
	}
	return ""
}

// skipItems returns page without those items of a member that check refuses.
func (c *Client) skipItems(method string, page wire.Raw, member string, check func(item wire.Raw) error) wire.Raw {
	var kept []wire.Raw
	skipped := 0
	for item := range page.Get(member).Items() {
		if err := check(item); err == nil {
			kept = append(kept, item)
		} else {
			skipped++
			name, _ := item.Get("name").Text()
			c.logger.Warn("mcpclient: skipped an item of a listing", "method", method, "index", len(kept)+skipped-1, "name", phrase.Clip(name, 128), "error", err)
		}
	}
	if skipped == 0 {
		return page
	}
	return page.With(member, wire.ArrayOf(kept...))
}

// ListTools returns one page of tools.
func (c *Client) ListTools(ctx context.Context, params *mcp.ListToolsRequestParams, opts ...CallOption) (*mcp.ListToolsResult, error) {
	return Call(ctx, c, mcp.MethodListTools, params, opts...)
}

// Tools iterates over the tools of all pages. See [Pages].
func (c *Client) Tools(ctx context.Context, opts ...CallOption) iter.Seq2[mcp.Tool, error] {
	return Pages(func(cursor *string) ([]mcp.Tool, *string, error) {
		page, err := c.ListTools(ctx, &mcp.ListToolsRequestParams{Cursor: cursor}, opts...)
		if err != nil {
			return nil, nil, err
		}
		return page.Tools, page.NextCursor, nil
	}, func(item *mcp.Tool) string { return item.Name })
}

// ListPrompts returns one page of prompts.
func (c *Client) ListPrompts(ctx context.Context, params *mcp.ListPromptsRequestParams, opts ...CallOption) (*mcp.ListPromptsResult, error) {
	return Call(ctx, c, mcp.MethodListPrompts, params, opts...)
}

// Prompts iterates over the prompts of all pages. See [Pages].
func (c *Client) Prompts(ctx context.Context, opts ...CallOption) iter.Seq2[mcp.Prompt, error] {
	return Pages(func(cursor *string) ([]mcp.Prompt, *string, error) {
		page, err := c.ListPrompts(ctx, &mcp.ListPromptsRequestParams{Cursor: cursor}, opts...)
		if err != nil {
			return nil, nil, err
		}
		return page.Prompts, page.NextCursor, nil
	}, func(item *mcp.Prompt) string { return item.Name })
}

// ListResources returns one page of resources.
func (c *Client) ListResources(ctx context.Context, params *mcp.ListResourcesRequestParams, opts ...CallOption) (*mcp.ListResourcesResult, error) {
	return Call(ctx, c, mcp.MethodListResources, params, opts...)
}

// Resources iterates over the resources of all pages. See [Pages].
func (c *Client) Resources(ctx context.Context, opts ...CallOption) iter.Seq2[mcp.Resource, error] {
	return Pages(func(cursor *string) ([]mcp.Resource, *string, error) {
		page, err := c.ListResources(ctx, &mcp.ListResourcesRequestParams{Cursor: cursor}, opts...)
		if err != nil {
			return nil, nil, err
		}
		return page.Resources, page.NextCursor, nil
	}, func(item *mcp.Resource) string { return item.URI })
}

// ListResourceTemplates returns one page of resource templates.
func (c *Client) ListResourceTemplates(ctx context.Context, params *mcp.ListResourceTemplatesRequestParams, opts ...CallOption) (*mcp.ListResourceTemplatesResult, error) {
	return Call(ctx, c, mcp.MethodListResourceTemplates, params, opts...)
}

// ResourceTemplates iterates over the resource templates of all pages. See [Pages].
func (c *Client) ResourceTemplates(ctx context.Context, opts ...CallOption) iter.Seq2[mcp.ResourceTemplate, error] {
	return Pages(func(cursor *string) ([]mcp.ResourceTemplate, *string, error) {
		page, err := c.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesRequestParams{Cursor: cursor}, opts...)
		if err != nil {
			return nil, nil, err
		}
		return page.ResourceTemplates, page.NextCursor, nil
	}, func(item *mcp.ResourceTemplate) string { return item.URITemplate })
}
