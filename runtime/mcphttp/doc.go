// Package mcphttp carries MCP over HTTP, for servers and for clients: Streamable
// HTTP in every revision that has it, and the older HTTP+SSE transport.
//
// A [Handler] serves every revision on one endpoint. It keeps sessions in
// memory unless it is given a [Store], such as the one in package mcpredis,
// with which any replica serves any request. [WithoutSessions] is for hosts that
// keep nothing between requests.
//
// A client connects through a [Transport].
package mcphttp
