package main

import (
	"cmp"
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

// longestName bounds the part of a name that is compared or shown.
const longestName = 200

// checkName returns an error if a request failed because the server has nothing of its name.
func (r *request) checkName(ctx context.Context, c *mcpclient.Client, refusal error) error {
	names, open, err := r.names(ctx, c)
	if unlisted := err == nil && !open && !slices.Contains(names, r.name); !unlisted && !errors.Is(refusal, mcpclient.ErrResourceNotFound) {
		return nil
	}
	problem := fmt.Sprintf("the server has no %s %s", r.noun, quoteName(r.name))
	if near := nearNames(r.name, names); len(near) > 0 {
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

// nearNames returns the few names that may have been meant, the nearest first.
func nearNames(wrong string, names []string) (near []string) {
	fold := func(name string) string { return strings.ToLower(phrase.Clip(name, longestName)) }
	distances := map[string]int{}
	for _, name := range names {
		a, b := fold(wrong), fold(name)
		distance := editDistance(a, b)
		if _, seen := distances[name]; !seen && name != wrong && (distance <= max(2, len(a)/3) || strings.Contains(b, a)) {
			distances[name], near = distance, append(near, name)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return near[:min(len(near), 5)]
}

// editDistance counts the bytes that must be added, dropped or replaced to make b of a.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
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
