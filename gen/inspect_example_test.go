package gen_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/mcpgen/mcpgen/gen"
)

func ExampleDiff() {
	result, err := gen.Diff(gen.DiffConfig{
		Old: gen.DiffInput{Revision: "2025-03-26"},
		New: gen.DiffInput{Revision: "2025-06-18"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range result.Changes {
		if c.Breaking() {
			fmt.Println(c.Rule, c.Location, c.Breaks)
		}
	}
	// Output:
	// variant-added ContentBlock [clients]
	// variant-removed JSONRPCMessage [clients servers]
	// variant-removed JSONRPCMessage [clients servers]
}

func ExampleValidator() {
	capture := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":5}}`)

	v, err := gen.NewValidator(gen.ValidateConfig{Revision: "2025-11-25"})
	if err != nil {
		log.Fatal(err)
	}
	tally, err := v.Check("session.jsonl", capture, func(f gen.Finding) { fmt.Println(f) })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tally.Invalid, "invalid")
	// Output:
	// session.jsonl:1: /params/name: expected a string, found the number 5 (tools/call request)
	// 1 invalid
}
