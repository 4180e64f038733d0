package wire

// Revision names a revision of the protocol by its date, such as "2025-06-18".
// An older revision is less than a newer one.
type Revision string

// Direction is a set of the ways in which a message may travel.
type Direction uint8

// The directions, as bits.
const (
	ClientToServer Direction = 1 << iota
	ServerToClient
)

// MethodUse says how one revision uses a method.
type MethodUse struct {
	Revision       Revision // empty for every revision
	Direction      Direction
	ParamsRequired bool
	Embedded       bool // sent only inside an input-required result
}

// MethodInfo describes a request or notification method.
type MethodInfo struct {
	Name         string // as on the wire, such as "tools/call"
	Notification bool

	Uses []MethodUse
}

// In returns how revision r uses the method, and whether it has it at all.
func (m MethodInfo) In(r Revision) (MethodUse, bool) {
	for _, use := range m.Uses {
		if use.Revision == r || use.Revision == "" {
			return use, true
		}
	}
	return MethodUse{}, false
}

// Method ties a request method to the types of its params and its result.
type Method[P, R any] struct {
	MethodInfo
	Params Codec[P]
	Result Codec[R]
}

// Notification ties a notification method to the type of its params.
type Notification[P any] struct {
	MethodInfo
	Params Codec[P]
}
