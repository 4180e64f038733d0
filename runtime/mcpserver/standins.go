package mcpserver

// This file holds every place where the server changes what a handler gave it to
// suit the client's revision. Each function works on a copy. What has no natural
// stand-in is left for the encoder to refuse.

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxCompletions is the most values that any revision allows.
const maxCompletions = 100

// fitResult also reports whether the result now names the server.
func fitResult[R any](c *Call, result R) (_ R, hasServerInfo bool) {
	var fitted any
	switch r := any(result).(type) {
	case *mcp.CallToolResult:
		if r != nil && !c.stateless && r.StructuredContent.IsZero() && onlyText(r.Content) {
			break // It fits every session, so it needs no copy.
		}
		out := c.fitToolResult(orZero(r))
		fitted, hasServerInfo = &out, c.nameServer(&out.Meta, out.ResultType)
	case *mcp.ListToolsResult:
		out := orZero(r)
		out.Tools = c.fitTools(out.Tools)
		fitted, hasServerInfo = &out, c.nameServer(&out.Meta, out.ResultType)
	case *mcp.GetPromptResult:
		out := orZero(r)
		out.Messages = slices.Clone(out.Messages)
		for i := range out.Messages {
			out.Messages[i].Content = c.fitBlock(out.Messages[i].Content)
		}
		fitted, hasServerInfo = &out, c.nameServer(&out.Meta, out.ResultType)
	case *mcp.ReadResourceResult:
		out := orZero(r)
		uri, _ := c.x.Params.Get("uri").Text()
		out.Contents = withURI(out.Contents, uri)
		fitted, hasServerInfo = &out, c.nameServer(&out.Meta, out.ResultType)
	case *mcp.CompleteResult:
		out := orZero(r)
		if list := &out.Completion; len(list.Values) > maxCompletions {
			list.Total = new(max(list.GetTotal(), int64(len(list.Values))))
			list.Values, list.HasMore = list.Values[:maxCompletions], new(true)
		}
		fitted = &out
	}
	if out, ok := fitted.(R); ok {
		return out, hasServerInfo
	}
	return result, false
}

// nameServer does the work of [Call.addServerInfo] ahead of encoding, where that is
// simple, and reports whether it did. That spares a large result a second pass.
func (c *Call) nameServer(meta **mcp.ResultMetaObject, resultType *string) bool {
	if !c.stateless || *meta != nil || resultType != nil {
		return false
	}
	*meta = c.server.identity
	return true
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// addServerInfo gives any stateless result its result type and the server's name.
func (c *Call) addServerInfo(raw wire.Raw) (wire.Raw, error) {
	c.mu.Lock()
	done := !raw.IsZero() && raw == c.withServerInfo
	c.mu.Unlock()
	if done {
		return raw, nil
	}
	if raw.Kind() == wire.KindArray { // Lenient decoding would take [] for an object.
		return wire.Raw{}, invalidResult(errors.New("expected an object, found an array"))
	}
	codec := wire.CodecFor[mcp.Result]()
	result, err := codec.FromRaw(raw, c.decode...)
	if err != nil {
		return wire.Raw{}, invalidResult(err)
	}
	if extension := c.server.resultTypeOwners[result.GetResultType()]; extension != "" {
		if err := c.RequireExtension(extension); err != nil {
			return wire.Raw{}, err
		}
	}
	if result.Meta == nil {
		result.Meta = c.server.identity
	} else if result.Meta.ServerInfo == nil {
		result.Meta.ServerInfo = &c.server.info
	}
	if raw, err = codec.ToRaw(result, c.encode...); err != nil {
		return wire.Raw{}, invalidResult(err)
	}
	return raw, nil
}

// fitToolResult sends structured content as text too: when there is no other
// content, and when the revision cannot carry it and no block repeats it.
func (d *dialect) fitToolResult(r mcp.CallToolResult) mcp.CallToolResult {
	if structured := r.StructuredContent; !structured.IsZero() {
		lost := d.revision < mcp.Revision20250618 || !d.stateless && !isObject(structured)
		if len(r.Content) == 0 || lost && !slices.ContainsFunc(r.Content, func(b mcp.ContentBlock) bool { return repeats(b, structured) }) {
			r.Content = append(slices.Clip(r.Content), &mcp.TextContent{Text: structured.String()})
		}
		if lost {
			r.StructuredContent = wire.Raw{}
		}
	}
	r.Content = d.fitBlocks(r.Content)
	return r
}

func repeats(block mcp.ContentBlock, value wire.Raw) bool {
	text, ok := block.(*mcp.TextContent)
	if !ok || text == nil {
		return false
	}
	if plain, ok := value.Text(); ok && plain == text.Text {
		return true
	}
	parsed, err := wire.ParseRaw([]byte(text.Text))
	return err == nil && parsed.Equal(value)
}

// withURI gives the URI to contents that have none.
func withURI(contents []mcp.ResourceData, uri string) []mcp.ResourceData {
	contents = slices.Clone(contents)
	for i := range contents {
		switch c := contents[i].(type) {
		case *mcp.TextResourceContents:
			if named := orZero(c); c != nil && c.URI == "" {
				named.URI, contents[i] = uri, &named
			}
		case *mcp.BlobResourceContents:
			if named := orZero(c); c != nil && c.URI == "" {
				named.URI, contents[i] = uri, &named
			}
		}
	}
	return contents
}

func onlyText(blocks []mcp.ContentBlock) bool {
	return !slices.ContainsFunc(blocks, func(b mcp.ContentBlock) bool { _, text := b.(*mcp.TextContent); return !text })
}

// fitBlocks copies the list only if it has more than text.
func (d *dialect) fitBlocks(blocks []mcp.ContentBlock) []mcp.ContentBlock {
	if onlyText(blocks) {
		return blocks
	}
	blocks = slices.Clone(blocks)
	for i := range blocks {
		blocks[i] = d.fitBlock(blocks[i])
	}
	return blocks
}

func (d *dialect) fitBlock(block mcp.ContentBlock) mcp.ContentBlock {
	if lacks(d, block, func(b mcp.ContentBlock) wire.Encodable { return &mcp.PromptMessage{Role: mcp.RoleUser, Content: b} }) {
		return asText(block)
	}
	return block
}

// lacks reports whether the client cannot be sent a block of this kind in the
// message that within makes. It asks the encoder, so a new kind needs no code here.
func lacks[B wire.Encodable](d *dialect, block B, within func(B) wire.Encodable) bool {
	v := reflect.ValueOf(block)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return false
	}
	switch any(block).(type) {
	case *mcp.TextContent:
		return false
	case *mcp.UnknownContentBlock, *mcp.UnknownSamplingMessageContentBlock:
		return !d.passThrough
	}
	// An empty block of the kind saves encoding a large one twice.
	empty := reflect.New(v.Type().Elem()).Interface().(B)
	refusal, ok := errors.AsType[*wire.RevisionError](wire.Validate(within(empty), d.encode...))
	return ok && refusal.Kind == wire.RefusedVariant
}

// asText says what a block was.
func asText(block wire.Encodable) *mcp.TextContent {
	if link, ok := block.(*mcp.ResourceLink); ok {
		text := fmt.Sprintf("Resource %s: %s", link.Name, link.URI)
		if link.Description != nil {
			text += "\n" + *link.Description
		}
		return &mcp.TextContent{Text: text, Annotations: link.Annotations}
	}
	// A block that cannot be written has no details to give.
	raw, _ := wire.ToRaw(block, wire.Lenient())
	var details []string
	for _, member := range []string{"type", "mimeType", "name", "uri"} {
		if detail, ok := raw.Get(member).Text(); ok {
			details = append(details, clip(detail))
		}
	}
	text := &mcp.TextContent{Text: fmt.Sprintf("[Content that this client cannot receive: %s]", cmp.Or(strings.Join(details, ", "), "unknown"))}
	if annotations := new(mcp.Annotations); raw.Get("annotations").Decode(annotations) == nil {
		text.Annotations = annotations
	}
	return text
}

func (d *dialect) fitTools(tools []mcp.Tool) []mcp.Tool {
	if d.stateless {
		return tools
	}
	tools = slices.Clone(tools)
	for i := range tools {
		t := &tools[i]
		if root, _ := t.OutputSchema.Get("type").Text(); root != "object" {
			t.OutputSchema = wire.Raw{}
		}
		t.InputSchema, t.OutputSchema = objectProperties(t.InputSchema), objectProperties(t.OutputSchema)
	}
	return tools
}

// objectRoot gives an input schema the root type that every revision demands,
// so that one tool without it does not fail the listing of all.
func objectRoot(schema wire.Raw) wire.Raw { return schema.With("type", wire.StringOf("object")) }

var booleanSchemas = map[string]wire.Raw{"true": wire.MustRaw(`{}`), "false": wire.MustRaw(`{"not":{}}`)}

// objectProperties spells the schemas true and false as objects where the
// revisions with sessions need one: directly under "properties".
func objectProperties(schema wire.Raw) wire.Raw {
	original := schema.Get("properties")
	properties := original
	for name, property := range original.Members() {
		if property.Kind() == wire.KindBool {
			properties = properties.With(name, booleanSchemas[property.String()])
		}
	}
	if properties == original {
		return schema
	}
	return schema.With("properties", properties)
}

func (d *dialect) fitSampling(params *mcp.CreateMessageRequestParams) *mcp.CreateMessageRequestParams {
	p := *params
	p.Tools = d.fitTools(p.Tools)
	within := func(b mcp.SamplingMessageContentBlock) wire.Encodable {
		return &mcp.SamplingMessage{Role: mcp.RoleUser, Content: []mcp.SamplingMessageContentBlock{b}}
	}
	p.Messages = slices.Clone(p.Messages)
	for i := range p.Messages {
		content := slices.Clone(p.Messages[i].Content)
		for j, block := range content {
			if lacks(d, block, within) {
				content[j] = asText(block)
			} else if result, ok := block.(*mcp.ToolResultContent); ok && result != nil {
				fitted := *result
				fitted.Content = d.fitBlocks(fitted.Content)
				content[j] = &fitted
			}
		}
		p.Messages[i].Content = content
	}
	return &p
}

func (d *dialect) fitElicitation(params mcp.ElicitRequestParams) mcp.ElicitRequestParams {
	switch p := params.(type) {
	case *mcp.ElicitRequestURLParams:
		if out := orZero(p); d.revision == mcp.Revision20251125 && out.ElicitationID == nil {
			out.ElicitationID = new(rand.Text())
			return &out
		}
	case *mcp.ElicitRequestFormParams:
		if out := orZero(p); d.revision == mcp.Revision20250618 {
			fields := slices.Clone(out.RequestedSchema.Properties)
			for i := range fields {
				fields[i].Value = legacyEnum(fields[i].Value)
			}
			out.RequestedSchema.Properties = fields
			return &out
		}
	}
	return params
}

// legacyEnum spells a single choice in the only way that 2025-06-18 has.
func legacyEnum(field mcp.PrimitiveSchemaDefinition) mcp.PrimitiveSchemaDefinition {
	switch f := field.(type) {
	case *mcp.UntitledSingleSelectEnumSchema:
		if f != nil {
			return &mcp.LegacyTitledEnumSchema{Title: f.Title, Description: f.Description, Enum: f.Enum, Extra: f.Extra}
		}
	case *mcp.TitledSingleSelectEnumSchema:
		if f != nil {
			legacy := &mcp.LegacyTitledEnumSchema{Title: f.Title, Description: f.Description, Extra: f.Extra}
			for _, option := range f.OneOf {
				legacy.Enum, legacy.EnumNames = append(legacy.Enum, option.Const), append(legacy.EnumNames, option.Title)
			}
			return legacy
		}
	}
	return field
}

// refuseArguments answers invalid tool arguments: as a result that the model
// sees from 2025-11-25 on, and as a protocol error before.
func (c *Call) refuseArguments(cause error) (*mcp.CallToolResult, error) {
	if c.revision >= mcp.Revision20251125 {
		c.server.logRefusal(c.ctx, &c.x, jsonrpc.CodeInvalidParams, cause)
		return errorResult(cause.Error()), nil
	}
	return nil, invalidParams("%v", cause)
}

// fitError replaces a code that the client's revision lacks.
func (c *Call) fitError(e *jsonrpc.Error) *jsonrpc.Error {
	if c.dialect == nil {
		return e
	}
	out := *e
	switch e.Code {
	case 0:
		// To a transport, code 0 is a result.
		out.Code = jsonrpc.CodeInternalError
	case jsonrpc.CodeResourceNotFound:
		if c.stateless {
			out.Code = jsonrpc.CodeInvalidParams
		}
	case jsonrpc.CodeInvalidParams:
		if !c.stateless && c.x.Method == mcp.MethodReadResource.Name && !e.Data.Get("uri").IsZero() {
			out.Code = jsonrpc.CodeResourceNotFound
		}
	case jsonrpc.CodeURLElicitationRequired:
		if c.revision != mcp.Revision20251125 {
			out.Code = jsonrpc.CodeInternalError
		}
	case jsonrpc.CodeMissingCapability, jsonrpc.CodeHeaderMismatch, jsonrpc.CodeUnsupportedRevision:
		if !c.stateless {
			out.Code = jsonrpc.CodeInternalError
		}
	default:
		// Stateless revisions keep this range for the codes that they define.
		if c.stateless && e.Code >= -32099 && e.Code <= -32020 {
			out.Code = jsonrpc.CodeInternalError
		}
	}
	return &out
}
