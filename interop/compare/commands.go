package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/benchdata"
)

var otherCommand = flag.String("other", "", "in the section commands, also run this `build` of mcpgen")

// A job is a command line of mcpgen's, to which the path of its input is added.
type job struct {
	name  string
	input []byte
	args  []string
}

// compareCommands runs the mcpgen command on large inputs.
func compareCommands(s *session) error {
	calls, tools := 50_000, 3000
	if s.quick {
		calls, tools = 100, 10
	}
	catalogue, err := largeCatalogue(tools)
	if err != nil {
		return err
	}
	timed, command := filepath.Join(s.scratch, "timed.exe"), filepath.Join(s.scratch, "mcpgen.exe")
	if err := buildInModule("github.com/mcpgen/mcpgen/interop", "./compare/timed", timed); err != nil {
		return err
	}
	if err := buildInModule("github.com/mcpgen/mcpgen", "./cmd/mcpgen", command); err != nil {
		return err
	}
	builds, names := []string{command}, []string{"this", "other"}
	if *otherCommand != "" {
		builds = append(builds, *otherCommand)
	}

	text := func(words int) string { return `{"type":"text","text":"` + strings.Repeat("word ", words) + `\n"}` }
	hit := `{"id":7,"title":"a title here","score":0.5,"tags":["a","b"]}`
	structured := `{"content":[` + strings.Repeat(text(20)+",", 2) + text(20) + `],"structuredContent":{"hits":[` + strings.Repeat(hit+",", 9) + hit + `]}}`
	validate := []string{"validate", "--revision", string(withSession)}
	input, output := filepath.Join(s.scratch, "input.json"), filepath.Join(s.scratch, "output")
	rows := [][]string{{"Command", "Input", "Build", "seconds", "of processor time", "MB a second", "MB resident"}}
	for _, j := range []job{
		{"validate, text results", capture(calls, `{"content":[`+text(190)+`]}`), validate},
		{"validate, structured results", capture(calls, structured), validate},
		{fmt.Sprint("tools, ", tools, " of them"), catalogue, []string{"tools", "--out", output}},
	} {
		if err := os.WriteFile(input, j.input, 0o666); err != nil {
			return err
		}
		taken := make([]struct{ seconds, cpu, memory series }, len(builds))
		for range min(s.rounds, 3) { // Each run is long enough to be steady.
			for i, build := range builds {
				var seconds, cpu, memory float64
				out, err := exec.Command(timed, append(append([]string{build}, j.args...), input)...).CombinedOutput()
				if err == nil {
					_, err = fmt.Sscan(string(out), &seconds, &cpu, &memory)
				}
				if err != nil {
					return fmt.Errorf("%s: %w: %s", j.name, err, out)
				}
				t := &taken[i]
				t.seconds, t.cpu, t.memory = append(t.seconds, seconds), append(t.cpu, cpu), append(t.memory, memory)
				if err := os.RemoveAll(output); err != nil {
					return err
				}
			}
		}
		size := float64(len(j.input)) / 1e6
		for i, t := range taken {
			rows = append(rows, []string{
				j.name, fmt.Sprintf("%.1f MB", size), names[i], fmt.Sprintf("%.2f", t.seconds.median()), fmt.Sprintf("%.2f", t.cpu.median()),
				fmt.Sprintf("%.1f", size/t.seconds.median()), fmt.Sprintf("%.0f", t.memory.median()/1e6),
			})
		}
	}
	s.table("The mcpgen command", rows)
	return nil
}

// buildInModule builds a program with the requirements of its own module.
func buildInModule(module, source, path string) error {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err == nil {
		out, err = exec.Command("go", "build", "-C", strings.TrimSpace(string(out)), "-o", path, source).CombinedOutput()
	}
	if err != nil {
		return fmt.Errorf("building %s: %w: %s", source, err, out)
	}
	return nil
}

// capture returns calls of a tool, each followed by the same result.
func capture(calls int, result string) (text []byte) {
	for id := range calls {
		text = fmt.Appendf(text, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"search","arguments":{"query":"weather","limit":10}}}`+"\n", id)
		text = fmt.Appendf(text, `{"result":%s,"jsonrpc":"2.0","id":%d}`+"\n", result, id)
	}
	return text
}

// largeCatalogue repeats the tools of the real catalogues under new names, or
// makes tools up if there are none.
func largeCatalogue(size int) ([]byte, error) {
	folder := os.Getenv("MCPGEN_TESTDATA")
	if folder == "" {
		return benchdata.Tools(size), nil
	}
	paths, err := filepath.Glob(filepath.Join(folder, "catalogues", "*.json"))
	if err != nil {
		return nil, err
	}
	var originals []wire.Raw
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		list, err := wire.ParseRaw(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for tool := range list.Get("tools").Items() {
			originals = append(originals, tool)
		}
	}
	if len(originals) == 0 {
		return nil, fmt.Errorf("there are no tools in %s", filepath.Join(folder, "catalogues"))
	}
	tools := make([][]byte, size)
	for i := range tools {
		tool := originals[i%len(originals)]
		name, _ := tool.Get("name").Text()
		tools[i] = tool.With("name", wire.StringOf(fmt.Sprint(name, "_", i))).Bytes()
	}
	return fmt.Appendf(nil, `{"tools":[%s]}`, bytes.Join(tools, []byte(","))), nil
}
