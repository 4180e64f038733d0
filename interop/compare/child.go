package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"time"
)

// Each server runs in a process of its own, which is this program again with
// its orders in this variable. It ends when its standard input does.
const childVariable = "COMPARE_CHILD"

// patience bounds every wait for another process.
const patience = 30 * time.Second

type orders struct {
	Contender int
	HTTP      bool
	Stateless bool
	Profile   string
}

// runChild serves /mcp or stdio, and /usage. It first prints its address.
func runChild(text string) error {
	var o orders
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		return err
	}
	stop, err := startProfile(o.Profile)
	if err != nil {
		return err
	}
	defer stop()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := servers[o.Contender](o.Stateless)
	mux := http.NewServeMux()
	mux.HandleFunc("/usage", reportUsage)
	if o.HTTP {
		mux.Handle("/mcp", server.handler())
	}
	go func() { _ = (&http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}).Serve(listener) }()
	fmt.Println(listener.Addr())
	if !o.HTTP {
		return server.stdio()
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func reportUsage(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("collect") {
		runtime.GC()
		runtime.GC() // pools last for two collections
	}
	u, err := ownUsage()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(u)
}

// startProfile does nothing if path is empty.
func startProfile(path string) (stop func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() { pprof.StopCPUProfile(); _ = f.Close() }, pprof.StartCPUProfile(f)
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

func startServer(contender int, m mode, profile string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(orders{contender, m.http, m.stateless(), profile})
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), childVariable+"="+string(text))
	p, err := startProcess(cmd)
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

func (p *process) usage() (usage, error) { return p.askUsage("") }

// settledUsage counts no garbage.
func (p *process) settledUsage() (usage, error) { return p.askUsage("?collect") }

func (p *process) askUsage(query string) (u usage, err error) {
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
