package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

// shop has two tools that ask twice. One remembers the price first.
func shop(price int) http.Handler {
	s := mcpserver.New(mcp.Implementation{Name: "shop", Version: "1"}, mcpserver.WithStateKeys([]byte("a key of thirty-two bytes or more")))
	askTwice := func(ctx context.Context, call *mcpserver.Call, _ struct{}) (string, error) {
		var actions []mcp.ElicitAction
		for _, key := range []string{"wrap", "pay"} {
			answer, err := call.Elicit(ctx, key, &mcp.ElicitRequestFormParams{Message: key + "?"})
			if err != nil {
				return "", err
			}
			actions = append(actions, answer.Action)
		}
		return fmt.Sprint(actions), nil
	}
	mcpserver.AddTool(s, tool.For[struct{}, string]("ask", ""), askTwice)
	mcpserver.AddTool(s, tool.For[struct{}, string]("buy", ""), func(ctx context.Context, call *mcpserver.Call, in struct{}) (string, error) {
		quoted, err := mcpserver.Remember(call, "price", func() (int, error) { return price, nil })
		if err != nil {
			return "", err
		}
		actions, err := askTwice(ctx, call, in)
		return fmt.Sprint(actions, " at ", quoted), err
	})
	return mcphttp.NewHandler(s)
}

// round calls a tool in 2026-07-28, with more members for its params.
func round(h http.Handler, name, members string) string {
	const meta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}`
	response, _ := exchange(h, "POST", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`",`+members+`"_meta":`+meta+`}}`,
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", name)
	return response
}

// answering returns the members that answer the question in a response.
func answering(response, key, action string) string {
	expect(response, key+"?", `"requestState"`)
	state := regexp.MustCompile(`"requestState":"[^"]*"`).FindString(response)
	return state + `,"inputResponses":{"` + key + `":{"action":"` + action + `"}},`
}

func writeState(dir folder) {
	h := shop(42)
	for _, name := range []string{"ask", "buy"} {
		dir.save(name, round(h, name, answering(round(h, name, ""), "wrap", "decline")))
	}
}

func readState(dir folder) {
	h := shop(99)
	expect(round(h, "ask", answering(dir.load("ask"), "pay", "cancel")), `"[decline cancel]"`)
	expect(round(h, "buy", answering(dir.load("buy"), "pay", "cancel")), `"[decline cancel] at 42"`)
}
