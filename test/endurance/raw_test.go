package endurance

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

const (
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	ping        = `{"jsonrpc":"2.0","id":"after","method":"ping"}`
	pong        = `"id":"after","result"`
)

// rawConn is an HTTP connection that costs little memory and no goroutine, and
// that says no goodbye.
type rawConn struct {
	net.Conn
	in *bufio.Reader
}

func dialRaw(address string) (*rawConn, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &rawConn{conn, bufio.NewReaderSize(conn, 256)}, nil
}

// reply is a response whose body is read as it comes.
type reply struct {
	status  int
	session string
	body    *bufio.Reader
}

// send POSTs body, or GETs if it is nil. A length of -1 sends chunks. Headers
// are names and values in turn.
func (c *rawConn) send(path string, body io.Reader, length int, headers ...string) (reply, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	r, err := http.NewRequest(method, "http://"+c.RemoteAddr().String()+path, body)
	if err != nil {
		return reply{}, err
	}
	r.ContentLength = int64(length)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	// A server may answer and hang up before it has read everything.
	writeErr := r.Write(c)
	response, err := http.ReadResponse(c.in, r) //nolint:bodyclose // It ends with the connection.
	if err != nil {
		return reply{}, fmt.Errorf("%s %s: %w (writing: %w)", method, path, err, writeErr)
	}
	return reply{response.StatusCode, response.Header.Get("Mcp-Session-Id"), bufio.NewReaderSize(response.Body, 256)}, nil
}

// post sends a message and reads the whole response, which must be a success.
func (c *rawConn) post(path, message string, headers ...string) (session, body string, err error) {
	r, err := c.send(path, strings.NewReader(message), len(message), headers...)
	if err != nil {
		return "", "", err
	}
	data, err := io.ReadAll(r.body)
	if err == nil && r.status/100 != 2 {
		err = fmt.Errorf("status %d: %s", r.status, data)
	}
	return r.session, string(data), err
}

// lineWith reads up to a line that has the text.
func lineWith(r *bufio.Reader, text string) (string, error) {
	for {
		line, err := r.ReadString('\n')
		if strings.Contains(line, text) {
			return strings.TrimSpace(line), nil
		}
		if err != nil {
			return "", fmt.Errorf("waiting for %s: %w", text, err)
		}
	}
}

// stream is an open event stream.
type stream struct {
	events *bufio.Reader
	// Where the session's messages are POSTed, if there is a session.
	path    string
	headers []string
}

// An opener turns conn into a stream. Other requests may go over side.
type opener func(conn, side *rawConn) (stream, error)

func openSession(conn, side *rawConn) (stream, error) {
	id, _, err := side.post("/mcp", initialize)
	if err != nil {
		return stream{}, err
	}
	headers := []string{"Mcp-Session-Id", id, "Mcp-Protocol-Version", "2025-11-25"}
	if _, _, err := side.post("/mcp", initialized, headers...); err != nil {
		return stream{}, err
	}
	r, err := conn.send("/mcp", nil, 0, headers...)
	if err == nil && r.status != http.StatusOK {
		err = fmt.Errorf("GET: status %d", r.status)
	}
	return stream{r.body, "/mcp", headers}, err
}

func openLegacy(conn, side *rawConn) (stream, error) {
	r, err := conn.send("/sse", nil, 0)
	if err != nil {
		return stream{}, err
	}
	line, err := lineWith(r.body, "data:")
	if err != nil {
		return stream{}, err
	}
	_, query, _ := strings.Cut(line, "?")
	s := stream{events: r.body, path: "/sse?" + query}
	if _, _, err := side.post(s.path, initialize); err != nil {
		return s, err
	}
	if _, err := lineWith(s.events, "serverInfo"); err != nil {
		return s, err
	}
	_, _, err = side.post(s.path, initialized)
	return s, err
}

func openListen(conn, _ *rawConn) (stream, error) {
	const listen = `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},` +
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	r, err := conn.send("/mcp", strings.NewReader(listen), len(listen), "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "subscriptions/listen")
	if err == nil {
		_, err = lineWith(r.body, "acknowledged")
	}
	return stream{events: r.body}, err
}
