// Hosts examples/app with @modelcontextprotocol/ext-apps. The page's script runs against a stand-in for the few
// parts of a browser that it uses, so this checks its messages and not its looks.
//
//   node apps-host.mjs SERVER
import assert from 'node:assert/strict';
import vm from 'node:vm';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import {
  AppBridge, getToolUiResourceUri, McpUiResourceMetaSchema, McpUiToolMetaSchema, RESOURCE_MIME_TYPE,
} from '@modelcontextprotocol/ext-apps/app-bridge';

const info = { name: 'host', version: '1.0.0' };
const roll = { name: 'roll', arguments: { dice: 3 } };

async function connect(capabilities) {
  const client = new Client(info, { capabilities });
  await client.connect(new StdioClientTransport({ command: process.argv[2] }));
  return client;
}

// open runs a page's script, and returns its elements and the host's end of its messages.
function open(html) {
  const elements = { faces: {}, again: {} };
  let listener;
  const parent = { postMessage: (message) => transport.onmessage(structuredClone(message)) };
  const transport = {
    start: async () => {},
    close: async () => {},
    send: async (data) => listener({ source: parent, data }),
  };
  const run = () => vm.runInNewContext(html.match(/<script>(.*)<\/script>/s)[1], {
    parent,
    document: { getElementById: (id) => elements[id] },
    addEventListener: (_, added) => { listener = added; },
  });
  return { elements, transport, run };
}

const client = await connect({ extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: [RESOURCE_MIME_TYPE] } } });
const { tools: [tool] } = await client.listTools();
assert.deepEqual(McpUiToolMetaSchema.parse(tool._meta.ui), { resourceUri: 'ui://dice/table' });
const { contents: [view] } = await client.readResource({ uri: getToolUiResourceUri(tool) });
const { resources: [listed] } = await client.listResources();
for (const resource of [view, listed]) {
  assert.equal(resource.mimeType, RESOURCE_MIME_TYPE);
  assert.deepEqual(McpUiResourceMetaSchema.parse(resource._meta.ui), { prefersBorder: true });
}

const { elements, transport, run } = open(view.text);
const bridge = new AppBridge(client, info, { serverTools: {} });
const initialized = new Promise((resolve) => { bridge.oninitialized = resolve; });
await bridge.connect(transport);
run();
await initialized;
const result = await client.callTool(roll);
await bridge.sendToolInput({ arguments: roll.arguments });
await bridge.sendToolResult(result);
assert.equal(elements.faces.textContent, result.structuredContent.faces.join(' '));

elements.faces.textContent = '';
await elements.again.onclick();
assert.match(elements.faces.textContent, /^[1-6] [1-6] [1-6]$/);
await bridge.teardownResource({});
await client.close();

const plain = await connect({});
assert.match((await plain.callTool(roll)).content[0].text, /^The dice show \[[1-6] [1-6] [1-6]\]\.$/);
await plain.close();
console.log('the page showed a result and called its tool, and a host without apps got text');
