package main

import (
	"encoding/json"
	"errors"
	"slices"
	_ "unsafe" // for go:linkname

	"github.com/bytedance/sonic"
	goccy "github.com/goccy/go-json"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	segmentio "github.com/segmentio/encoding/json"

	"github.com/mcpgen/mcpgen/generated/mcp"
	exact "github.com/mcpgen/mcpgen/generated/mcp20251125"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// messageCodec is one contender's way with one type. Every decode makes a new
// value that does not depend on data, and every encode a new slice.
type messageCodec struct {
	decode func(data []byte) (any, error)
	encode func(v any) ([]byte, error)
	append func(dst []byte, v any) ([]byte, error)

	// outgoing, if set, turns a decoded value into the form that is quickest for
	// the contender to write: with its open values as raw JSON, as mcpgen has them.
	outgoing func(v any, message wire.Raw)
}

func sending[T any](c messageCodec, outgoing func(v *T, message wire.Raw)) messageCodec {
	c.outgoing = func(v any, message wire.Raw) { outgoing(v.(*T), message) }
	return c
}

func member(object wire.Raw, name string) json.RawMessage { return object.Get(name).Bytes() }

// codecsOf returns the contenders for a definition, in the order of codecNames.
func codecsOf(definition string) []messageCodec {
	switch definition {
	case "CallToolRequestParams":
		// With RawArguments set, as decoding leaves it, it would parse them again.
		mcpGo := sending(mcpGoCodec[mcpgo.CallToolParams](), func(v *mcpgo.CallToolParams, _ wire.Raw) {
			v.Arguments, v.RawArguments = v.RawArguments, nil
		})
		// The official server reads the raw form. Its client writes a map of arguments, which is slower.
		return lineUp[plainCall](exactCodec[exact.CallToolRequestParams](), mergedCodec[mcp.CallToolRequestParams](), mcpGo,
			func(*sdk.CallToolParamsRaw, wire.Raw) {})
	case "CallToolResult":
		parse := func(data []byte) (any, error) { return mcpgo.ParseCallToolResult((*json.RawMessage)(&data)) }
		return lineUp[plainResult](exactCodec[exact.CallToolResult](), mergedCodec[mcp.CallToolResult](), messageCodec{decode: parse, encode: json.Marshal},
			func(v *sdk.CallToolResult, message wire.Raw) {
				if v.StructuredContent != nil {
					v.StructuredContent = member(message, "structuredContent")
				}
			})
	case "ListToolsResult":
		mcpGo := sending(mcpGoCodec[mcpgo.ListToolsResult](), func(v *mcpgo.ListToolsResult, message wire.Raw) {
			for i, tool := range slices.Collect(message.Get("tools").Items()) {
				v.Tools[i].InputSchema, v.Tools[i].RawInputSchema = mcpgo.ToolInputSchema{}, member(tool, "inputSchema")
			}
		})
		return lineUp[plainTools](exactCodec[exact.ListToolsResult](), mergedCodec[mcp.ListToolsResult](), mcpGo,
			func(v *sdk.ListToolsResult, message wire.Raw) {
				for i, tool := range slices.Collect(message.Get("tools").Items()) {
					v.Tools[i].InputSchema = member(tool, "inputSchema")
				}
			})
	case "ListResourcesResult":
		return lineUp[plainResources](exactCodec[exact.ListResourcesResult](), mergedCodec[mcp.ListResourcesResult](), mcpGoCodec[mcpgo.ListResourcesResult](),
			func(*sdk.ListResourcesResult, wire.Raw) {})
	}
	panic("no contenders for " + definition)
}

// lineUp adds the contenders that work on the official SDK's type, which outgoing
// prepares for writing, and those that work on a plain struct.
func lineUp[Plain, Official any](exact, merged, mcpGo messageCodec, outgoing func(*Official, wire.Raw)) []messageCodec {
	return []messageCodec{
		codecExact:     exact,
		codecMerged:    merged,
		codecOfficial:  sending(plainCodec[Official](officialUnmarshal, officialMarshal), outgoing),
		codecMCPGo:     mcpGo,
		codecSegmentio: sending(plainCodec[Official](segmentio.Unmarshal, segmentio.Marshal), outgoing),
		codecSonic:     plainCodec[Plain](sonic.Unmarshal, sonic.Marshal),
		codecSonicStd:  plainCodec[Plain](sonic.ConfigStd.Unmarshal, sonic.ConfigStd.Marshal),
		codecGoccy:     plainCodec[Plain](goccy.Unmarshal, goccy.Marshal),
	}
}

type generatedType[T any] interface {
	*T
	wire.Decodable
	wire.Encodable
}

func exactCodec[T any, P generatedType[T]]() messageCodec {
	return messageCodec{
		decode: func(data []byte) (any, error) {
			v := P(new(T))
			return v, wire.Unmarshal(data, v)
		},
		encode: func(v any) ([]byte, error) { return wire.Marshal(v.(P)) },
		append: func(dst []byte, v any) ([]byte, error) { return wire.Append(dst, v.(P)) },
	}
}

func mergedCodec[T any, P generatedType[T]]() messageCodec {
	const revision = mcp.Revision20251125
	return messageCodec{
		decode: func(data []byte) (any, error) {
			v := P(new(T))
			return v, mcp.Unmarshal(revision, data, v)
		},
		encode: func(v any) ([]byte, error) { return mcp.Marshal(revision, v.(P)) },
		append: func(dst []byte, v any) ([]byte, error) { return mcp.Append(dst, revision, v.(P)) },
	}
}

func plainCodec[T any](unmarshal func([]byte, any) error, marshal func(any) ([]byte, error)) messageCodec {
	return messageCodec{encode: marshal, decode: func(data []byte) (any, error) {
		v := new(T)
		return v, unmarshal(data, v)
	}}
}

// The official SDK reads and writes params and results with two functions of its
// internal packages. Linking to them measures its own code and not an imitation;
// should a release move them, the build fails.

//go:linkname officialUnmarshal github.com/modelcontextprotocol/go-sdk/internal/json.Unmarshal
func officialUnmarshal(data []byte, v any) error

//go:linkname officialMarshal github.com/modelcontextprotocol/go-sdk/internal/jsonrpc2.jsonMarshal
func officialMarshal(v any) ([]byte, error)

func mcpGoCodec[T any]() messageCodec { return plainCodec[T](json.Unmarshal, json.Marshal) }

func checkSonic() error {
	if sonic.APIKind != sonic.UseSonicJSON {
		return errors.New("sonic does not support this Go or this processor, and would fall back to encoding/json")
	}
	return nil
}

// The structs for sonic and goccy have only the members that the messages use, no pointers
// and no unions, and keep open values raw, as generated types do.
type (
	plainCall struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments,omitempty"`
		Meta      struct {
			ProgressToken string `json:"progressToken,omitempty"`
		} `json:"_meta"`
	}
	plainResult struct {
		Content []struct {
			Type     string `json:"type"`
			Text     string `json:"text,omitempty"`
			MIMEType string `json:"mimeType,omitempty"`
			Data     string `json:"data,omitempty"`
		} `json:"content"`
		StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	}
	plainTools struct {
		Tools []struct {
			Name        string          `json:"name"`
			Title       string          `json:"title,omitempty"`
			Description string          `json:"description,omitempty"`
			InputSchema json.RawMessage `json:"inputSchema"`
			Annotations struct {
				ReadOnlyHint  bool `json:"readOnlyHint"`
				OpenWorldHint bool `json:"openWorldHint"`
			} `json:"annotations"`
		} `json:"tools"`
	}
	plainResources struct {
		Resources []struct {
			URI         string `json:"uri"`
			Name        string `json:"name"`
			MIMEType    string `json:"mimeType,omitempty"`
			Size        int64  `json:"size,omitempty"`
			Description string `json:"description,omitempty"`
		} `json:"resources"`
		NextCursor string `json:"nextCursor,omitempty"`
	}
)
