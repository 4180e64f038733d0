package matrix

import (
	"github.com/mcpgen/mcpgen/generated/mcp"
	a "github.com/mcpgen/mcpgen/generated/mcp20241105"
	b "github.com/mcpgen/mcpgen/generated/mcp20250326"
	c "github.com/mcpgen/mcpgen/generated/mcp20250618"
	d "github.com/mcpgen/mcpgen/generated/mcp20251125"
	e "github.com/mcpgen/mcpgen/generated/mcp20260728"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A decoder reads a value strictly as one generated type.
type decoder func(wire.Raw, ...wire.Option) error

func as[T any](codec wire.Codec[T]) decoder {
	return func(raw wire.Raw, opts ...wire.Option) error {
		_, err := codec.FromRaw(raw, opts...)
		return err
	}
}

type resultOf struct {
	method string
	decode decoder
}

func of[P, R any](m wire.Method[P, R]) resultOf { return resultOf{m.Name, as(m.Result)} }

// decoders are what the checks need of one generated package.
type decoders struct {
	message, failure, inputRequired        decoder
	clientRequest, serverRequest           decoder
	clientNotification, serverNotification decoder
	results                                []resultOf
}

// merged reads a revision with the package of all revisions, so that a new one is
// checked without an entry in exacts.
func merged(revision mcp.Revision) decoders {
	d := decoders{
		message:            as(mcp.JSONRPCMessageCodec),
		failure:            as(wire.CodecFor[mcp.JSONRPCErrorResponse]()),
		clientRequest:      as(mcp.ClientRequestCodec),
		serverRequest:      as(mcp.ServerRequestCodec),
		clientNotification: as(mcp.ClientNotificationCodec),
		serverNotification: as(mcp.ServerNotificationCodec),
		results: []resultOf{
			of(mcp.MethodComplete), of(mcp.MethodElicit), of(mcp.MethodInitialize), of(mcp.MethodSetLevel),
			of(mcp.MethodPing), of(mcp.MethodGetPrompt), of(mcp.MethodListPrompts), of(mcp.MethodListResources),
			of(mcp.MethodReadResource), of(mcp.MethodSubscribe), of(mcp.MethodListResourceTemplates), of(mcp.MethodUnsubscribe),
			of(mcp.MethodListRoots), of(mcp.MethodCreateMessage), of(mcp.MethodCallTool), of(mcp.MethodListTools),
			of(mcp.MethodDiscover), of(mcp.MethodSubscriptionsListen),
		},
	}
	if mcpserver.Stateless(revision) {
		d.serverRequest, d.inputRequired = nil, as(wire.CodecFor[mcp.InputRequiredResult]())
	}
	return d
}

// exacts give a second opinion, from code that the server and client do not use.
var exacts = map[mcp.Revision]decoders{
	a.Revision: {
		message:            as(a.JSONRPCMessageCodec),
		failure:            as(wire.CodecFor[a.JSONRPCError]()),
		clientRequest:      as(a.ClientRequestCodec),
		serverRequest:      as(a.ServerRequestCodec),
		clientNotification: as(a.ClientNotificationCodec),
		serverNotification: as(a.ServerNotificationCodec),
		results: []resultOf{
			of(a.MethodComplete), of(a.MethodInitialize), of(a.MethodSetLevel), of(a.MethodPing),
			of(a.MethodGetPrompt), of(a.MethodListPrompts), of(a.MethodListResources), of(a.MethodReadResource),
			of(a.MethodSubscribe), of(a.MethodListResourceTemplates), of(a.MethodUnsubscribe), of(a.MethodListRoots),
			of(a.MethodCreateMessage), of(a.MethodCallTool), of(a.MethodListTools),
		},
	},
	b.Revision: {
		message:            as(b.JSONRPCMessageCodec),
		failure:            as(wire.CodecFor[b.JSONRPCError]()),
		clientRequest:      as(b.ClientRequestCodec),
		serverRequest:      as(b.ServerRequestCodec),
		clientNotification: as(b.ClientNotificationCodec),
		serverNotification: as(b.ServerNotificationCodec),
		results: []resultOf{
			of(b.MethodComplete), of(b.MethodInitialize), of(b.MethodSetLevel), of(b.MethodPing),
			of(b.MethodGetPrompt), of(b.MethodListPrompts), of(b.MethodListResources), of(b.MethodReadResource),
			of(b.MethodSubscribe), of(b.MethodListResourceTemplates), of(b.MethodUnsubscribe), of(b.MethodListRoots),
			of(b.MethodCreateMessage), of(b.MethodCallTool), of(b.MethodListTools),
		},
	},
	c.Revision: {
		message:            as(c.JSONRPCMessageCodec),
		failure:            as(wire.CodecFor[c.JSONRPCError]()),
		clientRequest:      as(c.ClientRequestCodec),
		serverRequest:      as(c.ServerRequestCodec),
		clientNotification: as(c.ClientNotificationCodec),
		serverNotification: as(c.ServerNotificationCodec),
		results: []resultOf{
			of(c.MethodComplete), of(c.MethodElicit), of(c.MethodInitialize), of(c.MethodSetLevel),
			of(c.MethodPing), of(c.MethodGetPrompt), of(c.MethodListPrompts), of(c.MethodListResources),
			of(c.MethodReadResource), of(c.MethodSubscribe), of(c.MethodListResourceTemplates), of(c.MethodUnsubscribe),
			of(c.MethodListRoots), of(c.MethodCreateMessage), of(c.MethodCallTool), of(c.MethodListTools),
		},
	},
	d.Revision: {
		message:            as(d.JSONRPCMessageCodec),
		failure:            as(wire.CodecFor[d.JSONRPCErrorResponse]()),
		clientRequest:      as(d.ClientRequestCodec),
		serverRequest:      as(d.ServerRequestCodec),
		clientNotification: as(d.ClientNotificationCodec),
		serverNotification: as(d.ServerNotificationCodec),
		results: []resultOf{
			of(d.MethodComplete), of(d.MethodElicit), of(d.MethodInitialize), of(d.MethodSetLevel),
			of(d.MethodPing), of(d.MethodGetPrompt), of(d.MethodListPrompts), of(d.MethodListResources),
			of(d.MethodReadResource), of(d.MethodSubscribe), of(d.MethodListResourceTemplates), of(d.MethodUnsubscribe),
			of(d.MethodListRoots), of(d.MethodCreateMessage), of(d.MethodCallTool), of(d.MethodListTools),
		},
	},
	e.Revision: {
		message:            as(e.JSONRPCMessageCodec),
		failure:            as(wire.CodecFor[e.JSONRPCErrorResponse]()),
		clientRequest:      as(e.ClientRequestCodec),
		inputRequired:      as(wire.CodecFor[e.InputRequiredResult]()),
		clientNotification: as(wire.CodecFor[e.ClientNotification]()),
		serverNotification: as(e.ServerNotificationCodec),
		results: []resultOf{
			of(e.MethodComplete), of(e.MethodElicit), of(e.MethodGetPrompt), of(e.MethodListPrompts),
			of(e.MethodListResources), of(e.MethodReadResource), of(e.MethodListResourceTemplates), of(e.MethodListRoots),
			of(e.MethodCreateMessage), of(e.MethodDiscover), of(e.MethodSubscriptionsListen), of(e.MethodCallTool),
			of(e.MethodListTools),
		},
	},
}
