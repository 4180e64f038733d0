// Serves the tool "chore", which runs only as a task, on stdio with the TypeScript SDK.
// Usage: node tasks-server.mjs NODE_MODULES SDK_MAJOR_VERSION
import { createRequire } from "node:module";
import { join } from "node:path";

const [modules, major] = process.argv.slice(2);
const require = createRequire(join(modules, "index.js"));
const load = (...names) => Object.assign({}, ...names.map((name) => require(`@modelcontextprotocol/${name}`)));
const { z } = require("zod");
const info = { name: "typescript", version: major };
const question = {
  method: "elicitation/create",
  params: { message: "Who is there?", requestedSchema: { type: "object", properties: { name: { type: "string" } } } },
};
const greeting = (answer) => ({ content: [{ type: "text", text: `Hello, ${answer.content.name}` }] });
const failure = { content: [{ type: "text", text: "no luck" }], isError: true };
process.stdin.on("end", () => process.exit()); // The stores' timers would keep it alive.

if (major === "1") {
  const sdk = load("sdk/server/mcp.js", "sdk/server/stdio.js", "sdk/experimental/tasks", "sdk/types.js");
  const server = new sdk.McpServer(info, {
    capabilities: { tasks: { cancel: {}, requests: { tools: { call: {} } } } },
    taskStore: new sdk.InMemoryTaskStore(),
    taskMessageQueue: new sdk.InMemoryTaskMessageQueue(),
  });
  async function work(kind, taskId, store) {
    if (kind === "fail") await store.storeTaskResult(taskId, "failed", failure);
    if (kind !== "ask") return;
    await store.updateTaskStatus(taskId, "input_required");
    const answer = await server.server.request(question, sdk.ElicitResultSchema, { relatedTask: { taskId } });
    await store.storeTaskResult(taskId, "completed", greeting(answer));
  }
  server.experimental.tasks.registerToolTask(
    "chore",
    { inputSchema: { kind: z.string() }, execution: { taskSupport: "required" } },
    {
      async createTask({ kind }, { taskStore }) {
        const task = await taskStore.createTask({ ttl: 60_000, pollInterval: 20 });
        setImmediate(work, kind, task.taskId, taskStore);
        return { task };
      },
      getTask: (_, { taskId, taskStore }) => taskStore.getTask(taskId),
      getTaskResult: (_, { taskId, taskStore }) => taskStore.getTaskResult(taskId),
    },
  );
  await server.connect(new sdk.StdioServerTransport());
} else {
  const sdk = load("server", "server/stdio", "server/ext/tasks");
  const store = new sdk.InMemoryTaskStore();
  async function work(kind, task) {
    if (kind === "fail") await task.complete(failure);
    if (kind === "ask") await task.complete(greeting((await task.requireInput({ who: question })).who));
  }
  sdk.serveStdio(() => {
    const tasks = new sdk.TasksExtension(store, { defaultPollIntervalMs: 20 });
    const server = new sdk.McpServer(info, { extensions: [tasks] });
    server.registerTool("chore", { inputSchema: z.object({ kind: z.string() }) }, async ({ kind }, context) => {
      const task = await tasks.create(context);
      setImmediate(work, kind, store.handle(task.taskId));
      return task;
    });
    return server;
  });
}
