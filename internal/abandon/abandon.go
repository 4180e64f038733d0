// Package abandon names the request by which our client tells our server that it
// has given up a stateless call whose handler waits between rounds. The protocol has
// no message for that, since no request is in flight to be cancelled.
//
// It is a method of its own, and not one more round, so a server that does not know
// it can only refuse it.
package abandon

// Method is the request's method, and also the key under which an input-required
// result's _meta offers it. The offer is a string that stays the same for the whole
// call. The client sends it back as the member requestState, by which replicas route.
const Method = "com.github.mcpgen/abandon"
