package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

// patience bounds every wait for another process.
const patience = 30 * time.Second

// programs has each contender's folder under servers and onetool.
var programs = [...]string{bare: "bare", ours: "mcpgen", official: "gosdk", mcpGo: "mcpgo"}

// build returns the path of a program in a folder of this package. It needs the
// go command, and a working directory inside this module.
func (s *session) build(folder string, contender int, flags ...string) (string, error) {
	path := filepath.Join(s.scratch, folder+"-"+programs[contender]+".exe")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	source := "github.com/mcpgen/mcpgen/interop/compare/" + folder + "/" + programs[contender]
	if out, err := exec.Command("go", slices.Concat([]string{"build", "-o", path}, flags, []string{source})...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w: %s", source, err, out)
	}
	return path, nil
}

// profilePath returns "" unless profiles were asked for.
func (s *session) profilePath(side string, m mode) string {
	if s.profiles == "" {
		return ""
	}
	return filepath.Join(s.profiles, fmt.Sprintf("%s-%s-%s.pprof", side, m.transport(), m.revision))
}

// process is a running server.
type process struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     io.ReadCloser
	address string
}

func startProcess(cmd *exec.Cmd) (p *process, err error) {
	p, cmd.Stderr = &process{cmd: cmd}, os.Stderr
	if p.in, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.out, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return p, cmd.Start()
}

func (s *session) startServer(contender int, m mode, profile string) (*process, error) {
	path, err := s.build("servers", contender)
	if err != nil {
		return nil, err
	}
	p, err := startProcess(exec.Command(path, fmt.Sprint("-http=", m.http), fmt.Sprint("-stateless=", m.stateless()), "-profile="+profile))
	if err != nil {
		return nil, err
	}
	defer p.watch(0)()
	// Nothing follows the address until the server is spoken to.
	if _, err := fmt.Fscanln(bufio.NewReader(p.out), &p.address); err != nil {
		return nil, errors.Join(err, p.stop())
	}
	return p, nil
}

func (p *process) url() string { return "http://" + p.address + "/mcp" }

// watch kills the process, which fails whatever waits for it, unless done is
// called soon after d.
func (p *process) watch(d time.Duration) (done func() bool) {
	return time.AfterFunc(d+patience, func() { _ = p.cmd.Process.Kill() }).Stop
}

func (p *process) usage() (host.Usage, error) { return p.askUsage("") }

// settledUsage counts no garbage.
func (p *process) settledUsage() (host.Usage, error) { return p.askUsage("?collect") }

func (p *process) askUsage(query string) (u host.Usage, err error) {
	defer p.watch(0)()
	response, err := http.Get("http://" + p.address + "/usage" + query)
	if err != nil {
		return u, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && json.Unmarshal(body, &u) != nil {
		err = fmt.Errorf("asking for the usage: %s", body)
	}
	return u, err
}

func (p *process) stop() error {
	defer p.watch(0)()
	_ = p.in.Close() // a client may have closed it already
	return p.cmd.Wait()
}
