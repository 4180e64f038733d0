package jsonrpc

import (
	"math"
	"strconv"
	"time"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// CodeTryLater is the code of [TryLater]. MCP has none for this, and keeps the
// range of JSON-RPC to itself, so it is HTTP's status of the same meaning.
const CodeTryLater = 429

// TryLater returns the error for a request that has not run, and may succeed after
// a wait. Over HTTP it is sent with status 429 and a Retry-After header.
func TryLater(wait time.Duration) *Error {
	ms := max(1, int64(math.Ceil(float64(wait)/float64(time.Millisecond))))
	e := Errorf(CodeTryLater, "too many requests; try again in %d ms", ms)
	e.Data = wire.Raw{}.With("retryAfterMs", wire.MustRaw(strconv.FormatInt(ms, 10)))
	return e
}

// RetryAfter returns the wait of an error that [TryLater] made, on either side of
// the connection. For any other error it returns false.
func (e *Error) RetryAfter() (time.Duration, bool) {
	ms, err := strconv.ParseInt(e.Data.Get("retryAfterMs").String(), 10, 64)
	if e.Code != CodeTryLater || err != nil || ms < 0 {
		return 0, false
	}
	return time.Duration(min(ms, int64(math.MaxInt64/time.Millisecond))) * time.Millisecond, true
}
