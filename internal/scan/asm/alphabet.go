package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// stride is how many bytes a loop takes at once while it finds nothing.
const stride = 4 * block

// nibbles is a set of the values of four bits.
type nibbles uint16

func between(low, high int) nibbles { return nibbles(1<<(high+1) - 1<<low) }

// badPairs lists the pairs of bytes that UTF-8 forbids, by the high and low four
// bits of the first and the high four of the second. Each has a bit in three
// tables, and a pair is bad if all three look-ups have it. The method is that of
// Keiser and Lemire, "Validating UTF-8 in less than one instruction per byte" (2021).
var badPairs = [8][3]nibbles{
	{between(0xc, 0xf), between(0, 0xf), ^between(8, 0xb)}, // a leading byte that nothing continues
	{between(0, 7), between(0, 0xf), between(8, 0xb)},      // a continuation of ASCII
	{1 << 0xc, between(0, 1), between(8, 0xb)},             // two bytes where one would do
	{1 << 0xe, 1 << 0, between(8, 9)},                      // three where two would
	{1 << 0xe, 1 << 0xd, between(0xa, 0xb)},                // a surrogate
	{1 << 0xf, 1<<0 | between(5, 0xf), 1 << 8},             // four where three would, or past U+10FFFF
	{1 << 0xf, between(4, 0xf), between(9, 0xb)},           // past U+10FFFF
	{between(8, 0xb), between(0, 0xf), between(8, 0xb)},    // two continuations, which only a longer character has
}

func badPairTable(part int) (entries [16]byte) {
	for bit, pair := range badPairs {
		for nibble := range entries {
			entries[nibble] |= byte(pair[part]>>nibble&1) << bit
		}
	}
	return entries
}

// utf8Faults is not zero where a byte of v cannot follow the three before it,
// which the function gives for each distance.
func utf8Faults(v reg.VecVirtual, before func(distance int) reg.VecVirtual) reg.VecVirtual {
	first := before(1)
	faults := and(lookUp("firstHigh", badPairTable(0), highNibbles(first)), lookUp("firstLow", badPairTable(1), and(every(0x0f), first)))
	faults = and(lookUp("secondHigh", badPairTable(2), highNibbles(v)), faults)
	// The high bit is left in a byte that must be the third or fourth of a character.
	third, fourth := apply(fixed(VPSUBUSB), every(0xe0-0x80), before(2)), apply(fixed(VPSUBUSB), every(0xf0-0x80), before(3))
	return apply(VPXOR, and(every(0x80), or(third, fourth)), faults)
}

func validUTF8() {
	function("validUTF8AVX2", "func(s string) bool",
		"reports whether s, which has at least 35 bytes, is UTF-8, except that",
		"its last character may be cut short.")
	s := open("s", zero())
	head, shifted, faults := load(s.at(0)), YMM(), load(every(0))
	jumpIfNone(bitsOf(head), "headDone")
	VPERM2I128(U8(0x08), head, head, shifted) // zeros, and then the first half
	VPOR(utf8Faults(head, func(distance int) reg.VecVirtual {
		v := YMM()
		VPALIGNR(U8(16-distance), shifted, head, v)
		return v
	}), faults, faults)
	Label("headDone")
	check := func(at int) {
		VPOR(utf8Faults(load(s.at(at)), func(distance int) reg.VecVirtual { return load(s.at(at - distance)) }), faults, faults)
	}
	checkUnlessASCII := func() {
		ascii := label("ascii")
		jumpIfNone(bitsOf(or(s.at(-1), load(s.at(0)))), ascii)
		check(0)
		Label(ascii)
	}
	s.advance(block)

	Label("strides")
	s.need(stride, "blocks")
	all := load(s.at(-1)) // the byte before may need a continuation
	for at := 0; at < stride; at += block {
		all = or(s.at(at), all)
	}
	s.advance(stride)
	jumpIfNone(bitsOf(all), "strides")
	for at := -stride; at < 0; at += block {
		check(at)
	}
	jump("strides")

	Label("blocks")
	s.need(block+1, "last")
	checkUnlessASCII()
	s.advance(block)
	jump("blocks")

	Label("last")
	s.toLast(block)
	checkUnlessASCII()
	valid := GP8()
	VPTEST(faults, faults)
	SETEQ(valid)
	finish(valid)
}

func base64Digits() {
	function("base64DigitsAVX2", "func(s string) int",
		"returns the length of the whole groups of 128 base64 digits with which s starts.")
	// A digit's low four bits give a set of the high four bits that may go with them.
	var highsOfLow, bitOfHigh [16]byte
	for _, digit := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		bitOfHigh[digit>>4] = 1 << (digit >> 4)
		highsOfLow[digit&15] |= 1 << (digit >> 4)
	}
	s := open("s", zero())
	highs, bits := lanes("highsOfLow", highsOfLow), lanes("bitOfHigh", bitOfHigh)
	digits := func(at int) reg.VecVirtual {
		v := load(s.at(at))
		return and(apply(fixed(VPSHUFB), v, highs), apply(fixed(VPSHUFB), highNibbles(v), bits))
	}
	Label("loop")
	s.need(stride, "done")
	least := digits(0)
	for at := block; at < stride; at += block {
		least = apply(fixed(VPMINUB), digits(at), least)
	}
	jumpIfAny(bitsOf(equals(every(0), least)), "done")
	s.advance(stride)
	jump("loop")
	Label("done")
	finish(s.i)
}
