package main

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

const (
	inFlight = 8
	echoText = host.Text

	// Ids count from here, so that all have one length and can be changed in place.
	firstID = 1_000_000_000

	initializedMessage = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	clientInfo         = `{"name":"compare","version":"1.0.0"}`
)

// load keeps inFlight calls going for at least d and checks their replies. It
// returns how many it made, which is never fewer than inFlight.
type load func(d time.Duration) (calls int, err error)

// concurrently returns the load of one goroutine for each call in flight.
func concurrently(call func(worker int) error) load {
	return func(d time.Duration) (total int, err error) {
		var (
			workers sync.WaitGroup
			calls   [inFlight]int
			errs    [inFlight]error
		)
		start := time.Now()
		for i := range inFlight {
			workers.Go(func() {
				var n int
				var err error
				for ; err == nil && (n == 0 || time.Since(start) < d); n++ {
					err = call(i)
				}
				calls[i], errs[i] = n, err
			})
		}
		workers.Wait()
		for _, n := range calls {
			total += n
		}
		return total, errors.Join(errs[:]...)
	}
}

func (m mode) initializeMessage() string {
	return `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"` + string(m.revision) +
		`","capabilities":{},"clientInfo":` + clientInfo + `}}`
}

func (m mode) checkInitialized(reply []byte) error {
	if !bytes.Contains(reply, []byte(`"protocolVersion":"`+m.revision+`"`)) {
		return fmt.Errorf("initialize did not agree on %s: %s", m.revision, reply)
	}
	return nil
}

func (m mode) callMessage() string {
	meta := ""
	if m.stateless() {
		meta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"` + string(m.revision) +
			`","io.modelcontextprotocol/clientInfo":` + clientInfo + `,"io.modelcontextprotocol/clientCapabilities":{}}`
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"text":%q}%s}}`, firstID, echoText, meta)
}

// callHeaders lists what a call needs beside Content-Type and Accept.
func (m mode) callHeaders(session string) map[string]string {
	if m.stateless() {
		return map[string]string{"Mcp-Protocol-Version": string(m.revision), "Mcp-Method": "tools/call", "Mcp-Name": "echo"}
	}
	return map[string]string{"Mcp-Protocol-Version": string(m.revision), "Mcp-Session-Id": session}
}

var (
	idMember   = []byte(`"id":`)
	textMember = []byte(`"text":"` + echoText + `"`)
)

// template is a call as it goes on the wire, with a window on its id.
type template struct{ text, id []byte }

func newTemplate(text string) template {
	t := template{text: []byte(text)}
	t.id = idOf(t.text)
	return t
}

// with returns the call under the nth id. It is valid until the next.
func (t template) with(n int) []byte {
	strconv.AppendInt(t.id[:0], firstID+int64(n), 10)
	return t.text
}

func idOf(message []byte) []byte {
	_, rest, _ := bytes.Cut(message, idMember)
	return rest[:min(len(rest), len("1000000000"))]
}

// checkReply demands the text, and returns n for a reply to the nth id.
func checkReply(reply []byte) (n int, err error) {
	id, err := strconv.Atoi(string(idOf(reply)))
	if err != nil || !bytes.Contains(reply, textMember) {
		return 0, wrongReply(reply)
	}
	return id - firstID, nil
}

func wrongReply(reply []byte) error { return fmt.Errorf("a wrong reply: %.300s", reply) }
