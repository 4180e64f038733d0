package client

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
)

// Given a GetBody, net/http repeats a POST that may have run in two cases: after an
// HTTP/2 reset with PROTOCOL_ERROR, and over HTTP/1 if it has an Idempotency-Key
// header. But redirects need GetBody, and so does a RoundTripper that logs in. This
// file allows those, and the repeats that are safe.

// getBody gives the body again, unless a copy is out there with no response.
func (r *request) getBody() (io.ReadCloser, error) {
	if r.progress.Load() == sent {
		return nil, errors.New("the request failed after it was sent, and is not repeated")
	}
	return io.NopCloser(bytes.NewReader(r.data)), nil
}

// sendOnce hides GetBody from net/http where it may speak HTTP/2. A refusal by
// getBody would replace the cause of the failure, which neverProcessed needs.
type sendOnce struct{ next *http.Transport }

func (t sendOnce) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == "https" {
		r = new(*r)
		r.GetBody = nil
	}
	return t.next.RoundTrip(r)
}

// neverProcessed reports whether a request is known not to have been taken: it came
// after an HTTP/2 server's GOAWAY, its stream was refused (RFC 9113, section 8.7), or
// its connection had been closed while idle. net/http tells these apart only by
// their text. If that changes, the call fails and is not repeated.
func neverProcessed(err error) bool {
	text := err.Error()
	_, cause, _ := strings.Cut(text, "http2: Transport: cannot retry err [")
	return strings.Contains(cause, "graceful shutdown GOAWAY") || strings.Contains(cause, "REFUSED_STREAM") ||
		strings.HasSuffix(text, "http: server closed idle connection")
}
