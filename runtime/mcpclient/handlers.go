package mcpclient

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// dialect is how params and results are read and written for one server.
type dialect struct {
	revision    mcp.Revision // empty before one is agreed
	maxDepth    int
	passThrough bool
}

func (d dialect) options(buf *[3]wire.Option, lenient bool) []wire.Option {
	opts := append(buf[:0], wire.MaxDepth(d.maxDepth))
	if d.revision != "" {
		opts = append(opts, wire.ForRevision(d.revision))
	}
	if lenient {
		opts = append(opts, wire.Lenient())
	}
	return opts
}

func decode[T any](d dialect, codec wire.Codec[T], raw wire.Raw) (T, error) {
	return codec.FromRaw(raw, d.options(new([3]wire.Option), true)...)
}

func encode[T any](d dialect, codec wire.Codec[T], v T) (wire.Raw, error) {
	return codec.ToRaw(v, d.options(new([3]wire.Option), d.passThrough)...)
}

// answerer handles one of the server's requests.
type answerer struct {
	method  string
	mode    string // of an elicitation; empty for any
	perCall bool
	answer  func(ctx context.Context, d dialect, params wire.Raw) (wire.Raw, error)
}

// watcher handles one of the server's notifications.
type watcher struct {
	method  string // empty for those that have no other
	perCall bool
	watch   func(ctx context.Context, d dialect, method string, params wire.Raw) error
}

// modeOf returns an elicitation's mode.
func modeOf(params wire.Raw) string {
	if mode, ok := params.Get("mode").Text(); ok {
		return mode
	}
	return "form"
}

func (c *callConfig) answerer(method string, params wire.Raw) (answerer, bool) {
	for _, a := range slices.Backward(c.answerers) {
		if a.method == method && (a.mode == "" || a.mode == modeOf(params)) {
			return a, true
		}
	}
	return answerer{}, false
}

func (c *callConfig) watcher(method string) (watcher, bool) {
	for _, name := range [...]string{method, ""} {
		for _, w := range slices.Backward(c.watchers) {
			if w.method == name {
				return w, true
			}
		}
	}
	return watcher{}, false
}

func (c *callConfig) wantsProgress() bool {
	w, ok := c.watcher(mcp.NotificationProgress.Name)
	return ok && w.method != ""
}

// capabilities adds what the handlers imply to what was declared.
func (c *callConfig) capabilities(caps mcp.ClientCapabilities) *mcp.ClientCapabilities {
	for _, a := range c.answerers {
		switch a.method {
		case mcp.MethodElicit.Name:
			caps.Elicitation = clone(caps.Elicitation)
			if a.mode != "url" && caps.Elicitation.Form == nil {
				caps.Elicitation.Form = clone(caps.Elicitation.Form)
			}
			if a.mode != "form" && caps.Elicitation.URL == nil {
				caps.Elicitation.URL = clone(caps.Elicitation.URL)
			}
		case mcp.MethodCreateMessage.Name:
			caps.Sampling = clone(caps.Sampling)
		case mcp.MethodListRoots.Name:
			if caps.Roots == nil {
				caps.Roots = &mcp.RootsCapability{ListChanged: new(true)}
			}
		}
	}
	return &caps
}

// checkDeclared warns, once, of a call's handler that its session cannot use.
func (c *Client) checkDeclared(cfg *callConfig) {
	if len(cfg.answerers) == len(c.defaults.answerers) || c.warned.Load() {
		return
	}
	if !reflect.DeepEqual(cfg.capabilities(*c.capabilities), c.capabilities) && !c.warned.Swap(true) {
		c.logger.Warn("mcpclient: a call has a handler whose capability the session lacks; give that handler, or WithCapabilities, to Connect")
	}
}

// optionFor names the option that would handle a request.
func optionFor(method string, params wire.Raw) string {
	switch {
	case method == mcp.MethodElicit.Name && modeOf(params) == "url":
		return "OnElicitURL"
	case method == mcp.MethodElicit.Name && modeOf(params) == "form":
		return "OnElicit"
	case method == mcp.MethodCreateMessage.Name:
		return "OnCreateMessage"
	case method == mcp.MethodListRoots.Name:
		return "OnListRoots"
	}
	return "OnRequest"
}

// clone returns a shallow copy, or a zero value for nil.
func clone[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return new(*p)
}

// OnRequest handles a request of the server's, whether it comes in a session or
// inside an input-required result. Use it for extensions; [OnElicit] and its
// neighbours cover the protocol's own requests.
//
// In a session each request has a goroutine. A [*jsonrpc.Error] that f has made is
// sent to the server; any other error is logged, and its text is not sent. In a
// stateless revision f runs in the call, which fails with f's error.
//
// Where the client can tell which call the request belongs to, ctx has that call's
// values and that call's handler is used. On a stream that calls share, it can only
// when one call is in flight.
func OnRequest[P, R any](m wire.Method[P, R], f func(context.Context, P) (R, error)) CallOption {
	return onRequest(m, "", func(ctx context.Context, _ dialect, _ wire.Raw, params P) (R, error) { return f(ctx, params) })
}

func onRequest[P, R any](m wire.Method[P, R], mode string, f func(context.Context, dialect, wire.Raw, P) (R, error)) CallOption {
	answer := func(ctx context.Context, d dialect, raw wire.Raw) (wire.Raw, error) {
		if _, ok := m.In(d.revision); !ok && d.revision != "" {
			return wire.Raw{}, fmt.Errorf("%w for %s in revision %s", ErrNoHandler, m.Name, d.revision)
		}
		params, err := decode(d, m.Params, raw)
		if err != nil {
			return wire.Raw{}, badParams{err}
		}
		result, err := f(ctx, d, raw, params)
		if err != nil {
			return wire.Raw{}, err
		}
		encoded, err := encode(d, m.Result, result)
		if err != nil {
			return wire.Raw{}, fmt.Errorf("the handler's result is not valid: %w", err)
		}
		return encoded, nil
	}
	return func(c *callConfig) { c.answerers = append(c.answerers, answerer{m.Name, mode, c.perCall, answer}) }
}

// badParams is a request of the server's that could not be decoded, or that
// needs a part of a capability which the client has not declared.
type badParams struct{ cause error }

func (e badParams) Error() string   { return "invalid params: " + e.cause.Error() }
func (e badParams) Unwrap() []error { return []error{jsonrpc.ErrInvalidResponse, e.cause} }

// OnElicit shows the server's forms to the user, and declares that capability.
// Fields that an accepted answer leaves out get the form's defaults. See [OnRequest].
func OnElicit(f func(context.Context, *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error)) CallOption {
	return onElicit("form", f)
}

// OnElicitURL offers the server's URLs to the user, and declares that
// capability. See [OnRequest].
func OnElicitURL(f func(context.Context, *mcp.ElicitRequestURLParams) (*mcp.ElicitResult, error)) CallOption {
	return onElicit("url", f)
}

func onElicit[P mcp.ElicitRequestParams](mode string, f func(context.Context, P) (*mcp.ElicitResult, error)) CallOption {
	return onRequest(mcp.MethodElicit, mode, func(ctx context.Context, d dialect, raw wire.Raw, either mcp.ElicitRequestParams) (*mcp.ElicitResult, error) {
		params, ok := either.(P)
		if !ok {
			// Lenient decoding kept it as an unknown variant; strict decoding says why.
			_, err := mcp.MethodElicit.Params.FromRaw(raw, d.options(new([3]wire.Option), false)...)
			if err == nil {
				err = fmt.Errorf("not an elicitation in %s mode", mode)
			}
			return nil, badParams{err}
		}
		result, err := f(ctx, params)
		if err != nil || result == nil || result.Action != mcp.ElicitActionAccept || d.passThrough {
			return result, err
		}
		return withDefaults(d, result, raw.Get("requestedSchema").Get("properties")), nil
	})
}

func withDefaults(d dialect, result *mcp.ElicitResult, properties wire.Raw) *mcp.ElicitResult {
	filled := clone(result)
	filled.Content = maps.Clone(result.Content)
	for name, property := range properties.Members() {
		fallback := property.Get("default")
		if _, answered := filled.Content[name]; answered || fallback.IsZero() {
			continue
		}
		// A default that no answer could hold, such as null, is no default.
		if value, err := mcp.FormValueCodec.FromRaw(fallback, d.options(new([3]wire.Option), false)...); err == nil {
			if filled.Content == nil {
				filled.Content = map[string]mcp.FormValue{}
			}
			filled.Content[name] = value
		}
	}
	return filled
}

// OnCreateMessage samples a model for the server, and declares that capability.
// Requests with tools are refused unless [WithCapabilities] declares them.
// See [OnRequest].
func OnCreateMessage(f func(context.Context, *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error)) CallOption {
	return OnRequest(mcp.MethodCreateMessage, f)
}

// OnListRoots tells the server the client's roots, which are file:// URIs, and
// declares that capability. See [OnRequest] and [Client.RootsChanged].
func OnListRoots(f func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error)) CallOption {
	return OnRequest(mcp.MethodListRoots, func(ctx context.Context, params *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
		result, err := f(ctx, params)
		if err != nil || result == nil {
			return result, err
		}
		for i, root := range result.Roots {
			if !strings.HasPrefix(root.URI, "file://") {
				return nil, fmt.Errorf("the handler's result is not valid: /roots/%d/uri must start with file://", i)
			}
		}
		return result, nil
	})
}

// OnNotification handles a notification. Given to [Connect] for a list change,
// it also makes the client listen for that change in a stateless revision.
//
// The client's handlers run one at a time, in order of arrival, and hold up no
// response, so they may be slow and may make calls. A call's own handlers get the
// notifications that belong to it, likewise in order, and have all run when the
// call returns, unless it timed out or its context ended first.
func OnNotification[P any](n wire.Notification[P], f func(context.Context, P)) CallOption {
	return onNotification(n.Name, func(ctx context.Context, d dialect, _ string, raw wire.Raw) error {
		params, err := decode(d, n.Params, raw)
		if err == nil {
			f(ctx, params)
		}
		return err
	})
}

func onNotification(method string, watch func(context.Context, dialect, string, wire.Raw) error) CallOption {
	return func(c *callConfig) { c.watchers = append(c.watchers, watcher{method, c.perCall, watch}) }
}

// OnAnyNotification handles every notification that has no handler of its own,
// list changes included. See [OnNotification].
func OnAnyNotification(f func(ctx context.Context, method string, params wire.Raw)) CallOption {
	return onNotification("", func(ctx context.Context, _ dialect, method string, raw wire.Raw) error {
		f(ctx, method, raw)
		return nil
	})
}

// OnProgress asks the server for progress, which renews the call's timeout. The
// client chooses the token. See [OnNotification].
func OnProgress(f func(context.Context, *mcp.ProgressNotificationParams)) CallOption {
	return OnNotification(mcp.NotificationProgress, f)
}

// OnLog handles the server's log messages. A stateless server sends none before
// [Client.SetLevel]. See [OnNotification].
func OnLog(f func(context.Context, *mcp.LoggingMessageNotificationParams)) CallOption {
	return OnNotification(mcp.NotificationLoggingMessage, f)
}
