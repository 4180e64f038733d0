module github.com/mcpgen/mcpgen/interop

go 1.26.0

replace github.com/mcpgen/mcpgen => ..

require github.com/mcpgen/mcpgen v0.0.0
