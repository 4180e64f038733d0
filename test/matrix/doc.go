// Package matrix has only tests. They run each feature between our client and our
// server, on every revision and transport where it exists, record the frames in
// both directions, and check each with that revision's exact package.
package matrix
