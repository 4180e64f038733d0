// Package storetest runs the generator over a checkout of SchemaStore/schemastore,
// which MCPGEN_SCHEMASTORE names. It holds only tests, which skip without it.
package storetest
