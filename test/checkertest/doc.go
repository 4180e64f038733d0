// Package checkertest compares package checker with outside implementations. It
// is apart from that package, whose own tests need only the standard library.
package checkertest
