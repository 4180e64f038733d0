package ecma

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// An automaton matches ASCII text with one table lookup for each byte, which is
// some twenty times as fast as package regexp. A state is a set of instructions
// of the program, and is known by the offset of its row in next.
type automaton struct {
	column  [utf8.RuneSelf]uint8 // bytes that no instruction tells apart share a column
	columns int
	next    []uint16
	atEnd   []bool // by row: whether a text that ends there matches
}

// The first rows are the two states in which the answer is known, then the start.
const (
	rowFailed = iota
	rowMatched
	rowStart
)

const (
	maxCells = 1 << 14
	// maxVisits bounds the work of building one automaton.
	maxVisits = 1 << 18
)

func (a *automaton) match(text string) (matched, decided bool) {
	start := rowStart * a.columns
	state := start
	for i := 0; i < len(text) && state >= start; i++ {
		c := text[i]
		if c >= utf8.RuneSelf {
			return false, false
		}
		state = int(a.next[state+int(a.column[c])])
	}
	return a.atEnd[state/a.columns], true
}

// newAutomaton returns nil for a program that is too large, or that has \b.
func newAutomaton(program *syntax.Prog) *automaton {
	const edges = syntax.EmptyBeginText | syntax.EmptyEndText
	if len(program.Inst)*utf8.RuneSelf > maxVisits || slices.ContainsFunc(program.Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^edges != 0
	}) {
		return nil
	}
	a := new(automaton)
	samples := a.assignColumns(program)
	a.next, a.atEnd = make([]uint16, rowStart*a.columns), []bool{rowFailed: false, rowMatched: true}
	b := builder{program: program, seen: make([]int, len(program.Inst))}
	start := uint32(program.Start)
	states := [][]uint32{rowStart: b.closure([]uint32{start}, syntax.EmptyBeginText)}
	rows := map[string]int{"": rowFailed}
	for row := rowStart; row < len(states); row++ {
		if len(states)*a.columns > maxCells || b.visits > maxVisits {
			return nil
		}
		state, atEnd := states[row], syntax.EmptyEndText
		if row == rowStart {
			atEnd = edges
		}
		a.atEnd = append(a.atEnd, b.matches(b.closure(state, atEnd)))
		for _, sample := range samples {
			// A match may start at any byte, so the start joins every state.
			moved := []uint32{start}
			for _, pc := range state {
				if inst := &program.Inst[pc]; takes(inst, sample) {
					moved = append(moved, inst.Out)
				}
			}
			target := b.closure(moved, 0)
			key := keyOf(target)
			to, known := rows[key]
			if b.matches(state) || b.matches(target) {
				to = rowMatched
			} else if !known {
				to, rows[key] = len(states), len(states)
				states = append(states, target)
			}
			a.next = append(a.next, uint16(to*a.columns))
		}
	}
	return a
}

// assignColumns returns a byte of each column.
func (a *automaton) assignColumns(program *syntax.Prog) (samples []rune) {
	columns := map[string]int{}
	signature := make([]byte, len(program.Inst))
	for c := range rune(utf8.RuneSelf) {
		for pc := range program.Inst {
			if signature[pc] = 0; takes(&program.Inst[pc], c) {
				signature[pc] = 1
			}
		}
		column, known := columns[string(signature)]
		if !known {
			column, columns[string(signature)] = len(samples), len(samples)
			samples = append(samples, c)
		}
		a.column[c] = uint8(column)
	}
	a.columns = len(samples)
	return samples
}

func takes(inst *syntax.Inst, c rune) bool {
	switch inst.Op {
	case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
		return inst.MatchRune(c)
	default:
		return false
	}
}

func keyOf(state []uint32) string {
	var key []byte
	for _, pc := range state {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	return string(key)
}

type builder struct {
	program *syntax.Prog
	seen    []int // by instruction: the last closure that reached it
	round   int
	visits  int
}

// closure returns the instructions that wait for a byte or for the end, or that
// match, among those reached from some others where the given edges hold.
func (b *builder) closure(from []uint32, edges syntax.EmptyOp) (state []uint32) {
	b.round++
	for todo := slices.Clone(from); len(todo) > 0; b.visits++ {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; b.seen[pc] == b.round {
			continue
		}
		b.seen[pc] = b.round
		switch inst := &b.program.Inst[pc]; inst.Op {
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if unmet := syntax.EmptyOp(inst.Arg) &^ edges; unmet == 0 {
				todo = append(todo, inst.Out)
			} else if unmet == syntax.EmptyEndText {
				state = append(state, pc)
			}
		default:
			state = append(state, pc)
		}
	}
	slices.Sort(state)
	return state
}

func (b *builder) matches(state []uint32) bool {
	return slices.ContainsFunc(state, func(pc uint32) bool { return b.program.Inst[pc].Op == syntax.InstMatch })
}
