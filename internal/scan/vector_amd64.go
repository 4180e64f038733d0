//go:build !purego

package scan

// vectors says whether the loops of avx2_amd64.s are used. The folder asm holds their source.
var vectors = hasAVX2()

// hasAVX2 reports whether the processor and the operating system support AVX2,
// and the instructions on bits that came with it.
func hasAVX2() bool {
	const (
		basic    = 1<<23 | 1<<27 | 1<<28 // POPCNT, XGETBV and AVX
		saved    = 1<<1 | 1<<2           // both halves of the vector registers
		extended = 1<<3 | 1<<5 | 1<<8    // BMI1, AVX2 and BMI2
	)
	if lastLeaf, _, _ := cpuid(0); lastLeaf < 7 {
		return false
	}
	if _, _, features := cpuid(1); features&basic != basic || savedRegisters()&saved != saved {
		return false
	}
	_, features, _ := cpuid(7)
	return features&extended == extended
}
