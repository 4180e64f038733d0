// Package generatedtest has no code. It tests the packages under generated/ as a
// program uses them, from a folder of its own, so that their users' go.sum gains
// no testing library.
package generatedtest
