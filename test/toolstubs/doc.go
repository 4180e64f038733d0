// Package toolstubs tests generated tools with the runtime. Its catalogue has
// the schemas that other implementations are reported to get wrong.
package toolstubs

//go:generate go run ../../cmd/mcpgen tools tools.json --out stubs
