package wire

import "github.com/mcpgen/mcpgen/runtime/wireimpl"

// Set has moved to package wireimpl.
type Set = wireimpl.Set

// Every has moved to package wireimpl.
const Every = wireimpl.Every
