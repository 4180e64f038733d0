package phrase

import (
	"cmp"
	"slices"
	"strings"
)

// Near returns the few names that may have been meant, the nearest first.
func Near(wrong string, names []string) (near []string) {
	const longestName = 200 // which bounds the work
	fold := func(name string) string { return strings.ToLower(Clip(name, longestName)) }
	distances := map[string]int{}
	for _, name := range names {
		a, b := fold(wrong), fold(name)
		distance := EditDistance(a, b)
		if _, seen := distances[name]; !seen && name != wrong && (distance <= max(2, len(a)/3) || strings.Contains(b, a)) {
			distances[name], near = distance, append(near, name)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return near[:min(len(near), 5)]
}

// EditDistance counts the bytes that must be added, dropped or replaced to make b of a.
func EditDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
