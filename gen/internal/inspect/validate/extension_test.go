package validate_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
)

const jobsSchema = `{"$defs":{
	"PeekRequest":{"type":"object","properties":{"method":{"const":"jobs/peek"},"params":{"type":"object","required":["job"]}},"required":["method"]},
	"PeekResult":{"type":"object","properties":{"age":{"type":"integer"}}},
	"QueuedResult":{"type":"object","properties":{"resultType":{"const":"queued"}},"required":["resultType","job"]}}}`

// exchangeWith returns a request of 2026-07-28 that declares an extension, and its result.
func exchangeWith(id, method, params, result string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{` + params + `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{"extensions":{"` + id + `":{}}}}}}` + "\n" + `{"jsonrpc":"2.0","id":1,"result":` + result + "}\n"
}

func TestAUsersExtension(t *testing.T) {
	folder := fstest.MapFS{"ext/jobs/schema.json": {Data: []byte(jobsSchema)}}
	findings := func(id string) string {
		got, _ := check(t, validator(t, gen.ValidateConfig{Schemas: folder}), "c",
			exchangeWith(id, "jobs/peek", "", `{"age":"old"}`)+exchangeWith(id, "prompts/list", "", `{"resultType":"queued"}`))
		return got
	}
	const checked = `c:1: /params/job: required member is missing (jobs/peek request)
c:2: /result/age: expected an integer, found the string "old" (response to jobs/peek on line 1)
c:4: /result/job: required member is missing (response to prompts/list on line 3)
`
	assert.Equal(t, checked, findings("com.example/jobs"))

	folder["ext/jobs/extension.json"] = &fstest.MapFile{Data: []byte(`{"format":1,"id":"com.example/work-queue"}`)}
	assert.Equal(t, checked, findings("com.example/work-queue"))
	assert.Equal(t, `c:1: warning: /method: unknown method "jobs/peek", so its params and result are not checked (request)
c:4: warning: /result/resultType: unknown result type "queued", so the result is not checked (response to prompts/list on line 3)
`, findings("com.example/jobs"))

	folder["ext/jobs/schema.json"].Data = []byte("{")
	_, err := validator(t, gen.ValidateConfig{Schemas: folder}).Check("c", strings.NewReader(exchangeWith("com.example/work-queue", "jobs/peek", "", "{}")), nil)
	require.ErrorContains(t, err, "ext/jobs/schema.json")
	folder["ext/jobs/extension.json"].Data = []byte(`{"format":1,"identifier":"x"}`)
	_, err = gen.NewValidator(gen.ValidateConfig{Schemas: folder})
	require.ErrorContains(t, err, "ext/jobs/extension.json")
}

func TestAnUnknownExtensionGivesNoFault(t *testing.T) {
	const id = "com.example/other"
	capture := exchangeWith(id, "tools/call", `"name":"t",`, `{"resultType":"later"}`) + exchangeWith(id, "tasks/get", "", "{}")
	for _, noErrata := range []bool{false, true} {
		got, tally := check(t, validator(t, gen.ValidateConfig{NoErrata: noErrata}), "c", capture)
		assert.Equal(t, gen.Tally{Messages: 4, Warnings: 2}, tally, got)
	}
}

func TestBuiltInExtensions(t *testing.T) {
	const (
		tasks  = "io.modelcontextprotocol/tasks"
		task   = `"taskId":"a","createdAt":"x","lastUpdatedAt":"x","ttlMs":null`
		create = `{"resultType":"task","status":"working",` + task + "}"
		list   = `{"resultType":"complete","ttlMs":0,"cacheScope":"private","tools":[{"name":"t","inputSchema":{"type":"object"},"outputSchema":{"required":["n"]}}]}`
	)
	started := exchangeWith(tasks, "tools/list", "", list) + exchangeWith(tasks, "tools/call", `"name":"t",`, create)
	done := func(result string) string {
		return started + `{"jsonrpc":"2.0","method":"notifications/tasks","params":{"status":"completed",` + task + `,"result":{"resultType":"complete",` + result + "}}}"
	}
	for _, c := range []struct{ capture, want string }{
		{done(`"content":[],"structuredContent":{"n":1}`), `^$`},
		{done(`"content":[],"isError":true`), `^$`},
		{done(`"content":[],"structuredContent":{}`), `^c:5: /params/result/structuredContent/n: .*output schema`},
		{done(`"structuredContent":{"n":1}`), `^c:5: /params/result/content: required`},
		{exchangeWith(tasks, "prompts/list", "", create), `^c:2: /result/resultType: .*answers only tools/call`},
		{exchangeWith(tasks, "tasks/update", `"taskId":"a",`, `{"resultType":"complete"}`), `^c:1: /params/inputResponses: required`},
		{strings.Replace(exchangeWith(tasks, "tasks/cancel", `"taskId":"a",`, `{"resultType":"complete"}`), `"_meta":{`, `"_meta":{"progressToken":[],`, 1), `^c:1: /params/_meta/progressToken: `},
		{exchangeWith(tasks, "tasks/result", "", "{}"), `^c:1: /method: .*belongs to 2025-11-25`},
		{exchangeWith("io.modelcontextprotocol/skills", "tasks/get", "", "{}"), `^c:1: /method: .*belongs to 2025-11-25`},
		{
			exchangeWith("io.modelcontextprotocol/ui", "tools/list", "", list) + `{"jsonrpc":"2.0","id":2,"method":"ui/open-link","params":{"url":1}}`,
			`^c:3: /params/url: expected a string`,
		},
	} {
		got, _ := check(t, validator(t, gen.ValidateConfig{}), "c", c.capture)
		assert.Regexp(t, c.want, got, c.capture)
	}
}
