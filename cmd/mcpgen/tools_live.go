package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// list returns all the server's tools, as a JSON array.
func (s *liveServer) list(ctx context.Context, e *env) (gen.Source, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	late := fmt.Errorf("no list of tools within %s; --timeout allows more", s.timeout)
	clock := time.AfterFunc(s.timeout, func() { cancel(late) })
	defer clock.Stop()

	source := gen.Source{Name: s.name()}
	err := s.use(ctx, e, visit{
		options: []mcpclient.Option{mcpclient.WithTimeout(0)},
		clock:   clock,
		work: func(ctx context.Context, c *mcpclient.Client) (err error) {
			source.Data, err = listTools(ctx, c)
			return err
		},
	})
	return source, err
}

// listTools follows every page. Pages stay raw, so that a tool that breaks the
// protocol's schema does not cost the others.
func listTools(ctx context.Context, c *mcpclient.Client) ([]byte, error) {
	method := wire.Method[*mcp.ListToolsRequestParams, wire.Raw]{
		MethodInfo: mcp.MethodListTools.MethodInfo, Params: mcp.MethodListTools.Params, Result: wire.RawCodec,
	}
	var tools []string
	var params mcp.ListToolsRequestParams
	cursors, listed, size := map[string]bool{}, map[wire.Raw]bool{}, 0
	for {
		page, err := mcpclient.Call(ctx, c, method, &params)
		if err != nil {
			return nil, err
		}
		if list := page.Get("tools"); !list.IsZero() && list.Kind() != wire.KindArray && list.Kind() != wire.KindNull {
			return nil, fmt.Errorf(`the result of tools/list: /tools: expected an array, found %s`, list.Kind())
		}
		if size += len(page.String()); size > gen.MaxSchemaSize {
			return nil, fmt.Errorf("the list of tools is larger than the limit of %d MiB", gen.MaxSchemaSize>>20)
		}
		known := len(tools)
		for tool := range page.Get("tools").Items() {
			if !listed[tool] {
				listed[tool] = true
				tools = append(tools, tool.String())
			}
		}
		next := page.Get("nextCursor")
		cursor, more := next.Text()
		switch {
		case !more && !next.IsZero() && next.Kind() != wire.KindNull:
			return nil, fmt.Errorf("the result of tools/list: /nextCursor: expected a string, found %s", next.Kind())
		// Some servers write an empty cursor for "no more". Following it shows that.
		case !more, cursor == "" && cursors[""] && len(tools) == known:
			return []byte("[" + strings.Join(tools, ",") + "]"), nil
		case cursors[cursor] && len(tools) == known:
			return nil, errors.New("the server repeats a cursor, so its list of tools never ends")
		}
		cursors[cursor], params.Cursor = true, &cursor
	}
}
