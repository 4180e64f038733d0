package checker

import "math/bits"

// A table finds a string's position in a fixed list. It is about three times as
// fast as a map, because its hash reads only a few bytes. A list on which that
// hash does badly, by chance or by design, gets a map instead.
type table struct {
	keys     []string
	slots    []tableSlot
	fallback map[string]int
}

type tableSlot struct {
	hash     uint32
	position uint32 // from 1; zero marks a free slot
}

func hashName(s string) uint32 {
	n := len(s)
	var x uint64
	switch {
	case n >= 4:
		head, tail := s[:4], s[n-4:]
		x = uint64(head[0]) | uint64(head[1])<<8 | uint64(head[2])<<16 | uint64(head[3])<<24
		x |= (uint64(tail[0]) | uint64(tail[1])<<8 | uint64(tail[2])<<16 | uint64(tail[3])<<24) << 32
		x += uint64(s[n/2]) << 13
	case n > 0:
		x = uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16
	}
	high, low := bits.Mul64(x+uint64(n)<<27, 0x9e3779b97f4a7c15)
	return uint32(high ^ low>>32)
}

// newTable indexes keys, which must be distinct.
func newTable(keys []string) table {
	const longestRun = 16
	if len(keys) == 0 {
		return table{}
	}
	t := table{keys: keys, slots: make([]tableSlot, 2<<bits.Len(uint(len(keys)+len(keys)/2)))}
	mask := uint32(len(t.slots) - 1)
	for position, key := range keys {
		hash := hashName(key)
		i := hash
		for ; t.slots[i&mask].position != 0; i++ {
			if i-hash == longestRun {
				return mapTable(keys)
			}
		}
		t.slots[i&mask] = tableSlot{hash, uint32(position + 1)}
	}
	run := 0
	for _, slot := range t.slots {
		if run++; slot.position == 0 {
			run = 0
		} else if run > 4*longestRun {
			return mapTable(keys)
		}
	}
	return t
}

func mapTable(keys []string) table {
	t := table{keys: keys, fallback: make(map[string]int, len(keys))}
	for position, key := range keys {
		t.fallback[key] = position + 1
	}
	return t
}

// find returns the position of a key, whose [hashName] is given, or -1.
func (t *table) find(key string, hash uint32) int {
	if len(t.slots) == 0 {
		return t.fallback[key] - 1
	}
	for i, mask := hash, uint32(len(t.slots)-1); ; i++ {
		slot := t.slots[i&mask]
		if slot.position == 0 || slot.hash == hash && t.keys[slot.position-1] == key {
			return int(slot.position) - 1
		}
	}
}

// A keyList gathers the distinct keys for a table, in order.
type keyList struct {
	keys      []string
	positions map[string]int
}

// add returns the position of key, and whether it is new.
func (l *keyList) add(key string) (position int, added bool) {
	if position, ok := l.positions[key]; ok {
		return position, false
	}
	if l.positions == nil {
		l.positions = map[string]int{}
	}
	l.positions[key] = len(l.keys)
	l.keys = append(l.keys, key)
	return len(l.keys) - 1, true
}
