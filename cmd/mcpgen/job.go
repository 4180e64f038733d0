package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpgen/mcpgen/gen"
)

// A job makes one package, saves one catalogue, or both. It comes from a
// command line or from mcpgen.yaml.
type job struct {
	// place is "FILE:LINE" for a job of mcpgen.yaml, and else empty.
	place string

	// Exactly one source is set: one of these, or the server's URL, command or entry.
	catalogue, schema string
	revisions         []string
	server            *liveServer

	out  output
	save string

	shaping                gen.Shaping
	sdk                    gen.SDK
	schemas                string
	core, strict, noErrata bool

	// What the job has made so far, all in memory but for the staged catalogue.
	tools   gen.Source
	saved   *savedCatalogue
	pkg     *gen.Package
	summary *gen.ToolsSummary
}

func (j *job) isTools() bool { return j.schema == "" && len(j.revisions) == 0 }

// runJobs does all that can fail for every job before it replaces any file.
// With check it replaces none, and reports each that is out of date.
func runJobs(ctx context.Context, e *env, jobs []*job, check bool) error {
	defer func() {
		for _, j := range jobs {
			j.saved.discard()
		}
	}()
	for _, step := range []func(*job) error{
		func(j *job) error { return j.namePackage() },
		func(j *job) error { return j.readTools(ctx, e, jobs, check) },
		func(j *job) error { return j.generate(e) },
	} {
		if err := eachJob(jobs, step); err != nil {
			return err
		}
	}
	if check {
		return checkJobs(e, jobs)
	}
	return writeJobs(e, jobs)
}

// eachJob stops at the first error, and says whose it is.
func eachJob(jobs []*job, step func(*job) error) error {
	for _, j := range jobs {
		if err := step(j); err != nil && j.place != "" {
			return fmt.Errorf("%s: %s", j.place, err.Error()) // not wrapped, since it is no mistake in the command line
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) namePackage() (err error) {
	if j.out.dir != "" || j.out.name != "" || !j.isTools() {
		j.out.name, err = j.out.packageName()
	}
	return err
}

// readTools reads the catalogue, and prepares to save it. A file that an
// earlier job saves has not been written yet, so it is taken from that job.
func (j *job) readTools(ctx context.Context, e *env, jobs []*job, check bool) (err error) {
	if !j.isTools() {
		return nil
	}
	saver := slices.IndexFunc(jobs, func(other *job) bool { return other.saved != nil && samePath(other.save, j.catalogue) })
	switch {
	case j.catalogue == "":
		j.tools, err = j.server.list(ctx, e)
	case saver >= 0:
		j.tools = gen.Source{Name: j.catalogue, Data: jobs[saver].tools.Data}
	default:
		j.tools, err = e.source(j.catalogue)
	}
	if err == nil && j.save != "" {
		j.saved, err = prepareSave(j.tools, j.save, check)
	}
	return err
}

func (j *job) generate(e *env) (err error) {
	switch {
	case j.out.dir == "":
		return nil
	case j.isTools():
		j.pkg, j.summary, err = gen.GenerateTools(gen.ToolsConfig{
			Catalogue: j.tools, Package: j.out.name, ImportPath: j.out.importPath(),
			SDK: j.sdk, Shaping: j.shaping, Strict: j.strict, Previous: os.DirFS(j.out.dir),
		})
	default:
		j.pkg, err = j.generateTypes(e)
	}
	if err == nil {
		e.warnAll(j.pkg.Warnings)
	}
	return err
}

func (j *job) generateTypes(e *env) (_ *gen.Package, err error) {
	config := gen.Config{
		Revisions: j.revisions, Core: j.core, Package: j.out.name, ImportPath: j.out.importPath(),
		Shaping: j.shaping, NoErrata: j.noErrata, Strict: j.strict,
	}
	if config.Schemas, err = openSchemas(j.schemas); err != nil {
		return nil, err
	}
	if slices.Equal(config.Revisions, []string{"all"}) {
		config.Revisions = gen.Revisions(config.Schemas)
	}
	if j.schema != "" {
		source, err := e.source(j.schema)
		if err != nil {
			return nil, err
		}
		source.ReadFile = readReferenced
		config.Schema, config.Previous = &source, os.DirFS(j.out.dir)
	}
	return gen.Generate(config)
}

func checkJobs(e *env, jobs []*job) error {
	var finding error
	note := func(err error) error {
		if errors.Is(err, errFinding) {
			finding, err = err, nil
		}
		return err
	}
	err := eachJob(jobs, func(j *job) error {
		if j.pkg != nil {
			if err := note(j.out.compare(e, j.pkg)); err != nil {
				return err
			}
		}
		return note(j.saved.deliver(e))
	})
	if err != nil {
		return err
	}
	return finding
}

func writeJobs(e *env, jobs []*job) error {
	packages, before := map[string]*gen.Package{}, map[string][]string{}
	for _, j := range jobs {
		if j.pkg != nil {
			packages[j.out.dir], before[j.out.dir] = j.pkg, goFiles(j.out.dir)
		}
	}
	if err := gen.WriteAll(packages); err != nil {
		return err
	}
	return eachJob(jobs, func(j *job) error {
		if j.pkg != nil {
			j.out.reportWritten(e, before[j.out.dir])
		}
		if err := j.saved.deliver(e); err != nil || j.summary == nil {
			return err
		}
		w := e.stdout
		if j.save == "-" {
			w = e.stderr
		}
		printSummary(w, j.out.dir, j.summary)
		return nil
	})
}

// samePath reports whether two paths lead to one place, which need not exist yet.
func samePath(a, b string) bool { return a != "" && b != "" && realPath(a) == realPath(b) }

func realPath(path string) string {
	path, _ = filepath.Abs(path) // it fails only without a working directory, where no relative path can be opened either
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
