package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// longestName bounds the part of a name that is shown.
const longestName = 200

// checkName returns an error if a request failed because the server has nothing of its name.
func (r *request) checkName(ctx context.Context, c *mcpclient.Client, refusal error) error {
	names, open, err := r.names(ctx, c)
	if unlisted := err == nil && !open && !slices.Contains(names, r.name); !unlisted && !errors.Is(refusal, mcpclient.ErrResourceNotFound) {
		return nil
	}
	problem := fmt.Sprintf("the server has no %s %s", r.noun, quoteName(r.name))
	if near := phrase.Near(r.name, names); len(near) > 0 {
		return fmt.Errorf("%s; did you mean %s?", problem, phrase.Either(quoteNames(near)))
	}
	const most = 20
	switch {
	case len(names) > most:
		problem += fmt.Sprintf("; it has %s and %d more", strings.Join(quoteNames(names[:most]), ", "), len(names)-most)
	case len(names) > 0:
		problem += "; it has " + strings.Join(quoteNames(names), ", ")
	}
	return errors.New(problem)
}

func quoteName(name string) string { return strconv.Quote(phrase.Clip(name, longestName)) }

func quoteNames(names []string) (quoted []string) {
	for _, name := range names {
		quoted = append(quoted, quoteName(name))
	}
	return quoted
}

func toolNames(ctx context.Context, c *mcpclient.Client) (names []string, open bool, err error) {
	tools, err := listTools(ctx, c)
	if err != nil {
		return nil, false, err
	}
	list, err := wire.RawCodec.Unmarshal(tools, wire.Lenient())
	for tool := range list.Items() {
		names = append(names, textOf(tool, "name"))
	}
	return names, false, err
}

func promptNames(ctx context.Context, c *mcpclient.Client) (names []string, open bool, err error) {
	for prompt, err := range c.Prompts(ctx) {
		if err != nil {
			return nil, false, err
		}
		names = append(names, prompt.Name)
	}
	return names, false, nil
}

// resourceNames lists the templates too, as hints. With any of them the list is open.
func resourceNames(ctx context.Context, c *mcpclient.Client) (names []string, open bool, err error) {
	for resource, err := range c.Resources(ctx) {
		if err != nil {
			return nil, false, err
		}
		names = append(names, resource.URI)
	}
	for template, err := range c.ResourceTemplates(ctx) {
		if err != nil {
			break // Many servers without templates lack the method.
		}
		names, open = append(names, template.URITemplate), true
	}
	return names, open, nil
}
