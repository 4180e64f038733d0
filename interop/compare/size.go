package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// compareSizes builds the programs under onetool, so it needs the go command and
// a working directory inside this module.
func compareSizes(s *session) error {
	dir, err := os.MkdirTemp("", "compare")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var sizes []float64
	row := []string{"Stripped"}
	for _, name := range []string{"mcpgen", "gosdk", "mcpgo"} {
		size, err := buildOneTool(name, filepath.Join(dir, name+".exe"))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		sizes, row = append(sizes, size), append(row, fmt.Sprintf("%.1f MB", size/1e6))
	}
	s.table("Size of a program with one tool on stdio", [][]string{
		{"", "mcpgen", "go-sdk", "mcp-go", "Target", ""},
		append(row, "smaller than both", verdict(sizes[0] < min(sizes[1], sizes[2]))),
	})
	return nil
}

// buildOneTool returns the size of a program, once it has answered calls.
func buildOneTool(name, path string) (float64, error) {
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "github.com/mcpgen/mcpgen/interop/compare/onetool/"+name)
	if out, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, out)
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	p, err := startProcess(exec.Command(path))
	if err != nil {
		return 0, err
	}
	calls, err := lineLoad(p, mode{revision: withSession}, true)
	if err == nil {
		_, err = calls(0)
	}
	return float64(info.Size()), errors.Join(err, p.stop())
}
