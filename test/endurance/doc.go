// Package endurance has only tests. They hold many sessions, refuse huge messages
// and make many calls, each under a cap on memory and time. They are small unless
// MCPGEN_ENDURANCE is "full"; see docs/endurance.md.
package endurance
