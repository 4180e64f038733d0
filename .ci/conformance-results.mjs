// Judges the results of the MCP conformance suite, whose exit code ignores warnings, skipped scenarios and
// unscored ones. Every expected scenario needs a successful check and no failure or warning.
//
//   node conformance-results.mjs RESULTS REQUIREMENTS.yaml server|client REQUIRED_COUNT [UNSCORED_SCENARIO...]
import fs from 'node:fs';
import path from 'node:path';

const [results, requirements, side, count, ...unscored] = process.argv.slice(2);

const section = fs.readFileSync(requirements, 'utf8').match(new RegExp(`^${side}:\\n((?: +- .*\\n)+)`, 'm'));
const required = section ? [...section[1].matchAll(/- (\S+)/g)].map((m) => m[1]) : [];
if (required.length !== Number(count)) {
  console.error(`${requirements}: expected ${count} required ${side} scenarios, found ${required.length}`);
  process.exit(1);
}

// A scenario's folder is its name and a timestamp, after "server-" on the server's side.
const checksOf = new Map();
for (const file of fs.existsSync(results) ? fs.readdirSync(results, { recursive: true }) : []) {
  if (path.basename(file) !== 'checks.json') continue;
  const name = path.dirname(file).replace(/-\d{4}-\d\d-\d\dT[\d-]+Z$/, '');
  checksOf.set(
    side === 'server' ? name.replace(/^server-/, '') : name,
    JSON.parse(fs.readFileSync(path.join(results, file), 'utf8')),
  );
}

function passes(scenario) {
  const checks = checksOf.get(scenario) ?? [];
  const faults = checks
    .filter((c) => !['SUCCESS', 'INFO', 'SKIPPED'].includes(c.status))
    .map((c) => `${c.status} ${c.id}: ${c.errorMessage ?? c.description}`);
  // The suite adds a check of the messages' schemas to every scenario, even to one that did nothing.
  if (!checks.some((c) => c.status === 'SUCCESS' && !c.id.startsWith('wire-schema'))) {
    faults.push(checksOf.has(scenario) ? 'no check succeeded' : 'no results');
  }
  for (const fault of faults) console.error(`${scenario}: ${fault}`);
  return faults.length === 0;
}

const passed = required.filter(passes).length;
const passedUnscored = unscored.filter(passes).length;
console.log(
  `${path.basename(results)}: ${passed} of ${required.length} required` +
    (unscored.length ? `, ${passedUnscored} of ${unscored.length} unscored` : ''),
);
process.exit(passed === required.length && passedUnscored === unscored.length ? 0 : 1);
