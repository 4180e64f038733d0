package gen

import (
	"encoding/json"
	"io/fs"
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

// Lock returns lock.json for a schemas folder: the Go name and type of every
// position in the merged package of all its revisions. Once that file is
// stored, a new revision can add to the package but not change it.
func Lock(schemas fs.FS) (File, error) {
	l, err := openLibrary(schemas, false)
	if err != nil {
		return File{}, err
	}
	plan, err := l.planRevisions(l.revisions(), model.Input{})
	if err != nil {
		return File{}, err
	}
	data, err := json.MarshalIndent(model.Lock{Format: dataFormat, Order: l.mergeOrder(l.revisions()), API: plan.model.API()}, "", "  ")
	return File{Name: "lock.json", Data: append(data, '\n')}, err
}

// mergeOrder puts locked revisions first, as the lock has them, and the others
// after them, newest first.
func (l *library) mergeOrder(sorted []string) []string {
	order := slices.DeleteFunc(slices.Clone(l.lock.Order), func(r string) bool { return !slices.Contains(sorted, r) })
	for _, r := range slices.Backward(sorted) {
		if !slices.Contains(order, r) {
			order = append(order, r)
		}
	}
	return order
}

// isLocked reports whether a package of these revisions must keep the lock's promises.
func (l *library) isLocked(revisions []string) bool {
	return !slices.ContainsFunc(l.lock.Order, func(r string) bool { return !slices.Contains(revisions, r) })
}
