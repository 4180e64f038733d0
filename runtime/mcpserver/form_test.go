package mcpserver_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func askingFor[T any](ctx context.Context, c call) (result, error) {
	filled, err := mcpserver.AskForm[T](ctx, c, "k", "Well?")
	return mcpserver.Text(fmt.Sprint(filled)), err
}

func TestAFormFromAStruct(t *testing.T) {
	type booking struct {
		Name   string  `json:"name" jsonschema:"Who comes."`
		Guests int8    `json:"guests,omitempty" default:"2" minimum:"1"`
		Room   string  `json:"room,omitempty" enum:"single,double"`
		Note   *string `json:"note,omitempty"`
		Late   bool    `json:"late,omitempty"`
	}
	linepeer.Each(t, mcp.Revision20250618, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, withTool(t, askingFor[booking]), rev)
		answer := func(answer string) linepeer.Transcript {
			return p.Converse("tools/call", callT, func(wire.Raw) string { return answer })
		}
		got := answer(`{"action":"accept","content":{"name":"Ada","room":"double","note":null,"unasked":1}}`)
		require.Equal(t, "{Ada 2 double <nil> false}", text(got.Response, "result/content/0/text"), "%s", got.Response)
		schema := at(got.Questions[0], "params/requestedSchema")
		assert.Equal(t, `["name"] Who comes. ["single","double"]`, text(schema, "required")+" "+text(schema, "properties/name/description")+" "+text(schema, "properties/room/enum"))

		for content, field := range map[string]string{`{}`: "/name", `{"name":"a","room":"suite"}`: "/room", `{"name":"a","guests":0}`: "/guests", `{"name":"a","guests":300}`: "/guests"} {
			failed(t, answer(`{"action":"accept","content":`+content+`}`).Response, -32602, field)
		}
		assert.Equal(t, mcpserver.ErrFormDeclined.Error(), text(answer(`{"action":"decline"}`).Response, "result/content/0/text"))
		assert.Equal(t, mcpserver.ErrFormDismissed.Error(), text(answer(`{"action":"cancel"}`).Response, "result/content/0/text"))
	})
}

func TestAFormWithoutFieldsIsAConfirmation(t *testing.T) {
	got := as(t, withTool(t, askingFor[struct{}]), "").Converse("tools/call", callT, func(wire.Raw) string { return `{"action":"accept"}` })
	assert.Equal(t, "{}", text(got.Response, "result/content/0/text"))
}

func TestAStructThatIsNoFormIsNotAsked(t *testing.T) {
	var book logBook
	failed(t, as(t, withTool(t, askingFor[struct{ Inner query }], book.option()), "").Call("tools/call", callT), -32603, "form is not valid")
	assert.Contains(t, book.String(), "/properties/Inner")
}

func TestEveryRuleOfAFormIsEnforced(t *testing.T) {
	p := as(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		_, err := c.Elicit(ctx, "k", form(`{"type":"object","properties":{"name":{"type":"string","pattern":"^A"}}}`))
		return nil, err
	}), "")
	failed(t, p.Converse("tools/call", callT, names("Bo")).Response, -32602, "/content/name")
	assert.Equal(t, "complete", text(p.Converse("tools/call", callT, names("Ada")).Response, "result/resultType"))
}

func TestAddToolRefusesASchemaThatDoesNotCompile(t *testing.T) {
	defer func() { assert.Regexp(t, `AddTool\("t"\).*/properties/key`, recover()) }()
	broken := tool.WithInputSchema(wire.MustRaw(`{"type":"object","properties":{"key":{"$ref":"#/nowhere"}}}`))
	mcpserver.AddTool(newServer(t), tool.For[query, string]("t", "", broken), func(context.Context, call, query) (string, error) { return "", nil })
}
