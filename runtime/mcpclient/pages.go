package mcpclient

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
)

// maxIdlePages ends a listing that has fresh cursors and nothing else.
const maxIdlePages = 1000

// pages iterates over a listing. It ends at a cursor that it has seen, and skips
// what an earlier page had.
func pages[T any](fetch func(cursor *string) ([]T, *string, error), key func(*T) string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		var cursor *string
		cursors, firstPage := map[string]bool{}, map[string]int{}
		for page, lastNew := 0, 0; page-lastNew < maxIdlePages; page++ {
			items, next, err := fetch(cursor)
			if err != nil {
				yield(zero, err)
				return
			}
			for i := range items {
				name := key(&items[i])
				if first, seen := firstPage[name]; seen && first != page {
					continue
				}
				firstPage[strings.Clone(name)], lastNew = page, page
				if !yield(items[i], nil) {
					return
				}
			}
			if next == nil || cursors[*next] {
				return
			}
			cursor, cursors[strings.Clone(*next)] = next, true
		}
		yield(zero, fmt.Errorf("%w: %d pages in a row had nothing new", jsonrpc.ErrInvalidResponse, maxIdlePages))
	}
}

// ListTools returns one page of tools.
func (c *Client) ListTools(ctx context.Context, params *mcp.ListToolsRequestParams, opts ...CallOption) (*mcp.ListToolsResult, error) {
	return Call(ctx, c, mcp.MethodListTools, params, opts...)
}

// Tools iterates over the tools of all pages. An error ends it.
func (c *Client) Tools(ctx context.Context, opts ...CallOption) iter.Seq2[mcp.Tool, error] {
	return pages(func(cursor *string) ([]mcp.Tool, *string, error) {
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

// Prompts iterates over the prompts of all pages. An error ends it.
func (c *Client) Prompts(ctx context.Context, opts ...CallOption) iter.Seq2[mcp.Prompt, error] {
	return pages(func(cursor *string) ([]mcp.Prompt, *string, error) {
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

// Resources iterates over the resources of all pages. An error ends it.
func (c *Client) Resources(ctx context.Context, opts ...CallOption) iter.Seq2[mcp.Resource, error] {
	return pages(func(cursor *string) ([]mcp.Resource, *string, error) {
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

// ResourceTemplates iterates over the resource templates of all pages. An error ends it.
func (c *Client) ResourceTemplates(ctx context.Context, opts ...CallOption) iter.Seq2[mcp.ResourceTemplate, error] {
	return pages(func(cursor *string) ([]mcp.ResourceTemplate, *string, error) {
		page, err := c.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesRequestParams{Cursor: cursor}, opts...)
		if err != nil {
			return nil, nil, err
		}
		return page.ResourceTemplates, page.NextCursor, nil
	}, func(item *mcp.ResourceTemplate) string { return item.URITemplate })
}
