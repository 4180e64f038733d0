package wireimpl

import (
	"slices"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// This file serves the types that a generated package uses but does not declare:
// those of the user's own code, and those of another generated package.

// Convert gives the value that was read since mark to unmarshal, which fills in
// dst. typeName is what errors call the type that dst points to.
func (d *Decoder) Convert(mark int, unmarshal func([]byte, any) error, dst any, typeName string) {
	text := d.Since(mark)
	if d.err != nil {
		return
	}
	if err := unmarshal([]byte(text), dst); err != nil {
		d.Fail("a value of "+typeName, jsonvalue.Describe(text)+" ("+errorText(err)+")")
	}
}

// Convert writes what marshal, which must give one line of JSON, makes of src.
func (e *Encoder) Convert(marshal func(any) ([]byte, error), src any, typeName string) {
	text, err := marshal(src)
	if err != nil {
		e.Fail("a value of "+typeName+" that can be written", "one that cannot ("+errorText(err)+")")
		return
	}
	e.Literal(scan.RepairUTF8(string(text)))
}

func errorText(err error) string { return phrase.Printable(phrase.Clip(err.Error(), 200)) }

// Borrow runs code for a merged package's type that only some revisions have. If
// the peer's is not among them, the last of them stands in for it, since an
// extension may use the type with any.
func (s *state) Borrow(code func(), revisions ...string) {
	peer := s.opts.Revision
	if peer != "" && !slices.Contains(revisions, peer) {
		s.opts.Revision = revisions[len(revisions)-1]
	}
	code()
	s.opts.Revision = peer
}
