package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

const acceptBoth = "application/json, text/event-stream"

// connection speaks just enough HTTP/1.1 to make a call with one write, one read
// and no allocation. The client of net/http costs more than the servers do, and
// would hide their differences.
type connection struct {
	net.Conn
	in      *bufio.Reader
	body    []byte
	session string // from the last response that named one
}

func dial(p *process) (*connection, error) {
	c, err := net.Dial("tcp", p.address)
	return &connection{Conn: c, in: bufio.NewReader(c)}, err
}

func (c *connection) request(body string, headers map[string]string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nAccept: %s\r\n", c.RemoteAddr(), acceptBoth)
	for name, value := range headers {
		fmt.Fprintf(&b, "%s: %s\r\n", name, value)
	}
	fmt.Fprintf(&b, "Content-Length: %d\r\n\r\n%s", len(body), body)
	return b.String()
}

// post returns the response's body, which is valid until the next.
func (c *connection) post(request []byte, status string) ([]byte, error) {
	if _, err := c.Write(request); err != nil {
		return nil, err
	}
	line, err := c.in.ReadSlice('\n')
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(line, []byte(status)) {
		return nil, fmt.Errorf("expected status %s, found %q", status, line)
	}
	length := -1
	for len(line) > len("\r\n") {
		if line, err = c.in.ReadSlice('\n'); err != nil {
			return nil, err
		}
		switch name, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(": ")); string(name) {
		case "Content-Length":
			length, err = strconv.Atoi(string(value))
		case "Mcp-Session-Id":
			if c.session != string(value) {
				c.session = string(value)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if length < 0 {
		return nil, fmt.Errorf("a response of status %s has no Content-Length", status)
	}
	c.body = slices.Grow(c.body[:0], length)[:length]
	_, err = io.ReadFull(c.in, c.body)
	return c.body, err
}

// initialize opens a session and returns its id.
func (c *connection) initialize(m mode) (string, error) {
	c.session = ""
	reply, err := c.post([]byte(c.request(m.initializeMessage(), nil)), "200")
	if err != nil {
		return "", err
	}
	if err := m.checkInitialized(reply); err != nil {
		return "", err
	}
	if c.session == "" {
		return "", fmt.Errorf("initialize opened no session: %s", reply)
	}
	_, err = c.post([]byte(c.request(initializedMessage, m.callHeaders(c.session))), "202")
	return c.session, err
}

// caller returns a function that calls the tool under the nth id.
func (c *connection) caller(m mode, session string, protocol bool) func(n int) error {
	call := newTemplate(c.request(m.callMessage(), m.callHeaders(session)))
	return func(n int) error {
		reply, err := c.post(call.with(n), "200")
		if err != nil {
			return err
		}
		if answered, err := checkReply(reply); err != nil || protocol && answered != n {
			return wrongReply(reply)
		}
		return nil
	}
}

// httpLoad returns a load of one connection for each call in flight, all in one
// session. The bare server gets the same requests, with a made-up session.
func httpLoad(p *process, m mode, protocol bool) (load, error) {
	defer p.watch(0)()
	session := strings.Repeat("A", 26)
	var callers [inFlight]func(int) error
	for i := range callers {
		c, err := dial(p)
		if err == nil && i == 0 && protocol && !m.stateless() {
			session, err = c.initialize(m)
		}
		if err != nil {
			return nil, err
		}
		callers[i] = c.caller(m, session, protocol)
	}
	var made [inFlight]int
	calls := concurrently(func(i int) error {
		made[i]++
		return callers[i](made[i]*inFlight + i)
	})
	return func(d time.Duration) (int, error) {
		defer p.watch(d)()
		return calls(d)
	}, nil
}
