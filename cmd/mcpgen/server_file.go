package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/mcpgen/mcpgen/runtime/mcphost"
)

const defaultServersFile = ".mcp.json"

// resolve reads the server's entry in an mcpServers file.
func (s *liveServer) resolve(ctx context.Context, e *env, v visit) (*mcphost.Server, error) {
	var variables mcphost.Variables
	if e.hasTerminal() {
		variables.Input = func(_ context.Context, input mcphost.Input) (string, error) {
			defer v.pause(s.timeout)()
			return e.askInput(input)
		}
	}
	file, err := mcphost.Load(cmp.Or(s.file, defaultServersFile), variables)
	if err != nil {
		return nil, err
	}
	entry, err := file.Server(s.entry)
	if err != nil {
		return nil, err
	}
	return entry.Resolve(ctx)
}

// askInput asks on the terminal for a value that a file leaves to its user.
func (e *env) askInput(input mcphost.Input) (string, error) {
	fmt.Fprintf(e.stderr, "%s: ", oneLine(cmp.Or(input.Description, input.ID)))
	if f, ok := e.stdin.(*os.File); ok && input.Password {
		defer fmt.Fprintln(e.stderr)
		answer, err := term.ReadPassword(int(f.Fd()))
		return cmp.Or(string(answer), input.Default), err
	}
	answer, err := bufio.NewReader(e.stdin).ReadString('\n')
	return cmp.Or(strings.TrimRight(answer, "\r\n"), input.Default), err
}

// connectEntry starts or reaches a server as a host would.
func (s *liveServer) connectEntry(ctx context.Context, e *env, v visit, server *mcphost.Server) error {
	if server.Command != nil {
		if len(s.headers) > 0 || s.login {
			return usagef("--header and --login need a server with a URL, and this one has a command")
		}
		server.Command.Stderr = &printableWriter{w: e.stderr}
	}
	opts, release, err := s.httpOptions(e, server.URL, v)
	if err == nil {
		defer release()
		err = v.run(ctx, server.Transport(opts...), server.Logger(slog.New(&clientWarnings{env: e})))
	}
	return server.RedactError(err)
}
