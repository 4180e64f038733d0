// Package codectest has no code. Its tests hold what the generator emits against
// the corrected schemas, with the harness of test/difftest.
package codectest
