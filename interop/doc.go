// Package interop tests mcpgen against other implementations of the protocol.
//
// It is a module of its own, so that no other SDK is among mcpgen's dependencies.
// The tests with Node peers skip unless MCPGEN_NODE_MODULES names a node_modules
// folder that holds them; .ci/checks/interop installs them and runs everything.
package interop
