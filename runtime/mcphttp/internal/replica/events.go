package replica

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// streamKey puts the session into a stream's key, so that an event id is of no
// use in any other session.
func streamKey(session, stream string) string { return session + ":" + stream }

// owns reports whether a stream or a question lives on this replica.
func (r *Replica) owns(id string) bool { return strings.HasPrefix(id, r.name) }

// EventID returns the id under which a client sees a stream's event.
func EventID(stream string, seq uint64) string { return stream + "-" + strconv.FormatUint(seq, 10) }

// ParseEventID undoes [EventID].
func ParseEventID(id string) (stream string, seq uint64, ok bool) {
	stream, number, _ := strings.Cut(id, "-")
	seq, err := strconv.ParseUint(number, 10, 63)
	return stream, seq, err == nil && seq > 0 && wellFormedID(stream)
}

// storedEvent is the data of an Event. Each one names the requests that the
// stream answers, so that whoever reads it can fail them if the rest is lost.
type storedEvent struct {
	ids     string // a request's id, or an array of a batch's ids
	message string // empty in a stream's first event, and in the last one of a cancelled request
	last    bool
}

func encodeEvent(ids string, message []byte, last bool) string {
	mark := "more\n"
	if last {
		mark = "last\n"
	}
	return mark + ids + "\n" + string(message)
}

func decodeEvent(data string) storedEvent {
	mark, rest, _ := strings.Cut(data, "\n")
	ids, message, _ := strings.Cut(rest, "\n")
	return storedEvent{ids, message, mark == "last"}
}

// failure returns the error response that stands in for the rest of the stream.
func (e storedEvent) failure(reason string) []byte {
	cause := jsonrpc.Errorf(jsonrpc.CodeInternalError, "the response was lost, and the request may have run: %s", reason)
	answer := func(text wire.Raw) []byte {
		var id wire.RequestID
		_ = text.Decode(&id)
		response, _ := jsonrpc.AppendError(nil, id, cause) // A code and a message always encode.
		return response
	}
	ids, _ := wire.ParseRaw([]byte(e.ids))
	if ids.Kind() != wire.KindArray {
		return answer(ids)
	}
	var responses [][]byte
	for id := range ids.Items() {
		responses = append(responses, answer(id))
	}
	return append(append([]byte{'['}, bytes.Join(responses, []byte{','})...), ']')
}
