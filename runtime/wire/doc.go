// Package wire is what generated code needs to read and write JSON: a scanner,
// a writer, the value types that generated structs hold, and their errors. It
// imports only the standard library.
//
// Most programs use [Marshal], [Unmarshal], [Raw], [RequestID] and [Error].
// [Encoder], [Decoder] and [Union] are exported for generated code.
//
// # Strict and lenient
//
// Decoding is strict unless [Lenient] is given. In both modes malformed JSON, a
// wrong type, a missing required member and a duplicate member are errors.
// Encoding validates in the same walk, and never writes invalid UTF-8 or a raw
// line break.
//
// # Memory
//
// [Unmarshal] copies its input once, so the caller may reuse the buffer. The
// strings and raw values of the result are slices of that copy, and any one of
// them keeps all of it alive. Clone whatever outlives its message.
package wire

// GeneratedCodeVersion1 is named by every generated package. If the compiler
// says that it is undefined, the code was generated for another version of this
// module: generate it again with the mcpgen that go.mod requires.
const GeneratedCodeVersion1 = true
