// Package bindingtest generates packages with each of the generator's options,
// and uses them as a program would. It holds only tests.
package bindingtest
