// Package wirelog records the messages of a server or a client as JSON Lines,
// which "mcpgen validate" reads:
//
//	{"v":1,"time":"…","side":"server","direction":"in","connection":"…","message":{…}}
//
// A program turns it on with the option WithWireLog of mcpserver or mcpclient, and
// its user with the environment variable MCPGEN_WIRE_LOG. Only a transport needs
// this package. A nil [Log] or [Connection] records nothing, and costs nothing.
package wirelog

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"
)

// Variable is the environment variable that names a file to append to.
const Variable = "MCPGEN_WIRE_LOG"

// Side is the end of a connection at which a log is kept.
type Side string

// The two sides.
const (
	Server Side = "server"
	Client Side = "client"
)

// Log is the wire log of one server or client.
type Log struct {
	side     Side
	outputs  []*output
	logger   *slog.Logger
	salt     string // keeps the names of two logs in one file apart
	requests atomic.Uint64
}

// New returns a log that writes to w, unless that is nil, and to the file that
// [Variable] names, if any. With neither it returns nil. A failure to open or
// write goes to logger, and costs nothing but lines of the log.
func New(side Side, w io.Writer, logger *slog.Logger) *Log {
	var outputs []*output
	if w != nil {
		outputs = append(outputs, &output{w: w})
	}
	if path := os.Getenv(Variable); path != "" {
		if file, err := sharedFile(path); err != nil {
			logger.Error("the wire log cannot be opened", "variable", Variable, "error", err)
		} else {
			outputs = append(outputs, file)
		}
	}
	if outputs == nil {
		return nil
	}
	return &Log{side: side, outputs: outputs, logger: logger, salt: rand.Text()}
}

// Label returns the name under which logs and traces show a session. The id
// itself would let their readers take the session over.
func Label(sessionID string) string {
	sum := sha256.Sum256([]byte(sessionID))
	return hex.EncodeToString(sum[:8])
}

// Connect returns a connection with a new name.
func (l *Log) Connect() *Connection {
	if l == nil {
		return nil
	}
	return &Connection{log: l, name: Label(rand.Text())}
}

// Session returns the connection that is named by a session's [Label], and
// conceals its id.
func (l *Log) Session(id string) *Connection {
	if l == nil {
		return nil
	}
	c := &Connection{log: l, name: Label(id)}
	c.Conceal(id)
	return c
}

// Request returns a connection for one request that has no session, and whose id
// another client may be using too. Its name is CALLER@REVISION/NUMBER, and the
// requests that agree up to the slash are offered the same tools. The revision is a
// known one, or empty.
func (l *Log) Request(caller, revision string) *Connection {
	if l == nil {
		return nil
	}
	return &Connection{log: l, name: Label(l.salt+caller) + "@" + revision + "/" + strconv.FormatUint(l.requests.Add(1), 10)}
}

// Connection records the messages that share one space of ids. Its methods may be
// called concurrently, and keep nothing that they are given.
type Connection struct {
	log  *Log
	name string

	mu      sync.Mutex
	secrets [][]byte
}

// In records a frame that has arrived, whatever is in it.
func (c *Connection) In(frame []byte) {
	if c != nil {
		c.record("in", frame)
	}
}

// Out records a frame. Call it before sending, so that no answer is recorded first.
func (c *Connection) Out(frame []byte) {
	if c != nil {
		c.record("out", frame)
	}
}

// TooLarge records that a frame was skipped for its size. Head is what is known of it.
func (c *Connection) TooLarge(head []byte) {
	if c != nil {
		c.record("in", fmt.Appendf(nil, "a message over the size limit: %.1024s", head))
	}
}

// shortestSecret keeps a text that messages could hold by chance from being replaced.
const shortestSecret = 16

// Conceal replaces a secret, such as a session id, wherever a later message repeats it.
func (c *Connection) Conceal(secret string) {
	if c != nil && len(secret) >= shortestSecret {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.secrets = append(c.secrets, []byte(secret))
	}
}

func (c *Connection) record(direction string, frame []byte) {
	c.mu.Lock()
	secrets := c.secrets
	c.mu.Unlock()
	for _, secret := range secrets {
		frame = bytes.ReplaceAll(frame, secret, []byte("[concealed]"))
	}
	line := bytes.NewBuffer(make([]byte, 0, len(frame)+192))
	fmt.Fprintf(line, `{"v":1,"time":%q,"side":%q,"direction":%q,"connection":%q,"message":`,
		time.Now().UTC().Format(time.RFC3339Nano), c.log.side, direction, c.name)
	// A string in the log always stands for the frame's own text.
	if !utf8.Valid(frame) || bytes.HasPrefix(bytes.TrimSpace(frame), []byte(`"`)) || json.Compact(line, frame) != nil {
		text, _ := json.Marshal(string(frame)) // A string always encodes.
		line.Write(text)
	}
	line.WriteString("}\n")
	for _, o := range c.log.outputs {
		if err := o.write(line.Bytes()); err != nil {
			c.log.logger.Error("the wire log is losing messages", "error", err)
		}
	}
}
