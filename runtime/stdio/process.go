package stdio

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

const (
	defaultGrace = 2 * time.Second
	stderrTail   = 16 << 10 // how much of the end of standard error is kept
	stderrQuote  = 1 << 10  // how much of that an error quotes
)

// Process is a client transport that runs the server as a child process, and
// runs it again if it exits. Set its fields before connecting.
//
// On Unix the server has no terminal, so a program that would ask there for a
// password, such as ssh or sudo, fails at once and its complaint is in the error.
//
// To end the server it closes its input, waits, sends SIGTERM, waits, and kills
// it. The signals go to its process group, so its descendants end too, unless
// they have left the group. On Windows a job object holds them all, and is
// terminated after the first wait.
type Process struct {
	// Dir is the server's working directory. The default is the parent's.
	Dir string
	// Env adds "NAME=value" entries to the server's environment. Of the parent's
	// it gets only what programs need to start, such as PATH and HOME. Set Env to
	// [os.Environ] to pass everything.
	Env []string
	// Stderr gets the server's standard error, unless it is nil. Either way a
	// kilobyte of it is quoted in the error when the server exits.
	Stderr io.Writer
	// Grace is the length of each wait. The default is 2 seconds.
	Grace time.Duration

	name     string
	args     []string
	stderrMu sync.Mutex // an old child and its successor can overlap
}

// Command returns a transport that runs a program, with no shell.
func Command(name string, args ...string) *Process {
	return &Process{name: name, args: args}
}

// Open starts the server. [mcpclient.Connect] calls it.
func (p *Process) Open(ctx context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	if err := ctx.Err(); err != nil {
		return mcpclient.Conn{}, err
	}
	if p.Grace < 0 {
		return mcpclient.Conn{}, fmt.Errorf("stdio: Grace must not be negative, and is %v", p.Grace)
	}
	c, err := p.start(in)
	if err != nil {
		return mcpclient.Conn{}, fmt.Errorf("%w: starting %s: %w", mcpclient.ErrUnavailable, p.name, err)
	}
	return mcpclient.Conn{Send: c.pipe.send, Close: c.close}, nil
}

// inheritedEnv returns the variables that tell a program where it is and who runs
// it. It is never nil, which to os/exec would mean all of the parent's.
func inheritedEnv() []string {
	names := []string{"HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"}
	if runtime.GOOS == "windows" {
		names = []string{
			"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT", "PROCESSOR_ARCHITECTURE",
			"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
		}
	}
	env := []string{}
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// child is one run of a server.
type child struct {
	process *Process
	grace   time.Duration
	group   *processGroup
	pipe    *clientPipe
	stderr  *os.File

	exited  chan struct{} // exitErr is set
	exitErr error
	swept   chan struct{} // its descendants are gone too
	quiet   chan struct{} // its standard error has ended

	mu   sync.Mutex
	tail []byte
}

func (p *Process) start(in *mcpclient.Inbox) (_ *child, err error) {
	// With pipes of our own, Wait neither closes them under the reader nor waits
	// for a descendant that has inherited them.
	var ours, theirs [3]*os.File
	defer func() {
		for i := range ours {
			_ = theirs[i].Close()
			if err != nil {
				_ = ours[i].Close()
			}
		}
	}()
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]

	cmd := exec.Command(p.name, p.args...)
	cmd.Dir, cmd.Env = p.Dir, append(inheritedEnv(), p.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	group, err := startGroup(cmd)
	if err != nil {
		return nil, err
	}
	c := &child{
		process: p, grace: cmp.Or(p.Grace, defaultGrace), group: group, pipe: newClientPipe(ours[1], ours[0], in), stderr: ours[2],
		exited: make(chan struct{}), swept: make(chan struct{}), quiet: make(chan struct{}),
	}
	go func() {
		defer close(c.quiet)
		_, _ = io.Copy(c, c.stderr)
	}()
	go func() {
		defer close(c.swept)
		c.exitErr = cmd.Wait()
		close(c.exited)
		// At once, since the group's number is free for reuse when it is empty.
		group.sweep(c.grace)
	}()
	go func() { in.Lost(c.watch()) }()
	return c, nil
}

// Write takes the child's standard error. It never fails, since a child whose
// output is not read would block.
func (c *child) Write(p []byte) (int, error) {
	c.mu.Lock()
	c.tail = append(c.tail, p[max(0, len(p)-stderrTail):]...)
	c.tail = c.tail[max(0, len(c.tail)-stderrTail):]
	c.mu.Unlock()
	if w := c.process.Stderr; w != nil {
		c.process.stderrMu.Lock()
		defer c.process.stderrMu.Unlock()
		_, _ = w.Write(p)
	}
	return len(p), nil
}

// watch waits until the server is of no more use and its output has been
// read, and says what happened.
func (c *child) watch() error {
	select {
	case <-c.exited:
	case <-c.pipe.broken:
		if !waitFor(c.exited, settleTime) {
			return c.pipe.cause
		}
	}
	if waitFor(c.pipe.drained, settleTime) {
		waitFor(c.quiet, settleTime)
	}
	err := fmt.Errorf("%s exited", c.process.name)
	if c.exitErr != nil {
		err = fmt.Errorf("%s exited: %w", c.process.name, c.exitErr)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tail := bytes.TrimSpace(c.tail)
	// A Go program gives the cause first, and then its stack.
	if i := bytes.LastIndex(append([]byte("\n"), tail...), []byte("\npanic: ")); i >= 0 {
		return fmt.Errorf("%w; its standard error has %q", err, tail[i:min(len(tail), i+stderrQuote)])
	}
	if len(tail) > 0 {
		err = fmt.Errorf("%w; its standard error ends with %q", err, tail[max(0, len(tail)-stderrQuote):])
	}
	return err
}

func (c *child) close() error {
	c.pipe.closeOutput()
	ended := waitFor(c.exited, c.grace)
	if !ended {
		c.group.terminate()
		ended = waitFor(c.exited, c.grace)
	}
	if !ended {
		c.group.kill()
		ended = waitFor(c.exited, max(c.grace, 5*settleTime))
	}
	if ended {
		<-c.swept
	}
	c.pipe.closeInput()
	waitFor(c.quiet, settleTime)
	_ = c.stderr.Close()
	if !ended {
		return errors.New(c.process.name + " is still running after being killed")
	}
	return nil
}
