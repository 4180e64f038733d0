package frame

import "context"

type offerKey struct{}

// Offer returns the context in which to send the bytes of b, when the caller will
// only release b afterwards. [LineWriter.WriteOrTake] may then keep
// their memory in place of a copy, which leaves b empty.
func Offer(ctx context.Context, b *Buffer) context.Context {
	if len(b.Bytes) < largestPiece {
		return ctx
	}
	return context.WithValue(ctx, offerKey{}, b)
}

// takeOffered returns line in a buffer of its own if it has been offered, or else nil.
func takeOffered(ctx context.Context, line []byte) *Buffer {
	if len(line) < largestPiece {
		return nil
	}
	b, ok := ctx.Value(offerKey{}).(*Buffer)
	if !ok || len(b.Bytes) != len(line) || &b.Bytes[0] != &line[0] {
		return nil
	}
	taken := &Buffer{b.Bytes}
	b.Bytes = nil
	return taken
}
