package mcpserver

// This file says what a handler may send to its client.

import (
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// isDeclared reports whether a value is an object, which PHP writes as [] when it
// is empty.
func isDeclared(capability wire.Raw) bool {
	return isObject(capability) || capability.String() == "[]"
}

// clientTakesQuestions reports whether any question could be put to the client.
func (c *Call) clientTakesQuestions() bool {
	for name := range c.capabilities.Members() {
		if name == "elicitation" || name == "sampling" || name == "roots" {
			return true
		}
	}
	return false
}

func (c *Call) mayElicit(byURL bool) error {
	declared := c.capabilities.Get("elicitation")
	hasURL := c.revision >= mcp.Revision20251125 && isDeclared(declared.Get("url"))
	if byURL {
		return c.need(hasURL, mcp.Revision20251125, "elicitation by URL", `{"elicitation":{"url":{}}}`)
	}
	// A client that names no mode has forms.
	hasForm := isDeclared(declared) && (!hasURL || isDeclared(declared.Get("form")))
	return c.need(hasForm, mcp.Revision20250618, "elicitation by form", `{"elicitation":{"form":{}}}`)
}

func (c *Call) maySample(withTools bool) error {
	declared := c.capabilities.Get("sampling")
	if withTools {
		return c.need(isDeclared(declared.Get("tools")), mcp.Revision20251125, "sampling with tools", `{"sampling":{"tools":{}}}`)
	}
	return c.need(isDeclared(declared), mcp.Revision20241105, "sampling", `{"sampling":{}}`)
}

func (c *Call) mayListRoots() error {
	return c.need(isDeclared(c.capabilities.Get("roots")), mcp.Revision20241105, "roots", `{"roots":{}}`)
}

// mayRequest holds a request that is made by hand to the same capabilities.
func (c *Call) mayRequest(method string, params wire.Raw) error {
	switch method {
	case mcp.MethodElicit.Name:
		mode, _ := params.Get("mode").Text()
		return c.mayElicit(mode == "url")
	case mcp.MethodCreateMessage.Name:
		return c.maySample(!isAbsent(params.Get("tools")) || !isAbsent(params.Get("toolChoice")))
	case mcp.MethodListRoots.Name:
		return c.mayListRoots()
	}
	return nil
}

// need fails unless a capability, which exists from revision since, was declared.
func (c *Call) need(declared bool, since mcp.Revision, what, required string) error {
	e := &jsonrpc.Error{Code: jsonrpc.CodeMissingCapability}
	switch relay, _ := c.x.Peer.(relayPeer); {
	case c.keepsNoSession() || relay.sessionless:
		e.Message = fmt.Sprintf("the server keeps no sessions, so it cannot ask a client of %s for %s", c.revision, what)
	case c.revision < since:
		e.Message = fmt.Sprintf("the client speaks %s, and the capability for %s starts with %s", c.revision, what, since)
	case !declared:
		e.Message = "the client has not declared the capability for " + what
	default:
		return nil
	}
	e.Data = wire.MustRaw(`{"requiredCapabilities":` + required + `}`)
	return &missingCapability{e}
}

type missingCapability struct{ cause *jsonrpc.Error }

func (m *missingCapability) Error() string { return m.cause.Error() }

func (m *missingCapability) Unwrap() []error { return []error{m.cause, ErrMissingCapability} }

// mayNotify refuses the notifications whose tokens, ids and audience the server keeps.
func mayNotify(method string) error {
	var instead string
	switch method {
	case mcp.NotificationProgress.Name:
		instead = "use Call.Progress"
	case mcp.NotificationToolListChanged.Name:
		instead = "use Server.ToolsChanged"
	case mcp.NotificationPromptListChanged.Name:
		instead = "use Server.PromptsChanged"
	case mcp.NotificationResourceListChanged.Name:
		instead = "use Server.ResourcesChanged"
	case mcp.NotificationResourceUpdated.Name:
		instead = "use Server.ResourceUpdated"
	case mcp.NotificationCancelled.Name:
		instead = "end the context of the request"
	case mcp.NotificationSubscriptionsAcknowledged.Name:
		instead = "the server sends it by itself"
	default:
		return nil
	}
	return fmt.Errorf("a handler cannot send %s: %s", method, instead)
}
