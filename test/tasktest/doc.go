// Package tasktest tests tasks end to end, on both wires and in both stores. What needs
// Redis is skipped without redis-server on PATH; .ci/checks/redis runs all of it.
package tasktest
