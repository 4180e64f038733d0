package mcpclient_test

import (
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// joinNames reads a listing to its end.
func joinNames[T any](items iter.Seq2[T, error], name func(T) string) *future[string] {
	return start(func() (names string, _ error) {
		for item, err := range items {
			if err != nil {
				return names, err
			}
			names += name(item)
		}
		return names, nil
	})
}

func promptName(p mcp.Prompt) string { return p.Name }

func TestListingIsWholeOrEndsWithAnError(t *testing.T) {
	page := func(next string, names ...string) string {
		for i, name := range names {
			names[i] = `{"name":"` + name + `"}`
		}
		return `{"prompts":[` + strings.Join(names, ",") + `],"nextCursor":` + next + `}`
	}
	for name, row := range map[string]struct {
		pages []string
		want  string
		whole bool
	}{
		"an empty cursor":              {[]string{page(`""`, "a"), page("null", "b")}, "ab", true},
		"an empty cursor for none":     {[]string{page(`"x"`, "a"), page(`""`, "b"), page(`"x"`, "a")}, "ab", true},
		"one page and an empty cursor": {[]string{page(`""`, "a"), page(`""`, "a")}, "a", true},
		"one cursor for all pages":     {[]string{page(`"x"`, "a"), page(`"x"`, "b"), page("null", "c")}, "abc", true},
		"an empty page":                {[]string{page(`"x"`), page("null", "a")}, "a", true},
		"the cursor is ignored":        {[]string{page(`"x"`, "a", "b"), page(`"x"`, "a", "b")}, "ab", false},
		"a cycle":                      {[]string{page(`"x"`, "a"), page(`"y"`, "a", "b"), page(`"x"`, "c"), page(`"y"`, "b")}, "abc", false},
		"a cursor that is a number":    {[]string{page("2", "a")}, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, p *peer) {
				c, _ := p.connect(session)
				names, cursor := joinNames(c.Prompts(t.Context()), promptName), ""
				for _, page := range row.pages {
					require.Equal(t, cursor, p.expect("prompts/list").result(page).at("params", "cursor"))
					cursor = wire.MustRaw(page).Get("nextCursor").String()
				}
				if row.whole {
					names.must(t)
				} else {
					require.ErrorIs(t, names.failure(), jsonrpc.ErrInvalidResponse)
				}
				require.Equal(t, row.want, names.value)
			})
		})
	}
}

func TestListingWithEndlessCursorsEnds(t *testing.T) {
	for want, newItems := range map[string]bool{"1000 pages in a row had nothing new": false, "more than 100000 pages": true} {
		n := 0
		listing := mcpclient.Pages(func(*string) (items []string, next *string, _ error) {
			if n++; newItems {
				items = []string{fmt.Sprint(n)}
			}
			return items, new(fmt.Sprint(n)), nil
		}, func(item *string) string { return *item })
		require.ErrorContains(t, joinNames(listing, func(string) string { return "" }).failure(), want)
	}
}

func TestBadItemOfAListingCostsNoOther(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		answer := func(method, member, rest string, names *future[string]) {
			p.expect(method).result(fmt.Sprintf(`{%q:[null,{"name":"a"%[2]s},{"name":5%[2]s},{},{"name":"b"%[2]s}]}`, member, rest))
			require.Equal(t, "ab", names.must(t), method)
			require.Equal(t, 3, strings.Count(p.logged(), `listing" method=`+method))
			time.Sleep(time.Minute) // for the log's rate limit
		}
		ctx := t.Context()
		answer("tools/list", "tools", `,"inputSchema":{"type":"object"}`, joinNames(c.Tools(ctx), func(t mcp.Tool) string { return t.Name }))
		answer("prompts/list", "prompts", "", joinNames(c.Prompts(ctx), promptName))
		answer("resources/list", "resources", `,"uri":"a:b"`, joinNames(c.Resources(ctx), func(r mcp.Resource) string { return r.Name }))
		answer("resources/templates/list", "resourceTemplates", `,"uriTemplate":"a:{b}"`,
			joinNames(c.ResourceTemplates(ctx), func(r mcp.ResourceTemplate) string { return r.Name }))

		names := joinNames(c.Prompts(ctx), promptName)
		p.expect("prompts/list").result(`{"prompts":[` + strings.Repeat("1,", 1000) + `{"name":"a"}]}`)
		require.Equal(t, "a", names.must(t))
		require.Equal(t, 4*3+10, strings.Count(p.logged(), "skipped an item"))

		names = joinNames(c.Prompts(ctx), promptName)
		p.expect("prompts/list").result(`{"prompts":"none"}`)
		require.ErrorIs(t, names.failure(), jsonrpc.ErrInvalidResponse)
	})
}
