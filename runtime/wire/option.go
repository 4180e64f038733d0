package wire

const (
	defaultDepth = 1000
	// Generated code recurses, and a goroutine that outgrows its stack ends the
	// process, so there is a depth that no option can exceed.
	greatestDepth = 100_000
)

// Option changes how a value is encoded or decoded. The zero Option does nothing.
type Option struct {
	revision      Revision
	maxDepth      int
	lenient       bool
	rejectUnknown bool
}

// Lenient makes decoding tolerate what real peers get wrong. A null for an
// optional member reads as absent and invalid UTF-8 as U+FFFD. Unknown enum
// values, unknown variants, bad base64 and values out of range are kept.
// When encoding, Lenient passes on what lenient decoding kept.
func Lenient() Option { return Option{lenient: true} }

// RejectUnknown makes an unknown member of any struct, at any depth, a decoding
// error. Without it such members are kept in the struct's [Extra].
func RejectUnknown() Option { return Option{rejectUnknown: true} }

// MaxDepth sets how deeply arrays and objects may nest. The default is 1,000;
// n is brought into the range from 1 to 100,000.
func MaxDepth(n int) Option { return Option{maxDepth: min(max(n, 1), greatestDepth)} }

// ForRevision gives the peer's revision. Types that were generated for a single
// revision ignore it. Without it, or if r is empty, a merged type reads and writes
// the members of all its revisions, which suits logs and storage but no peer.
func ForRevision(r Revision) Option { return Option{revision: r} }

func combine(opts []Option) Option {
	all := Option{maxDepth: defaultDepth}
	for _, o := range opts {
		if o.revision != "" {
			all.revision = o.revision
		}
		if o.maxDepth != 0 {
			all.maxDepth = o.maxDepth
		}
		all.lenient = all.lenient || o.lenient
		all.rejectUnknown = all.rejectUnknown || o.rejectUnknown
	}
	return all
}
