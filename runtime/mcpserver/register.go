package mcpserver

import (
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/mirror"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// mustRegister panics on a registration that is wrong, which would otherwise
// fail later, and for a definition would fail its whole list.
func mustRegister(function, name string, hasHandler bool, err error) {
	switch {
	case err != nil:
	case name == "":
		err = errors.New("it has no name")
	case !hasHandler:
		err = errors.New("the handler is nil")
	default:
		return
	}
	panic(fmt.Sprintf("mcpserver: %s(%q): %v", function, name, err))
}

// listable reports why some revision's list could not hold a definition.
func (s *Server) listable(definition wire.Encodable) error {
	for _, d := range s.dialects {
		if err := wire.Validate(definition, d.encode...); err != nil {
			return err
		}
	}
	return nil
}

// CheckTool reports why [AddTool] would panic on a definition: it has no name,
// it is not valid in one of the server's revisions, or an x-mcp-header in its
// input schema breaks the rules. It is for definitions from outside the program.
func (s *Server) CheckTool(definition mcp.Tool) error {
	if definition.Name == "" {
		return errors.New("it has no name")
	}
	definition.InputSchema = objectRoot(definition.InputSchema)
	for _, d := range s.dialects {
		if err := wire.Validate(&d.fitTools([]mcp.Tool{definition})[0], d.encode...); err != nil {
			return err
		}
	}
	if _, err := mirror.Params(definition.InputSchema); err != nil {
		return fmt.Errorf("/inputSchema: %w", err)
	}
	return nil
}
