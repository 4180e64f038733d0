package catalogue

import (
	"fmt"
	"slices"
	"strings"
)

// Bindings holds the names of a package's client and server declarations.
type Bindings struct {
	Client, NewClient, Server, Register string
}

// claimBindings takes the names that the manual shows. Where one has an owner,
// from an earlier run or in a hand-written file, it takes a longer one.
func (c *Catalogue) claimBindings(declared []string) {
	claim := func(role string, wanted ...string) string {
		wanted = slices.DeleteFunc(wanted, func(name string) bool { return slices.Contains(declared, name) })
		return c.Names.claim([]string{"bindings " + role}, "", append(wanted, "Generated"+role)...)
	}
	client := claim("Client", "Client", "ToolClient")
	c.Bindings = Bindings{
		Client:    client,
		NewClient: claim("NewClient", "New"+client, "NewToolClient"),
		Server:    claim("Server", "Server", "ToolServer"),
		Register:  claim("Register", "Register", "RegisterTools"),
	}
}

// renameBindings applies the user's renames, and names each tool's method after
// its descriptor, which has its final name by now.
func (c *Catalogue) renameBindings() error {
	b := &c.Bindings
	for _, name := range []*string{&b.Client, &b.NewClient, &b.Server, &b.Register} {
		*name = c.renames.Name(*name)
	}
	owners := map[string]*Tool{}
	for _, t := range c.Tools {
		if t.Method = strings.TrimSuffix(t.Variable, toolSuffix); t.Method == "" {
			t.Method = t.Variable
		}
		if other := owners[t.Method]; other != nil && other.Variable != t.Variable {
			return fmt.Errorf("%s and %s would both give a method called %s; rename one of them", other.Variable, t.Variable, t.Method)
		}
		owners[t.Method] = t
	}
	return nil
}
