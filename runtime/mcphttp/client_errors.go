package mcphttp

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

	"github.com/mcpgen/mcpgen/runtime/internal/sse"
	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

// maxErrorBody is how much of a failed response is read.
const maxErrorBody = 1 << 20

// StatusError is a response whose status is not 2xx. If its body is a JSON-RPC
// error, [errors.As] finds that too. It matches [mcpclient.ErrUnavailable] when
// the server wants credentials, is overloaded or is down.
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
	return e.peer
}

// Is reports whether the status means [mcpclient.ErrUnavailable].
func (e *StatusError) Is(target error) bool {
	switch e.StatusCode {
	case http.StatusForbidden:
		if e.Header.Get("Www-Authenticate") == "" { // perhaps a filter that does not know the method
			return false
		}
	case http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusTooManyRequests, http.StatusServiceUnavailable:
	default:
		return false
	}
	return target == mcpclient.ErrUnavailable
}

func readStatusError(resp *http.Response) *StatusError {
	e := &StatusError{StatusCode: resp.StatusCode, Header: resp.Header}
	body := io.LimitReader(resp.Body, maxErrorBody)
	var data []byte
	if isEventStream(resp) {
		events := sse.NewReader(body, maxErrorBody)
		defer events.Release()
		for e.peer == nil {
			event, err := events.Next()
			if err != nil {
				break
			}
			e.take(event.Data)
		}
	} else {
		data, _ = io.ReadAll(body)
		e.take(data)
	}
	return e
}

func (e *StatusError) take(data []byte) {
	e.Body = excerptOf(data)
	if m := jsonrpc.Parse(data, 0); m.Kind == jsonrpc.Response {
		e.peer = m.Error
	}
}

func excerptOf(data []byte) string {
	data = bytes.TrimSpace(data)
	return string(data[:min(len(data), 200)])
}

// requestFailure says whether a request that got no response may have run, or
// never reached a server that would take it. connected says that net/http gave
// it a connection: many of its errors after that have no type to tell them by.
func requestFailure(r *http.Request, err error, connected bool) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // its text has the whole URL
	}
	err = fmt.Errorf("%s %s: %w", r.Method, weburl.Display(r.URL), err)
	if errors.Is(err, mcpclient.ErrUnavailable) { // a refused redirect or login
		return err
	}
	// Another RoundTripper may not report its connections.
	mayHaveRun := connected || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		// net/http dials again only for a POST of which it wrote nothing.
		mayHaveRun = op.Op != "dial" && op.Op != "proxyconnect" && (connected || op.Op != "remote error")
	}
	if mayHaveRun {
		return fmt.Errorf("%w: %w", mcpclient.ErrConnectionLost, disown(r.Context(), err))
	}
	return fmt.Errorf("%w: %w", mcpclient.ErrUnavailable, err)
}

// disown hides a cause that belongs to another request. net/http pools a
// connection just before it hands over a response that has no body. If that
// request is cancelled then, the next one on the connection fails with its cause,
// and must not pass for one that timed out or that is safe to send again.
func disown(ctx context.Context, err error) error {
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
