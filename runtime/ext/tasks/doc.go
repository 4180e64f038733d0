// Package tasks runs tool calls as tasks: the server answers at once with an id,
// and the client comes back for the result. It speaks both the tasks of revision
// 2025-11-25 and the extension that later revisions have.
//
// A server adds a [Runner], and its handlers stay as they are. A client adds
// [ClientExtension], and its calls then wait for tasks by themselves. Tasks are kept
// in memory, unless the runner is given a [Store].
package tasks

// ID names the extension in capabilities.
const ID = "io.modelcontextprotocol/tasks"

// resultType marks a result that is a new task, in a stateless revision.
const resultType = "task"

// relatedTask is the member of _meta that ties a message to its task, in a session.
const relatedTask = "io.modelcontextprotocol/related-task"
