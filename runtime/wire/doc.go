// Package wire holds the JSON values that generated types are made of, the
// functions that encode and decode those types, and their errors. It imports only
// the standard library.
//
// # For programs
//
//   - Encoding and decoding: [Marshal], [Append], [Validate] and [Unmarshal], for
//     any [Encodable] or [Decodable]; the methods of a [Codec], for unions; [Option].
//   - Values: [Raw] with its [Kind], [Number], [Base64], [RequestID],
//     [ProgressToken], [Nullable], [Map] and [Extra].
//   - Errors: [Error] and [RevisionError].
//   - The protocol's methods: [Method], [Notification], [MethodInfo], [MethodUse],
//     [Direction] and [Revision].
//
// # Only for generated code
//
// The rest is exported because generated packages call it: [Encoder], [Decoder],
// [Object], [Member], [Union], [Variant], [Set], [Every], [AddItem],
// [GeneratedCodeVersion1], the fields of a Codec, and the functions whose names
// start with Encode or Decode. It trusts its caller to keep the order of calls that
// the generator does. It will go on serving the code that was generated for it,
// but is not meant to be called by hand.
//
// # Strict and lenient
//
// Decoding is strict unless [Lenient] is given. In both modes malformed JSON, a
// wrong type, a missing required member and a duplicate member are errors.
// Encoding validates in the same walk, and never writes invalid UTF-8 or a raw
// line break.
//
// # What a decoded value keeps alive
//
// Decoding copies its input once, so the caller may reuse the buffer. The strings
// of the result are slices of that copy, as are its map keys, numbers, base64, ids
// and raw values. Any one of them keeps the whole copy alive: a tool's name holds
// on to the list that it came in. So does the pointer to an optional string, which
// shares a block with up to 255 others of that message.
//
// [Codec.FromRaw] and the methods of [Raw] share the memory of the Raw in the
// same way. An error keeps nothing of its input.
//
// To keep a small part of a large message, copy it with [strings.Clone] or its
// Clone method. Encoding keeps no reference to the value or the buffer.
package wire

// GeneratedCodeVersion1 is named by every generated package. If the compiler
// says that it is undefined, the code was generated for another version of this
// module: generate it again with the mcpgen that go.mod requires.
const GeneratedCodeVersion1 = true
