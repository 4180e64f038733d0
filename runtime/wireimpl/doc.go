// Package wireimpl is what generated code calls to read and write JSON. Programs
// use package wire instead.
//
// It trusts its caller to keep the order of calls that the generator does, and
// may change with any version of mcpgen. It lies below package wire, so a raw
// value, a number or an id is here a string of valid JSON text.
package wireimpl

// RegenerateUnlessVersion2 is named by every generated package. If the compiler
// says that such a name is undefined, the code was generated for another version
// of this module: run go generate again.
const RegenerateUnlessVersion2 = true
