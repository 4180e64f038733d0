// Package repocheck holds the tests that are about the repository as a whole:
// the direction of its imports, and the truth of its manual.
package repocheck
