package wire

import "github.com/mcpgen/mcpgen/runtime/wireimpl"

const (
	defaultDepth = 1000
	// Generated code recurses, and a goroutine that outgrows its stack ends the
	// process, so there is a depth that no option can exceed.
	greatestDepth = 100_000
)

// Option changes how a value is encoded or decoded. The zero Option does nothing.
type Option struct{ set wireimpl.Options }

// Lenient makes decoding tolerate what real peers get wrong, where the meaning is
// plain. A null for an optional member reads as absent, [] as an empty object, a
// required list or map that is null or absent as empty, and invalid UTF-8 as
// U+FFFD. Unknown enum values, unknown variants, bad base64 and values out of range
// are kept. A malformed member that only describes a value, such as its
// annotations, is left unset and kept in [Extra].
//
// When encoding, Lenient passes on the values and variants that were kept.
func Lenient() Option { return Option{wireimpl.Options{Lenient: true}} }

// RejectUnknown makes an unknown member of any struct, at any depth, a decoding
// error. Without it such members are kept in the struct's [Extra].
func RejectUnknown() Option { return Option{wireimpl.Options{RejectUnknown: true}} }

// MaxDepth sets how deeply arrays and objects may nest. The default is 1,000;
// n is brought into the range from 1 to 100,000.
func MaxDepth(n int) Option { return Option{wireimpl.Options{MaxDepth: min(max(n, 1), greatestDepth)}} }

// ForRevision gives the peer's revision. Types that were generated for a single
// revision ignore it. Without it, or if r is empty, a merged type reads and writes
// the members of all its revisions, which suits logs and storage but no peer.
func ForRevision(r Revision) Option { return Option{wireimpl.Options{Revision: string(r)}} }

func combine(opts []Option) wireimpl.Options {
	all := wireimpl.Options{MaxDepth: defaultDepth}
	for _, o := range opts {
		if o.set.Revision != "" {
			all.Revision = o.set.Revision
		}
		if o.set.MaxDepth != 0 {
			all.MaxDepth = o.set.MaxDepth
		}
		all.Lenient = all.Lenient || o.set.Lenient
		all.RejectUnknown = all.RejectUnknown || o.set.RejectUnknown
	}
	return all
}
