// Package mcphost reads the files in which hosts list their MCP servers, and
// connects to those servers side by side.
//
// [Load] reads a file as Claude Desktop, Claude Code, Cursor, VS Code, Windsurf,
// Gemini CLI or Cline writes it. [Start] connects to all of its servers. To connect
// to one, use [File.Server], [Entry.Resolve] and [Server.Transport].
//
// Such a file names programs to run and secrets to send, so connect only with
// one that the user trusts.
package mcphost
