package mcphost

import (
	"net/http"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

// Server is an entry with its variables replaced, so its fields may hold secrets.
// Printing or logging it shows only the name.
type Server struct {
	Name string

	// Command runs a local server. It is nil for one that has a URL.
	Command *stdio.Process

	URL       string
	Header    http.Header
	LegacySSE bool // the entry has the type "sse"

	redactor *strings.Replacer
}

// String returns the server's name.
func (s *Server) String() string { return s.Name }

// MarshalText returns the server's name, for structured logs.
func (s *Server) MarshalText() ([]byte, error) { return []byte(s.Name), nil }

// Transport returns the transport to the server. The options apply if it has a URL.
func (s *Server) Transport(opts ...mcphttp.TransportOption) mcpclient.Transport {
	if s.Command != nil {
		return s.Command
	}
	var own []mcphttp.TransportOption
	for name, values := range s.Header {
		for _, value := range values {
			own = append(own, mcphttp.WithHeader(name, value))
		}
	}
	if s.LegacySSE {
		own = append(own, mcphttp.WithLegacySSE())
	}
	return mcphttp.NewTransport(s.URL, append(own, opts...)...)
}
