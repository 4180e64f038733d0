// Runs steps with a client of the TypeScript SDK, and prints what it saw.
// Usage: node client.mjs NODE_MODULES SDK_MAJOR_VERSION < {"at", "revision", "steps"}
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";

const [modules, major] = process.argv.slice(2);
const { at, revision, steps } = await json(process.stdin);
const require = createRequire(join(modules, "index.js"));
const load = (...names) => Object.assign({}, ...names.map((name) => require(`@modelcontextprotocol/${name}`)));
const v1 = major === "1";
const sdk = v1
  ? load("sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js", "sdk/client/sse.js", "sdk/types.js")
  : load("client", "client/stdio");

const transport = {
  stdio: () => new sdk.StdioClientTransport({ command: at.command[0], args: at.command.slice(1) }),
  http: () => new sdk.StreamableHTTPClientTransport(new URL(at.url)),
  sse: () => new sdk.SSEClientTransport(new URL(at.url)),
}[at.transport]();

const options = { capabilities: { elicitation: {} } };
let agreed;
if (v1) {
  // Version 1 tells the revision only to its transport.
  const tell = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (version) => {
    agreed = version;
    tell?.(version);
  };
} else if (!revision) {
  options.versionNegotiation = { mode: "auto" };
} else if (revision >= "2026-07-28") {
  options.versionNegotiation = { mode: { pin: revision } };
} else {
  options.supportedProtocolVersions = [revision];
}

const client = new sdk.Client({ name: "typescript", version: major }, options);
client.setRequestHandler(v1 ? sdk.ElicitRequestSchema : "elicitation/create", () => ({
  action: "accept",
  content: { name: "Ada" },
}));
await client.connect(transport);

const listed = (member, list) => async () => {
  const items = [];
  let page;
  do {
    page = await list.call(client, page && { cursor: page.nextCursor });
    items.push(...page[member]);
  } while (page.nextCursor !== undefined);
  return { [member]: items };
};

const progress = [];
let released;
const onprogress = (p) => {
  if (progress.push(p.progress) === 3) released = client.callTool({ name: "release", arguments: {} });
};
const callers = {
  "tools/list": listed("tools", client.listTools),
  "prompts/list": listed("prompts", client.listPrompts),
  "resources/list": listed("resources", client.listResources),
  "resources/templates/list": listed("resourceTemplates", client.listResourceTemplates),
  "tools/call": (params) => {
    const options = params.name === "count" ? { onprogress } : {};
    return v1 ? client.callTool(params, undefined, options) : client.callTool(params, options);
  },
  "prompts/get": (params) => client.getPrompt(params),
  "resources/read": (params) => client.readResource(params),
};

const answers = [];
for (const { method, params } of steps) {
  answers.push(await callers[method](params).then((result) => ({ result }), (error) => ({ error: String(error) })));
}
await released;
console.log(JSON.stringify({ revision: agreed ?? client.getNegotiatedProtocolVersion(), answers, progress }));
await client.close();
