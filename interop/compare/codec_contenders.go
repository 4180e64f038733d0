package main

import (
	"encoding/json"
	"errors"
	_ "unsafe" // for go:linkname

	"github.com/bytedance/sonic"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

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
}

// codecsOf returns the contenders for a definition, in the order of codecNames.
func codecsOf(definition string) []messageCodec {
	switch definition {
	case "CallToolRequestParams":
		return []messageCodec{
			exactCodec[exact.CallToolRequestParams](), mergedCodec[mcp.CallToolRequestParams](),
			// Its server reads the raw form. Its client writes a map of arguments, which is slower.
			officialCodec[sdk.CallToolParamsRaw](),
			plainCodec[mcpgo.CallToolParams](json.Unmarshal, json.Marshal), sonicCodec[plainCall](),
		}
	case "CallToolResult":
		parse := func(data []byte) (any, error) { return mcpgo.ParseCallToolResult((*json.RawMessage)(&data)) }
		return []messageCodec{
			exactCodec[exact.CallToolResult](), mergedCodec[mcp.CallToolResult](), officialCodec[sdk.CallToolResult](),
			{decode: parse, encode: json.Marshal}, sonicCodec[plainResult](),
		}
	case "ListToolsResult":
		return []messageCodec{
			exactCodec[exact.ListToolsResult](), mergedCodec[mcp.ListToolsResult](), officialCodec[sdk.ListToolsResult](),
			plainCodec[mcpgo.ListToolsResult](json.Unmarshal, json.Marshal), sonicCodec[plainTools](),
		}
	case "ListResourcesResult":
		return []messageCodec{
			exactCodec[exact.ListResourcesResult](), mergedCodec[mcp.ListResourcesResult](), officialCodec[sdk.ListResourcesResult](),
			plainCodec[mcpgo.ListResourcesResult](json.Unmarshal, json.Marshal), sonicCodec[plainResources](),
		}
	}
	panic("no contenders for " + definition)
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

func officialCodec[T any]() messageCodec { return plainCodec[T](officialUnmarshal, officialMarshal) }

func sonicCodec[T any]() messageCodec { return plainCodec[T](sonic.Unmarshal, sonic.Marshal) }

func checkSonic() error {
	if sonic.APIKind != sonic.UseSonicJSON {
		return errors.New("sonic does not support this Go or this processor, and would fall back to encoding/json")
	}
	return nil
}

// The structs for sonic have only the members that the messages use, no pointers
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
