package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// Escaping and unescaping have no branch for each escape, which the processor
// could not predict. They rearrange eight bytes at a time, by a shuffle that a
// table gives for each way in which those can be marked.

// shuffles returns a table of 256 shuffles of a size. The indexes function gives
// the sources of what byte i turns into.
func shuffles(name string, size int, indexes func(i byte, marked bool) []byte) reg.GPVirtual {
	data := make([]byte, 255*size+16) // an instruction reads 16 bytes of any entry
	for marks := range 256 {
		entry := data[marks*size:][:0]
		for i := range byte(8) {
			entry = append(entry, indexes(i, marks>>i&1 != 0)...)
		}
	}
	address := GP64()
	LEAQ(table(name, data), address)
	return address
}

// quarters returns the four groups of eight bytes of v, each followed by eight of filler.
func quarters(v reg.VecVirtual, filler Op) [4]Op {
	even, odd := apply(fixed(VPUNPCKLQDQ), filler, v), apply(fixed(VPUNPCKHQDQ), filler, v)
	third, fourth := XMM(), XMM()
	VEXTRACTI128(U8(1), even, third)
	VEXTRACTI128(U8(1), odd, fourth)
	return [4]Op{even.AsX(), odd.AsX(), third, fourth}
}

// shuffleQuarter rearranges quarter n by an entry of a table, and counts its marks.
func shuffleQuarter(quarter Op, n int, marks, table reg.GPVirtual, size uint) (result reg.VecVirtual, count reg.GPVirtual) {
	result, count = XMM(), GP64()
	if n > 0 {
		RORXL(U8(8*n), marks.As32(), count.As32())
		marks = count
	}
	MOVBLZX(marks.As8(), count.As32())
	if size == 16 { // an address can be scaled by eight at most
		ADDL(count.As32(), count.As32())
	}
	VPSHUFB(Mem{Base: table, Index: count, Scale: 8}, quarter, result)
	POPCNTL(count.As32(), count.As32())
	return result, count
}

// countBefore moves s to the first of stops, and returns how far that is and how
// many marks come before it.
func countBefore(s cursor, stops, marks reg.GPVirtual) (distance, count reg.GPVirtual) {
	s.toFirstOf(stops)
	BZHIL(stops.As32(), marks.As32(), marks.As32())
	POPCNTL(marks.As32(), marks.As32())
	return stops, marks
}

func unescape() {
	function("unescapeAVX2", "func(dst []byte, s string) (written, read int)",
		"copies plain text and two-byte escapes from s to dst, and stops at",
		"anything else or near the end of either. It may write past what it reports.")
	dst, s, carry := open("dst", zero()), open("s", zero()), zero()
	keepMarked := shuffles("keepMarked", 8, func(i byte, marked bool) []byte {
		if marked {
			return []byte{i}
		}
		return nil
	})
	var meanings [16]byte
	for letter, meaning := range shortEscapes {
		meanings[hashOf(letter)] = meaning
	}

	Label("loop")
	s.need(block+1, "short")
	dst.need(block, "short")
	b, start := s.readEscapes(carry), copyOf(dst.i)
	// A backslash becomes what its escape means, and the letter is dropped.
	VPBLENDVB(b.backslashes, lookUp("meanings", meanings, b.hashes), b.text, b.text)
	kept := b.letters
	NOTL(kept.As32())
	for n, quarter := range quarters(b.text, b.text) {
		result, count := shuffleQuarter(quarter, n, kept, keepMarked, 8)
		VMOVQ(result, dst.at(0))
		ADDQ(count, dst.i)
	}
	jumpIfAny(b.stops, "stopped")
	s.advance(block)
	jump("loop")

	Label("stopped")
	_, count := countBefore(s, b.stops, kept)
	ADDQ(count, start)
	finish(start, s.i)

	Label("short")
	ADDQ(carry, s.i)
	finish(dst.i, s.i)
}

func escape() {
	function("escapeAVX2", "func(dst []byte, s string) (written, read int)",
		"copies s to dst with two-byte escapes, and stops at a byte that needs a",
		"longer one or near the end of either. It writes nothing past where all of s would end.")
	dst, s := open("dst", zero()), open("s", zero())
	const filler = 8 // the index of a backslash in a quarter
	escapeMarked := shuffles("escapeMarked", 16, func(i byte, marked bool) []byte {
		if marked {
			return []byte{filler, i}
		}
		return []byte{i}
	})
	var controlLetters [16]byte
	for letter, meaning := range shortEscapes {
		if meaning < ' ' {
			controlLetters[meaning] = letter
		}
	}

	Label("loop")
	s.need(block+8, "short") // the last store may reach eight bytes too far
	dst.need(2*block, "short")
	text, start := load(s.at(0)), copyOf(dst.i)
	marks := bitsOf(specials(text))
	// The addition sets the high bit of all bytes from 16 on, so they get no letter.
	letters := lookUp("controlLetters", controlLetters, apply(fixed(VPADDUSB), every(0x70), text))
	text = apply(fixed(VPMAXUB), letters, text)
	stops := bitsOf(atMost(0x1f, text))
	for n, quarter := range quarters(text, every('\\')) {
		result, count := shuffleQuarter(quarter, n, marks, escapeMarked, 16)
		VMOVDQU(result, dst.at(0))
		LEAQ(Mem{Base: dst.i, Index: count, Scale: 1, Disp: 8}, dst.i)
	}
	jumpIfAny(stops, "stopped")
	s.advance(block)
	jump("loop")

	Label("stopped")
	distance, count := countBefore(s, stops, marks)
	ADDQ(distance, start)
	ADDQ(count, start)
	finish(start, s.i)

	Label("short")
	finish(dst.i, s.i)
}

// The values of scan.Copied.
const (
	onlyASCII = iota
	noEscapes
	notCopied
)

func copyPlain() {
	function("copyPlainAVX2", "func(dst []byte, s string) int", "is QuickCopy.")
	s := open("s", zero())
	dst := open("dst", s.i)
	check := func(v reg.VecVirtual) { jumpIfAny(bitsOf(specials(v)), "stopped") }
	succeed := func(all reg.VecVirtual) {
		jumpIfAny(bitsOf(all), "notASCII")
		finishWith(onlyASCII)
	}

	CMPQ(s.size, dst.size)
	JA(LabelRef("stopped"))
	CMPQ(s.size, U8(block))
	JA(LabelRef("long"))
	// A short string is two pieces, which overlap unless it is twice their size.
	for _, piece := range []struct {
		size        int
		read, write func(from, to Op)
	}{
		{16, VMOVDQU, VMOVDQU},
		{8, func(from, to Op) { VPBROADCASTQ(from, to) }, VMOVQ},
		{4, func(from, to Op) { VPBROADCASTD(from, to) }, VMOVD},
		{2, func(from, to Op) { VPBROADCASTW(from, to) }, func(from, to Op) { VPEXTRW(U8(0), from, to) }},
		{1, func(from, to Op) { VPBROADCASTB(from, to) }, func(from, to Op) { VPEXTRB(U8(0), from, to) }},
	} {
		smaller := label("smaller")
		CMPQ(s.size, U8(piece.size))
		JB(LabelRef(smaller))
		both, tail := YMM(), XMM()
		piece.read(Mem{Base: s.base}, both.AsX())
		piece.read(Mem{Base: s.base, Index: s.size, Scale: 1, Disp: -piece.size}, tail)
		piece.write(both.AsX(), Mem{Base: dst.base})
		piece.write(tail, Mem{Base: dst.base, Index: s.size, Scale: 1, Disp: -piece.size})
		VINSERTI128(U8(1), tail, both, both)
		check(both)
		succeed(both)
		Label(smaller)
	}
	finishWith(onlyASCII)

	all := YMM()
	copyBlock := func() {
		v := load(s.at(0))
		VMOVDQU(v, dst.at(0))
		VPOR(v, all, all)
		check(v)
	}
	Label("long")
	VMOVDQU(every(0), all)
	Label("loop")
	copyBlock()
	s.advance(block)
	s.need(block+1, "last")
	jump("loop")
	Label("last")
	s.toLast(block)
	copyBlock()
	succeed(all)

	Label("notASCII")
	finishWith(noEscapes)
	Label("stopped")
	finishWith(notCopied)
}
