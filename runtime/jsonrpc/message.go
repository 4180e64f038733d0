package jsonrpc

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/outline"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// Kind says what a [Message] is, and so which of its fields are set.
type Kind uint8

// The kinds of message.
const (
	// Invalid is input to be answered with Error, and with ID if it is set.
	Invalid Kind = iota
	// Request has ID, Method and perhaps Params.
	Request
	// Notification has Method and perhaps Params.
	Notification
	// Response has ID and Result, or Error and perhaps ID.
	Response
	// InvalidResponse was meant as a response, so it must not be answered.
	// Error says what is wrong with it, and ID is set if it could be read.
	InvalidResponse
	// Batch has at least one item in Batch, and none of them is a Batch.
	Batch
)

// Message is what [Parse] found in one frame.
type Message struct {
	Kind   Kind
	ID     wire.RequestID
	Method string
	Params wire.Raw
	Result wire.Raw
	Error  *Error
	Batch  []Message

	tooLarge, hasMethod bool
}

// maxBatch keeps a frame of tiny items from growing a hundredfold in memory.
const maxBatch = 10_000

var byteOrderMark = []byte("\xef\xbb\xbf")

// Parse reads one frame leniently, and does not keep data. It cannot fail: bad
// input is a message of kind [Invalid] or [InvalidResponse], with its id
// wherever one can be read, even from truncated or too deeply nested JSON. A
// batch has at most 10,000 items. A maxDepth of 0 is the default nesting limit.
// Invalid UTF-8 becomes U+FFFD, except that it makes a tool's arguments invalid.
func Parse(data []byte, maxDepth int) Message {
	options := [2]wire.Option{wire.Lenient(), wire.MaxDepth(maxDepth)}
	opts := options[:]
	if maxDepth <= 0 {
		opts = opts[:1]
	}
	if len(data) == 0 || data[0] != '{' {
		data = bytes.TrimLeft(bytes.TrimPrefix(data, byteOrderMark), " \t\r\n")
	}
	if len(data) == 0 || data[0] != '[' {
		return refuseRepaired(parseOne(data, opts), func() bool { return !utf8.Valid(data) })
	}
	list, err := wire.RawCodec.Unmarshal(data, opts...)
	if err != nil {
		return invalid(nil, describe(err))
	}
	var batch []Message
	repaired := sync.OnceValue(func() bool { return !utf8.Valid(data) })
	for item := range list.Items() {
		if len(batch) == maxBatch {
			return invalid(nil, Errorf(CodeInvalidRequest, "a batch has a limit of %d messages", maxBatch))
		}
		batch = append(batch, refuseRepaired(parseOne(item.Bytes(), opts), repaired))
	}
	if len(batch) == 0 {
		return invalid(nil, Errorf(CodeInvalidRequest, "a batch must not be empty"))
	}
	return Message{Kind: Batch, Batch: batch}
}

// refuseRepaired turns away a tool call in whose arguments lenient decoding may
// have replaced invalid UTF-8, since the tool could not tell that from what was sent.
func refuseRepaired(m Message, frameWasRepaired func() bool) Message {
	const replacement = string(utf8.RuneError)
	if m.Kind != Request || m.Method != mcp.MethodCallTool.Name || !strings.Contains(m.Params.String(), replacement) ||
		!strings.Contains(m.Params.Get("arguments").String(), replacement) || !frameWasRepaired() {
		return m
	}
	return Message{Kind: Invalid, ID: m.ID, Error: Errorf(CodeInvalidParams, "the tool's arguments are not valid UTF-8"), hasMethod: true}
}

func parseOne(data []byte, opts []wire.Option) Message {
	if m, ok := parseUsual(data, opts); ok {
		return m
	}
	envelope, err := mcp.JSONRPCMessageCodec.Unmarshal(data, opts...)
	if err != nil {
		return invalid(data, describe(err))
	}
	switch m := envelope.(type) {
	case *mcp.JSONRPCRequest:
		return Message{Kind: Request, ID: m.ID, Method: m.Method, Params: m.Params}
	case *mcp.JSONRPCNotification:
		return Message{Kind: Notification, Method: m.Method, Params: m.Params}
	case *mcp.JSONRPCResultResponse:
		return Message{Kind: Response, ID: m.ID, Result: m.Result}
	case *mcp.JSONRPCErrorResponse:
		return Message{Kind: Response, ID: m.ID, Error: (*Error)(&m.Error)}
	case *mcp.UnknownJSONRPCMessage:
		if tidy := withoutNullHalf(m.Raw); tidy != nil {
			return parseOne(tidy, opts)
		}
	}
	// Lenient decoding kept it as an unknown variant; strict decoding says why.
	if _, err := mcp.JSONRPCMessageCodec.Unmarshal(data, opts[1:]...); err != nil {
		return invalid(data, Errorf(CodeInvalidRequest, "not a JSON-RPC message: %v", err))
	}
	return invalid(nil, Errorf(CodeInvalidRequest, "a batch must not contain a batch"))
}

// parseUsual spares a request or a result the union's look at every member. It
// guesses the variant from the first bytes, and holds to the guess only if that
// decodes with no member left over, when the union could choose no other.
func parseUsual(data []byte, opts []wire.Option) (Message, bool) {
	var guess wire.Codec[Message]
	head := data[:min(len(data), 96)]
	switch _, method, named := bytes.Cut(head, []byte(`method":`)); {
	case named && !bytes.HasPrefix(bytes.TrimLeft(method, " "), []byte(`"notifications/`)):
		guess.Decode = decodeRequest
	case !named && bytes.Contains(head, []byte(`result":`)):
		guess.Decode = decodeResult
	default:
		return Message{}, false
	}
	m, err := guess.Unmarshal(data, opts...)
	return m, err == nil && m.Kind != Invalid
}

func decodeRequest(d *wireimpl.Decoder) Message {
	var r mcp.JSONRPCRequest
	if r.DecodeWire(d); r.Extra.Len() > 0 {
		return Message{Kind: Invalid}
	}
	return Message{Kind: Request, ID: r.ID, Method: r.Method, Params: r.Params}
}

func decodeResult(d *wireimpl.Decoder) Message {
	var r mcp.JSONRPCResultResponse
	if r.DecodeWire(d); r.Extra.Len() > 0 {
		return Message{Kind: Invalid}
	}
	return Message{Kind: Response, ID: r.ID, Result: r.Result}
}

// withoutNullHalf mends a response that has both a result and an error, one of
// them null, as serializers that write every field make them. It returns nil for
// any other message.
func withoutNullHalf(message wire.Raw) []byte {
	null, other := "error", "result"
	if message.Get(null).Kind() != wire.KindNull {
		null, other = other, null
	}
	if message.Get(null).Kind() != wire.KindNull || message.Get(other).IsZero() {
		return nil
	}
	return message.Without(null).Bytes()
}

func describe(err error) *Error {
	if errors.Is(err, wire.ErrSyntax) {
		return Errorf(CodeParseError, "not JSON: %v", err)
	}
	return Errorf(CodeInvalidRequest, "not a JSON-RPC message: %v", err)
}

// TooLarge stands in for a frame of more than limit bytes. The id is read from
// head, which is as much of the frame's beginning as the caller has.
func TooLarge(head []byte, limit int) Message {
	m := invalid(head, Errorf(CodeInvalidRequest, "the message is over the size limit of %d bytes", limit))
	m.tooLarge = true
	return m
}

func invalid(data []byte, cause *Error) Message {
	var o outline.Outline
	o.Scan(data)
	m := Message{Kind: Invalid, Error: cause, hasMethod: o.HasMethod()}
	if o.IsResponse() {
		m.Kind = InvalidResponse
	}
	var id wire.RequestID
	if text := o.ID(); text != nil && wire.Unmarshal(text, &id) == nil {
		m.ID = id
	}
	return m
}

// HasMethod reports whether the message has a method member, even an invalid one.
func (m Message) HasMethod() bool { return m.hasMethod || m.Kind == Request || m.Kind == Notification }

// Err returns the error with which the message ends the call that it answers,
// or nil if it brings a result.
func (m Message) Err() error {
	switch {
	case m.Kind == Response && m.Error == nil:
		return nil
	case m.Kind == Response:
		return m.Error
	case m.tooLarge:
		return fmt.Errorf("%w: %s", ErrTooLarge, m.Error.Message)
	case m.Error != nil:
		return fmt.Errorf("%w: %s", ErrInvalidResponse, m.Error.Message)
	}
	return ErrInvalidResponse
}

// appendEnvelope is wire.Append for a value that stays on the stack.
func appendEnvelope[T wire.Encodable](dst []byte, envelope T) ([]byte, error) {
	return wire.Codec[T]{Encode: func(e *wireimpl.Encoder, v T) { v.EncodeWire(e) }}.Append(dst, envelope)
}

// AppendRequest appends a request to dst. Zero params are left out.
func AppendRequest(dst []byte, id wire.RequestID, method string, params wire.Raw) ([]byte, error) {
	return appendEnvelope(dst, mcp.JSONRPCRequest{ID: id, Method: method, Params: params})
}

// AppendNotification appends a notification to dst. Zero params are left out.
func AppendNotification(dst []byte, method string, params wire.Raw) ([]byte, error) {
	return appendEnvelope(dst, mcp.JSONRPCNotification{Method: method, Params: params})
}

// AppendResult appends a successful response to dst.
func AppendResult(dst []byte, id wire.RequestID, result wire.Raw) ([]byte, error) {
	return appendEnvelope(dst, mcp.JSONRPCResultResponse{ID: id, Result: result})
}

// AppendError appends an error response to dst. A zero id is left out.
func AppendError(dst []byte, id wire.RequestID, e *Error) ([]byte, error) {
	return appendEnvelope(dst, mcp.JSONRPCErrorResponse{ID: id, Error: mcp.Error(*e)})
}
