package main

import (
	"encoding/binary"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// A walker writes the state machine that validates an array or an object.
type walker struct {
	cursor
	c      reg.GPVirtual // the byte at the position
	breaks reg.GPVirtual // 1 once a line break has been seen
	// later holds rare paths, which are written after the usual ones.
	later []func()
}

func containerEnd() {
	function("containerEndAVX2", "func(s string, i, levels int) (end int, lineBreak bool)",
		"validates the array or object at i, in a text of at least 32 bytes.",
		"The end is -1 for a fault, or for more levels of nesting than given, which are at most 63.")
	w := &walker{cursor: open("s", integer("i")), c: GP64(), breaks: zero()}
	ahead := lookout{zero(), zero()}
	// The stack has a bit for each open container, set for an object, under one that marks its top.
	levels, stack := integer("levels"), GP64()
	MOVQ(U32(1), stack)

	Label("value")
	w.token()
	jumpUnlessIs(w.c, '"', "notString")
	w.advance(1)
	w.skipString(ahead.toSpecial, "bad")

	Label("afterValue")
	w.token()
	jumpUnlessIs(w.c, ',', "close")
	w.advance(1)
	TESTB(U8(1), stack.As8())
	JZ(LabelRef("value"))
	w.token()
	Label("name")
	jumpUnlessIs(w.c, '"', "bad")
	w.advance(1)
	w.skipString(ahead.toSpecial, "bad")
	w.token()
	jumpUnlessIs(w.c, ':', "bad")
	w.advance(1)
	jump("value")

	Label("close")
	SHRQ(U8(1), stack)
	JC(LabelRef("closeObject"))
	jumpUnlessIs(w.c, ']', "bad")
	jump("closed")
	Label("closeObject")
	jumpUnlessIs(w.c, '}', "bad")
	Label("closed")
	w.advance(1)
	INCQ(levels)
	CMPQ(stack, U8(1))
	JNE(LabelRef("afterValue"))
	finish(w.i, w.breaks.As8())

	Label("notString")
	for _, kind := range []struct {
		bracket byte
		bit     int
		first   string
	}{{'{', 1, "name"}, {'[', 0, "value"}} {
		other := label("other")
		jumpUnlessIs(w.c, kind.bracket, other)
		DECQ(levels)
		JS(LabelRef("bad"))
		LEAQ(Mem{Base: stack, Index: stack, Scale: 1, Disp: kind.bit}, stack)
		w.advance(1)
		w.token()
		jumpUnlessIs(w.c, kind.bracket+2, kind.first) // in ASCII, for both brackets
		jump("close")
		Label(other)
	}
	for _, word := range []string{"true", "false", "null"} {
		other := label("other")
		jumpUnlessIs(w.c, word[0], other)
		w.need(len(word), "bad")
		w.advance(len(word))
		CMPL(w.at(-4), U32(binary.LittleEndian.Uint32([]byte(word[len(word)-4:]))))
		JE(LabelRef("afterValue"))
		jump("bad")
		Label(other)
	}
	w.number()
	jump("afterValue")

	for _, write := range w.later {
		write()
	}
	Label("bad")
	MOVQ(I32(-1), w.i)
	finish(w.i, w.breaks.As8())
}

// token moves over white space, and reads the byte after it.
func (w *walker) token() {
	again, space, blank := label("token"), label("space"), label("blank")
	Label(again)
	w.peek(w.c, "bad")
	CMPB(w.c.As8(), U8(' '))
	JBE(LabelRef(space))
	w.later = append(w.later, func() {
		Label(space)
		w.advance(1)
		jumpIfIs(w.c, ' ', again)
		jumpIfIs(w.c, '\t', again)
		jumpIfIs(w.c, '\n', blank)
		jumpUnlessIs(w.c, '\r', "bad")
		Label(blank)
		MOVL(U32(1), w.breaks.As32())
		jump(again)
	})
}

// step reads the next byte. Inside a container the text cannot end.
func (w *walker) step() {
	w.advance(1)
	w.peek(w.c, "bad")
}

// skipIf steps over the current byte if it is c.
func (w *walker) skipIf(c byte) {
	other := label("other")
	jumpUnlessIs(w.c, c, other)
	w.step()
	Label(other)
}

// digits moves over one digit or more.
func (w *walker) digits() {
	compare := func() {
		value := GP32()
		LEAL(Mem{Base: w.c, Disp: -'0'}, value)
		CMPL(value, U8(9))
	}
	more := label("digit")
	compare()
	JA(LabelRef("bad"))
	Label(more)
	w.step()
	compare()
	JBE(LabelRef(more))
}

// number moves over a number. A digit after a leading zero is left for the next state to refuse.
func (w *walker) number() {
	w.skipIf('-')
	jumpUnlessIs(w.c, '0', "whole")
	w.step()
	jump("fraction")
	Label("whole")
	w.digits()

	Label("fraction")
	jumpUnlessIs(w.c, '.', "exponent")
	w.step()
	w.digits()

	Label("exponent")
	jumpIfIs(w.c, 'e', "sign")
	jumpUnlessIs(w.c, 'E', "afterValue")
	Label("sign")
	w.step()
	jumpIfIs(w.c, '+', "signed")
	jumpUnlessIs(w.c, '-', "power")
	Label("signed")
	w.step()
	Label("power")
	w.digits()
}
