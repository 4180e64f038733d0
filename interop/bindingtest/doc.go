// Package bindingtest tests the Client and the Server that "mcpgen tools" writes
// for each SDK. It generates them into a temporary module, and there runs the
// tests in testdata. With MCPGEN_TESTDATA set, that includes the catalogues of
// real servers.
package bindingtest
