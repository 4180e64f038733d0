package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// shortEscapes maps the letter after a backslash to what it stands for.
var shortEscapes = map[byte]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// enders marks the quotes and control characters. Flipping bit 1 turns the quote
// into 0x20, next to the control characters.
func enders(v reg.VecVirtual) reg.VecVirtual { return atMost(0x20, apply(VPXOR, every(2), v)) }

// specials marks the quotes, backslashes and control characters.
func specials(v reg.VecVirtual) reg.VecVirtual { return or(enders(v), equals(every('\\'), v)) }

// toSpecial moves to the next special byte, or jumps to none. The text must be a
// block long, since near its end this reads its last block and drops what is behind.
func (c cursor) toSpecial(none string) {
	test, next, tail, found := label("test"), label("next"), label("tail"), label("found")
	bits := GP64()
	jump(test)

	Label(tail)
	CMPQ(c.i, c.size)
	JGE(LabelRef(none))
	VPMOVMSKB(specials(load(Mem{Base: c.base, Index: c.size, Scale: 1, Disp: -block})), bits.As32())
	behind := copyOf(c.i)
	SUBQ(c.size, behind) // a shift counts modulo 32
	SHRXL(behind.As32(), bits.As32(), bits.As32())
	jumpIfAny(bits, found)
	MOVQ(c.size, c.i)
	jump(none)

	Label(next)
	c.advance(block)
	Label(test)
	c.need(block, tail)
	VPMOVMSKB(specials(load(c.at(0))), bits.As32())
	jumpIfNone(bits, next)
	Label(found)
	c.toFirstOf(bits)
}

// A lookout remembers where the special bytes of two blocks are. Those mostly hold
// several strings, and a shift takes a quarter of the time of a new search.
type lookout struct{ start, bits reg.GPVirtual }

// toSpecial is the cursor's, for a position that never goes back.
func (l lookout) toSpecial(c cursor, none string) {
	search, next, tail, found, done := label("search"), label("next"), label("tail"), label("found"), label("done")
	bits := copyOf(c.i)
	SUBQ(l.start, bits)
	CMPQ(bits, U8(2*block))
	JAE(LabelRef(search))
	SHRXQ(bits, l.bits, bits)
	TESTQ(bits, bits)
	JNZ(LabelRef(found))
	jump(search)

	Label(tail)
	c.toSpecial(none)
	jump(done)

	Label(next)
	c.advance(2 * block)
	Label(search)
	c.need(2*block, tail)
	VPMOVMSKB(specials(load(c.at(0))), l.bits.As32())
	VPMOVMSKB(specials(load(c.at(block))), bits.As32())
	MOVQ(c.i, l.start)
	SHLQ(U8(block), bits)
	ORQ(l.bits, bits)
	MOVQ(bits, l.bits)
	JZ(LabelRef(next))
	Label(found)
	TZCNTQ(bits, bits)
	ADDQ(bits, c.i)
	Label(done)
}

func plainEnd() {
	function("plainEndAVX2", "func(s string, i int) int", "is PlainEnd for a text of at least 32 bytes.")
	s := open("s", integer("i"))
	s.toSpecial("done")
	Label("done")
	finish(s.i)
}

// escapedBlock is what one block of a string holds.
type escapedBlock struct {
	text, backslashes reg.VecVirtual
	hashes            reg.VecVirtual // of the byte after each one
	letters           reg.GPVirtual  // the second bytes of escapes
	stops             reg.GPVirtual  // a closing quote, a control character, or an escape that is not a short one
}

// letterOffsets, by a letter's high four bits, are added to it so that the low
// four bits of all short escapes differ.
var letterOffsets = [16]byte{6: 3, 7: 4}

func hashOf(letter byte) byte { return (letter + letterOffsets[letter>>4]) & 15 }

// readEscapes looks at a block and the byte after it, without a branch. The carry
// is 1 when a block's first byte belongs to an escape, and is updated for the next.
func (c cursor) readEscapes(carry reg.GPVirtual) escapedBlock {
	b := escapedBlock{text: load(c.at(0)), letters: GP64()}
	b.backslashes = equals(every('\\'), b.text)

	// In a run of backslashes every other one starts an escape. Adding a run's
	// first bit to it clears the run, which picks out those that start at an even place.
	const evenPlaces = 0x55555555
	all, firsts, starts := bitsOf(b.backslashes).As32(), GP32(), GP64()
	ANDNL(all, carry.As32(), all)
	MOVL(all, firsts)
	ADDL(firsts, firsts)
	ANDNL(all, firsts, firsts)
	ANDL(U32(evenPlaces), firsts)
	ADDL(all, firsts) // of the runs, those that start at an odd place are left
	XORL(U32(evenPlaces), firsts)
	MOVL(all, starts.As32())
	ANDL(firsts, starts.As32())
	LEAQ(Mem{Base: carry, Index: starts, Scale: 2}, b.letters)
	MOVQ(b.letters, carry)
	SHRQ(U8(block), carry)

	var letters [16]byte
	for i := range letters {
		letters[i] = '"' // which matches nothing but at its own hash
	}
	for letter := range shortEscapes {
		letters[hashOf(letter)] = letter
	}
	following := load(c.at(1))
	b.hashes = and(every(0x0f), apply(fixed(VPADDB), following, lookUp("letterOffsets", letterOffsets, highNibbles(following))))
	unknown := bitsOf(equals(following, lookUp("letters", letters, b.hashes))).As32()
	ANDNL(starts.As32(), unknown, unknown)
	b.stops = bitsOf(enders(b.text))
	ANDNL(b.stops.As32(), b.letters.As32(), b.stops.As32())
	ORL(unknown, b.stops.As32())
	return b
}

// The classes of a byte in a string.
const (
	isShortEscape = 1 << iota
	isHexDigit
)

func byteClasses() Mem {
	classes := make([]byte, 256)
	for letter := range shortEscapes {
		classes[letter] |= isShortEscape
	}
	for _, digit := range "0123456789abcdefABCDEF" {
		classes[digit] |= isHexDigit
	}
	return table("byteClasses", classes)
}

// skipString moves from inside a string to after its closing quote, or jumps to bad.
func (c cursor) skipString(toSpecial func(c cursor, none string), bad string) {
	plain, special, escaped := label("plain"), label("special"), label("escaped")
	blocks, stopped, tail, done := label("blocks"), label("stopped"), label("tail"), label("closed")
	Label(plain)
	toSpecial(c, bad)
	Label(special)
	CMPB(c.at(0), U8('"'))
	JE(LabelRef(done))
	CMPB(c.at(0), U8('\\'))
	JNE(LabelRef(bad))

	classes, letter := GP64(), GP64()
	LEAQ(byteClasses(), classes)
	test := func(distance int, class uint8) {
		MOVBLZX(c.at(distance), letter.As32())
		TESTB(U8(class), Mem{Base: classes, Index: letter, Scale: 1})
	}
	c.need(2, bad)
	c.advance(2)
	test(-1, isShortEscape)
	JNZ(LabelRef(escaped))
	jumpUnlessIs(letter, 'u', bad)
	c.need(4, bad)
	for digit := range 4 {
		test(digit, isHexDigit)
		JZ(LabelRef(bad))
	}
	c.advance(4)
	c.peek(letter, bad)
	jumpIfIs(letter, '\\', special)
	jump(plain)

	// Where there is one short escape there are mostly many.
	Label(escaped)
	carry := zero()
	Label(blocks)
	c.need(block+1, tail)
	stops := c.readEscapes(carry).stops
	jumpIfAny(stops, stopped)
	c.advance(block)
	jump(blocks)
	Label(stopped)
	c.toFirstOf(stops)
	jump(special)
	Label(tail)
	ADDQ(carry, c.i)
	jump(plain)

	Label(done)
	c.advance(1)
}

func stringEnd() {
	function("stringEndAVX2", "func(s string, i int) int",
		"validates a string from i on, in a text of at least 32 bytes.",
		"It returns the offset after the closing quote, or -1 for a fault.")
	s := open("s", integer("i"))
	s.skipString(cursor.toSpecial, "bad")
	finish(s.i)
	Label("bad")
	finishWith(-1)
}
