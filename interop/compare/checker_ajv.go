package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

//go:embed checker_ajv.cjs
var ajvScript string

// ajvProcess is Node running ajv. It times itself, whenever its turn comes.
type ajvProcess struct {
	versions string
	cmd      *exec.Cmd
	in       io.WriteCloser
	out      *json.Decoder
}

// ajvOrder asks for a sample, after loading a schema if it has one.
type ajvOrder struct {
	Schema string        `json:"schema,omitempty"`
	Texts  []string      `json:"texts,omitempty"`
	Length time.Duration `json:"length"`
	CPU    bool          `json:"cpu"`
}

func startAjv(dir string) (*ajvProcess, error) {
	p := &ajvProcess{cmd: exec.Command("node", "-e", ajvScript)}
	p.cmd.Dir, p.cmd.Stderr = dir, os.Stderr
	out, err := p.cmd.StdoutPipe()
	if err == nil {
		p.in, err = p.cmd.StdinPipe()
	}
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	p.out = json.NewDecoder(out)
	if err := p.out.Decode(&p.versions); err != nil {
		p.stop()
		return nil, fmt.Errorf("starting ajv in %s: %w", dir, err)
	}
	return p, nil
}

func (p *ajvProcess) stop() {
	_ = p.in.Close()
	_ = p.cmd.Wait() // it has printed its own error
}

// ask returns the nanoseconds that checking all the texts takes, or 0 if ajv refuses the schema or a text.
func (p *ajvProcess) ask(order ajvOrder) (ns float64, err error) {
	if err = json.NewEncoder(p.in).Encode(order); err == nil {
		err = p.out.Decode(&ns)
	}
	return ns, err
}

// load compiles a schema and runs it for some processor time, so that Node optimizes its code.
func (p *ajvProcess) load(c schemaCase, warmUp time.Duration) (accepted bool, err error) {
	ns, err := p.ask(ajvOrder{Schema: c.schema, Texts: c.texts, Length: warmUp, CPU: true})
	return ns > 0, err
}

func (p *ajvProcess) timer(length time.Duration, cpu bool) sampler {
	return func() (float64, error) { return p.ask(ajvOrder{Length: length, CPU: cpu}) }
}
