package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// compareSizes builds the programs under onetool.
func compareSizes(s *session) error {
	row := []string{"Stripped"}
	for contender := ours; contender < len(programs); contender++ {
		size, err := s.sizeOf(contender)
		if err != nil {
			return fmt.Errorf("%s: %w", contenderNames[contender], err)
		}
		row = append(row, fmt.Sprintf("%.1f MB", size/1e6))
	}
	s.table("Size of a program with one tool on stdio", [][]string{append([]string{""}, contenderNames[ours:]...), row})
	return nil
}

// sizeOf returns the size of a program, once it has answered calls.
func (s *session) sizeOf(contender int) (float64, error) {
	path, err := s.build("onetool", contender, "-ldflags=-s -w")
	if err != nil {
		return 0, err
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
