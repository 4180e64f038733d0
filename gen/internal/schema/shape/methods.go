package shape

import (
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Protocol names the definitions from which a schema's method table is read.
type Protocol struct {
	// FromClient and FromServer are the unions of what each side sends.
	FromClient []string `json:"fromClient"`
	FromServer []string `json:"fromServer"`
	// Embedded are the unions of the requests that a server sends inside a result.
	Embedded []string `json:"embedded"`
	// EmptyResults are the results of a request that has none of its own; the first that exists counts.
	EmptyResults []string `json:"emptyResults"`
	// Envelope is the union of all JSON-RPC messages.
	Envelope string `json:"envelope"`
	// SharedResults are the results that may answer a request in place of its own.
	SharedResults []SharedResult `json:"sharedResults"`
}

// SharedResult may answer any request whose params declare Member. Only the
// specification's prose ties the two together.
type SharedResult struct {
	Result string `json:"result"`
	Member string `json:"member"`
	// Asked says that the request must also have the member.
	Asked bool `json:"asked"`
}

// Method is a request or notification of one schema.
type Method struct {
	Name string
	// Base is the definition's name without "Request" or "Notification".
	Base         string
	Notification bool
	Direction    wire.Direction
	Embedded     bool
	Message      Def
	// Params is nil for a message that declares none.
	Params *Prop
	// Result has a nil Node for a notification, or where the schema has no result to offer.
	Result Def
}

// Methods returns the schema's method table, in the order of its definitions.
func (s *Schema) Methods(p Protocol) []Method {
	fromClient, fromServer, embedded := s.methodsIn(p.FromClient), s.methodsIn(p.FromServer), s.methodsIn(p.Embedded)
	unions := slices.Concat(p.FromClient, p.FromServer, p.Embedded)
	defs := map[string]Def{}
	for _, def := range s.Defs {
		defs[def.Name] = def
	}
	seen := map[string]bool{}
	var methods []Method
	for _, def := range s.Defs {
		m := Method{Name: methodName(def.Node), Message: def, Params: def.Node.Prop("params")}
		base, isRequest := strings.CutSuffix(def.Name, "Request")
		if !isRequest {
			base, m.Notification = strings.CutSuffix(def.Name, "Notification")
		}
		if m.Name == "" || seen[m.Name] || !isRequest && !m.Notification || slices.Contains(unions, def.Name) {
			continue
		}
		seen[m.Name] = true
		m.Base, m.Embedded = base, embedded[m.Name]
		if fromClient[m.Name] {
			m.Direction |= wire.ClientToServer
		}
		if fromServer[m.Name] || m.Embedded {
			m.Direction |= wire.ServerToClient
		}
		if m.Direction == 0 {
			m.Direction = wire.ClientToServer | wire.ServerToClient
		}
		for _, name := range append([]string{base + "Result"}, p.EmptyResults...) {
			if isRequest && m.Result.Node == nil {
				m.Result = defs[name]
			}
		}
		methods = append(methods, m)
	}
	return methods
}

func (s *Schema) methodsIn(unions []string) map[string]bool {
	names := map[string]bool{}
	for _, name := range unions {
		if union := s.Def(name); union != nil {
			for _, v := range union.Alternatives() {
				names[methodName(v)] = true
			}
		}
	}
	return names
}

func methodName(n *Node) string {
	if p := n.Prop("method"); p != nil && p.Tag() != "" && p.Node.Kind == String {
		return jsondoc.Unquote(p.Tag())
	}
	return ""
}
