package gen

import (
	"fmt"

	"github.com/mcpgen/mcpgen/gen/internal/golang/bindings"
	"github.com/mcpgen/mcpgen/gen/internal/golang/catalogue"
)

// An SDK names the library that a package's Client and Server are written for.
type SDK string

// The SDKs that [GenerateTools] knows. The empty SDK means [SDKMcpgen].
const (
	// SDKMcpgen is this module's mcpclient and mcpserver.
	SDKMcpgen SDK = "mcpgen"
	// SDKGoSDK is github.com/modelcontextprotocol/go-sdk.
	SDKGoSDK SDK = "go-sdk"
	// SDKMCPGo is github.com/mark3labs/mcp-go.
	SDKMCPGo SDK = "mcp-go"
	// SDKNone leaves out the Client and the Server, and so imports no SDK.
	SDKNone SDK = "none"
)

var sdks = map[SDK]*bindings.SDK{"": bindings.Runtime, SDKMcpgen: bindings.Runtime, SDKGoSDK: bindings.GoSDK, SDKMCPGo: bindings.MCPGo, SDKNone: nil}

var sdkDemands = map[SDK]catalogue.Demands{
	SDKGoSDK: {Decoded: true, FloatSchemas: true, SingleHeaderType: true},
	SDKMCPGo: {Decoded: true, NonNullHeader: true},
}

// Validate returns an error if s is none of the constants.
func (s SDK) Validate() error {
	if _, ok := sdks[s]; !ok {
		return fmt.Errorf("unknown SDK %.40q; choose %s, %s, %s or %s", string(s), SDKMcpgen, SDKGoSDK, SDKMCPGo, SDKNone)
	}
	return nil
}
