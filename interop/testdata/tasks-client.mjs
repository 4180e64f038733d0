// Runs each kind of the tool "chore" as a task with a client of the TypeScript SDK, and prints the outcomes.
// Usage: node tasks-client.mjs NODE_MODULES SDK_MAJOR_VERSION URL
import { createRequire } from "node:module";
import { join } from "node:path";

const [modules, major, url] = process.argv.slice(2);
const require = createRequire(join(modules, "index.js"));
const load = (...names) => Object.assign({}, ...names.map((name) => require(`@modelcontextprotocol/${name}`)));
const info = { name: "typescript", version: major };
const capabilities = { elicitation: {} };
const answer = { action: "accept", content: { name: "Ada" } };
const chore = (kind) => ({ name: "chore", arguments: { kind } });

async function version1() {
  const sdk = load("sdk/client/index.js", "sdk/client/streamableHttp.js", "sdk/types.js");
  const client = new sdk.Client(info, { capabilities });
  client.setRequestHandler(sdk.ElicitRequestSchema, () => answer);
  await client.connect(new sdk.StreamableHTTPClientTransport(new URL(url)));
  await client.listTools(); // This tells it which tools need a task.
  const { tasks } = client.experimental;
  const start = async (kind) => (await tasks.callToolStream(chore(kind)).next()).value.task.taskId;
  return {
    client,
    async ask() {
      for await (const message of tasks.callToolStream(chore("ask"))) {
        if (message.type === "error") throw message.error;
        if (message.type === "result") return message.result;
      }
    },
    fail: async () => tasks.getTaskResult(await start("fail"), sdk.CallToolResultSchema),
    async hang() {
      const id = await start("hang");
      await tasks.cancelTask(id);
      return (await tasks.listTasks()).tasks.find((task) => task.taskId === id);
    },
  };
}

async function version2() {
  const sdk = load("client", "client/ext/tasks");
  const tasks = new sdk.TasksClientExtension();
  const client = new sdk.Client(info, { capabilities, extensions: [tasks], versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(new sdk.StreamableHTTPClientTransport(new URL(url)));
  const start = async (kind) => (await tasks.callTool(chore(kind))).task.taskId;
  const wait = (id) =>
    tasks.waitFor(id, {
      async onUpdate(task) {
        for (const key in task.inputRequests) await tasks.update(id, { [key]: answer });
      },
    });
  return {
    client,
    ask: async () => (await wait(await start("ask"))).result,
    fail: async () => (await wait(await start("fail"))).result,
    async hang() {
      const id = await start("hang");
      await tasks.cancel(id);
      return wait(id);
    },
  };
}

const peer = await (major === "1" ? version1() : version2());
const [asked, failed, hung] = [await peer.ask(), await peer.fail(), await peer.hang()];
console.log(JSON.stringify({ ask: asked.content[0].text, fail: { isError: failed.isError, text: failed.content[0].text }, hang: hung.status }));
await peer.client.close();
