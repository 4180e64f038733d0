// Asm writes the AVX2 loops of package scan. It is a module of its own, so that
// nobody who imports the product depends on avo. Run `go generate` in this folder.
//
// No loop reads or writes outside the memory that it is given, and none explains
// a fault: each stops at what it cannot do, and leaves that to the portable code.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -pkg scan -out ../avx2_amd64.s -stubs ../avx2_amd64.go

// block is the number of bytes in a vector.
const block = 32

func main() {
	ConstraintExpr("!purego")
	processorQueries()
	plainEnd()
	stringEnd()
	containerEnd()
	unescape()
	copyPlain()
	escape()
	validUTF8()
	base64Digits()
	Generate()
}

func processorQueries() {
	function("cpuid", "func(leaf uint32) (a, b, c uint32)", "runs that instruction, for subleaf 0.")
	Load(Param("leaf"), reg.EAX)
	XORL(reg.ECX, reg.ECX)
	CPUID()
	Store(reg.EAX, Return("a"))
	Store(reg.EBX, Return("b"))
	Store(reg.ECX, Return("c"))
	RET()

	function("savedRegisters", "func() uint32", "returns XCR0, which says what registers the operating system saves.")
	XORL(reg.ECX, reg.ECX)
	XGETBV()
	Store(reg.EAX, ReturnIndex(0))
	RET()
}

// function starts a function. Its comment goes on from its name.
func function(name, signature string, comment ...string) {
	TEXT(name, NOSPLIT, signature)
	comment[0] = name + " " + comment[0]
	Doc(comment...)
	if strings.Contains(signature, "string") {
		Pragma("noescape")
	}
}

// finish returns integers from a function that has used vectors.
func finish(results ...reg.Register) {
	for i, r := range results {
		Store(r, ReturnIndex(i))
	}
	VZEROUPPER()
	RET()
}

// finishWith is finish for one result that is a constant.
func finishWith(result int32) {
	r := GP64()
	MOVQ(I32(result), r)
	finish(r)
}

var labels int

// label returns a name that no other label has.
func label(purpose string) string {
	labels++
	return fmt.Sprint(purpose, labels)
}

var tables = map[string]Mem{}

// table returns read-only data, whose length is a multiple of eight. It is
// written on the first use of its name.
func table(name string, data []byte) Mem {
	if _, written := tables[name]; !written {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for i := 0; i < len(data); i += 8 {
			DATA(i, U64(binary.LittleEndian.Uint64(data[i:])))
		}
	}
	return tables[name]
}

// every returns a vector with c in every byte.
func every(c byte) Mem { return table(fmt.Sprintf("every%02x", c), bytes.Repeat([]byte{c}, block)) }

// lookUp replaces each byte of indexes by the entry for its low four bits, or by
// zero if its high bit is set.
func lookUp(name string, entries [16]byte, indexes reg.VecVirtual) reg.VecVirtual {
	return apply(fixed(VPSHUFB), indexes, lanes(name, entries))
}

// lanes returns a vector with the entries in both of its halves.
func lanes(name string, entries [16]byte) reg.VecVirtual {
	return load(table(name, bytes.Repeat(entries[:], 2)))
}

func load(from Mem) reg.VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

// apply returns the result of an instruction, in a new vector of the size of v.
func apply(instruction func(a, b, result Op), a Op, v reg.VecVirtual) reg.VecVirtual {
	result := XMM()
	if v.Size() == block {
		result = YMM()
	}
	instruction(a, v, result)
	return result
}

// fixed adapts an instruction that also has forms with more operands.
func fixed(instruction func(...Op)) func(a, b, result Op) {
	return func(a, b, result Op) { instruction(a, b, result) }
}

func and(a Op, v reg.VecVirtual) reg.VecVirtual    { return apply(VPAND, a, v) }
func or(a Op, v reg.VecVirtual) reg.VecVirtual     { return apply(VPOR, a, v) }
func equals(a Op, v reg.VecVirtual) reg.VecVirtual { return apply(fixed(VPCMPEQB), a, v) }

func atMost(c byte, v reg.VecVirtual) reg.VecVirtual {
	return equals(apply(fixed(VPMINUB), every(c), v), v)
}

func highNibbles(v reg.VecVirtual) reg.VecVirtual {
	return and(every(0x0f), apply(fixed(VPSRLW), U8(4), v))
}

// bitsOf returns the high bit of each byte of v.
func bitsOf(v reg.VecVirtual) reg.GPVirtual {
	bits := GP64()
	VPMOVMSKB(v, bits.As32())
	return bits
}

func copyOf(r reg.Register) reg.GPVirtual {
	c := GP64()
	MOVQ(r, c)
	return c
}

func zero() reg.GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

// A cursor is a position in a parameter that is a string or a slice.
type cursor struct{ base, size, i reg.GPVirtual }

func open(parameter string, i reg.GPVirtual) cursor {
	c := cursor{GP64(), GP64(), i}
	Load(Param(parameter).Base(), c.base)
	Load(Param(parameter).Len(), c.size)
	return c
}

func integer(parameter string) reg.GPVirtual {
	r := GP64()
	Load(Param(parameter), r)
	return r
}

// at returns the memory at a distance from the position.
func (c cursor) at(distance int) Mem { return Mem{Base: c.base, Index: c.i, Scale: 1, Disp: distance} }

func (c cursor) advance(n int) { ADDQ(I32(n), c.i) }

// need jumps to short unless n bytes are left.
func (c cursor) need(n int, short string) {
	end := GP64()
	LEAQ(Mem{Base: c.i, Disp: n}, end)
	CMPQ(end, c.size)
	JG(LabelRef(short))
}

// toLast moves to the last n bytes.
func (c cursor) toLast(n int) { LEAQ(Mem{Base: c.size, Disp: -n}, c.i) }

// toFirstOf moves on by the index of the lowest of some bits.
func (c cursor) toFirstOf(bits reg.GPVirtual) {
	TZCNTL(bits.As32(), bits.As32())
	ADDQ(bits, c.i)
}

// peek returns the byte at the position, or jumps to ended if there is none.
func (c cursor) peek(into reg.GPVirtual, ended string) {
	CMPQ(c.i, c.size)
	JGE(LabelRef(ended))
	MOVBLZX(c.at(0), into.As32())
}

func jump(to string) { JMP(LabelRef(to)) }

func jumpIfIs(r reg.GPVirtual, c byte, to string) {
	CMPB(r.As8(), U8(c))
	JE(LabelRef(to))
}

func jumpUnlessIs(r reg.GPVirtual, c byte, to string) {
	CMPB(r.As8(), U8(c))
	JNE(LabelRef(to))
}

func jumpIfAny(bits reg.GPVirtual, to string) {
	TESTL(bits.As32(), bits.As32())
	JNZ(LabelRef(to))
}

func jumpIfNone(bits reg.GPVirtual, to string) {
	TESTL(bits.As32(), bits.As32())
	JZ(LabelRef(to))
}
