package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/internal/redact"
	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

// These say how much of a failed response is read, and how much of it is quoted.
const (
	maxErrorBody = 1 << 20
	maxExcerpt   = 200
)

// StatusError is a response whose status is not 2xx. See mcphttp.StatusError.
type StatusError struct {
	StatusCode int
	Header     http.Header
	Body       string // its beginning

	peer *jsonrpc.Error
}

// Error returns the status, and the server's error or the beginning of the body.
func (e *StatusError) Error() string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP status %d %s", e.StatusCode, http.StatusText(e.StatusCode)))
	switch {
	case e.peer != nil:
		return status + ": " + e.peer.Error()
	case e.Body != "":
		return fmt.Sprintf("%s: %#q", status, e.Body)
	}
	return status
}

// Unwrap returns the JSON-RPC error in the body, or nil.
func (e *StatusError) Unwrap() error {
	if e.peer == nil {
		return nil
	}
	return &jsonrpc.PeerError{Err: e.peer}
}

// Is reports whether the status means [mcpclient.ErrUnavailable],
// [mcpclient.ErrUnauthorized] or [mcpclient.ErrConnectionLost].
func (e *StatusError) Is(target error) bool {
	needsLogin := target == mcpclient.ErrUnavailable || target == mcpclient.ErrUnauthorized
	switch e.StatusCode {
	case http.StatusForbidden:
		// With no challenge, it may come from a filter that does not know the method.
		return needsLogin && e.Header.Get("Www-Authenticate") != ""
	case http.StatusUnauthorized, http.StatusProxyAuthRequired:
		return needsLogin
	case http.StatusRequestTimeout, http.StatusMisdirectedRequest, http.StatusTooEarly, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return target == mcpclient.ErrUnavailable
	}
	return target == mcpclient.ErrConnectionLost && e.peer == nil && isGatewayFailure(e.StatusCode)
}

// isGatewayFailure reports whether a status is a proxy's way to say that it got no
// response. Proxies have many codes of their own above 504.
func isGatewayFailure(status int) bool {
	return status == http.StatusBadGateway || status >= http.StatusGatewayTimeout
}

// mayRefuseMethod reports whether a failure can be an older server's way to refuse a
// method that it does not know, or a request outside a session.
func mayRefuseMethod(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	if !ok || errors.Is(err, mcpclient.ErrUnavailable) { // The second causes no fallback as it is.
		return true
	}
	switch e.StatusCode {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity, http.StatusNotImplemented,
		http.StatusForbidden, http.StatusInternalServerError: // For the last two, see mayBeProxyTrouble.
		return true
	}
	return e.peer != nil && e.peer.Code == jsonrpc.CodeMethodNotFound
}

// mayBeProxyTrouble reports whether a failure of server/discover could as well be a
// proxy's passing trouble as an older server's way with an unknown method. Only
// if it happens again is it taken for the server's.
func mayBeProxyTrouble(err error) bool {
	if errors.Is(err, mcpclient.ErrUnavailable) {
		return false
	}
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.peer == nil && (e.StatusCode == http.StatusForbidden || e.StatusCode == http.StatusInternalServerError)
	}
	return errors.Is(err, mcpclient.ErrConnectionLost)
}

func (c *conn) readStatusError(resp *http.Response) *StatusError {
	e := &StatusError{StatusCode: resp.StatusCode, Header: resp.Header}
	take := func(data []byte) {
		e.Body = excerptOf(data)
		// Any other body is no message, and may repeat the request's URL or headers.
		if m := jsonrpc.Parse(data, 0); m.Kind == jsonrpc.Response {
			e.peer = m.Error
			if resp.Request == nil || resp.Request.Method == http.MethodPost {
				c.in.WireLog().In(data)
			}
		}
	}
	body := io.LimitReader(resp.Body, maxErrorBody)
	var data []byte
	if isEventStream(resp) {
		events := frame.NewEventReader(body, maxErrorBody)
		defer events.Release()
		for e.peer == nil {
			event, err := events.Next()
			if err != nil {
				break
			}
			take(event.Data)
		}
	} else {
		data, _ = io.ReadAll(body)
		take(data)
	}
	return e
}

// excerptOf returns the beginning of a body, which may repeat the request's URL.
func excerptOf(data []byte) string {
	data = bytes.TrimSpace(data)
	return phrase.Clip(redact.URLs(string(data[:min(len(data), 2*maxExcerpt)])), maxExcerpt)
}

// redacted is an error whose text may have a URL in it.
type redacted struct{ cause error }

func (e redacted) Error() string { return redact.URLs(e.cause.Error()) }
func (e redacted) Unwrap() error { return e.cause }

// requestFailure says whether a request that got no response may have run, or
// never reached a server that would take it. written says that net/http began to
// write it: many of its errors after that have no type to tell them by.
func requestFailure(r *http.Request, err error, written bool) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	err = fmt.Errorf("%s %s: %w", r.Method, weburl.Display(r.URL), redacted{err})
	if errors.Is(err, mcpclient.ErrUnavailable) { // a refused redirect or login
		return err
	}
	// Another RoundTripper may not report what it writes.
	mayHaveRun := written || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		// A POST is dialled again only if it is known not to have run.
		mayHaveRun = op.Op != "dial" && op.Op != "proxyconnect" && (written || op.Op != "remote error")
	}
	if mayHaveRun {
		return fmt.Errorf("%w: %w", mcpclient.ErrConnectionLost, hideForeignCause(r.Context(), err))
	}
	return fmt.Errorf("%w: %w", mcpclient.ErrUnavailable, err)
}

// hideForeignCause hides a cause that belongs to another request. net/http pools a
// connection just before it hands over a response that has no body. If that
// request is cancelled then, the next one on the connection fails with its cause,
// and must not pass for one that timed out or that is safe to send again.
func hideForeignCause(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	for _, cause := range []error{context.Canceled, mcpclient.ErrTimeout, mcpclient.ErrClosed, mcpclient.ErrSessionLost} {
		if errors.Is(err, cause) {
			return fmt.Errorf("another request on the connection was cancelled: %s", err.Error())
		}
	}
	return err
}

// refusedRedirect is a redirect that the client does not follow.
type refusedRedirect struct{ error }

func (e refusedRedirect) Unwrap() []error { return []error{e.error, mcpclient.ErrUnavailable} }
