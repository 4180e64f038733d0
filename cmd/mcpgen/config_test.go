package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func parseConfig(text string) ([]*job, error) {
	return configFile{name: "mcpgen.yaml", dir: "project"}.parse([]byte(text))
}

func TestConfigReadsEveryKindOfValue(t *testing.T) {
	t.Setenv("TOKEN", "${KEPT}")
	jobs, err := parseConfig(`
version: 1
jobs:
  - &shared
    url: http://127.0.0.1:1/mcp
    headers: {Authorization: "Bearer ${TOKEN}", X-Price: $5}
    timeout: 2m
    out: internal\a
    sdk: go-sdk
    only: [a, 010]
    goTypes: {date-time: time.Time}
    rename: {A.b: C}
    literal: yes
  - out: b
    <<: *shared
    save: ../tools.json
  - {revisions: [2025-11-25], out: c, package: core, noErrata: true}
`)
	require.NoError(t, err)
	server := &liveServer{
		url: "http://127.0.0.1:1/mcp", dir: "project", headers: []string{"Authorization: Bearer ${KEPT}", "X-Price: $5"},
		timeout: 2 * time.Minute, redirect: defaultRedirect,
	}
	shaping := gen.Shaping{Literal: true, Only: []string{"a", "010"}, GoTypes: map[string]string{"date-time": "time.Time"}, Rename: map[string]string{"A.b": "C"}}
	assert.Equal(t, []*job{
		{place: "mcpgen.yaml:4", server: server, out: output{dir: filepath.Join("project", "internal", "a")}, sdk: gen.SDKGoSDK, shaping: shaping},
		{place: "mcpgen.yaml:14", server: server, out: output{dir: filepath.Join("project", "b")}, sdk: gen.SDKGoSDK, shaping: shaping, save: "tools.json"},
		{
			place: "mcpgen.yaml:17", server: &liveServer{dir: "project", timeout: defaultTimeout, redirect: defaultRedirect},
			revisions: []string{"2025-11-25"}, out: output{dir: filepath.Join("project", "c"), name: "core"}, noErrata: true,
		},
	}, jobs)
}

func TestConfigMistakesGiveTheirLine(t *testing.T) {
	const head = "version: 1\njobs:\n  - tools: t.json\n    out: t\n"
	for text, want := range map[string]string{
		"# nothing\n":                             `: the file is empty`,
		"- a\n":                                   `:1: the file must be a mapping`,
		"jobs: []\n":                              `:1: "version" is missing`,
		"later: 1\nversion: 2\n":                  `:2: the file has version "2", and this mcpgen reads version 1`,
		"version: 1\njobs:\n":                     `:2: "jobs" must be a list`,
		"version: 1\njob: []\n":                   `:2: unknown key "job"; write "jobs"`,
		head + "    output: x\n":                  `:5: unknown key "output"; the keys here are tools, url,`,
		head + "    go-type:\n      a: b\n":       `:5: unknown key "go-type"; write "goTypes"`,
		head + "    out: u\n":                     `:5: mapping key "out" already defined at line 4`,
		head + "    sdk: official\n":              `:5: unknown SDK "official"; choose mcpgen, go-sdk, mcp-go or none`,
		head + "    core: true\n":                 `:5: "core" does not go with "tools", only with schema`,
		head + "    only: a,b\n":                  `:5: "only" must be a list`,
		head + "    only: []\n":                   `:5: "only" must be a list of at least one`,
		head + "    strict:\n":                    `:5: "strict" must be true or false`,
		head + "    rename:\n      A:\n":          `:6: "A" must have text`,
		head + "    package: func\n":              `:5: "func" is not a Go package name`,
		head + "    schema: s.json\n":             `:3: a job needs exactly one of the keys`,
		head + "  - tools: u.json\n":              `:5: the job needs "out"`,
		head + "  - {tools: u.json, out: ./t/}\n": `:5: the job at line 3 writes`,
		head + "  - {command: [a], save: t.json}": `:5: the job at line 3 reads`,
		"version: 1\njobs:\n\t- a\n":              `:3: found character that cannot start any token; indent with spaces`,
		head + "---\n" + head:                     `:6: a second YAML document`,
		head + "    only: [a\n":                   `: did not find expected ',' or ']'`,
		head + "  - &loop {<<: *loop}\n":          `: anchor 'loop' value contains itself`,

		head + "  - {command: [a], out: a, env: {A: '${MCPGEN_UNSET}'}}": `:5: ${MCPGEN_UNSET} is not set`,
	} {
		_, err := parseConfig(text)
		if assert.Error(t, err, text) {
			assert.Regexp(t, `^mcpgen\.yaml(:\d+)?`+regexp.QuoteMeta(want), err.Error())
		}
	}
}

func TestConfigReadsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "version: 1\njobs:\n  - tools: café.json\n    out: t\n"
	read := func(text string) []*job {
		jobs, err := readConfig(&env{stdin: strings.NewReader(text)}, "-")
		require.NoError(t, err, "%q", text)
		return jobs
	}
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	for _, text := range []string{windows, "\uFEFF" + windows, wide, strings.TrimSpace(clean), clean + "---\n", strings.Replace(clean, "1", `"1"`, 1)} {
		assert.Equal(t, read(clean), read(text), "%q", text)
	}
}

func TestThePublishedSchemaAgreesWithTheReader(t *testing.T) {
	text, err := os.ReadFile("../../docs/mcpgen.schema.json")
	require.NoError(t, err)
	schema, err := checker.Compile(string(text), checker.Options{})
	require.NoError(t, err)

	var keys, published []string
	for _, key := range jobKeys(&job{server: new(liveServer)}) {
		keys = append(keys, key.name)
	}
	for name := range wire.MustRaw(string(text)).Get("definitions").Get("job").Get("properties").Members() {
		published = append(published, name)
	}
	require.Equal(t, keys, published)

	accepted := map[string]bool{}
	agree := func(config string) bool {
		_, ours := parseConfig(config)
		theirs := schema.Check(config)
		assert.Equal(t, ours == nil, theirs == nil, "%s\nreader: %v\nschema: %v", config, ours, theirs)
		return ours == nil
	}
	values := []string{
		`null`, `false`, `7`, `""`, `"name"`, `"a b"`, `"go-sdk"`, `"mcp-go"`, `"mcpgen"`, `"none"`, `"1m30s"`, `"https://example.com/mcp"`,
		`[]`, `["a"]`, `[null]`, `[["a"]]`, `{}`, `{"a":"b"}`, `{"a b":"c"}`, `{"a":null}`, `{"a":["b"]}`,
	}
	for _, source := range []string{
		`{}`, `{"tools":"t"}`, `{"url":"http://h"}`, `{"url":"http://h","login":true}`, `{"command":["c"]}`,
		`{"server":"s"}`, `{"server":"s","login":true}`, `{"schema":"s"}`, `{"revisions":["all"]}`,
	} {
		for _, key := range append(slices.Clone(keys), "unknown") {
			for _, value := range values {
				for _, out := range []string{`{}`, `{"out":"o"}`} {
					j := wire.MustRaw(source).Merge(wire.MustRaw(out)).With(key, wire.MustRaw(value))
					if key == "package" && value == "false" {
						continue // a Go name, though the schema sees no string
					}
					if agree(fmt.Sprintf(`{"version":1,"jobs":[%s]}`, j)) {
						accepted[key] = true
					}
				}
			}
		}
	}
	assert.ElementsMatch(t, keys, slices.Collect(maps.Keys(accepted)), "each key has a value that is accepted")
	for _, value := range append(values, `1`, `"1"`, `2`) {
		for _, key := range []string{"version", "jobs", "unknown"} {
			agree(wire.MustRaw(`{"version":1,"jobs":[{"tools":"t","out":"o"}]}`).With(key, wire.MustRaw(value)).String())
		}
	}

	t.Setenv("TOKEN", "t")
	manual, err := os.ReadFile("../../docs/config.md")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllSubmatch(manual, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		var value any
		require.NoError(t, yaml.Unmarshal(example[1], &value))
		config, err := json.Marshal(value)
		require.NoError(t, err)
		assert.True(t, agree(string(config)), "%s", example[1])
	}
	for _, key := range keys {
		assert.Contains(t, string(manual), "`"+key+"`")
	}
}
