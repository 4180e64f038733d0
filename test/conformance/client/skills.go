package main

import (
	"context"

	"github.com/mcpgen/mcpgen/runtime/ext/skills"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

// useSkills lists the skills. If load is set, it goes on as a model would: it loads
// each, and reads its files. The suite takes those reads as a sign that SKILL.md was accepted.
func useSkills(ctx context.Context, c *mcpclient.Client, load bool) error {
	for skill, err := range skills.List(ctx, c) {
		if err != nil {
			return err
		}
		if !load {
			continue
		}
		if _, err := skill.Load(ctx); err != nil {
			return err
		}
		for _, file := range skill.Files {
			if _, err := skill.ReadFile(ctx, file.Path); err != nil {
				return err
			}
		}
	}
	return nil
}
