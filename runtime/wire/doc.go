// Package wire holds the JSON values that generated types are made of, the
// functions that encode and decode those types, and their errors. It needs no
// other module.
//
//   - Encoding and decoding: [Marshal], [Append], [ToRaw], [Validate] and [Unmarshal],
//     for any [Encodable] or [Decodable]; the methods of a [Codec], for unions; [Option].
//   - Values: [Raw] with its [Kind], [Number], [Base64], [RequestID],
//     [ProgressToken], [Nullable], [Map] and [Extra].
//   - Errors: [Error] and [RevisionError].
//   - The protocol's methods: [Method], [Notification], [MethodInfo], [MethodUse],
//     [Direction] and [Revision].
//
// # Strict and lenient
//
// Decoding is strict unless [Lenient] is given. In both modes malformed JSON and
// a duplicate member are errors. Encoding validates in the same walk, and never
// writes invalid UTF-8 or a raw line break.
//
// # What a decoded value keeps alive
//
// The caller may reuse its buffer after decoding, and may keep any part of the
// result. A short string or [Raw] shares at most 2 KiB with its neighbours. A long
// one shares the memory of a Raw that it came from only if it is at least half of
// it. The pointer to a short optional string shares a block with up to 31 others.
// An error keeps nothing of its input, and encoding keeps no reference to the
// value or the buffer.
package wire

// Decoder is a cue for code that an older mcpgen generated. Such code starts by
// using this name as a type, so the compiler's first error shows this text.
const Decoder = "this code is from an older mcpgen: run go generate again"
